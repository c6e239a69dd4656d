//! The sections on differences between samples, and on perturbations.

use std::collections::HashMap;

use dynavelo::Analysis;
use dynavelo::core::dynamics::joined;
use dynavelo::core::monitor::Silent;
use dynavelo::core::stats::{cosine, mean, percentile};
use dynavelo::core::{ALL, Kind, Matrix, NamedMatrix};
use dynavelo::io::{Axis, Contents};
use dynavelo::perturb::{Genotypes, Level};
use dynavelo::settings::PerturbSettings;
use dynavelo::settings::Recipe::Anchored;
use dynavelo::sim::{SimSettings, Topology, simulate};
use dynavelo_benches::cases::{Case, Fit, columns, layer, network, number};
use dynavelo_benches::{Result, Scores};
use ndarray::{Array1, Array2};

use crate::Bench;
use crate::table::Table;

const TFS: usize = 80;
/// A double mutant rescues if it closes this share of the squared gap in mean log expression.
const TRUE_RESCUE: f32 = 0.2;

fn animal(seed: u64, replicate: usize, dosage: &[(&str, f32)]) -> SimSettings {
    let topology = if seed % 2 == 1 { Topology::Branch } else { Topology::GerminalCentre };
    SimSettings { tfs: TFS, planted: true, replicate, ..network(topology, seed, dosage) }
}

fn fit(bench: &Bench, settings: &SimSettings) -> Result<Fit> {
    let mut case = bench.workshop.simulated(settings)?;
    case.settings.samples = 0;
    case.settings.no_arrows = true;
    bench.workshop.fit(&case, Anchored, settings.replicate as u64)
}

/// Every second cell, as a sample of its own from the counts on.
fn half(bench: &Bench, settings: &SimSettings, parity: usize) -> Result<Fit> {
    let mut case: Case = bench.workshop.simulated(settings)?;
    let whole = simulate(settings)?;
    let rows: Vec<usize> = (parity..settings.cells).step_by(2).collect();
    let picked: Vec<_> = rows.iter().copied().map(Some).collect();
    let counts = |all: &dynavelo::core::Csr| {
        Matrix::from(all.select(&picked, &(0..settings.genes).map(Some).collect::<Vec<_>>()))
    };
    let matrix = NamedMatrix::new(
        rows.iter().map(|row| whole.cells[*row].clone()).collect(),
        whole.genes.clone(),
        counts(&whole.spliced),
    )?;
    let layers = vec![
        ("spliced".into(), counts(&whole.spliced)),
        ("unspliced".into(), counts(&whole.unspliced)),
    ];
    case.name += &format!("-half{parity}");
    let path = bench.workshop.folder.join(format!("{}.h5ad", case.name));
    Contents {
        matrix,
        layers,
        columns: vec![(
            Axis::Cells,
            "celltype".into(),
            (&whole.cell_types.of_all_rows().select(&rows)).into(),
        )],
    }
    .write(&path)?;
    case.inputs.rna = (&path).into();
    case.settings.samples = 0;
    case.settings.no_arrows = true;
    bench.workshop.fit(&case, Anchored, parity as u64)
}

fn opened(fits: &[&Fit]) -> Result<Vec<Analysis>> {
    fits.iter().map(|fit| fit.analysis()).collect()
}

/// Each group's mean true velocity.
fn true_velocities(fit: &Fit) -> Result<HashMap<String, Array1<f32>>> {
    let all = joined(
        &fit.loaded
            .files
            .iter()
            .map(|file| layer(file, "true_velocity"))
            .collect::<Result<Vec<_>>>()?,
    );
    let groups = dynavelo::core::with_total(fit.analysis()?.fitted().parts(), |all, cells| {
        all.extend(cells)
    });
    Ok(groups
        .into_iter()
        .map(|(name, cells)| {
            (
                name,
                all.select(ndarray::Axis(0), &cells).sum_axis(ndarray::Axis(0))
                    / cells.len() as f32,
            )
        })
        .collect())
}

/// The shares that are called, of all velocities or of the tenth that truly differ most in each kind.
fn called(sides: [&[&Fit]; 2], top_tenth: bool) -> Result<Scores> {
    let analyses = [opened(sides[0])?, opened(sides[1])?];
    let last = sides[1][0];
    dynavelo::compare(&analyses[0], &analyses[1], &last.output("compare.csv"), &Silent)?;
    let [groups, names, kinds, ours, paper] = columns(
        &last.folder.join("compare.csv"),
        ["group", "feature", "kind", "p_adj", "paper_p_adj"],
    )?;
    let mut rows: Vec<usize> = (0..groups.len()).collect();
    if top_tenth {
        let truths = [true_velocities(sides[0][0])?, true_velocities(sides[1][0])?];
        let size = |row: &usize| {
            let prefix = if kinds[*row] == "rna" { "" } else { "motif:" };
            analyses[0][0].fitted().features().get(&format!("{prefix}{}", names[*row])).map_or(
                0.0,
                |feature| {
                    (truths[1][&groups[*row]][feature] - truths[0][&groups[*row]][feature]).abs()
                },
            )
        };
        let cut = |kind: &str| {
            percentile(
                &mut rows.iter().filter(|row| kinds[**row] == kind).map(size).collect::<Vec<_>>(),
                90.0,
            )
        };
        let cuts = [cut("rna"), cut("motif")];
        rows.retain(|row| size(row) >= cuts[usize::from(kinds[*row] != "rna")]);
    }
    let share = |p: &[String]| mean(rows.iter().map(|row| f32::from(number(&p[*row]) < 0.05)));
    Ok(vec![("Default", share(&ours)), ("Paper's t-test", share(&paper))])
}

pub fn differences(bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    for seed in bench.networks.iter().copied().take(2) {
        let wild = animal(seed, 0, &[]);
        let halves = [half(bench, &wild, 0)?, half(bench, &wild, 1)?];
        table.add("Null: two halves of a sample", called([&[&halves[0]], &[&halves[1]]], false)?);
        let wild = fit(bench, &wild)?;
        let mutant = fit(bench, &animal(seed, 1, &[("Brake", 0.0)]))?;
        table.add(
            "Power: Brake knocked out, one animal a side",
            called([&[&wild], &[&mutant]], true)?,
        );
        let circuit = fit(
            bench,
            &animal(seed, 2, &[if seed % 2 == 1 { ("FateA", 0.7) } else { ("Recycle", 0.0) }]),
        )?;
        table.add(
            "Power: FateA at 0.7 or Recycle knocked out",
            called([&[&wild], &[&circuit]], true)?,
        );

        let with_offsets = |replicate, dosage| {
            fit(bench, &SimSettings { donors: 1, cells: 1000, ..animal(seed, replicate, dosage) })
        };
        let animals = (10..16)
            .map(|replicate| {
                with_offsets(replicate, if replicate < 14 { &[] } else { &[("Brake", 0.0)] })
            })
            .collect::<Result<Vec<_>>>()?;
        let animals: Vec<&Fit> = animals.iter().collect();
        table.add("Null: two animals a side", called([&animals[..2], &animals[2..4]], false)?);
        table.add(
            "Power: Brake knocked out, two animals a side",
            called([&animals[..2], &animals[4..]], true)?,
        );
    }
    table.print();
    Ok(())
}

/// Each gene's mean log expression in a genotype. All genotypes of a network share their random numbers.
fn expression(seed: u64, dosage: &[(&str, f32)]) -> Result<Array1<f32>> {
    let counts =
        Matrix::from(simulate(&SimSettings { cells: 600, ..animal(seed, 99, dosage) })?.spliced)
            .to_dense();
    let totals = counts.sum_axis(ndarray::Axis(1)).insert_axis(ndarray::Axis(1));
    Ok((counts / totals * 2200.0).ln_1p().mean_axis(ndarray::Axis(0)).ok_or("no cells")?)
}

/// The cosine of predicted to simulated changes in the other genes: its median over the first twenty TFs.
fn effect_accuracy(seed: u64, wild: &Fit, (level, dose): (Level, f32)) -> Result<Scores> {
    let analysis = wild.analysis()?;
    let names: Vec<&str> = (0..21)
        .map(|gene| analysis.fitted().features().name(gene))
        .filter(|name| *name != "Rogue")
        .collect();
    let mut settings =
        PerturbSettings { genes: names.join(","), no_arrows: true, ..Default::default() };
    match level {
        Level::Dose(dose) => settings.dose = dose,
        Level::Quantile(quantile) => settings.overexpress = Some(quantile),
        other => return Err(format!("the simulator has no equal of {other:?}").into()),
    }
    dynavelo::perturb(&analysis, &[], &settings, &wild.output("perturb"), &Silent)?;
    let [of, groups, kinds, state, network] = columns(
        &wild.folder.join("perturb/effects.csv"),
        ["perturbation", "group", "kind", "delta_state", "network_change"],
    )?;
    let plain = expression(seed, &[])?;
    let mut cosines = Array2::zeros((2, names.len()));
    for (index, name) in names.iter().enumerate() {
        let mut truth = expression(seed, &[(name, dose)])? - &plain;
        let own = analysis.fitted().features().find(name)?;
        truth[own] = 0.0;
        for (method, column) in [&state, &network].into_iter().enumerate() {
            let rows = (0..of.len()).filter(|row| {
                of[*row] == *name && groups[*row] == ALL && kinds[*row] == Kind::Rna.name()
            });
            let mut predicted: Array1<f32> = rows.map(|row| number(&column[row])).collect();
            predicted[own] = 0.0;
            cosines[[method, index]] = cosine(predicted.view(), truth.view());
        }
    }
    Ok(["delta_state", "network_change"]
        .into_iter()
        .zip(cosines.rows())
        .map(|(name, cosines)| (name, percentile(&mut cosines.to_vec(), 50.0)))
        .collect())
}

pub fn doses(bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    for seed in bench.networks.iter().copied().take(2) {
        let wild = fit(bench, &animal(seed, 0, &[]))?;
        table.add("Knock-out", effect_accuracy(seed, &wild, (Level::Dose(0.0), 0.0))?);
        table.add("Heterozygote", effect_accuracy(seed, &wild, (Level::Dose(0.5), 0.5))?);
        table.add("Overexpression", effect_accuracy(seed, &wild, (Level::Quantile(0.95), 3.0))?);
    }
    table.print();
    Ok(())
}

fn ranked(mutant: &Fit, wild: &Fit) -> Result<[Vec<String>; 6]> {
    let samples = Genotypes { mutant: &opened(&[mutant])?[..], wild_type: &opened(&[wild])?[..] };
    dynavelo::rescue(samples, &[], &Default::default(), &mutant.output("rescue.csv"), &Silent)?;
    columns(
        &mutant.folder.join("rescue.csv"),
        ["gene", "score", "rescue_rate_rna", "rescue_rate_motif", "expression_change", "rescues"],
    )
}

pub fn rescue(bench: &Bench) -> Result<()> {
    let mut ranks = Vec::<Scores>::new();
    let mut verdicts = Table::default();
    let seeds = if bench.networks[0] > 100 { 101..111 } else { 1..5 };
    for seed in seeds.clone() {
        let wild = fit(bench, &animal(seed, 0, &[]))?;
        let mutant = fit(bench, &animal(seed, 1, &[("Brake", 0.0)]))?;
        let [genes, score, rna, motif, change, rescues] = ranked(&mutant, &wild)?;
        let goal = expression(seed, &[])?;
        let gap =
            |dosage: &[(&str, f32)]| Result::Ok((expression(seed, dosage)? - &goal).pow2().sum());
        let whole: f32 = gap(&[("Brake", 0.0)])?;
        let closed = genes
            .iter()
            .map(|gene| Ok(1.0 - gap(&[("Brake", 0.0), (gene, 0.0)])? / whole))
            .collect::<Result<Vec<f32>>>()?;
        let best = (0..TFS).max_by(|a, b| closed[*a].total_cmp(&closed[*b])).ok_or("no TFs")?;
        let called: Vec<f32> =
            (0..TFS).filter(|gene| rescues[*gene] == "true").map(|gene| closed[gene]).collect();
        let name = if closed[best] >= TRUE_RESCUE {
            "Brake knocked out"
        } else {
            "Brake knocked out, with no true rescue"
        };
        verdicts.add(
            name,
            vec![
                ("Called", called.len() as f32),
                ("Best target called", f32::from(rescues[best] == "true")),
            ],
        );
        verdicts.add(
            name,
            called.iter().map(|closed| ("True share closed by a called target", *closed)).collect(),
        );
        if closed[best] >= TRUE_RESCUE {
            let rank = |value: &dyn Fn(usize) -> f32| {
                (0..TFS).filter(|gene| value(*gene) >= value(best) || value(best).is_nan()).count()
                    as f32
            };
            ranks.push(vec![
                ("Default score", rank(&|gene| number(&score[gene]))),
                ("Paper's rate", rank(&|gene| number(&rna[gene]) + number(&motif[gene]))),
                ("Differential expression", rank(&|gene| number(&change[gene]))),
            ]);
        }
        if seed < seeds.start + 2 {
            let count = |mutant: &Fit| {
                Ok::<_, Box<dyn std::error::Error>>(vec![(
                    "Called",
                    ranked(mutant, &wild)?[5].iter().filter(|call| *call == "true").count() as f32,
                )])
            };
            verdicts.add("Null: another wild type", count(&fit(bench, &animal(seed, 3, &[]))?)?);
            verdicts.add(
                "Null: the last TF, which regulates no TF, knocked out",
                count(&fit(bench, &animal(seed, 4, &[("Tf79", 0.0)]))?)?,
            );
        }
    }
    println!("| Ranking | Median rank | In each of {} networks |\n|---|---|---|", ranks.len());
    for (method, (name, _)) in ranks[0].iter().enumerate() {
        let own: Vec<f32> = ranks.iter().map(|scores| scores[method].1).collect();
        println!(
            "| {name} | {} | {} |",
            percentile(&mut own.clone(), 50.0),
            own.iter().map(f32::to_string).collect::<Vec<_>>().join(", ")
        );
    }
    println!();
    verdicts.print();
    Ok(())
}
