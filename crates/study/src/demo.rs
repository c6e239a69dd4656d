//! A study that needs no data.

use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo::Output;
use dynavelo::backend::Compute;
use dynavelo::core::monitor::Monitor;
use dynavelo::io::OutputFolder;
use dynavelo::sim::{SimSettings, Topology};

use crate::{Study, StudyError};

const FILE: &str = "study.toml";
const TEXT: &str = include_str!("demo.toml");

/// Simulates a germinal centre and its mutant in `folder`, writes a study of them, and runs it.
pub fn demo<B: Backend>(
    folder: &Path,
    force: bool,
    compute: &Compute<B>,
    monitor: &dyn Monitor,
) -> Result<(), StudyError> {
    let file = folder.join(FILE);
    // A second demo in the same folder goes on from the first.
    let may_replace = force || std::fs::read_to_string(&file).is_ok_and(|text| text == TEXT);
    let mut output = OutputFolder::open(folder, &[FILE], may_replace)?;
    let wild_type = SimSettings {
        topology: Topology::GerminalCentre,
        tfs: 50,
        planted: true,
        ..Default::default()
    };
    let mutant =
        SimSettings { replicate: 1, dosage: vec![("Brake".into(), 0.0)], ..wild_type.clone() };
    for (name, settings) in [("wild-type", wild_type), ("mutant", mutant)] {
        let data = Output { location: folder.join("data").join(name).into(), force: may_replace };
        dynavelo::simulate(&settings, false, &data, monitor)?;
    }
    output.stage_text(FILE, TEXT)?;
    output.commit(&[])?;
    Study::read(&file)?.run(force, compute, monitor)?;
    monitor.note("The simulation's planted rescue target is Rogue.");
    Ok(())
}
