mod generated;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::stats::distinct;
use dynavelo_core::tables::{DriverRow, FateRow, FlowRow, Row, TrendDifferenceRow, TrendRow};
use dynavelo_core::{Advice, CellPath, Fitted};
use dynavelo_io::{AnnDataWriter, Axis, Column, Outlet, Output, read_selection};
use dynavelo_perturb::Levels;
use dynavelo_trajectory::{Fates, late_cells, named_cells, trend_differences, trends_along};

pub(crate) use self::generated::GENERATED;
use self::generated::Runs;
use crate::analysis::basis;
use crate::results::commit_analysis;
use crate::settings::TrajectorySettings;
use crate::{Analysis, Error};

pub(crate) const FATES: &str = "fates.h5ad";
const FILES: [&str; 7] = [
    GENERATED,
    FATES,
    TrendRow::SCHEMA.file,
    DriverRow::SCHEMA.file,
    TrendDifferenceRow::SCHEMA.file,
    FlowRow::SCHEMA.file,
    FateRow::SCHEMA.file,
];

/// Writes fates, trends, driver TFs and generated trajectories, and how the trends differ in any `other` sample.
pub fn trajectory(
    analysis: &Analysis,
    other: Option<&Analysis>,
    settings: &TrajectorySettings,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let fitted = analysis.fitted();
    let features = fitted.features();
    let basis = basis([analysis].into_iter().chain(other), settings);
    let mut outlet = Outlet::shared_folder(output, "trajectory", &FILES, basis)?;
    let generation = settings.generation()?;
    generation.check()?;
    let mut paths = CellPath::parse_all(fitted.groups(), &settings.path)?;
    let mut cells = named_cells(fitted, &settings.through)?;
    // The first has no edits.
    let mut targets = vec![Vec::new()];
    if let Some(genes) = &settings.genes {
        targets.extend(read_selection(genes)?.combinations(features)?);
    }
    let levels = Levels::new(fitted, settings.level()?)?;
    let perturbations: Vec<_> =
        targets.iter().map(|genes| levels.perturbation(genes, None)).collect();

    monitor.stage("Fates")?;
    let fates = analysis.fates(settings.terminal.as_deref(), monitor)?;
    write_fates(&mut outlet, fitted, &fates, monitor)?;
    if paths.is_empty() {
        paths = fates.paths();
    }
    if cells.is_empty() {
        cells = late_cells(&fates, &paths)?;
    }
    let trends = trends_along(&fates, paths, monitor)?;
    outlet.write_table(trends.iter().flat_map(|path| path.rows(fitted)))?;
    outlet.write_table(trends.iter().flat_map(|path| path.driver_rows(features)))?;
    if let Some(other) = other {
        outlet.write_table(trend_differences(fitted, &trends, other.fitted(), monitor)?)?;
    }
    let runs = Runs { cells: &distinct(cells), perturbations: &perturbations, generation };
    runs.write(&mut outlet, analysis, &fates, monitor)?;
    commit_analysis(outlet, output, monitor)
}

fn write_fates(
    outlet: &mut Outlet,
    fitted: &Fitted,
    fates: &Fates,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    outlet.write_table(fates.flow_rows())?;
    if fates.terminal_cells().is_empty() {
        monitor.advise(
            "No cell type is terminal, so there are no fate probabilities.",
            Advice("{label} names the column of cell types, and {terminal} the terminal ones"),
        );
        return Ok(());
    }
    let probabilities = fates.probabilities();
    outlet.write_table(fates.rows(&fates.by_group(probabilities)))?;

    let mut codes = vec![None; probabilities.nrows()];
    for (state, cells) in fates.terminal_cells().iter().enumerate() {
        for cell in cells {
            codes[*cell] = Some(state);
        }
    }
    let states = Column::of_codes(fates.names().map(String::from).collect(), codes);
    let mut file = AnnDataWriter::over_cells(outlet.stage(FATES)?, fitted)?;
    file.column(Axis::Cells, "terminal_state", &states)?;
    file.dense("obsm/fate_probabilities", probabilities.view())?;
    file.sparse("obsp/transitions", fates.transitions())?;
    file.finish()?;
    Ok(())
}
