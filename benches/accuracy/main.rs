//! The accuracy benchmark: `cargo bench --bench accuracy -- [--tuning] [--reuse] [SECTION…]`.
//!
//! It prints the tables of docs/accuracy.md. `--tuning` takes the networks on which the defaults
//! were chosen, and `--reuse` keeps the fits of an earlier run.
#![allow(clippy::print_stdout)]

mod animals;
mod differences;
mod doses;
mod dynamics;
mod fates;
mod forecasts;
mod guides;
mod knockouts;
mod networks;
mod phenotypes;
mod rescues;
mod table;

use dynavelo_benches::Result;
use dynavelo_benches::cases::Workshop;

/// What all sections share.
struct Bench {
    workshop: Workshop,
    /// The seeds of the simulated networks.
    networks: Vec<u64>,
}

type Section = fn(&Bench) -> Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("branches", dynamics::branches),
    ("cycles", dynamics::cycles),
    ("networks", networks::networks),
    ("priors", networks::priors),
    ("real-networks", networks::real_networks),
    ("knockouts", knockouts::knockouts),
    ("doses", doses::doses),
    ("pancreas", phenotypes::pancreas),
    ("double-mutants", phenotypes::double_mutants),
    ("marrow", phenotypes::marrow),
    ("differences", differences::differences),
    ("rescue", rescues::rescue),
    ("null-rescues", rescues::null_rescues),
    ("forecasts", forecasts::forecasts),
    ("donors", dynamics::donors),
    ("stages", dynamics::stages),
    ("times", dynamics::times),
    ("roots", guides::roots),
    ("subsamples", guides::subsamples),
    ("verdicts", guides::verdicts),
    ("fluctuations", guides::fluctuations),
    ("fates", fates::fates),
    ("real-fates", fates::real_fates),
    ("walks", fates::walks),
];

fn main() -> Result<()> {
    let (flags, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    if let Some(name) = names.iter().find(|name| SECTIONS.iter().all(|(known, _)| known != name)) {
        return Err(format!("there is no section {name}").into());
    }
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("accuracy");
    let bench = Bench {
        workshop: Workshop { folder, reuse: has("--reuse") },
        networks: if has("--tuning") { vec![1, 2, 3] } else { vec![101, 102, 103] },
    };
    let wanted = SECTIONS
        .iter()
        .filter(|(name, _)| names.is_empty() || names.iter().any(|given| given == name));
    wanted.into_iter().try_for_each(|(name, section)| {
        println!("\n## {name}\n");
        section(&bench)
    })
}
