//! From a study to its steps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use dynavelo::core::names::Examples;
use dynavelo::io::preparation::{MOTIF, RECORD, RNA};
use dynavelo::io::{DROPPED, RECORD_ENDING, sha256_of};
use dynavelo::settings::GrnSettings;
use dynavelo::{Analysis, SampleFiles, Samples};

use crate::job::Job;
use crate::step::Step;
use crate::{OnResults, Study, StudyError};

const SAMPLES: &str = "samples";
const GENOTYPES: &str = "genotypes";
const BEST_TARGETS: &str = "best-targets";

/// An analysis of `results` that writes the table `out`.
fn table_step<'a>(name: String, job: Job<'a>, results: &[&[PathBuf]], out: PathBuf) -> Step<'a> {
    let record = out.with_extension(RECORD_ENDING.trim_prefix('.'));
    Step { results: results.concat(), ..Step::new(name, job, out, record) }
}

/// One that writes the files of `command` into the folder `out`.
fn folder_step<'a>(
    name: String,
    command: &str,
    job: Job<'a>,
    results: &[&[PathBuf]],
    out: PathBuf,
) -> Step<'a> {
    let record = out.join(format!("{command}{RECORD_ENDING}"));
    Step { results: results.concat(), ..Step::new(name, job, out, record) }
}

/// For a step that takes the terminal types which its first result remembers, or that sets them.
fn with_terminal_types(mut step: Step) -> Step {
    step.optional_inputs.push(step.results[0].join(Analysis::TERMINAL));
    step
}

impl Study {
    pub(crate) fn steps(&self) -> Result<Vec<Step<'_>>, StudyError> {
        let mutants = self.mutant_genotypes()?;
        let mut steps = vec![self.preparation()];
        steps.extend(self.samples.iter().map(|sample| self.fit_of(name_of(sample))));
        for sample in &self.samples {
            steps.extend(self.steps_of_sample(name_of(sample)));
        }
        for genotype in &mutants {
            steps.extend(self.steps_of_mutant(genotype, &folder_name(genotype, &mutants)));
        }
        let job = Job::Report { settings: &self.report };
        let mut report = folder_step("report".into(), "report", job, &[], self.out.clone());
        report.inputs = steps.iter().map(|step| step.stamp_path(&self.out)).collect();
        report.optional_inputs.push(self.out.join(DROPPED));
        steps.push(report);
        Ok(steps)
    }

    /// The folders that this or an earlier version of the study may have written, from its own.
    pub(crate) fn possible_folders(&self) -> BTreeSet<String> {
        let mut folders = BTreeSet::new();
        for kind in [SAMPLES, GENOTYPES] {
            for entry in std::fs::read_dir(self.out.join(kind)).into_iter().flatten().flatten() {
                folders.insert(format!("{kind}/{}", entry.file_name().display()));
            }
        }
        let names = self.samples.iter().map(name_of);
        folders.extend(names.map(|name| format!("{SAMPLES}/{name}/{BEST_TARGETS}")));
        folders
    }

    fn mutant_genotypes(&self) -> Result<BTreeSet<&str>, StudyError> {
        let mut genotypes: BTreeSet<&str> =
            self.samples.iter().filter_map(|sample| sample.genotype.as_deref()).collect();
        match self.wild_type.as_deref() {
            _ if self.samples.is_empty() => Err(StudyError::NoSamples),
            Some(wild_type) if genotypes.remove(wild_type) => Ok(genotypes),
            None if genotypes.len() < 2 => Ok(BTreeSet::new()),
            _ => Err(StudyError::WildType { genotypes: Examples::up_to(40, genotypes) }),
        }
    }

    fn prepared(&self) -> PathBuf {
        self.out.join("prepared")
    }

    fn result_of(&self, sample: &str) -> PathBuf {
        self.out.join(SAMPLES).join(sample)
    }

    fn results_of(&self, genotype: Option<&str>) -> Vec<PathBuf> {
        let animals = self.samples.iter().filter(|sample| sample.genotype.as_deref() == genotype);
        animals.map(|sample| self.result_of(name_of(sample))).collect()
    }

    fn preparation(&self) -> Step<'_> {
        let samples = Samples { files: self.samples.clone(), sheet: None };
        let job = Job::Prepare { samples, settings: &self.prepare };
        Step {
            inputs: self.samples.iter().flat_map(SampleFiles::paths).map(PathBuf::from).collect(),
            ..Step::new("prepare".into(), job, self.prepared(), self.prepared().join(RECORD))
        }
    }

    fn fit_of(&self, name: &str) -> Step<'_> {
        let prepared = self.prepared().join(name);
        let job = Job::Fit { prepared: prepared.clone(), settings: &self.fit };
        let out = self.result_of(name);
        Step {
            inputs: vec![prepared.join(RNA)],
            optional_inputs: vec![prepared.join(MOTIF)],
            ..Step::new(format!("fit {name}"), job, out.clone(), out.join("run.json"))
        }
    }

    /// All other samples inform a sample's circuit.
    fn informants_of(&self, result: &Path) -> Vec<PathBuf> {
        let all = self.samples.iter().map(|sample| self.result_of(name_of(sample)));
        all.filter(|other| other != result).collect()
    }

    fn steps_of_sample(&self, name: &str) -> [Step<'_>; 3] {
        let result = || self.result_of(name);
        let informants = self.informants_of(&result());
        let own = &[result()][..];
        let Self { grn, trajectory, perturb, .. } = self;
        let network =
            Job::Grn { result: result(), informants: informants.clone(), how: grn.clone() };
        let screen_terminal = perturb.settings.terminal.as_deref();
        let paths = Job::Trajectory { result: result(), how: trajectory, screen_terminal };
        let screen =
            Job::Perturb { result: result(), informants: informants.clone(), how: perturb };
        [
            table_step(
                format!("grn {name}"),
                network,
                &[own, &informants, &grn.others],
                result().join("grn.csv"),
            ),
            folder_step(
                format!("trajectory {name}"),
                "trajectory",
                paths,
                &[own, &trajectory.others],
                result().join("trajectory"),
            ),
            with_terminal_types(folder_step(
                format!("perturb {name}"),
                "perturb",
                screen,
                &[own, &informants, &perturb.others],
                result().join("screen"),
            )),
        ]
    }

    fn steps_of_mutant(&self, genotype: &str, folder: &str) -> [Step<'_>; 4] {
        let mutants = self.results_of(Some(genotype));
        let wild_types = self.results_of(self.wild_type.as_deref());
        let folder = self.out.join(GENOTYPES).join(folder);
        let ranking = folder.join("rescue.csv");
        let step = |what: &str, job, results: &[&[PathBuf]], out| {
            table_step(format!("{what} {genotype}"), job, results, out)
        };

        let compare = Job::Compare { wild_types: wild_types.clone(), mutants: mutants.clone() };
        let of_tfs = GrnSettings { regulators: "tfs".into(), ..Default::default() };
        let changes = Job::Grn {
            result: wild_types[0].clone(),
            informants: Vec::new(),
            how: OnResults { others: mutants[..1].into(), ..of_tfs.into() },
        };
        let rescue = Job::Rescue {
            wild_types: wild_types.clone(),
            mutants: mutants.clone(),
            how: &self.rescue,
        };
        let informants = self.informants_of(&mutants[0]);
        let best = Job::BestTargets {
            result: mutants[0].clone(),
            informants: informants.clone(),
            ranking: ranking.clone(),
        };
        let name = format!("perturb best targets of {genotype}");
        let out = mutants[0].join(BEST_TARGETS);
        let mut best = folder_step(name, "perturb", best, &[&mutants[..1], &informants], out);
        best.inputs.push(ranking.clone());
        [
            step(
                "compare wild type with",
                compare,
                &[&wild_types, &mutants],
                folder.join("compare.csv"),
            ),
            step(
                "grn changes in",
                changes,
                &[&wild_types[..1], &mutants[..1]],
                folder.join("edge_changes.csv"),
            ),
            with_terminal_types(step(
                "rescue of",
                rescue,
                &[&mutants, &wild_types, &self.rescue.others],
                ranking,
            )),
            with_terminal_types(best),
        ]
    }
}

fn name_of(sample: &SampleFiles) -> &str {
    sample.name.as_deref().unwrap_or_default()
}

/// Genotypes that would share a folder, on any file system, get a part of their hash too.
fn folder_name(genotype: &str, all: &BTreeSet<&str>) -> String {
    let plain = |genotype: &str| {
        genotype.replace(|letter: char| !letter.is_alphanumeric() && !"-_+".contains(letter), "_")
    };
    let name = plain(genotype);
    let alike = all.iter().filter(|other| plain(other).to_lowercase() == name.to_lowercase());
    match alike.count() {
        1 if !name.is_empty() => name,
        _ => format!("{name}-{}", &sha256_of(genotype.as_bytes())[..8]),
    }
}
