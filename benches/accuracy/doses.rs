//! The section on heterozygotes and overexpression.

use dynavelo::core::monitor::Silent;
use dynavelo::core::stats::{cosine, percentile};
use dynavelo::core::{ALL, Kind};
use dynavelo::perturb::Level;
use dynavelo::settings::PerturbSettings;
use dynavelo_benches::cases::{Fit, columns, number};
use dynavelo_benches::{Result, Scores};
use ndarray::{Array1, Array2};

use crate::Bench;
use crate::animals::{animal, expression, fit};
use crate::table::Table;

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
    let plain = expression(&animal(seed, 0, &[]))?;
    let mut cosines = Array2::zeros((2, names.len()));
    for (index, name) in names.iter().enumerate() {
        let mut truth = expression(&animal(seed, 0, &[(name, dose)]))? - &plain;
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
