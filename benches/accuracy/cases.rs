//! The data sets, and fits of them as a user would make them.

use std::path::{Path, PathBuf};

use dynavelo::anchors::Transition;
use dynavelo::backend::{Compute, DefaultBackend};
use dynavelo::core::Groups;
use dynavelo::core::monitor::Silent;
use dynavelo::core::stats::spearman;
use dynavelo::io::{AnnData, AnnDataWriter, Axis, Column, Contents, Role, Table};
use dynavelo::model::Model;
use dynavelo::settings::{FitMethod, FitSettings, Opening, PrepareSettings, Recipe};
use dynavelo::sim::{Scenario, SimSettings, Topology};
use dynavelo::{Analysis, Inputs, Loaded, Output, RunRecord, SampleFiles};
use ndarray::Array2;

use crate::Result;

/// Where data and fits are kept. With `reuse`, a fit that is there already is not made again.
pub struct Workshop {
    pub folder: PathBuf,
    pub reuse: bool,
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub inputs: Inputs,
    pub settings: FitSettings,
    /// The cell types of each stage of development, if there are stages.
    pub stages: &'static [&'static [&'static str]],
}

pub struct Fit {
    pub folder: PathBuf,
    /// The result files.
    pub loaded: Loaded,
    pub model: Model<DefaultBackend>,
    pub run: RunRecord,
}

pub fn network(topology: Topology, seed: u64, dosage: &[(&str, f32)]) -> SimSettings {
    let dosage = dosage.iter().map(|(gene, dose)| (gene.to_string(), *dose)).collect();
    SimSettings { topology, seed, dosage, ..Default::default() }
}

/// The folder of third-party data.
pub fn shared_data() -> Option<PathBuf> {
    std::env::var_os("DYNAVELO_TEST_DATA").map(PathBuf::from)
}

impl Case {
    /// RNA alone, with default settings.
    pub fn new(name: &str, rna: &Path) -> Self {
        Self {
            name: name.into(),
            inputs: Inputs::new(rna),
            settings: Default::default(),
            stages: &[],
        }
    }

    pub fn load(&self) -> Result<Loaded> {
        Ok(self.inputs.load(None, self.settings.label.as_deref(), &Silent)?)
    }

    /// Spearman's correlation of `times` with the stages, in the cells that have one.
    pub fn order(&self, types: &Groups, times: &[f32]) -> f32 {
        let staged = |(code, time): (&usize, &f32)| {
            let name = types.names()[*code].as_str();
            Some((self.stages.iter().position(|stage| stage.contains(&name))? as f32, *time))
        };
        let (stages, times): (Vec<f32>, Vec<f32>) =
            types.codes().iter().zip(times).filter_map(staged).unzip();
        spearman(&stages, &times)
    }

    pub fn transitions(&self) -> Result<Vec<Transition>> {
        Ok(Transition::parse_all(&self.settings.transitions.join(";"))?)
    }
}

fn replacing(path: &Path) -> Output {
    Output { location: path.into(), force: true }
}

impl Workshop {
    pub fn simulated(&self, settings: &SimSettings) -> Result<Case> {
        let SimSettings {
            topology,
            cells,
            genes,
            tfs,
            seed,
            replicate,
            dosage,
            donors,
            planted,
            ..
        } = settings;
        let doses: String = dosage.iter().map(|(gene, dose)| format!("-{gene}{dose}")).collect();
        let kinds = [
            ("-fluctuating", settings.fluctuating),
            ("-tangled", settings.tangled),
            ("-peaks", settings.peaks),
        ];
        let kind: String =
            kinds.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| *name).collect();
        let kind = match settings.scenario {
            Scenario::Release => kind,
            other => format!("{kind}-{other:?}"),
        };
        let name = format!(
            "{topology:?}{seed}-{cells}x{genes}x{tfs}-r{replicate}-d{donors}-{planted}{doses}{kind}"
        );
        let folder = self.folder.join(&name);
        if !folder.join("simulation.json").exists() {
            dynavelo::simulate(settings, true, &replacing(&folder), &Silent)?;
        }
        let mut case = Case::new(&name, &folder.join("rna.h5ad"));
        case.inputs.motifs = Some((&folder.join("motif.h5ad")).into());
        if *topology == Topology::Branch {
            case.stages =
                &[&["progenitor"], &["primed"], &["early A", "early B"], &["late A", "late B"]];
        }
        Ok(case)
    }

    pub fn pancreas(&self, data: &Path) -> Case {
        let mut case = Case::new("pancreas", &data.join("pancreas/rna.h5ad"));
        case.settings.label = Some("clusters".into());
        case.settings.transitions =
            vec!["Ngn3 high EP > Pre-endocrine > {Alpha, Beta, Delta, Epsilon}".into()];
        case.stages = &[
            &["Ductal", "Ngn3 low EP"],
            &["Ngn3 high EP"],
            &["Pre-endocrine"],
            &["Alpha", "Beta", "Delta", "Epsilon"],
        ];
        case
    }

    /// Counts without splicing, guided by their root.
    pub fn pancreas1000(&self, data: &Path) -> Case {
        let mut case = Case::new("pancreas1000", &data.join("pancreas1000/counts.h5ad"));
        case.settings.label = Some("cell_type".into());
        case.settings.root = Some("Ductal".into());
        Case { stages: self.pancreas(data).stages, ..case }
    }

    /// Likewise.
    pub fn marrow(&self, data: &Path) -> Case {
        let mut case = Case::new("marrow", &data.join("paul15/counts.h5ad"));
        case.settings.label = Some("cell_type".into());
        case.settings.root = Some("Multipotent progenitors".into());
        case
    }

    pub fn gyrus(&self, data: &Path) -> Case {
        let mut case = Case::new("gyrus", &data.join("gyrus/rna.h5ad"));
        case.settings.label = Some("clusters".into());
        case.stages = &[&["nIPC"], &["Neuroblast"], &["Granule immature"], &["Granule mature"]];
        case
    }

    pub fn sergio(&self, data: &Path) -> Case {
        let mut case = Case::new("sergio", &data.join("sergio/rna.h5ad"));
        case.settings.transitions = vec!["type0 > type1 > type2 > {type3, type4, type5}".into()];
        case.stages = &[&["type0"], &["type1"], &["type2"], &["type3", "type4", "type5"]];
        case
    }

    pub fn a549(&self, data: &Path) -> Case {
        let mut case = Case::new("a549", &data.join("a549/rna.h5ad"));
        case.settings.guide = "time_h".into();
        case
    }

    /// Guided by the mean of the pseudotimes of the lineages that a cell is on.
    pub fn beeline(&self, data: &Path) -> Result<Case> {
        let times = std::fs::read_to_string(data.join("beeline/PseudoTime.csv"))?;
        let rows = times.lines().skip(1).filter_map(|line| line.split_once(','));
        let mean = |fields: &str| {
            dynavelo::core::stats::mean(fields.split(',').filter_map(|field| field.parse().ok()))
        };
        let (cells, times): (Vec<String>, Vec<f32>) =
            rows.map(|(cell, fields)| (cell.into(), mean(fields))).unzip();
        let source = (&data.join("beeline/ExpressionData.csv")).into();
        let mut contents = Contents::read(&source, Role::Rna, &cells)?.ok_or("not a table")?;
        assert_eq!(contents.matrix.cells(), cells);
        contents.columns.push((Axis::Cells, "pseudotime".into(), Column::from(&times[..])));
        let path = self.folder.join("beeline.h5ad");
        std::fs::create_dir_all(&self.folder)?;
        contents.write(&path)?;
        let mut case = Case::new("beeline", &path);
        case.settings.guide = "pseudotime".into();
        Ok(case)
    }

    /// A case's raw counts, after `prepare` with these settings and any peaks.
    pub fn prepared(
        &self,
        case: &Case,
        peaks: Option<&Path>,
        settings: &PrepareSettings,
    ) -> Result<Case> {
        let name = format!("{}-prepared", case.name);
        let folder = self.folder.join(&name);
        let files = SampleFiles {
            peaks: peaks.map(Into::into),
            ..SampleFiles::new(case.inputs.rna.clone())
        };
        dynavelo::prepare(&files.into(), settings, &replacing(&folder), &Silent)?;
        let motifs = peaks.map(|_| (&folder.join("motif.h5ad")).into());
        Ok(Case {
            name,
            inputs: Inputs { rna: (&folder.join("rna.h5ad")).into(), motifs },
            ..case.clone()
        })
    }

    /// A case's inputs with other velocities.
    pub fn with_guide(
        &self,
        case: &Case,
        name: &str,
        change: impl Fn(Array2<f32>) -> Array2<f32>,
    ) -> Result<Inputs> {
        let loaded = case.load()?;
        let path = self.folder.join(format!("{}-{name}.h5ad", case.name));
        std::fs::create_dir_all(&self.folder)?;
        let mut file = AnnDataWriter::copy_of(loaded.rna(), &path)?;
        file.dense("layers/velocity", change(layer(loaded.rna(), "velocity")?).view())?;
        file.finish()?;
        Ok(Inputs { rna: (&path).into(), ..case.inputs.clone() })
    }

    pub fn fit(&self, case: &Case, recipe: Recipe, seed: u64) -> Result<Fit> {
        let folder = self.folder.join(format!("{}-{recipe:?}{seed}", case.name));
        let settings = FitSettings { recipe, seed, ..case.settings.clone() };
        let compute = Compute::for_default_backend(None)?;
        if !(self.reuse && folder.join("run.json").exists()) {
            dynavelo::fit(&case.inputs, &settings, &replacing(&folder), &compute, &Silent)?;
        }
        let motifs = case.inputs.motifs.as_ref().map(|_| (&folder.join("motif.h5ad")).into());
        let result = Inputs { rna: (&folder.join("rna.h5ad")).into(), motifs };
        Ok(Fit {
            loaded: result.load(None, settings.label.as_deref(), &Silent)?,
            model: Model::load(&folder.join("model.safetensors"), &compute.device)?,
            run: RunRecord::read(&(&folder).into())?,
            folder,
        })
    }
}

/// The velocities of Dynamo's field for a case.
pub fn dynamo(workshop: &Workshop, case: &Case) -> Result<Array2<f32>> {
    let folder = workshop.folder.join(format!("{}-Dynamo", case.name));
    let settings =
        FitSettings { method: FitMethod::Dynamo, no_arrows: true, ..case.settings.clone() };
    let inputs = Inputs::new(case.inputs.rna.clone());
    dynavelo::fit(
        &inputs,
        &settings,
        &replacing(&folder),
        &Compute::for_default_backend(None)?,
        &Silent,
    )?;
    layer(&AnnData::open(&(&folder.join("rna.h5ad")).into(), Role::Rna)?, "vx_pred_mean")
}

impl Fit {
    pub fn analysis(&self) -> Result<Analysis> {
        self.analysis_with(&Opening::default())
    }

    /// With these genes as its TFs.
    pub fn analysis_with_tfs(&self, tfs: &[&str]) -> Result<Analysis> {
        self.analysis_with(&Opening { tfs: Some(tfs.join(",")), ..Default::default() })
    }

    fn analysis_with(&self, opening: &Opening) -> Result<Analysis> {
        Ok(Analysis::open(&self.folder, opening, &Compute::for_default_backend(None)?, &Silent)?)
    }

    /// Where to write a table or a folder, in place of an earlier one.
    pub fn output(&self, name: &str) -> Output {
        replacing(&self.folder.join(name))
    }
}

pub fn layer(file: &AnnData, name: &str) -> Result<Array2<f32>> {
    Ok(file.matrix(Some(name))?.values().to_dense())
}

pub fn numbers(file: &AnnData, name: &str) -> Result<Vec<f32>> {
    Ok(file.cell_column(name)?.to_numbers().into_iter().map(|value| value as f32).collect())
}

/// The named columns of a table.
pub fn columns<const N: usize>(path: &Path, names: [&str; N]) -> Result<[Vec<String>; N]> {
    let table = Table::read(path)?;
    let columns = names
        .iter()
        .map(|name| Ok(table.text(table.find(&[name])?)))
        .collect::<Result<Vec<_>>>()?;
    Ok(columns.try_into().expect("one for each name"))
}

pub fn number(field: &str) -> f32 {
    field.parse().unwrap_or(f32::NAN)
}
