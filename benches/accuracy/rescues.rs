//! The sections on rescue: its ranking beside simulated double mutants, and its calls between wild types.

use std::collections::HashMap;

use dynavelo::Analysis;
use dynavelo::core::Moments;
use dynavelo::core::monitor::Silent;
use dynavelo::core::stats::{mean, percentile};
use dynavelo::perturb::Genotypes;
use dynavelo::sim::{Scenario, SimSettings, Topology, simulate};
use dynavelo_benches::Result;
use dynavelo_benches::cases::{Fit, columns, number};
use ndarray::Array1;

use crate::Bench;
use crate::animals::{TFS, animal, expression, fit, for_null_pairs};

/// A double mutant rescues if it closes this share of the squared gap in mean log expression, or for the toggle in fates.
const TRUE_RESCUE: f32 = 0.2;
const TOGGLE: &str = "FateA";
const OTHERS: &str = "rescue.other_edits.csv";
const TRUTH: &str = "double_mutants.csv";

/// A kind of mutant.
struct Lesion {
    name: &'static str,
    scenario: Scenario,
    dosage: (&'static str, f32),
}

const LESIONS: [Lesion; 7] = [
    Lesion { name: "The target rises", scenario: Scenario::Release, dosage: ("Brake", 0.0) },
    Lesion {
        name: "The target does not change",
        scenario: Scenario::Parallel,
        dosage: ("Brake", 0.0),
    },
    Lesion { name: "A TF below it rises more", scenario: Scenario::Relay, dosage: ("Brake", 0.0) },
    Lesion { name: "The lost gene is no TF", scenario: Scenario::Cofactor, dosage: ("Brake", 0.0) },
    Lesion { name: "A heterozygote", scenario: Scenario::Heterozygote, dosage: ("Brake", 0.5) },
    Lesion {
        name: "Half of one side of a toggle",
        scenario: Scenario::Release,
        dosage: (TOGGLE, 0.5),
    },
    Lesion { name: "No planted rescue", scenario: Scenario::DeadEnd, dosage: ("Brake", 0.0) },
];

/// A row of the ranking.
struct Ranked {
    gene: String,
    score: f32,
    paper_rate: f32,
    expression_change: f32,
    dose: f32,
    rescues: bool,
}

/// The share of the gap that a TF truly closes.
#[derive(Clone, Copy)]
struct Closed {
    knockout: f32,
    heterozygote: f32,
}

/// How one mutant went.
struct Trial {
    lesion: &'static str,
    /// Of the best true target, if there is one: by the score, differential expression, and the paper's rates.
    ranks: Option<[f32; 3]>,
    is_best_called: bool,
    /// What each called target truly closes at its dose.
    called: Vec<f32>,
    /// The same for the pairs and the overexpressions that are called.
    others: Vec<f32>,
}

pub fn rescue(bench: &Bench) -> Result<()> {
    let mut trials = Vec::new();
    for seed in &bench.networks {
        for lesion in &LESIONS {
            let mut wild = SimSettings { scenario: lesion.scenario, ..animal(*seed, 0, &[]) };
            if lesion.dosage.0 == TOGGLE {
                wild.topology = Topology::Branch;
            }
            trials.push(trial(bench, lesion, &wild)?);
        }
    }
    println!(
        "| Mutant | Score | Differential expression | The paper's rates | Best target called | True calls | Of other edits |"
    );
    println!("|{}", "---|".repeat(7));
    for name in LESIONS.iter().map(|lesion| lesion.name) {
        print_row(name, &Vec::from_iter(trials.iter().filter(|trial| trial.lesion == name)));
    }
    print_row("All", &Vec::from_iter(&trials));
    Ok(())
}

fn print_row(name: &str, trials: &[&Trial]) {
    let ranks = [0, 1, 2].map(|method| {
        let mut own = Vec::from_iter(trials.iter().filter_map(|trial| Some(trial.ranks?[method])));
        let each = Vec::from_iter(own.iter().map(f32::to_string)).join(", ");
        if own.is_empty() {
            String::new()
        } else {
            format!("{} ({each})", percentile(&mut own, 50.0))
        }
    });
    let found = trials.iter().filter(|trial| trial.is_best_called).count();
    let findable = trials.iter().filter(|trial| trial.ranks.is_some()).count();
    let true_calls = |calls: fn(&Trial) -> &Vec<f32>| {
        let closed = Vec::from_iter(trials.iter().flat_map(|trial| calls(trial)));
        format!(
            "{} of {}",
            closed.iter().filter(|closed| ***closed >= TRUE_RESCUE).count(),
            closed.len()
        )
    };
    let singles = true_calls(|trial| &trial.called);
    let others = true_calls(|trial| &trial.others);
    println!("| {name} | {} | {found} of {findable} | {singles} | {others} |", ranks.join(" | "));
}

fn trial(bench: &Bench, lesion: &Lesion, wild: &SimSettings) -> Result<Trial> {
    let (lost, dose) = lesion.dosage;
    let mutant = SimSettings { replicate: 1, dosage: vec![(lost.into(), dose)], ..wild.clone() };
    let fits = Genotypes { mutant: &fit(bench, &mutant)?, wild_type: &fit(bench, wild)? };
    let mut tfs = Vec::from_iter(fits.wild_type.loaded.data.rna().features().into_iter().take(TFS));
    let truths = double_mutants(bench, fits.mutant, &mutant, &tfs)?;
    tfs.retain(|tf| lesion.scenario != Scenario::Cofactor || tf != lost);
    let tfs = Vec::from_iter(tfs.iter().map(String::as_str));
    let rows = ranked(fits, |fit| fit.analysis_with_tfs(&tfs))?;

    let most = |row: &Ranked| truths[&row.gene].knockout.max(truths[&row.gene].heterozygote);
    let best = rows.iter().max_by(|a, b| most(a).total_cmp(&most(b))).ok_or("no TFs")?;
    let rank = |value: fn(&Ranked) -> f32| {
        rows.iter().filter(|row| value(row) >= value(best) || value(best).is_nan()).count() as f32
    };
    let at_its_dose = |row: &Ranked| match row.dose < 0.25 {
        true => truths[&row.gene].knockout,
        false => truths[&row.gene].heterozygote,
    };
    let is_rescuable = most(best) >= TRUE_RESCUE;
    Ok(Trial {
        lesion: lesion.name,
        ranks: is_rescuable.then(|| {
            [rank(|row| row.score), rank(|row| row.expression_change), rank(|row| row.paper_rate)]
        }),
        others: other_calls(fits.mutant, &mutant, &rows)?,
        is_best_called: is_rescuable && best.rescues,
        called: rows.iter().filter(|row| row.rescues).map(at_its_dose).collect(),
    })
}

/// The share of cells that take each exit of the branch, among those that take one.
fn fates(genotype: &SimSettings) -> Result<Array1<f32>> {
    let settings = SimSettings { cells: 600, replicate: 99, ..genotype.clone() };
    let simulation = simulate(&settings)?;
    let fates = simulation.fates.of_all_rows();
    let cells = |exit| fates.find(exit).map_or(0.0, |exit| fates.sizes()[exit] as f32);
    let cells = Array1::from_iter(["A", "B"].map(cells));
    Ok(&cells / cells.sum().max(1.0))
}

/// A mutant, ready to be crossed.
struct Crosses<'a> {
    mutant: &'a SimSettings,
    phenotype: fn(&SimSettings) -> Result<Array1<f32>>,
    goal: Array1<f32>,
    gap: f32,
}

impl<'a> Crosses<'a> {
    fn new(mutant: &'a SimSettings) -> Result<Self> {
        let phenotype = if mutant.dosage[0].0 == TOGGLE { fates } else { expression };
        let goal = phenotype(&SimSettings { dosage: Vec::new(), ..mutant.clone() })?;
        let gap = (phenotype(mutant)? - &goal).pow2().sum();
        Ok(Self { mutant, phenotype, goal, gap })
    }

    /// The share of the squared gap that these further doses close.
    fn closed_by(&self, doses: &[(&str, f32)]) -> Result<f32> {
        let mut cross = self.mutant.clone();
        for (gene, dose) in doses {
            match cross.dosage.iter_mut().find(|(lost, _)| lost == gene) {
                Some((_, left)) => *left *= dose,
                None => cross.dosage.push((gene.to_string(), *dose)),
            }
        }
        Ok(1.0 - ((self.phenotype)(&cross)? - &self.goal).pow2().sum() / self.gap)
    }
}

/// An overexpression is three times the dose.
fn other_calls(fit: &Fit, mutant: &SimSettings, singles: &[Ranked]) -> Result<Vec<f32>> {
    let crosses = Crosses::new(mutant)?;
    let [genes, edits, calls] = columns(&fit.folder.join(OTHERS), ["genes", "edit", "rescues"])?;
    let closed = |row: usize| {
        let own =
            singles.iter().filter(|single| genes[row].split('+').any(|gene| gene == single.gene));
        let dose = |single: &Ranked| if edits[row] == "pair" { single.dose } else { 3.0 };
        crosses.closed_by(&Vec::from_iter(own.map(|single| (single.gene.as_str(), dose(single)))))
    };
    (0..calls.len()).filter(|row| calls[*row] == "true").map(closed).collect()
}

/// Simulates each, unless they lie beside the mutant's fit already.
fn double_mutants(
    bench: &Bench,
    fit: &Fit,
    mutant: &SimSettings,
    tfs: &[String],
) -> Result<HashMap<String, Closed>> {
    let path = fit.folder.join(TRUTH);
    if !(bench.workshop.reuse && path.exists()) {
        let crosses = Crosses::new(mutant)?;
        let mut table = String::from("gene,knockout,heterozygote\n");
        for tf in tfs {
            table += tf;
            for dose in [0.0, 0.5] {
                table += &format!(",{}", crosses.closed_by(&[(tf, dose)])?);
            }
            table += "\n";
        }
        std::fs::write(&path, table)?;
    }
    let [genes, knockouts, heterozygotes] = columns(&path, ["gene", "knockout", "heterozygote"])?;
    let closed = |row: usize| Closed {
        knockout: number(&knockouts[row]),
        heterozygote: number(&heterozygotes[row]),
    };
    Ok(genes.into_iter().enumerate().map(|(row, gene)| (gene, closed(row))).collect())
}

fn ranked(fits: Genotypes<&Fit>, open: impl Fn(&Fit) -> Result<Analysis>) -> Result<Vec<Ranked>> {
    let samples =
        Genotypes { mutant: &[open(fits.mutant)?][..], wild_type: &[open(fits.wild_type)?][..] };
    dynavelo::rescue(
        samples,
        &[],
        &Default::default(),
        &fits.mutant.output("rescue.csv"),
        &Silent,
    )?;
    let [genes, scores, rna, motif, doses, calls] = columns(
        &fits.mutant.folder.join("rescue.csv"),
        ["gene", "score", "rescue_rate_rna", "rescue_rate_motif", "dose", "rescues"],
    )?;
    let levels = fits.map(|fit| {
        let data = &fit.loaded.data;
        Moments::of(data.inputs(&Vec::from_iter(0..data.cells()))[0].view()).means()
    });
    let names = fits.mutant.loaded.data.rna().features();
    let changes: HashMap<_, _> = names.into_iter().zip(levels.mutant - levels.wild_type).collect();
    let row = |(row, gene): (usize, String)| Ranked {
        score: number(&scores[row]),
        paper_rate: number(&rna[row]) + number(&motif[row]),
        expression_change: changes[&gene],
        dose: number(&doses[row]),
        rescues: calls[row] == "true",
        gene,
    };
    Ok(genes.into_iter().enumerate().map(row).collect())
}

pub fn null_rescues(bench: &Bench) -> Result<()> {
    let mut verdicts = Vec::new();
    for_null_pairs(bench, |mutant, wild_type| {
        let rows = ranked(Genotypes { mutant, wild_type }, Fit::analysis)?;
        let [others] = columns(&mutant.folder.join(OTHERS), ["rescues"])?;
        verdicts.push(f32::from(
            rows.iter().any(|row| row.rescues) || others.iter().any(|call| call == "true"),
        ));
        Ok(())
    })?;
    println!(
        "Of {} pairs of wild types, {:.1}% name a rescuer.",
        verdicts.len(),
        100.0 * mean(verdicts.iter().copied())
    );
    Ok(())
}
