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
    /// As --regulators, for every edge into them [default: only the circuit's credible edges]
    #[arg(long, value_name = "GENES")]
    targets: Option<String>,
    /// What the score is made from
    #[arg(long, value_enum, default_value = "circuit")]
    method: MethodName,
    /// Group cells into this many windows of latent time, in place of cell types
    #[arg(long, value_name = "N")]
    windows: Option<usize>,
    /// Use only the cells of these types, such as "A > B > C"
    #[arg(long, value_name = "TYPES", allow_hyphen_values = true)]
    path: Option<String>,
    /// A table of regulators and targets. The circuit weighs these edges; other methods keep only them
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
    /// Results of other samples of the tissue, mutants too, to fit the circuit to as well
    #[arg(long, value_name = "DIR", num_args = 1..)]
    informed_by: Vec<PathBuf>,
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
    /// The few TFs that best explain each gene's production, with probabilities
    Circuit,
    /// Where each gene is going, explained by all TFs at once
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
    #[arg(long, value_name = "TYPES", allow_hyphen_values = true)]
    path: Vec<String>,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

impl Grn {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let method = match self.method {
            MethodName::Circuit => GrnMethod::Circuit,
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
        let informants = session.open_all(&self.informed_by, &opening)?;
        let analysis = session.open(&self.result, &opening)?.informed_by(informants);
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
