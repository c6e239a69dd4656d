//! From arrays to a rescue ranking, in memory. These are the cells and the numbers of `dynavelo demo`.
#![allow(clippy::print_stdout)]

use std::sync::Arc;

use dynavelo_model::anchors::{Anchors, Cue, Hints, Transition};
use dynavelo_model::backend::Compute;
use dynavelo_model::core::monitor::Silent;
use dynavelo_model::core::{Annotations, Fitted, NamedMatrix, Selection};
use dynavelo_model::{Loss, Plan, Training};
use dynavelo_perturb::{Genotypes, ScreenSettings, grn, outcomes, rescue};
use dynavelo_prep::{Accessibility, Sample, SampleInput, Splicing, SplicingInput, prepare};
use dynavelo_sim::{SimSettings, Topology, simulate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let topology = Topology::GerminalCentre;
    let healthy = SimSettings { topology, tfs: 50, planted: true, ..Default::default() };
    let lost = SimSettings { replicate: 1, dosage: vec![("Brake".into(), 0.0)], ..healthy.clone() };
    let mut samples = Vec::new();
    let mut cell_types = Vec::new();
    for arrays in [simulate(&healthy)?, simulate(&lost)?] {
        let tfs = arrays.genes[..arrays.motifs.ncols()].to_vec();
        let motifs = NamedMatrix::new(arrays.cells.clone(), tfs, arrays.motifs.into())?;
        let counts = NamedMatrix::new(arrays.cells, arrays.genes, arrays.spliced.clone().into())?;
        let splicing = Splicing { spliced: arrays.spliced, unspliced: arrays.unspliced };
        let mut input = SampleInput::new(counts);
        input.splicing = Some(SplicingInput::Layers(splicing));
        input.accessibility = Some(Accessibility::new(motifs));
        let sample = Sample::new(input, &Default::default(), &Silent)?;
        cell_types.push(arrays.cell_types.select(sample.rows()));
        samples.push(sample);
    }
    let prepared = prepare(samples, Default::default(), &Default::default(), &Silent)?;

    let compute = Compute::for_default_backend(None)?;
    let transitions = &Transition::parse_all("dark zone G2M > light zone > {plasma, memory}")?;
    let mut fits = Vec::new();
    for (sample, labels) in prepared.samples.into_iter().zip(cell_types) {
        let (data, guide) = sample.into_model_input()?;
        let guide = guide.ok_or("there are no spliced counts")?;
        let hints = Hints { labels: Some(&labels), transitions, ..Default::default() };
        let anchors = Arc::new(Anchors::new(&data, Cue::Velocity(&guide), &hints)?);
        anchors.check()?;
        let loss = Loss::anchored(&data, &anchors, Some(&labels), Default::default())?;
        let model = Training::new(&data, loss, Plan::anchored(data.cells()), &compute)?.run()?;
        let annotations = Annotations { labels: Some(labels), ..Default::default() };
        fits.push(Fitted::new(model, data, &annotations)?);
    }
    let [wild_type, mutant] = &fits[..] else { unreachable!("there are two samples") };

    let mut settings = grn::NetworkSettings::default();
    settings.scope.regulators = Selection::Tfs;
    let network = grn::networks(wild_type, &settings, &Silent)?.pop().ok_or("no cells")?;
    for edge in network.rows(wild_type.features()).take(3) {
        println!("edge {} {} {:.5}", edge.regulator, edge.target, edge.effect);
    }
    let knockouts = ScreenSettings::knockouts(Selection::parse("Brake,Rogue"));
    for outcome in outcomes(mutant, &knockouts, &Silent)? {
        let all_cells = outcome.summary_rows().last().ok_or("no cells")?;
        println!("knock-out {} {:.5}", all_cells.perturbation, all_cells.rna_effect);
    }
    let samples = Genotypes { mutant: &[mutant as &Fitted][..], wild_type: &[wild_type] };
    for candidate in rescue(samples, &Default::default(), &Silent)?.rows().take(3) {
        println!("rescue {} {:.5}", candidate.gene, candidate.score);
    }
    Ok(())
}
