//! The guide velocity of a sample that has spliced and unspliced counts.

use dynavelo_core::{Csr, DataError, Guide, Matrix, present};
use dynavelo_graph::{Geometry, Smoother, Transform, VelocityGraph};
use ndarray::{Array2, Axis};

use crate::counts::SplicingCounts;
use crate::{Kinetics, PrepError, Splicing, VelocityModel, median_total, scale_rows};

const ROWS_AT_ONCE: usize = 256;

/// Each gene's kinetics, with what it takes to turn them into velocities. It holds nothing dense.
#[derive(Clone, Debug, PartialEq)]
pub struct GuideVelocity {
    /// For each gene.
    pub kinetics: Vec<Kinetics>,
    /// How they were fitted.
    pub model: VelocityModel,
    /// Normalised.
    splicing: Splicing,
    smoother: Smoother,
}

/// The velocities of the genes whose kinetics are good enough.
#[derive(Clone, Debug, PartialEq)]
pub struct Velocities {
    /// Those genes, in ascending order.
    pub genes: Vec<usize>,
    /// Their smoothed spliced abundance, as cells × those genes.
    pub spliced: Array2<f32>,
    /// Their velocities.
    pub values: Array2<f32>,
    all_genes: usize,
    model: VelocityModel,
}

impl GuideVelocity {
    pub(crate) fn fit(
        counts: SplicingCounts,
        geometry: &Geometry,
        model: VelocityModel,
    ) -> Result<Self, PrepError> {
        let SplicingCounts { origin, rows, columns, spliced, unspliced, .. } = counts;
        let cells = present(0..rows.len());
        let mut splicing = Splicing {
            spliced: spliced.values.into_selection(&cells, &columns),
            unspliced: unspliced.values.into_selection(&cells, &columns),
        };
        let eligible = splicing.has_shared_counts();
        normalise(&mut splicing.spliced, spliced.totals);
        normalise(&mut splicing.unspliced, unspliced.totals);
        let measured: Vec<bool> = rows.iter().map(Option::is_some).collect();
        let smoother = Smoother::connected(&geometry.connectivities).only_from(&measured);
        let kinetics = splicing.kinetics(&smoother, &eligible, model);
        Ok(Self {
            kinetics: kinetics.map_err(PrepError::about(&origin))?,
            model,
            splicing,
            smoother,
        })
    }

    /// The genes that guide training.
    pub fn guided_genes(&self) -> Vec<usize> {
        (0..self.kinetics.len()).filter(|gene| self.kinetics[*gene].is_velocity_gene).collect()
    }

    /// Only these genes.
    pub(crate) fn select(self, genes: &[usize]) -> Self {
        let cells = present(0..self.splicing.spliced.shape()[0]);
        let columns = present(genes.iter().copied());
        let splicing = Splicing {
            spliced: self.splicing.spliced.into_selection(&cells, &columns),
            unspliced: self.splicing.unspliced.into_selection(&cells, &columns),
        };
        Self { kinetics: genes.iter().map(|gene| self.kinetics[*gene]).collect(), splicing, ..self }
    }

    /// The velocities, as training takes them.
    pub fn guide(&self) -> Result<Guide, DataError> {
        let genes = self.guided_genes();
        let smoothed = |counts: &Csr| self.smoother.smooth(&counts.select_columns(&genes).into());
        let spliced = smoothed(&self.splicing.spliced);
        let unspliced = smoothed(&self.splicing.unspliced);
        let velocities = Velocities::new(genes, spliced, unspliced, &self.kinetics, self.model);
        Guide::from_blocks(self.kinetics.len(), velocities.blocks().map(Ok))
    }

    /// The velocities. On the way, `visit` sees all genes' smoothed abundances under scVelo's names, `Ms` and `Mu`.
    pub fn into_velocities<E>(
        self,
        mut visit: impl FnMut(&str, &mut Array2<f32>) -> Result<(), E>,
    ) -> Result<Velocities, E> {
        let genes = self.guided_genes();
        let mut smoothed = |name: &str, counts: Csr| {
            let mut all = self.smoother.smooth(&Matrix::from(counts));
            visit(name, &mut all)?;
            Ok(keep_columns(all, &genes))
        };
        let spliced = smoothed("Ms", self.splicing.spliced)?;
        let unspliced = smoothed("Mu", self.splicing.unspliced)?;
        Ok(Velocities::new(genes, spliced, unspliced, &self.kinetics, self.model))
    }
}

impl Velocities {
    fn new(
        genes: Vec<usize>,
        spliced: Array2<f32>,
        unspliced: Array2<f32>,
        kinetics: &[Kinetics],
        model: VelocityModel,
    ) -> Self {
        let mut values = unspliced;
        for (mut velocities, spliced) in values.rows_mut().into_iter().zip(spliced.rows()) {
            for ((velocity, spliced), gene) in velocities.iter_mut().zip(spliced).zip(&genes) {
                *velocity -= kinetics[*gene].gamma * spliced;
            }
        }
        Self { genes, spliced, values, all_genes: kinetics.len(), model }
    }

    /// Consecutive blocks of cells × all genes, with NaN for those that have no velocity.
    pub fn blocks(&self) -> impl Iterator<Item = Array2<f32>> {
        self.values.axis_chunks_iter(Axis(0), ROWS_AT_ONCE).map(|own| {
            let mut block = Array2::from_elem((own.nrows(), self.all_genes), f32::NAN);
            for (mut row, own) in block.rows_mut().into_iter().zip(own.rows()) {
                for (gene, velocity) in self.genes.iter().zip(own) {
                    row[*gene] = *velocity;
                }
            }
            block
        })
    }

    /// scVelo's velocity graph.
    pub fn into_graph(self, geometry: &Geometry) -> VelocityGraph {
        let transform = match self.model {
            VelocityModel::Stochastic => Transform::SquareRoot,
            VelocityModel::SteadyState => Transform::None,
        };
        VelocityGraph::new(&geometry.reach(), self.spliced.view(), self.values.view(), transform)
    }
}

fn normalise(counts: &mut Csr, totals: Option<Vec<f32>>) {
    if let Some(totals) = totals {
        scale_rows(counts, &totals, median_total(totals.iter().copied()));
    }
}

/// The given ascending columns, moved together in place because the array can be large.
fn keep_columns(array: Array2<f32>, columns: &[usize]) -> Array2<f32> {
    let (rows, width) = array.dim();
    let (mut values, _) = array.into_raw_vec_and_offset();
    let kept = (0..rows).flat_map(|row| columns.iter().map(move |column| row * width + column));
    for (to, from) in kept.enumerate() {
        values[to] = values[from];
    }
    values.truncate(rows * columns.len());
    values.shrink_to_fit();
    Array2::from_shape_vec((rows, columns.len()), values).expect("truncated to the shape")
}
