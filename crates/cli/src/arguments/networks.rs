use std::path::PathBuf;

use clap::{Args, ValueEnum};
use dynavelo::Error;
use dynavelo::settings::{EdgesSettings, GrnMethod, GrnSettings};

use super::common::{OpeningArguments, OutputArguments, TableArguments};
use crate::session::Session;

#[derive(Args)]
pub struct Grn {
    /// A result folder
    #[arg(value_name = "DIR")]
    result: PathBuf,
    #[command(flatten)]
    output: TableArguments,
    /// A,B,C, a file of names, tfs or all; a TF brings its motifs
    #[arg(long, value_name = "GENES", default_value = "all")]
    regulators: String,
    /// As --regulators
    #[arg(long, value_name = "GENES", default_value = "all")]
    targets: String,
    /// What the score is made from
    #[arg(long, value_enum, default_value = "regression")]
    method: MethodName,
    /// Group cells into this many windows of latent time, in place of cell types
    #[arg(long, value_name = "N")]
    windows: Option<usize>,
    /// Use only the cells of these types, such as "A > B > C"
    #[arg(long, value_name = "TYPES")]
    path: Option<String>,
    /// A table of regulators and targets: the only edges to keep
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
    /// Write the edges that are gained, lost or reversed in this other result
    #[arg(long, value_name = "DIR")]
    versus: Option<PathBuf>,
    /// Also write the strongest edges for Cytoscape
    #[arg(long)]
    graphml: bool,
    /// Also write each cell's Jacobians
    #[arg(long)]
    per_cell: bool,
    #[command(flatten)]
    opening: OpeningArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// Where each gene is going, explained by all TFs at once; the best against known networks
    Regression,
    /// The Jacobian
    Jacobian,
    /// The effect of a knock-out
    Knockout,
}

#[derive(Args)]
pub struct Edges {
    /// A result folder
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// Such as "Foxo1>Cxcr4,motif:Bcl6>Bcl2", or a table of regulators and targets
    #[arg(long, value_name = "EDGES")]
    edges: String,
    /// Cell types such as "A > B > C" or "NAME=A > B"; may be repeated [default: one to each terminal state]
    #[arg(long, value_name = "TYPES")]
    path: Vec<String>,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

impl Grn {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let method = match self.method {
            MethodName::Regression => GrnMethod::Regression,
            MethodName::Jacobian => GrnMethod::Jacobian,
            MethodName::Knockout => GrnMethod::Knockout,
        };
        let settings = GrnSettings {
            regulators: self.regulators,
            targets: self.targets,
            method,
            windows: self.windows,
            path: self.path,
            prior: self.prior,
            graphml: self.graphml,
            per_cell: self.per_cell,
        };
        let opening = self.opening.into();
        let output = self.output.into();
        let analysis = session.open(&self.result, &opening)?;
        match self.versus.map(|other| session.open(&other, &opening)).transpose()? {
            Some(other) => {
                dynavelo::grn_changes(&analysis, &other, &settings, &output, session.monitor)
            }
            None => dynavelo::grn(&analysis, &settings, &output, session.monitor),
        }
    }
}

impl Edges {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let settings = EdgesSettings { edges: self.edges, path: self.path };
        let analysis = session.open(&self.result, &self.opening.into())?;
        dynavelo::edges(&analysis, &settings, &self.output.into(), session.monitor)
    }
}
