//! Options that several commands have.

use std::path::PathBuf;

use clap::Args;
use dynavelo::Output;
use dynavelo::settings::Opening;

#[derive(Args)]
pub struct OutputArguments {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Replace an earlier result in that folder
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct TableArguments {
    /// The table to write
    #[arg(long, value_name = "FILE.csv")]
    out: PathBuf,
    /// Replace earlier files of that name
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct OpeningArguments {
    /// The column of cell types [default: the one that the fit had]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Take the finer solver steps of the best estimates for edits and derivatives too
    #[arg(long)]
    precise: bool,
    /// Your own TFs, in place of the built-in list: a file of names, or A,B,C
    #[arg(long, value_name = "FILE")]
    tfs: Option<String>,
}

#[derive(Args)]
pub struct LevelArguments {
    /// The share that stays: 0 is a knock-out, 0.5 a heterozygote
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    pub dose: f32,
    /// Raise to this quantile of the expressing cells, such as 0.95, in place of a knock-out
    #[arg(long, value_name = "QUANTILE", conflicts_with = "dose")]
    pub overexpress: Option<f32>,
}

pub fn dosage(text: &str) -> Result<(String, f32), String> {
    let parsed = text
        .split_once('=')
        .and_then(|(gene, dose)| Some((gene.trim().into(), dose.trim().parse().ok()?)));
    parsed.ok_or("write it as GENE=NUMBER, such as FateA=0.5".into())
}

impl From<OutputArguments> for Output {
    fn from(OutputArguments { out, force }: OutputArguments) -> Self {
        Self { location: out.into(), force }
    }
}

impl From<TableArguments> for Output {
    fn from(TableArguments { out, force }: TableArguments) -> Self {
        Self { location: out.into(), force }
    }
}

impl From<OpeningArguments> for Opening {
    fn from(OpeningArguments { label, precise, tfs }: OpeningArguments) -> Self {
        Self { label, precise, tfs }
    }
}
