//! From arrays to a rescue ranking, in memory. These are the cells and the numbers of `dynavelo demo`.
#![allow(clippy::print_stdout)]

use dynavelo_model::anchors::{Anchors, Cue, Hints, TimeStatus, Transition};
use dynavelo_model::backend::Compute;
use dynavelo_model::core::monitor::Silent;
use dynavelo_model::core::{Annotations, Fitted, NamedMatrix};
use dynavelo_model::{Loss, Plan, Training};
use dynavelo_perturb::grn::{self, Circuit, Evidence, NetworkSettings, Score, Transcripts};
use dynavelo_perturb::{Genotypes, Levels, Replay, rescue_through, trajectory::Fates};
use dynavelo_prep::{Accessibility, Sample, SampleInput, Splicing, SplicingInput, prepare};
use dynavelo_sim::{SimSettings, Topology, simulate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let topology = Topology::GerminalCentre;
    let healthy = SimSettings { topology, tfs: 50, planted: true, ..Default::default() };
    let lost = SimSettings { replicate: 1, dosage: vec![("Brake".into(), 0.0)], ..healthy.clone() };
    let mut samples = Vec::new();
    let mut known = Vec::new();
    for arrays in [simulate(&healthy)?, simulate(&lost)?] {
        let tfs = arrays.genes[..arrays.motifs.ncols()].to_vec();
        let motifs = NamedMatrix::new(arrays.cells.clone(), tfs, arrays.motifs.into())?;
        let counts = NamedMatrix::new(arrays.cells, arrays.genes, arrays.spliced.clone().into())?;
        let splicing = Splicing { spliced: arrays.spliced, unspliced: arrays.unspliced };
        let mut input = SampleInput::new(counts);
        input.splicing = Some(SplicingInput::Layers(splicing.clone()));
        input.accessibility = Some(Accessibility::new(motifs));
        let sample = Sample::new(input, &Default::default(), &Silent)?;
        known.push((arrays.cell_types.select(sample.rows()), splicing));
        samples.push(sample);
    }
    let prepared = prepare(samples, Default::default(), &Default::default(), &Silent)?;

    let compute = Compute::for_default_backend(None)?;
    let transitions = &Transition::parse_all("dark zone G2M > light zone > {plasma, memory}")?;
    let mut fits = Vec::new();
    for (sample, (labels, splicing)) in prepared.samples.into_iter().zip(known) {
        let spliced = sample.kept.part_of(&splicing.spliced);
        let counts = Transcripts { spliced, unspliced: sample.kept.part_of(&splicing.unspliced) };
        let (data, guide) = sample.into_model_input()?;
        let guide = guide.ok_or("there are no spliced counts")?;
        let hints = Hints { labels: Some(&labels), transitions, ..Default::default() };
        let anchors = std::sync::Arc::new(Anchors::new(&data, Cue::Velocity(&guide), &hints)?);
        anchors.check()?;
        let loss = Loss::anchored(&data, &anchors, Some(&labels), Default::default())?;
        let model = Training::new(&data, loss, Plan::anchored(data.cells()), &compute)?.run()?;
        let on_cycle =
            anchors.statuses().iter().map(|own| Some(*own == TimeStatus::Cycle)).collect();
        let annotations = Annotations { labels: Some(labels), on_cycle, ..Default::default() };
        fits.push((Fitted::new(model, data, &annotations)?, counts.into()));
    }
    let [(wild_type, _), (mutant, _)] = &fits[..] else { unreachable!("there are two") };
    let circuit_of = |own: usize| {
        let mut evidence = Evidence::new(&fits[own].0, &fits[own].1)?;
        evidence.add(&fits[1 - own].0, &fits[1 - own].1)?;
        Circuit::new(&evidence, &[], &Silent)
    };
    let circuit = circuit_of(0)?;
    let found = grn::networks(wild_type, &NetworkSettings::new(Score::Circuit(&circuit)), &Silent)?;
    for edge in found.last().ok_or("no cells")?.rows(wild_type.features()).take(3) {
        println!("edge {} {} {:.5}", edge.regulator, edge.target, edge.effect);
    }
    let fates = Fates::new(wild_type, Some("memory,plasma"))?;
    let gene = wild_type.features().find("Light")?;
    let knockout = Levels::knockout(wild_type).perturbation(&[gene], None);
    let prediction = Replay::new(&circuit, &fates)?.predict(&knockout);
    for (name, lineage) in fates.names().zip(prediction.lineages) {
        println!("knock-out {name} {:.2}", lineage.change);
    }
    let samples = Genotypes { mutant: &[mutant as &Fitted][..], wild_type: &[wild_type] };
    let circuit = circuit_of(1)?;
    let fates = Fates::new(mutant, Some("memory,plasma"))?;
    let ranking =
        rescue_through(&Replay::new(&circuit, &fates)?, samples, &Default::default(), &Silent)?;
    for row in ranking.rows().take(3) {
        println!("rescue {} {:.5}", row.gene, row.score);
    }
    Ok(())
}
