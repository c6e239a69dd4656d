use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{OtherRescueRow, RescueRow, Row, TrueRescueRow};
use dynavelo_io::{Outlet, Output, read_selection};
use dynavelo_perturb::{
    Genotypes, OtherEdit, PerturbError, Replay, TrueRates, rescue_through, true_rescue_rates,
};

use crate::analysis::{animals, basis};
use crate::results::commit_analysis;
use crate::settings::RescueSettings;
use crate::{Analysis, Error};

/// Ranks knock-outs by how far they would take the mutants to wild type. Each analysis is one animal; there need be no double mutant.
pub fn rescue(
    samples: Genotypes<&[Analysis]>,
    double_mutants: &[Analysis],
    settings: &RescueSettings,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let names = [RescueRow::SCHEMA.file, OtherRescueRow::SCHEMA.file, TrueRescueRow::SCHEMA.file];
    let all = samples.mutant.iter().chain(samples.wild_type).chain(double_mutants);
    let mut outlet = Outlet::table_file(output, &names, basis(all, settings))?;
    let candidates = settings.genes.as_deref().map(read_selection).transpose()?;
    let settings = dynavelo_perturb::RescueSettings { candidates, seed: settings.seed };
    let (first, mutants) = samples.mutant.split_first().ok_or(PerturbError::NoSample)?;
    // A misspelt name is refused before any work.
    settings.candidates_in(first.fitted().features())?;
    let circuit = first.circuit_with(mutants.iter().chain(samples.wild_type), None, monitor)?;
    let fates = first.fates(None, monitor)?;
    let samples = samples.map(animals);
    let samples = samples.as_ref().map(Vec::as_slice);
    let ranking = rescue_through(&Replay::new(&circuit, &fates)?, samples, &settings, monitor)?;
    ranking.describe(monitor);
    outlet.write_table(ranking.rows())?;
    outlet.write_table(ranking.other_edits.iter().map(OtherEdit::row))?;
    if !double_mutants.is_empty() {
        let rates = true_rescue_rates(samples, &animals(double_mutants), monitor)?;
        outlet.write_table(rates.iter().map(TrueRates::row))?;
    }
    commit_analysis(outlet, output, monitor)
}
