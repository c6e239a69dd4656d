//! From a study to its steps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use dynavelo::core::names::Examples;
use dynavelo::io::preparation::RNA;
use dynavelo::settings::GrnSettings;
use dynavelo::{SampleFiles, Samples};

use crate::job::Job;
use crate::{OnResults, Study, StudyError};

/// Holds, for each finished step, what it was made from.
pub(crate) const STAMPS: &str = ".steps";

/// A job, with the files that decide whether it is redone.
pub(crate) struct Step<'a> {
    pub name: String,
    pub job: Job<'a>,
    /// The folder or the table that it writes.
    pub out: PathBuf,
    /// Besides the files that its settings name.
    pub inputs: Vec<PathBuf>,
    /// It is redone if one of these is gone.
    pub outputs: Vec<PathBuf>,
}

impl<'a> Step<'a> {
    fn on_results(name: String, job: Job<'a>, results: &[&[PathBuf]], out: PathBuf) -> Self {
        let files =
            |result: &PathBuf| ["run.json", "model.safetensors"].map(|name| result.join(name));
        let inputs = results.concat().iter().flat_map(files).collect();
        Self { name, job, inputs, outputs: vec![out.clone()], out }
    }

    /// The file that records what it was last made from.
    pub fn stamp(&self, study: &Path) -> PathBuf {
        study.join(STAMPS).join(self.name.replace([' ', '/'], "-"))
    }
}

impl Study {
    pub(crate) fn steps(&self) -> Result<Vec<Step<'_>>, StudyError> {
        let mutants = self.mutant_genotypes()?;
        let mut steps = vec![self.preparation()];
        steps.extend(self.samples.iter().map(|sample| self.fit_of(name_of(sample))));
        for sample in &self.samples {
            steps.extend(self.steps_of_sample(name_of(sample)));
        }
        for genotype in mutants {
            steps.extend(self.steps_of_mutant(genotype));
        }
        steps.push(Step {
            name: "report".into(),
            job: Job::Report { settings: &self.report },
            out: self.out.clone(),
            inputs: steps.iter().map(|step| step.stamp(&self.out)).collect(),
            outputs: vec![self.out.join("report.html")],
        });
        Ok(steps)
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
        self.out.join("samples").join(sample)
    }

    fn results_of(&self, genotype: Option<&str>) -> Vec<PathBuf> {
        let animals = self.samples.iter().filter(|sample| sample.genotype.as_deref() == genotype);
        animals.map(|sample| self.result_of(name_of(sample))).collect()
    }

    fn preparation(&self) -> Step<'_> {
        let files = self
            .samples
            .iter()
            .map(|sample| sample.output_name(RNA))
            .chain(["prepare.json".into()]);
        Step {
            name: "prepare".into(),
            job: Job::Prepare {
                samples: Samples { files: self.samples.clone(), sheet: None },
                settings: &self.prepare,
            },
            out: self.prepared(),
            inputs: self.samples.iter().flat_map(SampleFiles::paths).map(PathBuf::from).collect(),
            outputs: files.map(|file| self.prepared().join(file)).collect(),
        }
    }

    fn fit_of(&self, name: &str) -> Step<'_> {
        let prepared = self.prepared().join(name);
        Step {
            name: format!("fit {name}"),
            job: Job::Fit { prepared: prepared.clone(), settings: &self.fit },
            out: self.result_of(name),
            inputs: vec![prepared],
            outputs: vec![self.result_of(name).join("run.json")],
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
        let analysis = |command: &str, job, others: &[&[PathBuf]], out: &str| {
            Step::on_results(
                format!("{command} {name}"),
                job,
                &[&[result()], &others.concat()],
                result().join(out),
            )
        };
        let Self { grn, trajectory, perturb, .. } = self;
        let network =
            Job::Grn { result: result(), informants: informants.clone(), how: grn.clone() };
        let paths = Job::Trajectory { result: result(), how: trajectory };
        let screen =
            Job::Perturb { result: result(), informants: informants.clone(), how: perturb };
        [
            analysis("grn", network, &[&informants, &grn.others], "grn.csv"),
            analysis("trajectory", paths, &[&trajectory.others], "trajectory"),
            analysis("perturb", screen, &[&informants, &perturb.others], "screen"),
        ]
    }

    fn steps_of_mutant(&self, genotype: &str) -> [Step<'_>; 4] {
        let mutants = self.results_of(Some(genotype));
        let wild_types = self.results_of(self.wild_type.as_deref());
        let name = genotype
            .replace(|letter: char| !letter.is_alphanumeric() && !"-_+".contains(letter), "_");
        let folder = self.out.join("genotypes").join(&name);
        let ranking = folder.join("rescue.csv");
        let step = |what: &str, job, results: &[&[PathBuf]], out| {
            Step::on_results(format!("{what} {name}"), job, results, out)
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
        let mut best = step(
            "perturb best targets of",
            best,
            &[&mutants[..1], &informants],
            mutants[0].join("best-targets"),
        );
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
            step("rescue of", rescue, &[&mutants, &wild_types, &self.rescue.others], ranking),
            best,
        ]
    }
}

fn name_of(sample: &SampleFiles) -> &str {
    sample.name.as_deref().unwrap_or_default()
}
