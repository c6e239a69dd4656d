//! The section on differences between samples.

use std::collections::HashMap;

use dynavelo::core::dynamics::joined;
use dynavelo::core::monitor::Silent;
use dynavelo::core::stats::{mean, percentile};
use dynavelo::core::tables::DifferenceRow;
use dynavelo::core::{Fitted, Kind};
use dynavelo::perturb::{Comparison, SIGNIFICANCE, compare};
use dynavelo::sim::SimSettings;
use dynavelo_benches::cases::{Fit, layer};
use dynavelo_benches::{Result, Scores};
use ndarray::{Array1, Axis};

use crate::Bench;
use crate::animals::{animal, fit, for_null_pairs, opened};
use crate::table::Table;

pub fn differences(bench: &Bench) -> Result<()> {
    let mut nulls = Table::default();
    for_null_pairs(bench, |first, second| {
        let comparison = compared(&[first], &[second])?;
        for group in &comparison.groups {
            let called = |kind| {
                let own =
                    comparison.rows().filter(|row| row.group == group.name && row.kind == kind);
                mean(own.map(|row| f32::from(row.differential)))
            };
            nulls.add(
                &group.name,
                vec![("Genes", called(Kind::Rna)), ("Motifs", called(Kind::Motif))],
            );
        }
        nulls.add("Pooled", shares_called(&Vec::from_iter(comparison.rows())));
        Ok(())
    })?;
    nulls.print();

    let mut table = Table::default();
    for seed in bench.networks.iter().copied().take(2) {
        let wild = fit(bench, &animal(seed, 0, &[]))?;
        let mutant = fit(bench, &animal(seed, 1, &[("Brake", 0.0)]))?;
        table.add("Power: Brake knocked out, one animal a side", power(&[&wild], &[&mutant])?);
        let lowered = if seed % 2 == 1 { ("FateA", 0.7) } else { ("Recycle", 0.0) };
        let mutant = fit(bench, &animal(seed, 2, &[lowered]))?;
        table.add("Power: FateA at 0.7 or Recycle knocked out", power(&[&wild], &[&mutant])?);

        let with_offsets = |replicate| {
            let dosage: &[_] = if replicate < 14 { &[] } else { &[("Brake", 0.0)] };
            fit(bench, &SimSettings { donors: 1, cells: 1000, ..animal(seed, replicate, dosage) })
        };
        let animals = (10..16).map(with_offsets).collect::<Result<Vec<_>>>()?;
        let animals: Vec<&Fit> = animals.iter().collect();
        let null = compared(&animals[..2], &animals[2..4])?;
        table.add("Null: two animals a side", shares_called(&Vec::from_iter(null.rows())));
        table.add(
            "Power: Brake knocked out, two animals a side",
            power(&animals[..2], &animals[4..])?,
        );
    }
    table.print();
    Ok(())
}

fn compared(first: &[&Fit], second: &[&Fit]) -> Result<Comparison> {
    let analyses = opened(&[first, second].concat())?;
    let samples = Vec::from_iter(analyses.iter().map(|analysis| analysis.fitted() as &Fitted));
    Ok(compare(&samples[..first.len()], &samples[first.len()..], &Silent)?)
}

fn shares_called(rows: &[DifferenceRow]) -> Scores {
    vec![
        ("Default", mean(rows.iter().map(|row| f32::from(row.differential)))),
        ("Paper's t-test", mean(rows.iter().map(|row| f32::from(row.paper_p_adj < SIGNIFICANCE)))),
    ]
}

/// The shares that are called of the tenth that truly differ most in each kind.
fn power(first: &[&Fit], second: &[&Fit]) -> Result<Scores> {
    let comparison = compared(first, second)?;
    let before = true_velocities(first[0])?;
    let after = true_velocities(second[0])?;
    let of_group = |name: &String| (&after[name] - &before[name]).abs();
    let sizes = Vec::from_iter(comparison.groups.iter().flat_map(|group| of_group(&group.name)));
    let mut largest = Vec::new();
    for (kind, _) in comparison.features.kinds() {
        let own = || comparison.rows().zip(&sizes).filter(|(row, _)| row.kind == kind);
        let least = percentile(&mut Vec::from_iter(own().map(|(_, size)| *size)), 90.0);
        largest.extend(own().filter(|(_, size)| **size >= least).map(|(row, _)| row));
    }
    Ok(shares_called(&largest))
}

/// Each group's mean true velocity.
fn true_velocities(fit: &Fit) -> Result<HashMap<String, Array1<f32>>> {
    let layers = fit.loaded.files.iter().map(|file| layer(file, "true_velocity"));
    let all = joined(&layers.collect::<Result<Vec<_>>>()?);
    let of_group = |(name, cells): (String, Vec<usize>)| {
        (name, all.select(Axis(0), &cells).sum_axis(Axis(0)) / cells.len() as f32)
    };
    Ok(fit.analysis()?.fitted().parts_and_all().into_iter().map(of_group).collect())
}
