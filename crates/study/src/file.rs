//! A study's TOML file.

use std::path::{Path, PathBuf};

use dynavelo::SampleFiles;
use dynavelo::io::{Input, Source, read_text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::{OnResults, Study, StudyError};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StudyFile {
    out: Option<PathBuf>,
    wild_type: Option<String>,
    sample: Vec<Sample>,
    prepare: Table,
    fit: Table,
    grn: Table,
    trajectory: Table,
    perturb: Table,
    rescue: Table,
    report: Table,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample {
    name: String,
    genotype: Option<String>,
    rna: PathBuf,
    splicing: Option<PathBuf>,
    motifs: Option<PathBuf>,
    peaks: Option<PathBuf>,
    annotations: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a result folder, or a list of them")]
enum Folders {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

/// Reads the tables of the file at `path`.
struct Reader<'a> {
    path: &'a Path,
    /// What its paths are relative to.
    home: PathBuf,
}

impl Study {
    /// Reads a study's file, and checks the name and the type of every option.
    pub fn read(path: &Path) -> Result<Self, StudyError> {
        let file = toml::from_str::<StudyFile>(&read_text(path)?);
        let mut file =
            file.map_err(|source| StudyError::Syntax { path: path.into(), source: source.into() })?;
        file.grn.entry("regulators").or_insert("tfs".into());
        file.perturb.entry("genes").or_insert("tfs".into());
        let reader = Reader { path, home: path.with_file_name("") };
        Ok(Self {
            out: reader.home.join(file.out.unwrap_or("results".into())),
            wild_type: file.wild_type,
            samples: file.sample.into_iter().map(|sample| reader.sample(sample)).collect(),
            prepare: reader.settings("prepare", file.prepare)?,
            fit: reader.settings("fit", file.fit)?,
            grn: reader.analysis("grn", file.grn, "versus")?,
            trajectory: reader.analysis("trajectory", file.trajectory, "versus")?,
            perturb: reader.analysis("perturb", file.perturb, "observed")?,
            rescue: reader.analysis("rescue", file.rescue, "double_mutant")?,
            report: reader.settings("report", file.report)?,
        })
    }
}

impl Reader<'_> {
    fn sample(&self, sample: Sample) -> SampleFiles {
        let input = |path: PathBuf| Input::from(&self.home.join(path));
        SampleFiles {
            name: Some(sample.name),
            genotype: sample.genotype,
            rna: input(sample.rna),
            splicing: sample.splicing.map(input),
            motifs: sample.motifs.map(input),
            peaks: sample.peaks.map(input),
            annotations: sample.annotations.map(|path| self.home.join(path)),
        }
    }

    /// A value that names a file beside the study is that file.
    fn settings<S: DeserializeOwned>(
        &self,
        name: &'static str,
        mut table: Table,
    ) -> Result<S, StudyError> {
        for (_, value) in table.iter_mut() {
            if let Value::String(text) = value
                && let path = self.home.join(&text)
                && Source::from(&path).path.is_file()
            {
                *text = path.to_string_lossy().into();
            }
        }
        self.typed(name, table.into())
    }

    /// `others` is the key that names results from outside the study.
    fn analysis<S: DeserializeOwned>(
        &self,
        name: &'static str,
        mut table: Table,
        others: &str,
    ) -> Result<OnResults<S>, StudyError> {
        let opening: Table =
            ["label", "precise", "tfs"].iter().filter_map(|key| table.remove_entry(*key)).collect();
        let others =
            match table.remove(others).map(|folders| self.typed(name, folders)).transpose()? {
                Some(Folders::One(folder)) => vec![folder],
                Some(Folders::Several(folders)) => folders,
                None => Vec::new(),
            };
        Ok(OnResults {
            settings: self.settings(name, table)?,
            opening: self.typed(name, opening.into())?,
            others: others.into_iter().map(|folder| self.home.join(folder)).collect(),
        })
    }

    fn typed<T: DeserializeOwned>(
        &self,
        table: &'static str,
        value: Value,
    ) -> Result<T, StudyError> {
        value.try_into().map_err(|source| StudyError::Options {
            path: self.path.into(),
            table,
            source: Box::new(source),
        })
    }
}
