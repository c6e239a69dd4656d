mod cells;
mod changes;

use self::cells::write_cells;
pub use changes::grn_changes;
use std::collections::HashSet;
use std::path::PathBuf;

use dynavelo_core::stats::keep_largest;
use dynavelo_core::{Features, with_total};
use dynavelo_grn::{Block, JacobianSum, Jacobians};
use dynavelo_io::{Field, IoError, TableWriter, fields};
use ndarray::{Array1, Array2, Axis, s};

use super::graphml::{MOST_EDGES, graphml};
use super::matrices::{key_part, labels, over_features};
use super::scoring::{Scales, knockout_levels, knockouts};
use super::{MOST_ROWS, ROW_BYTES};
use crate::results::Tables;
use crate::selection::{edge_names, with_motifs};
use crate::{Analysis, Error, Monitor, TableOutput};

const ENDINGS: [&str; 4] = [".all.h5ad", ".cells.h5ad", ".hubs.csv", ".graphml"];
/// The most edges whose spread over cells is computed, and that are held at a time.
const MOST_DETAILED: usize = 1_500_000;
const EDGES_AT_ONCE: usize = 2_000_000;
const MOST_WINDOWS: usize = 100;

/// What a network's edges are ranked by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GrnMethod {
    /// A regression of where the model says each feature is going.
    #[default]
    Regression,
    /// The Jacobian, scaled by the regulator's spread and the target's speed.
    Jacobian,
    /// The effect of a knock-out, scaled by the target's speed.
    Knockout,
}

/// All that [`grn`] needs.
#[derive(Clone, Debug, PartialEq)]
pub struct GrnJob {
    /// `all`, `tfs`, names separated by commas, or a file of names. A TF brings its motifs. Default `all`.
    pub regulators: String,
    /// In the same form.
    pub targets: String,
    /// The ranking.
    pub method: GrnMethod,
    /// Groups by this many windows of latent time, in place of cell types.
    pub windows: Option<usize>,
    /// Only the cells of these types, written `A > B > C`.
    pub path: Option<String>,
    /// A table of the only edges to keep.
    pub prior: Option<PathBuf>,
    /// Whether to write GraphML too.
    pub graphml: bool,
    /// Whether to write each cell's Jacobians too.
    pub per_cell: bool,
    /// The table.
    pub output: TableOutput,
}

impl GrnJob {
    /// Every feature against every other, in each cell type.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        let (regulators, targets, output) = ("all".into(), "all".into(), file.into().into());
        Self {
            regulators,
            targets,
            method: GrnMethod::default(),
            windows: None,
            path: None,
            prior: None,
            graphml: false,
            per_cell: false,
            output,
        }
    }

    /// Groups that share no cell.
    fn groups(&self, analysis: &Analysis) -> Result<Vec<(String, Vec<usize>)>, Error> {
        let mut groups = analysis.fitted().parts();
        if let Some(path) = &self.path {
            groups = analysis
                .named_path(path)?
                .groups
                .iter()
                .map(|group| groups[*group].clone())
                .collect();
        }
        let Some(windows) = self.windows else { return Ok(groups) };
        let (mut cells, times): (Vec<usize>, _) =
            (groups.into_iter().flat_map(|(_, cells)| cells).collect(), analysis.times()?);
        if !(1..=MOST_WINDOWS.min(cells.len() / 2)).contains(&windows) {
            return Err(Error::Settings(
                "there must be from 1 to 100 windows, with at least two cells in each",
            ));
        }
        cells.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
        let window = |index: usize| {
            let cells = &cells[index * cells.len() / windows..(index + 1) * cells.len() / windows];
            (
                format!(
                    "window {} ({:.2} to {:.2})",
                    index + 1,
                    times[cells[0]],
                    times[cells[cells.len() - 1]]
                ),
                cells.to_vec(),
            )
        };
        Ok((0..windows).map(window).collect())
    }

    /// Whether an edge may be kept: a prior's edge holds for its genes' motifs too.
    fn allowed(
        &self,
        features: &Features,
        monitor: &Monitor,
    ) -> Result<impl Fn(usize, usize) -> bool + use<>, Error> {
        let prior = self.prior.as_ref().map(|path| {
            let named = edge_names(features, &path.to_string_lossy())?;
            let known: Vec<_> = named.iter().filter_map(|[from, to]| features.get(from).zip(features.get(to))).collect();
            if known.is_empty() {
                return Err(Error::from(IoError::Table { path: path.clone(), problem: "none of its edges joins two genes of the model; it needs the columns regulator and target, with gene symbols".into() }));
            }
            monitor.note(format!("{} of the prior's {} edges join genes of the model.", known.len(), named.len()));
            let pairs = |(from, to)| features.with_partners(from).into_iter().flat_map(move |from| features.with_partners(to).into_iter().map(move |to| (from, to)));
            Ok(known.into_iter().flat_map(pairs).collect::<HashSet<_>>())
        });
        let prior = prior.transpose()?;
        Ok(move |regulator, target| {
            prior.as_ref().is_none_or(|edges| edges.contains(&(regulator, target)))
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub regulator: usize,
    pub target: usize,
    pub effect: f32,
    pub jacobian: f32,
    /// The optional columns that the table has.
    extras: [f32; 4],
}

/// Writes the network of each group (equations 14 to 16, and 19 and 20).
pub fn grn(analysis: &Analysis, job: &GrnJob, monitor: &Monitor) -> Result<(), Error> {
    let (features, mut tables) = (&analysis.features, Tables::open(&job.output, &ENDINGS)?);
    let (regulators, targets) =
        (with_motifs(features, &job.regulators)?, with_motifs(features, &job.targets)?);
    let (block, edges) =
        (Block { regulators: &regulators, targets: &targets }, regulators.len() * targets.len());
    let (parts, allowed) = (job.groups(analysis)?, job.allowed(features, monitor)?);
    let groups = with_total(parts.clone(), |all, cells| all.extend(cells));
    let rows = edges * groups.len();
    let (is_cut, cells) = (rows > MOST_ROWS, groups[groups.len() - 1].1.len());
    let matrices = usize::from(is_cut) * 2 * groups.len()
        + usize::from(job.per_cell) * analysis.loaded.data.cells();
    tables.folder.check_room(
        ROW_BYTES * rows.min(MOST_ROWS) as f64 + 4.0 * edges as f64 * matrices as f64,
    )?;

    let jacobians = Jacobians::new(analysis.fitted().model(), &analysis.loaded.data);
    if job.per_cell {
        monitor.stage("Jacobians of each cell")?;
        write_cells(&tables.companion(ENDINGS[1]), analysis, &jacobians, block, monitor)?;
    }
    let detailed = (regulators.len() < features.count() && edges <= MOST_DETAILED).then_some(block);
    let mut sums: Vec<(String, JacobianSum)> = Vec::new();
    for (name, own) in &parts {
        monitor.progress(
            "Jacobians",
            sums.iter().map(|(_, sum)| sum.cells).sum(),
            cells,
            String::new(),
        );
        monitor.check()?;
        sums.push((name.clone(), jacobians.sum(own, detailed)?));
    }
    let (sums, scales) = (with_total(sums, JacobianSum::add), Scales::new(analysis)?);
    let levels = (job.method == GrnMethod::Knockout)
        .then(|| knockout_levels(analysis.fitted()))
        .transpose()?;

    let optional = [
        (detailed.is_some(), ",magnitude,cells_agreeing"),
        (analysis.fitted().model().member_count() > 1, ",members_agreeing"),
        (levels.is_some(), ",knockout"),
    ];
    let optional: String =
        optional.into_iter().filter_map(|(has, columns)| has.then_some(columns)).collect();
    let mut whole = is_cut
        .then(|| {
            over_features(
                &tables.companion(ENDINGS[0]),
                &labels(features, &regulators),
                features,
                &targets,
            )
        })
        .transpose()?;
    let mut hubs = TableWriter::create(
        &tables.companion(ENDINGS[2]),
        "group,role,rank,feature,kind,strength",
    )?;
    let graph = job.graphml.then(|| tables.companion(ENDINGS[3]));
    let mut table = TableWriter::create(
        &tables.table(),
        &format!(
            "group,regulator,regulator_kind,target,target_kind,jacobian,score,effect,jacobian_sum{optional}"
        ),
    )?;
    let (most, mut strongest) = (if is_cut { MOST_ROWS / groups.len() } else { edges }, Vec::new());
    for (index, ((name, cells), (_, sum))) in groups.iter().zip(&sums).enumerate() {
        monitor.progress("Scoring", index, groups.len(), String::new());
        let regression =
            (job.method == GrnMethod::Regression).then(|| scales.regression(cells)).transpose()?;
        let mut layer = |what: &str| {
            whole
                .as_mut()
                .map(|file| file.rows(&format!("layers/{what}_{}", key_part(name)), targets.len()))
                .transpose()
        };
        let layers = [layer("jacobian")?, layer("effect")?];
        let (mut kept, mut weakest) = (Vec::<Edge>::new(), -1.0);
        let mut strengths = [regulators.len(), targets.len()].map(Array1::<f32>::zeros);
        let step = if levels.is_some() { 128 } else { (EDGES_AT_ONCE / targets.len()).max(1) };
        for (first, some) in (0..).step_by(step).zip(regulators.chunks(step)) {
            monitor.check()?;
            let (jacobian, members) =
                jacobians.mean(sum, Block { regulators: some, targets: &targets });
            let knockout = levels
                .as_ref()
                .map(|levels| knockouts(analysis, levels, cells, [some, &targets]))
                .transpose()?;
            let mut effects = match (&regression, &knockout) {
                (Some(regression), _) => scales.effects(regression, some, &targets),
                (_, Some(knockout)) => scales.relative(knockout, None, &targets),
                _ => scales.relative(&jacobian, Some(some), &targets),
            };
            let detail = sum
                .detail
                .iter()
                .flat_map(|detail| {
                    let spread = detail.of_rows(first, &jacobian);
                    [spread.magnitude, spread.agreeing]
                })
                .map(|sums| sums / sum.cells as f32);
            let extras: Vec<Array2<f32>> = detail.chain(members).chain(knockout).collect();
            for (row, regulator) in some.iter().enumerate() {
                let own = features.with_partners(*regulator);
                for (at, (target, effect)) in targets.iter().zip(effects.row_mut(row)).enumerate() {
                    let is_allowed = allowed(*regulator, *target);
                    if !is_allowed || own.contains(target) {
                        *effect = 0.0;
                    }
                    if is_allowed && effect.abs() > weakest {
                        let extras = std::array::from_fn(|extra| {
                            extras.get(extra).map_or(f32::NAN, |values| values[[row, at]])
                        });
                        kept.push(Edge {
                            regulator: *regulator,
                            target: *target,
                            effect: *effect,
                            jacobian: jacobian[[row, at]],
                            extras,
                        });
                    }
                }
            }
            if kept.len() > most {
                keep_largest(&mut kept, most, |edge| edge.effect.abs());
                weakest =
                    kept.iter().fold(f32::MAX, |weakest, edge| weakest.min(edge.effect.abs()));
            }
            let squares = effects.pow2();
            strengths[0]
                .slice_mut(s![first..first + some.len()])
                .assign(&squares.sum_axis(Axis(1)));
            strengths[1] += &squares.sum_axis(Axis(0));
            for (layer, values) in layers.iter().flatten().zip([jacobian, effects]) {
                layer.write(&(first..first + some.len()).collect::<Vec<_>>(), values.view())?;
            }
        }
        kept.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        for Edge { regulator, target, effect, jacobian, extras } in &kept {
            let [regulator, target] =
                [regulator, target].map(|feature| feature_fields(features, *feature));
            let values = [*jacobian, effect.abs(), *effect, jacobian * sum.cells as f32]
                .into_iter()
                .chain(extras.iter().copied().take(optional.matches(',').count()));
            table.row(
                [name.into()]
                    .into_iter()
                    .chain(regulator)
                    .chain(target)
                    .chain(values.map(Field::Number)),
            )?;
        }
        for ((role, chosen), strengths) in
            [("regulator", &regulators), ("target", &targets)].into_iter().zip(strengths)
        {
            let mut ranked: Vec<(usize, f32)> = chosen.iter().copied().zip(strengths).collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (rank, (feature, strength)) in (1_usize..).zip(ranked) {
                hubs.row(fields![
                    name,
                    role,
                    rank,
                    features.name(feature),
                    features.kind(feature).name(),
                    strength.sqrt()
                ])?;
            }
        }
        strongest.push((name.clone(), kept[..kept.len().min(MOST_EDGES)].to_vec()));
    }
    [table, hubs].into_iter().try_for_each(TableWriter::finish)?;
    if let Some(path) = graph {
        std::fs::write(&path, graphml(features, &strongest)).map_err(IoError::writing(&path))?;
    }
    if let Some(file) = whole {
        file.finish()?;
        monitor.note(format!("The table has at most the {most} strongest of each group's {edges} edges. All are in the file that ends in {}.", ENDINGS[0]));
    }
    tables.commit(monitor)
}

pub(super) fn feature_fields(features: &Features, feature: usize) -> [Field<'_>; 2] {
    fields![features.name(feature), features.kind(feature).name()]
}
