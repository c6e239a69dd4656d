use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use dynavelo::io::Input;
use dynavelo::settings::ForecastSettings;
use dynavelo::{Error, TimePoints};

use super::common::{OutputArguments, dosage};
use crate::session::Session;

#[derive(Args)]
pub struct Forecast {
    /// The cells at the first time
    #[arg(long, value_name = "FILE", requires = "later", conflicts_with = "rna")]
    earlier: Option<OsString>,
    /// The same cells one step later
    #[arg(long, value_name = "FILE", requires = "earlier")]
    later: Option<OsString>,
    /// The genes' names, if those two are text matrices without any names
    #[arg(long, value_name = "FILE", requires = "earlier")]
    gene_names: Option<PathBuf>,
    /// A file with spliced and unspliced layers, or with --labelled, from metabolic labelling
    #[arg(long, value_name = "FILE")]
    rna: Option<OsString>,
    /// The layer of labelled counts
    #[arg(long, value_name = "LAYER", requires = "rna")]
    labelled: Option<String>,
    /// The layer of total counts [default: X]
    #[arg(long, value_name = "LAYER", requires = "labelled")]
    total: Option<String>,
    /// The column of labelling times, if they differ
    #[arg(long, value_name = "COLUMN", requires = "labelled")]
    label_time: Option<String>,
    /// The column of cell types [default: celltype, if there is one]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    #[command(flatten)]
    output: OutputArguments,
    /// How far to forecast [default: 1 for splicing, otherwise 6]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Hold genes at a log expression through the forecast, such as Pax6=0,Ins1=3
    #[arg(long, value_name = "GENE=LEVEL", value_delimiter = ',', value_parser = dosage)]
    clamp: Vec<(String, f32)>,
    /// Knock each of these out in a forecast of its own, and test what changes
    #[arg(long, value_name = "GENES")]
    regulators: Option<String>,
    /// Leave out genes that are zero in a larger share of the cells
    #[arg(long, value_name = "SHARE", default_value_t = 0.98)]
    most_zeros: f32,
    /// Keep only this share of the other genes, by variance
    #[arg(long, value_name = "SHARE", default_value_t = 1.0)]
    most_variable: f32,
    /// Networks to train; a forecast is their median
    #[arg(long, value_name = "N", default_value_t = ForecastSettings::default().ensemble)]
    ensemble: usize,
    /// Train a network again if it runs away within 50 steps
    #[arg(long)]
    check_stability: bool,
    /// Epochs of 50 steps
    #[arg(long, value_name = "N", default_value_t = ForecastSettings::default().epochs)]
    epochs: usize,
    /// Adam's learning rate [default: 0.005, and less for over 100 genes]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f64>,
    /// Cells per step
    #[arg(long, value_name = "N", default_value_t = ForecastSettings::default().batch_size)]
    batch_size: usize,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Forecast {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let input = |file: Option<OsString>| file.as_ref().map(Input::from);
        let time_points = TimePoints::new(input(self.earlier), input(self.later), input(self.rna))?;
        let settings = ForecastSettings {
            gene_names: self.gene_names,
            labelled: self.labelled,
            total: self.total,
            label_time: self.label_time,
            label: self.label,
            steps: self.steps,
            clamp: self.clamp.into_iter().collect(),
            regulators: self.regulators,
            most_zeros: self.most_zeros,
            most_variable: self.most_variable,
            ensemble: self.ensemble,
            check_stability: self.check_stability,
            epochs: self.epochs,
            learning_rate: self.learning_rate,
            batch_size: self.batch_size,
            seed: self.seed,
        };
        dynavelo::forecast(
            &time_points,
            &settings,
            &self.output.into(),
            &session.compute()?,
            session.monitor,
        )
    }
}
