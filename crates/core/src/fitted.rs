use ndarray::Array2;

use crate::dynamics::{Dynamics, DynamicsError, Snapshot};
use crate::parallel::in_chunks;
use crate::{Features, Groups, Multiome};

/// The name of the group that has every cell.
pub const ALL: &str = "all";

/// A model with cells to ask it about: what every analysis starts from.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    /// The model.
    pub model: &'a dyn Dynamics,
    /// The cells, with the model's features.
    pub data: &'a Multiome,
    /// Those features.
    pub features: &'a Features,
    /// A label for each cell in use. Without cell types, all have the label [`ALL`].
    pub groups: &'a Groups,
}

impl Fitted<'_> {
    /// Each group's name and cells.
    pub fn parts(&self) -> Vec<(String, Vec<usize>)> {
        self.groups
            .names()
            .iter()
            .cloned()
            .zip(self.groups.members(self.data.cells_by_name()))
            .collect()
    }

    /// At most `most` cells, whatever their order in the file.
    pub fn some_cells(&self, most: usize) -> Vec<usize> {
        crate::stats::thinned(&self.data.cells_by_name(), most)
    }

    /// Hands `take` what `work` makes of the inputs and the estimates of each chunk of `cells`, in order.
    pub fn observe<T: Send>(
        &self,
        cells: &[usize],
        work: impl Fn(Vec<Array2<f32>>, Snapshot) -> T + Sync,
        mut take: impl FnMut(&[usize], T),
    ) -> Result<(), DynamicsError> {
        let observe = |cells: &[usize]| {
            let inputs = self.data.inputs(cells);
            let snapshot = self.model.observe(&inputs)?;
            Ok(work(inputs, snapshot))
        };
        in_chunks(cells, self.model.chunk_cells(), observe, |cells, result| {
            take(cells, result);
            Ok(())
        })
    }
}

/// Adds the sum of the groups as the group [`ALL`], unless that is the only one.
pub fn with_total<T: Clone>(
    mut groups: Vec<(String, T)>,
    add: impl Fn(&mut T, &T),
) -> Vec<(String, T)> {
    if groups.last().is_some_and(|(name, _)| groups.len() > 1 || name != ALL) {
        let mut total = groups[0].1.clone();
        groups[1..].iter().for_each(|(_, part)| add(&mut total, part));
        groups.push((ALL.into(), total));
    }
    groups
}
