mod cells;
mod whole;

use dynavelo_core::Features;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{EdgeChangeRow, EdgeRow, HubRow, Row};
use dynavelo_grn::{Finding, Inference, NetworkSettings, Scope, Score, network_changes};
use dynavelo_io::{IoError, Outlet, Output, read_edges, read_selection};
use dynavelo_perturb::ModelKnockouts;
use dynavelo_report::{MOST_GRAPH_EDGES, graphml};

use self::whole::WholeNetworks;
use super::limits::{MOST_ROWS, bytes_of};
use crate::analysis::basis;
use crate::results::commit_analysis;
use crate::settings::{GrnMethod, GrnSettings};
use crate::{Analysis, Error, SettingsError};

const WHOLE: &str = "grn.all.h5ad";
const CELLS: &str = "grn.cells.h5ad";
const GRAPH: &str = "grn.graphml";

/// Writes the network of each group.
pub fn grn(
    analysis: &Analysis,
    settings: &GrnSettings,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let fitted = analysis.fitted();
    let features = fitted.features();
    let names = [EdgeRow::SCHEMA.file, HubRow::SCHEMA.file, WHOLE, CELLS, GRAPH];
    let mut outlet = Outlet::table_file(output, &names, basis([analysis], settings))?;
    let knockouts = std::cell::LazyCell::new(|| ModelKnockouts::new(fitted));
    let mut scope = scope(settings, features)?;
    let circuit;
    let score = match settings.method {
        GrnMethod::Circuit => {
            scope.prior = None;
            circuit = analysis.circuit(settings.prior.as_deref(), monitor)?;
            Score::Circuit(&circuit)
        }
        GrnMethod::Regression => Score::Regression,
        GrnMethod::Jacobian => Score::Jacobian,
        GrnMethod::Knockout => Score::Knockout(&*knockouts),
    };
    let mut chosen =
        NetworkSettings { scope, most_edges: MOST_ROWS, ..NetworkSettings::new(score) };
    chosen.credible_only &= settings.targets.is_none();
    let inference = Inference::new(fitted, &chosen, monitor)?;
    let is_cut = inference.is_cut();
    let matrices = usize::from(is_cut) * 2 * inference.groups()
        + usize::from(settings.per_cell) * fitted.data().cells();
    outlet.check_room(bytes_of(
        usize::from(!chosen.credible_only) * inference.groups() * inference.edges_kept(),
        matrices * inference.edges(),
    ))?;

    if settings.per_cell {
        cells::write(outlet.stage(CELLS)?, fitted, inference.block(), monitor)?;
    }
    let whole =
        is_cut.then(|| WholeNetworks::new(outlet.stage(WHOLE)?, features, inference.block()));
    let mut whole = whole.transpose()?;
    let mut table = outlet.table(EdgeRow::SCHEMA)?;
    let mut hubs = outlet.table(HubRow::SCHEMA)?;
    let mut strongest = Vec::new();
    inference.stream(monitor, |finding| {
        match finding {
            Finding::Block(block) if let Some(whole) = &mut whole => whole.add(&block)?,
            Finding::Block(_) => {}
            Finding::Network(mut network) => {
                table.rows(network.rows(features))?;
                hubs.rows(network.hub_rows(features))?;
                network.edges.truncate(MOST_GRAPH_EDGES);
                network.edges.shrink_to_fit();
                strongest.push(network);
            }
        }
        Ok::<_, Error>(())
    })?;
    table.finish()?;
    hubs.finish()?;
    if settings.graphml {
        outlet.stage(GRAPH)?.write(graphml(features, &strongest))?;
    }
    if let Some(whole) = whole {
        whole.finish()?;
        monitor.note(format!(
            "The table has at most the {} strongest of each group's {} edges. All are in the file that ends in .all.h5ad.",
            inference.edges_kept(),
            inference.edges()
        ));
    }
    commit_analysis(outlet, output, monitor)
}

/// Writes the edges that are gained, lost or reversed from `first` to `second`, in the groups and features that both have.
pub fn grn_changes(
    first: &Analysis,
    second: &Analysis,
    settings: &GrnSettings,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let for_one_network = [
        ("method", matches!(settings.method, GrnMethod::Jacobian | GrnMethod::Knockout)),
        ("graphml", settings.graphml),
        ("per_cell", settings.per_cell),
    ];
    if let Some(given) = SettingsError::first_given(for_one_network) {
        return Err(SettingsError::NotForChanges { given }.into());
    }
    let features = first.fitted().features();
    let basis = basis([first, second], settings);
    let mut outlet = Outlet::table_file(output, &[EdgeChangeRow::SCHEMA.file], basis)?;
    let changes =
        network_changes(first.fitted(), second.fitted(), &scope(settings, features)?, monitor)?;
    outlet.write_table(changes.iter().flat_map(|group| group.rows(features)))?;
    commit_analysis(outlet, output, monitor)
}

fn scope(settings: &GrnSettings, features: &Features) -> Result<Scope, IoError> {
    let prior = settings.prior.as_ref().map(|path| read_edges(&path.to_string_lossy(), features));
    Ok(Scope {
        regulators: read_selection(&settings.regulators)?,
        targets: read_selection(settings.targets.as_deref().unwrap_or("all"))?,
        windows: settings.windows,
        path: settings.path.clone(),
        prior: prior.transpose()?,
    })
}
