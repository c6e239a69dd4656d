//! The sections on guides, and on the verdicts of fits.

use std::collections::BTreeMap;

use dynavelo::anchors::{Anchors, Cue, Hints};
use dynavelo::core::random::Seed;
use dynavelo::core::stats::mean;
use dynavelo::settings::Recipe::{Anchored, Paper};
use dynavelo::sim::{SimSettings, Topology};
use dynavelo_benches::Result;
use dynavelo_benches::cases::{Case, Fit, network, shared_data};
use dynavelo_benches::velocities::{Estimate, marks};
use rand::seq::SliceRandom;

use crate::Bench;
use crate::table::Table;

const SUBSAMPLES: usize = 100;
/// An order is right from this correlation with the stages, and reversed from its negative.
const CLEAR_ORDER: f32 = 0.3;

fn order(case: &Case, fit: &Fit) -> Result<f32> {
    let analysis = fit.analysis()?;
    Ok(case.order(analysis.fitted().groups(), analysis.fitted().times()?))
}

pub fn roots(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let mut table = Table::default();
    let pancreas = bench.workshop.pancreas1000(&data);
    for seed in 0..2 {
        let fit = bench.workshop.fit(&pancreas, Anchored, seed)?;
        table.add("pancreas1000", vec![("Time", order(&pancreas, &fit)?)]);
    }
    table.print();
    let marrow = bench.workshop.fit(&bench.workshop.marrow(&data), Anchored, 0)?.analysis()?;
    let times = marrow.fitted().times()?;
    for (name, cells) in marrow.fitted().parts() {
        println!("Marrow, mean time of {name}: {:.2}", mean(cells.iter().map(|cell| times[*cell])));
    }
    Ok(())
}

/// The anchors' order in random subsamples, with no root to check it against.
pub fn subsamples(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let cases = [
        (bench.workshop.gyrus(&data), [100, 130, 170]),
        (bench.workshop.pancreas(&data), [100, 200, 400]),
    ];
    for (case, sizes) in cases {
        let loaded = case.load()?;
        let labels = loaded.labels.as_ref().ok_or("no labels")?;
        let marks = marks(loaded.rna())?;
        let guide = loaded.rna().guide_of("velocity", |gene| marks[gene])?;
        for size in sizes {
            let mut outcomes = BTreeMap::new();
            for draw in 0..SUBSAMPLES {
                let mut cells = Vec::from_iter(0..loaded.data.cells());
                cells.shuffle(
                    &mut Seed(bench.networks[0]).numbered(size).numbered(draw).generator(),
                );
                let sample = loaded.data.select_cells(&cells[..size]);
                let anchors = Anchors::new(&sample, Cue::Velocity(&guide), &Hints::default())?;
                let outcome = match case.order(&sample.groups_in_use(labels)?, anchors.times()) {
                    _ if anchors.check().is_err() => "refused",
                    order if order >= CLEAR_ORDER => "right",
                    order if order <= -CLEAR_ORDER => "reversed",
                    _ => "no order",
                };
                *outcomes.entry(outcome).or_insert(0) += 1;
            }
            println!("{}, {size} cells: {outcomes:?}", case.name);
        }
    }
    Ok(())
}

/// Fits that are made wrong in several ways, each beside its correlation with the stages.
pub fn verdicts(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let workshop = &bench.workshop;
    let settings = SimSettings {
        cells: 800,
        genes: 300,
        tfs: 30,
        ..network(Topology::Branch, bench.networks[0], &[])
    };
    let cases = [
        (workshop.simulated(&settings)?, "progenitor"),
        (workshop.gyrus(&data), "nIPC"),
        (workshop.pancreas(&data), "Ductal"),
    ];
    println!("| Data | Fit | Time | Likeness | Verdict |\n|---|---|---|---|---|");
    for (mut plain, root) in cases {
        plain.settings.transitions.clear();
        plain.settings.samples = 0;
        plain.settings.no_arrows = true;
        let variant = |name: &str, change: &dyn Fn(&mut Case)| {
            let mut case = Case { name: format!("{}-{name}", plain.name), ..plain.clone() };
            change(&mut case);
            (name.to_string(), case)
        };
        let backwards = workshop.with_guide(&plain, "backwards", |velocities| -velocities)?;
        let shuffled = workshop.with_guide(&plain, "shuffled", |velocities| {
            let mut rows = Vec::from_iter(0..velocities.nrows());
            rows.shuffle(&mut Seed(0).generator());
            velocities.select(ndarray::Axis(0), &rows)
        })?;
        let variants = [
            variant("root", &|case| case.settings.root = Some(root.into())),
            variant("no root", &|_| {}),
            variant("one epoch", &|case| case.settings.epochs = Some(1)),
            variant("backwards", &|case| case.inputs = backwards.clone()),
            variant("shuffled", &|case| {
                case.inputs = shuffled.clone();
                case.settings.no_check = true;
            }),
            variant("paper", &|case| case.settings.epochs = Some(30)),
        ];
        for (name, case) in variants {
            let fit = workshop.fit(&case, if name == "paper" { Paper } else { Anchored }, 0)?;
            let verdict = fit.run.verdict.as_ref().ok_or("no verdict")?;
            let time = order(&case, &fit)?;
            println!(
                "| {} | {name} | {time:.2} | {:.2} | {verdict} |",
                plain.name, verdict.likeness
            );
        }
    }
    Ok(())
}

/// Motifs that follow their TF's fluctuating RNA closely.
pub fn fluctuations(bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    for seed in &bench.networks {
        let settings = SimSettings { fluctuating: true, ..network(Topology::Branch, *seed, &[]) };
        let fit = bench.workshop.fit(&bench.workshop.simulated(&settings)?, Anchored, 0)?;
        table.add("Anchored", Estimate::of_fit(&fit)?.against_truth(&fit.loaded)?);
        let loaded = bench.workshop.simulated(&settings)?.load()?;
        table.add("Anchors alone", Estimate::of_anchors(&loaded)?.against_truth(&loaded)?);
        table.add(
            "Neighbours' true velocity",
            Estimate::of_neighbours_truth(&loaded)?.against_truth(&loaded)?,
        );
    }
    table.print();
    Ok(())
}
