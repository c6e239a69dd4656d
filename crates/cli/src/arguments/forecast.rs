use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use dynavelo::forecast::ForecastSettings;
use dynavelo::{Error, ForecastJob, TimePoints};

use super::{OutputArguments, dosage};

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
    #[arg(long, value_name = "N", default_value_t = ForecastSettings::default().members)]
    ensemble: usize,
    /// Train a network again if it runs away within 50 steps
    #[arg(long)]
    check_stability: bool,
    /// Epochs of 50 steps
    #[arg(long, value_name = "N", default_value_t = ForecastSettings::default().schedule.max_epochs)]
    epochs: usize,
    /// Adam's learning rate [default: 0.005, and less for over 100 genes]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f64>,
    /// Cells per step
    #[arg(long, value_name = "N", default_value_t = ForecastSettings::default().schedule.batch_size)]
    batch_size: usize,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Forecast {
    pub fn job(self) -> Result<ForecastJob, Error> {
        let Self {
            gene_names,
            total,
            label,
            steps,
            regulators,
            most_zeros,
            most_variable,
            learning_rate,
            ..
        } = self;
        let time_points = match (self.earlier.zip(self.later), self.rna, self.labelled) {
            (Some((earlier, later)), ..) => {
                TimePoints::Matrices { files: [(&earlier).into(), (&later).into()], gene_names }
            }
            (_, Some(file), Some(labelled)) => TimePoints::Labelling {
                file: (&file).into(),
                labelled,
                total,
                times: self.label_time,
            },
            (_, Some(file), None) => TimePoints::Splicing((&file).into()),
            _ => {
                return Err(Error::Settings(
                    "a forecast needs two time points: give --earlier and --later, or --rna",
                ));
            }
        };
        let mut settings = ForecastSettings {
            members: self.ensemble,
            check_stability: self.check_stability,
            ..Default::default()
        };
        (settings.schedule.max_epochs, settings.schedule.batch_size, settings.schedule.seed) =
            (self.epochs, self.batch_size, self.seed);
        Ok(ForecastJob {
            time_points,
            label,
            most_zeros,
            most_variable,
            settings,
            learning_rate,
            steps,
            clamps: self.clamp,
            regulators,
            output: self.output.into(),
        })
    }
}
