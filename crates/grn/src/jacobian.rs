use std::collections::BTreeMap;

use dynavelo_core::Multiome;
use dynavelo_core::derivatives::{CellJacobian, Core, Differentiable, Factors};
use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::parallel::{in_chunks, product};
use ndarray::{Array1, Array2, Axis, Zip};

/// Some regulators and some targets.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// The features that the velocities are differentiated by.
    pub regulators: &'a [usize],
    /// The features whose velocities those are.
    pub targets: &'a [usize],
}

/// The Jacobians of a model in some cells. An ensemble's is the mean of its members'.
///
/// ```
/// use dynavelo_grn::core::example;
/// use dynavelo_grn::{Block, Jacobians};
///
/// let fitted = example::wild_type();
/// let jacobians = Jacobians::new(fitted.model(), fitted.data());
/// let sum = jacobians.sum(&fitted.all_cells(), None)?;
/// // The velocity of Marker, by FateA.
/// let (mean, _) = jacobians.mean(&sum, Block { regulators: &[1], targets: &[3] });
/// assert!((mean[[0, 0]] - 1.5).abs() < 1e-5);
/// # Ok::<(), dynavelo_grn::GrnError>(())
/// ```
pub struct Jacobians<'a> {
    model: &'a dyn Differentiable,
    data: &'a Multiome,
    factors: Vec<Factors>,
}

/// The sum of all four Jacobians over a group of cells (equation 15), in factored form.
#[derive(Clone, Debug)]
pub struct JacobianSum {
    /// The number of cells.
    pub cells: usize,
    /// How the cells differ, for the block that it was asked for.
    pub detail: Option<Detail>,
    /// For each member, targets × rows of the core.
    responses: Vec<Array2<f32>>,
}

/// Sums over cells for each edge of a block.
#[derive(Clone, Debug)]
pub struct Detail {
    /// Of its magnitude.
    pub magnitude: Array2<f32>,
    /// The cells in which it is positive.
    pub positive: Array2<f32>,
    /// The cells in which it is negative.
    pub negative: Array2<f32>,
}

/// How some edges vary between cells.
#[derive(Clone, Debug)]
pub struct Spread {
    /// The sum of their magnitudes.
    pub magnitude: Array2<f32>,
    /// The cells in which they have the sign of their mean.
    pub agreeing: Array2<f32>,
}

/// One member's factors, cut to a block.
struct Cut<'a> {
    factors: Factors,
    targets: &'a [usize],
}

impl Cut<'_> {
    fn of(&self, cell: &CellJacobian) -> Array2<f32> {
        let Factors { regulators, targets } = &self.factors;
        let mut block = cell.core.after(regulators.view()).dot(&targets.t());
        let silent = (0..self.targets.len())
            .filter(|at| cell.silent.binary_search(&self.targets[*at]).is_ok());
        silent.for_each(|at| block.column_mut(at).fill(0.0));
        block
    }
}

impl<'a> Jacobians<'a> {
    /// `data` has the model's features.
    pub fn new(model: &'a dyn Differentiable, data: &'a Multiome) -> Self {
        Self {
            model,
            data,
            factors: (0..model.member_count()).map(|member| model.factors(member)).collect(),
        }
    }

    /// Hands `visit` what `reduce` makes of the block in each of `cells`, in order.
    pub fn per_cell<T: Send, E: From<DynamicsError> + Send>(
        &self,
        cells: &[usize],
        block: Block,
        reduce: impl Fn(Array2<f32>) -> T + Sync,
        mut visit: impl FnMut(usize, T) -> Result<(), E>,
    ) -> Result<(), E> {
        /// The values that one chunk may hold.
        const MOST_VALUES: usize = 1 << 23;
        let cuts = self.cuts(block);
        let size = (MOST_VALUES / (block.regulators.len() * block.targets.len()).max(1))
            .clamp(1, self.chunk_cells());
        let work = |cells: &[usize]| {
            Ok(blocks(&cuts, &self.of_members(cells)?).map(&reduce).collect::<Vec<T>>())
        };
        in_chunks(cells, size, work, |cells, results| {
            cells.iter().zip(results).try_for_each(|(cell, result)| visit(*cell, result))
        })
    }

    /// The sum over `cells`, with the detail for a block if one is given.
    pub fn sum(
        &self,
        cells: &[usize],
        detailed: Option<Block>,
    ) -> Result<JacobianSum, DynamicsError> {
        let cuts = detailed.map(|block| self.cuts(block));
        let zeros = |factors: &Factors| Array2::zeros(factors.regulators.dim());
        let mut sum = JacobianSum {
            cells: cells.len(),
            detail: detailed.map(Detail::new),
            responses: self.factors.iter().map(zeros).collect(),
        };
        let work = |cells: &[usize]| {
            let members = self.of_members(cells)?;
            let mut detail = detailed.map(Detail::new);
            for (detail, cuts) in detail.iter_mut().zip(&cuts) {
                blocks(cuts, &members).for_each(|block| detail.add_cell(&block));
            }
            let parts = members
                .into_iter()
                .zip(&self.factors)
                .map(|(cells, factors)| sum_of(cells, factors));
            Ok::<_, DynamicsError>((parts.collect::<Vec<_>>(), detail))
        };
        let mut cores: Vec<Core> = Vec::new();
        in_chunks(cells, self.chunk_cells(), work, |_, (parts, detail)| {
            for (member, (core, excess)) in parts.into_iter().enumerate() {
                match cores.get_mut(member) {
                    Some(sum) => sum.add(&core),
                    None => cores.push(core),
                }
                excess.iter().for_each(|(target, row)| {
                    sum.responses[member].row_mut(*target).scaled_add(-1.0, row)
                });
            }
            sum.detail.iter_mut().zip(&detail).for_each(|(sum, part)| sum.add(part));
            Ok(())
        })?;
        for ((responses, core), factors) in sum.responses.iter_mut().zip(cores).zip(&self.factors) {
            *responses += &core.before(factors.targets.view());
        }
        Ok(sum)
    }

    /// A block of the mean Jacobian, with the share of the members that agree on each edge's sign.
    pub fn mean(&self, sum: &JacobianSum, block: Block) -> (Array2<f32>, Option<Array2<f32>>) {
        let share = 1.0 / (sum.cells * self.factors.len()) as f32;
        let of_member = |(factors, responses): (&Factors, &Array2<f32>)| {
            let regulators = factors.regulators.select(Axis(0), block.regulators) * share;
            product(regulators.view(), responses.select(Axis(0), block.targets).t())
        };
        let mut members = self.factors.iter().zip(&sum.responses).map(of_member);
        if members.len() == 1 {
            return (members.next().expect("there is one"), None);
        }
        let mut signs = Detail::new(block);
        let mean = members
            .inspect(|member| signs.add_cell(member))
            .reduce(|sum, member| sum + member)
            .expect("there are members");
        let agreeing = signs.of_rows(0, &mean).agreeing;
        (mean, Some(agreeing / self.factors.len() as f32))
    }

    /// Cores are far larger than a cell's other values, so fewer fit into a cache.
    fn chunk_cells(&self) -> usize {
        self.model.chunk_cells().div_ceil(2)
    }

    fn of_members(&self, cells: &[usize]) -> Result<Vec<Vec<CellJacobian>>, DynamicsError> {
        let inputs = self.data.inputs(cells);
        (0..self.factors.len()).map(|member| self.model.jacobians(member, &inputs)).collect()
    }

    fn cuts<'b>(&self, Block { regulators, targets }: Block<'b>) -> Vec<Cut<'b>> {
        let cut = |all: &Factors| Factors {
            regulators: all.regulators.select(Axis(0), regulators) / self.factors.len() as f32,
            targets: all.targets.select(Axis(0), targets),
        };
        self.factors.iter().map(|all| Cut { factors: cut(all), targets }).collect()
    }
}

fn blocks<'a>(
    cuts: &'a [Cut],
    members: &'a [Vec<CellJacobian>],
) -> impl Iterator<Item = Array2<f32>> + 'a {
    (0..members[0].len()).filter_map(move |cell| {
        cuts.iter()
            .zip(members)
            .map(|(cut, cells)| cut.of(&cells[cell]))
            .reduce(|sum, part| sum + part)
    })
}

/// The sum of the cores, and what that would count for targets in the cells where they are silent.
fn sum_of(cells: Vec<CellJacobian>, factors: &Factors) -> (Core, BTreeMap<usize, Array1<f32>>) {
    let mut excess = BTreeMap::<usize, Array1<f32>>::new();
    for CellJacobian { core, silent } in &cells {
        let rows = core.before(factors.targets.select(Axis(0), silent).view());
        for (target, row) in silent.iter().zip(rows.rows()) {
            excess.entry(*target).and_modify(|sum| *sum += &row).or_insert_with(|| row.to_owned());
        }
    }
    let sum = cells.into_iter().map(|cell| cell.core).reduce(|mut sum, core| {
        sum.add(&core);
        sum
    });
    (sum.expect("a chunk has cells"), excess)
}

impl JacobianSum {
    /// Takes in another group's cells.
    pub fn add(&mut self, other: &Self) {
        self.cells += other.cells;
        self.responses.iter_mut().zip(&other.responses).for_each(|(sum, part)| *sum += part);
        self.detail.iter_mut().zip(&other.detail).for_each(|(sum, part)| sum.add(part));
    }
}

impl Detail {
    fn new(block: Block) -> Self {
        let zeros = Array2::zeros((block.regulators.len(), block.targets.len()));
        Self { magnitude: zeros.clone(), positive: zeros.clone(), negative: zeros }
    }

    fn add_cell(&mut self, block: &Array2<f32>) {
        Zip::from(&mut self.magnitude)
            .and(&mut self.positive)
            .and(&mut self.negative)
            .and(block)
            .for_each(|magnitude, positive, negative, edge| {
                *magnitude += edge.abs();
                *positive += f32::from(*edge > 0.0);
                *negative += f32::from(*edge < 0.0);
            });
    }

    fn add(&mut self, other: &Self) {
        self.magnitude += &other.magnitude;
        self.positive += &other.positive;
        self.negative += &other.negative;
    }

    /// For the rows from `first` on, which have this `mean`.
    pub fn of_rows(&self, first: usize, mean: &Array2<f32>) -> Spread {
        let rows = ndarray::s![first..first + mean.nrows(), ..];
        let signs = Zip::from(mean).and(self.positive.slice(rows)).and(self.negative.slice(rows));
        let with_its_sign = |mean: &f32, positive: &f32, negative: &f32| {
            if *mean > 0.0 { *positive } else { *negative }
        };
        Spread {
            magnitude: self.magnitude.slice(rows).to_owned(),
            agreeing: signs.map_collect(with_its_sign),
        }
    }
}
