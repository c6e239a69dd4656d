//! From a study's file to its steps.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use dynavelo::io::Source;
use serde::Deserialize;
use toml::{Table, Value};

pub const SHEET: &str = "samples.csv";
/// Stands for genes that are known only once the step's first input, a ranking, is written.
pub const BEST_TARGETS: &str = "--best-targets";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Study {
    pub out: PathBuf,
    /// The genotype that the others are compared with.
    wild_type: Option<String>,
    sample: Vec<Sample>,
    /// Each command's options.
    prepare: Table,
    fit: Table,
    grn: Table,
    trajectory: Table,
    perturb: Table,
    rescue: Table,
    report: Table,
}

impl Default for Study {
    fn default() -> Self {
        let [prepare, fit, grn, trajectory, perturb, rescue, report] = Default::default();
        Self {
            out: "results".into(),
            wild_type: None,
            sample: Vec::new(),
            prepare,
            fit,
            grn,
            trajectory,
            perturb,
            rescue,
            report,
        }
    }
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

/// A command line, with the files that decide whether it is redone.
pub struct Step {
    pub name: String,
    pub words: Vec<OsString>,
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
    /// A file for `--motifs`, if an earlier step writes it.
    pub motifs_if_any: Option<PathBuf>,
}

impl Sample {
    fn files(&self, home: &Path) -> [Option<PathBuf>; 5] {
        let files = [
            Some(&self.rna),
            self.splicing.as_ref(),
            self.motifs.as_ref(),
            self.peaks.as_ref(),
            self.annotations.as_ref(),
        ];
        files.map(|file| std::path::absolute(home.join(file?)).ok())
    }
}

impl Step {
    fn new(command: &str, of: &str, output: PathBuf) -> Self {
        let name = format!("{command} {of}").trim_end().into();
        Self {
            name,
            words: vec![command.into(), "--force".into()],
            inputs: Vec::new(),
            outputs: vec![output],
            motifs_if_any: None,
        }
    }

    /// The file that records what it was last made from.
    pub fn stamp(&self, out: &Path) -> PathBuf {
        out.join(super::STAMPS).join(self.name.replace([' ', '/'], "-"))
    }

    fn with(mut self, words: &[&dyn AsRef<OsStr>]) -> Self {
        self.words.extend(words.iter().map(|word| word.as_ref().into()));
        self
    }

    /// Result folders, after `option` if there is one, and otherwise as one word.
    fn on(mut self, option: Option<&str>, results: &[PathBuf]) -> Self {
        let folders: Vec<OsString> = results.iter().map(Into::into).collect();
        self.words.extend(option.map(Into::into));
        self.words.extend(if option.is_some() {
            folders
        } else {
            vec![folders.join(OsStr::new(","))]
        });
        self.inputs.extend(
            results
                .iter()
                .flat_map(|result| ["run.json", "model.safetensors"].map(|name| result.join(name))),
        );
        self
    }

    /// `key = value` is `--key value`. A value that names a file beside the study is that file.
    fn options(mut self, options: &Table, default: Option<(&str, &str)>, home: &Path) -> Self {
        let default = default
            .filter(|(key, _)| !options.contains_key(*key))
            .map(|(key, value)| (key.to_string(), Value::from(value)));
        for (key, values) in options.clone().into_iter().chain(default) {
            let flag = format!("--{}", key.replace('_', "-"));
            let text = |value: &Value| match value {
                Value::String(text) => text.clone(),
                Value::Integer(number) => number.to_string(),
                Value::Float(number) => number.to_string(),
                other => format!("{other:?}"),
            };
            let values: Vec<String> = match &values {
                Value::Boolean(is_set) => {
                    self.words.extend(is_set.then(|| (&flag).into()));
                    continue;
                }
                Value::Array(values)
                    if ["path", "through", "transitions"].contains(&key.as_str()) =>
                {
                    values.iter().map(text).collect()
                }
                Value::Array(values) => vec![values.iter().map(text).collect::<Vec<_>>().join(",")],
                value => vec![text(value)],
            };
            for value in values {
                let (path, mut word) = (home.join(&value), OsString::from(format!("{flag}=")));
                let file = Some(Source::from(&path).path).filter(|file| file.is_file());
                word.push(if file.is_some() { path.as_os_str() } else { value.as_ref() });
                self.inputs.extend(file);
                self.words.push(word);
            }
        }
        self
    }
}

impl Study {
    pub fn sheet(&self, home: &Path) -> Vec<Vec<String>> {
        let row = |sample: &Sample| {
            let files = sample
                .files(home)
                .map(|file| file.unwrap_or_default().to_string_lossy().into_owned());
            [sample.name.clone(), sample.genotype.clone().unwrap_or_default()]
                .into_iter()
                .chain(files)
                .collect()
        };
        let header = "sample,genotype,rna,splicing,motifs,peaks,annotations"
            .split(',')
            .map(String::from)
            .collect();
        [header].into_iter().chain(self.sample.iter().map(row)).collect()
    }

    /// Each mutant genotype, with the wild type.
    fn comparisons(&self) -> Result<Vec<[&str; 2]>, String> {
        let genotypes: std::collections::BTreeSet<&str> =
            self.sample.iter().filter_map(|sample| sample.genotype.as_deref()).collect();
        match self.wild_type.as_deref() {
            _ if self.sample.is_empty() => {
                Err("it needs at least one [[sample]], with a name and an rna file".into())
            }
            Some(wild) if genotypes.contains(wild) => Ok(genotypes
                .iter()
                .filter(|own| **own != wild)
                .map(|mutant| [*mutant, wild])
                .collect()),
            None if genotypes.len() < 2 => Ok(Vec::new()),
            _ => Err(format!("wild_type must name one of the samples' genotypes: {genotypes:?}")),
        }
    }

    pub fn steps(&self, home: &Path, out: &Path) -> Result<Vec<Step>, String> {
        let (sheet, prepared) = (out.join(super::STAMPS).join(SHEET), out.join("prepared"));
        let mut prepare = Step::new("prepare", "", prepared.join("prepare.json"))
            .with(&[&"--samples", &sheet, &"--out", &prepared])
            .options(&self.prepare, None, home);
        prepare.inputs.extend(
            self.sample
                .iter()
                .flat_map(|sample| sample.files(home))
                .flatten()
                .map(|file| Source::from(&file).path)
                .chain([sheet]),
        );
        prepare
            .outputs
            .extend(self.sample.iter().map(|sample| prepared.join(&sample.name).join("rna.h5ad")));
        let mut steps = vec![prepare];
        let result = |sample: &Sample| out.join("samples").join(&sample.name);
        for sample in &self.sample {
            let (name, cells, folder) = (&sample.name, prepared.join(&sample.name), result(sample));
            let mut fit = Step::new("fit", name, folder.join("run.json"))
                .with(&[&"--rna", &cells.join("rna.h5ad"), &"--out", &folder])
                .options(&self.fit, None, home);
            fit.motifs_if_any = Some(cells.join("motif.h5ad"));
            fit.inputs.push(cells);
            let on_result = |command: &str, target: &str| {
                Step::new(command, name, folder.join(target))
                    .on(None, std::slice::from_ref(&folder))
                    .with(&[&"--out", &folder.join(target)])
            };
            steps.extend([
                fit,
                on_result("grn", "grn.csv").options(&self.grn, Some(("regulators", "tfs")), home),
                on_result("trajectory", "trajectory").options(&self.trajectory, None, home),
                on_result("perturb", "screen").options(&self.perturb, Some(("genes", "tfs")), home),
            ]);
        }
        for genotypes in self.comparisons()? {
            let [mutants, wild] = genotypes.map(|genotype| {
                self.sample
                    .iter()
                    .filter(|sample| sample.genotype.as_deref() == Some(genotype))
                    .map(result)
                    .collect::<Vec<_>>()
            });
            let name = genotypes[0]
                .replace(|letter: char| !letter.is_alphanumeric() && !"-_+".contains(letter), "_");
            let file = |file: &str| out.join("genotypes").join(&name).join(file);
            let step = |command: &str, of: &str, target: PathBuf| {
                Step::new(command, &format!("{of} {name}"), target.clone())
                    .with(&[&"--out", &target])
            };
            let mut best = step("perturb", "best targets of", mutants[0].join("best-targets"))
                .with(&[&"--genes", &BEST_TARGETS]);
            best.inputs.push(file("rescue.csv"));
            steps.extend([
                step("compare", "wild type with", file("compare.csv"))
                    .on(None, &wild)
                    .on(None, &mutants),
                step("grn", "changes in", file("edge_changes.csv"))
                    .on(None, &wild[..1])
                    .on(Some("--versus"), &mutants[..1])
                    .with(&[&"--regulators=tfs"]),
                step("rescue", "of", file("rescue.csv"))
                    .on(Some("--mutant"), &mutants)
                    .on(Some("--wild-type"), &wild)
                    .options(&self.rescue, None, home),
                best.on(None, &mutants[..1]),
            ]);
        }
        let mut report = Step::new("report", "", out.join("report.html")).with(&[&out]).options(
            &self.report,
            None,
            home,
        );
        report.inputs.extend(steps.iter().map(|step| step.stamp(out)));
        steps.push(report);
        Ok(steps)
    }
}
