//! A whole study, as the commands that a user would type. docs/study.md describes the file.

mod plan;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use dynavelo::Error;
use dynavelo::io::{IoError, OutputFolder, read_csv, read_text, sha256, write_csv};

use self::plan::{Step, Study};
use crate::arguments::Run;
use crate::{Invocation, Session};

/// Holds, for each finished step, what it was made from.
const STAMPS: &str = ".steps";

pub fn run(session: &Session, Run { file, out, force }: &Run) -> Result<(), Error> {
    let invalid = |problem: String| Error::from(IoError::Table { path: file.clone(), problem });
    let study: Study = toml::from_str(&read_text(file)?)
        .map_err(|error| invalid(error.to_string().trim_end().into()))?;
    let home = file.with_file_name("");
    let out = out.clone().unwrap_or_else(|| home.join(&study.out));
    let steps = study.steps(&home, &out).map_err(invalid)?;
    let parse = |step: &Step, genes: &str| {
        let words = step
            .words
            .iter()
            .map(|word| if word == plan::BEST_TARGETS { genes.into() } else { word.clone() });
        let motifs = step
            .motifs_if_any
            .iter()
            .filter(|file| file.exists())
            .flat_map(|file| ["--motifs".into(), file.into()]);
        let refuse = |error: clap::Error| {
            invalid(format!(
                "in the options for {}: {}",
                step.name,
                error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")
            ))
        };
        Invocation::parse([OsString::from("dynavelo")].into_iter().chain(words).chain(motifs))
            .map_err(refuse)
    };
    steps.iter().try_for_each(|step| parse(step, "tfs").map(drop))?;

    let stamps = out.join(STAMPS);
    if !force
        && !stamps.exists()
        && fs::read_dir(&out).is_ok_and(|mut entries| entries.next().is_some())
    {
        return Err(IoError::Exists { path: out }.into());
    }
    let _lock = OutputFolder::open(&stamps, &[], false)?;
    write_csv(&stamps.join(plan::SHEET), study.sheet(&home))?;
    for step in &steps {
        let stamp = step.stamp(&out);
        let mut sources = format!("{} {:?}\n", env!("CARGO_PKG_VERSION"), step.words);
        step.inputs.iter().try_for_each(|input| fingerprint(input, &mut sources))?;
        if !force
            && step.outputs.iter().all(|output| output.exists())
            && fs::read_to_string(&stamp).is_ok_and(|earlier| earlier == sources)
        {
            session.monitor.note(format!("== {}: unchanged", step.name));
            continue;
        }
        session.monitor.note(format!("== {}", step.name));
        let genes = if step.words.contains(&plan::BEST_TARGETS.into()) {
            best_targets(&step.inputs[0])?
        } else {
            String::new()
        };
        fs::write(&stamp, "").map_err(IoError::writing(&stamp))?;
        session.run(parse(step, &genes)?.0.command)?;
        fs::write(&stamp, sources).map_err(IoError::writing(&stamp))?;
    }
    Ok(())
}

/// Of a file, or of a folder's files.
fn fingerprint(path: &Path, text: &mut String) -> Result<(), IoError> {
    let files: std::collections::BTreeSet<PathBuf> = match fs::read_dir(path) {
        Ok(entries) => {
            entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect()
        }
        Err(_) => [path.into()].into(),
    };
    files.iter().try_for_each(|file| sha256(file).map(|hash| *text += &(hash + "\n")))
}

fn best_targets(ranking: &Path) -> Result<String, IoError> {
    let mut genes = Vec::new();
    read_csv(ranking, |row| {
        genes.push(row[0].to_string());
        genes.len() <= 3
    })?;
    Ok(genes.get(1..).unwrap_or_default().join(","))
}
