//! A study that needs no data.

use dynavelo::io::OutputFolder;
use dynavelo::sim::{SimSettings, Topology};
use dynavelo::{Error, Output};

use crate::arguments::Run;
use crate::{Session, study};

const STUDY: &str = "study.toml";

pub fn run(session: &Session, output: &Output) -> Result<(), Error> {
    let file = output.folder.join(STUDY);
    // A second demo in the same folder goes on from the first.
    let force =
        output.force || std::fs::read(&file).is_ok_and(|text| text == include_bytes!("demo.toml"));
    let mut folder = OutputFolder::open(&output.folder, &[STUDY], force)?;
    for (replicate, (name, dosage)) in
        [("wild-type", Vec::new()), ("mutant", vec![("Brake".into(), 0.0)])].into_iter().enumerate()
    {
        let settings = SimSettings {
            topology: Topology::GerminalCentre,
            tfs: 50,
            planted: true,
            replicate,
            dosage,
            ..Default::default()
        };
        dynavelo::simulate(
            &settings,
            false,
            &Output { folder: output.folder.join("data").join(name), force },
            session.monitor,
        )?;
    }
    folder.stage_text(STUDY, include_str!("demo.toml"))?;
    folder.commit(&[])?;
    study::run(session, &Run { file, out: None, force: output.force })?;
    session.monitor.note("The simulation's planted rescue target is Rogue.".into());
    Ok(())
}
