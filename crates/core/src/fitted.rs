use std::sync::OnceLock;

use ndarray::Array2;

use crate::dynamics::{Dynamics, DynamicsError, Snapshot};
use crate::names::Examples;
use crate::parallel::in_chunks;
use crate::stats::{mean, scaled_ranks, thinned};
use crate::{Annotations, DataError, Features, Groups, Labels, Multiome};

/// The name of the group that has every cell.
pub const ALL: &str = "all";

/// A model with cells to ask it about: what every analysis takes.
///
/// A reference to one of any model can be passed as `&Fitted`, or as `&Fitted<dyn Differentiable>`
/// if the model has derivatives. Cells are numbered as in its [`data`](Self::data).
///
/// ```
/// use dynavelo_core::{Annotations, Fitted, example};
///
/// let (data, labels) = example::cells(1.0);
/// let annotations = Annotations { labels: Some(labels), ..Default::default() };
/// let fitted = Fitted::new(example::Toy, data, &annotations)?;
/// assert_eq!(fitted.groups().names(), ["A", "B", "stem"]);
/// # Ok::<(), dynavelo_core::DataError>(())
/// ```
pub struct Fitted<M: ?Sized = dyn Dynamics> {
    data: Multiome,
    features: Features,
    groups: Groups,
    batches: Option<Groups>,
    times: OnceLock<Vec<f32>>,
    on_cycle: Vec<bool>,
    resting: Vec<bool>,
    root: Option<usize>,
    model: M,
}

impl<M: Dynamics> Fitted<M> {
    /// Selects the model's features in `data`, and checks that the annotations fit.
    pub fn new(model: M, mut data: Multiome, annotations: &Annotations) -> Result<Self, DataError> {
        let inputs = model.inputs();
        DataError::check_length("the list of modalities", inputs.len(), data.modalities().len())?;
        let names: Option<Vec<_>> = inputs.iter().map(|input| input.names.clone()).collect();
        data.select_features(&names.unwrap_or_default())?;
        for (input, modality) in inputs.iter().zip(data.modalities()) {
            DataError::check_length("the model's input", input.width, modality.columns().len())?;
        }

        let groups = match &annotations.labels {
            Some(labels) => cell_types(&data, labels)?,
            None => Groups::new(&vec![ALL; data.cells()]),
        };
        let batches = annotations.batches.as_ref().map(|batches| data.groups_in_use(batches));
        let times = match &annotations.times {
            Some(times) => data.in_use("the list of times", times)?.into(),
            None => OnceLock::new(),
        };
        let in_use = |what, marks: &Option<Vec<bool>>| match marks {
            Some(marks) => data.in_use(what, marks),
            None => Ok(vec![false; data.cells()]),
        };
        Ok(Self {
            features: annotations.features(&data)?,
            batches: batches.transpose()?,
            on_cycle: in_use("the list of cycle marks", &annotations.on_cycle)?,
            resting: in_use("the list of resting marks", &annotations.resting)?,
            root: annotations.root.as_ref().map(|root| groups.find(root)).transpose()?,
            groups,
            times,
            data,
            model,
        })
    }
}

/// The labels in use, renamed where a result could not show them.
fn cell_types(data: &Multiome, labels: &Labels) -> Result<Groups, DataError> {
    let groups = data.groups_in_use(labels)?;
    let name = |code: &usize| match groups.names()[*code].as_str() {
        "" => "unlabelled",
        ALL => "all (cell type)",
        name => name,
    };
    Ok(Groups::new(&groups.codes().iter().map(name).collect::<Vec<_>>()))
}

impl<M: Dynamics + ?Sized> Fitted<M> {
    /// The model.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// The cells, with the model's features.
    pub fn data(&self) -> &Multiome {
        &self.data
    }

    /// Those features.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// Each cell's type.
    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    /// Each cell's batch, if there are batches.
    pub fn batches(&self) -> Option<&Groups> {
        self.batches.as_ref()
    }

    /// Each cell's latent time. It is an error if none was given and the model has no clock.
    pub fn times(&self) -> Result<&[f32], DynamicsError> {
        if let Some(times) = self.times.get() {
            return Ok(times);
        }
        let mut times = Vec::new();
        let own = |_, snapshot: Snapshot| snapshot.times.unwrap_or_default();
        self.observe(&self.all_cells(), own, |_, chunk| times.extend(chunk))?;
        if times.len() != self.data.cells() {
            return Err(DynamicsError(DataError::NoTimes.into()));
        }
        Ok(self.times.get_or_init(|| scaled_ranks(&times)))
    }

    /// Every cell, in the order of the data.
    pub fn all_cells(&self) -> Vec<usize> {
        (0..self.data.cells()).collect()
    }

    /// At most `most` cells, whatever their order in the file.
    pub fn some_cells(&self, most: usize) -> Vec<usize> {
        thinned(&self.data.cells_by_name(), most)
    }

    /// The cells of these types.
    pub fn cells_of(&self, types: &[usize]) -> Vec<usize> {
        let mut cells = self.data.cells_by_name();
        cells.retain(|cell| types.contains(&self.groups.codes()[*cell]));
        cells
    }

    /// Each type's name and cells.
    pub fn parts(&self) -> Vec<(String, Vec<usize>)> {
        let members = self.groups.members(self.data.cells_by_name());
        self.groups.names().iter().cloned().zip(members).collect()
    }

    /// As [`parts`](Self::parts), followed by the group [`ALL`].
    pub fn parts_and_all(&self) -> Vec<(String, Vec<usize>)> {
        with_total(self.parts(), |all, cells| all.extend(cells))
    }

    /// Whether most cells of these types lie on a cycle.
    pub fn is_cycling(&self, types: &[usize]) -> bool {
        self.cycling_share(types) > 0.5
    }

    /// The share of them that does.
    pub fn cycling_share(&self, types: &[usize]) -> f32 {
        mean(self.cells_of(types).into_iter().map(|cell| f32::from(self.on_cycle[cell])))
    }

    /// Whether each cell shows no sign of moving.
    pub fn resting(&self) -> &[bool] {
        &self.resting
    }

    /// The type that cells start from, if it is known.
    pub fn root(&self) -> Option<usize> {
        self.root
    }

    /// The cell at this quantile of the times of these types.
    pub fn cell_at(&self, types: &[usize], quantile: f32) -> Result<usize, DynamicsError> {
        let times = self.times()?;
        let mut cells = self.cells_of(types);
        cells.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
        Ok(cells[(quantile * (cells.len() - 1) as f32) as usize])
    }

    /// The cell at this quantile of the times of the type of this name, or else the cell of this name, which may follow `cell:`.
    pub fn find_cell(&self, name: &str, quantile: f32) -> Result<usize, DynamicsError> {
        let names = || (0..self.data.cells()).map(|cell| self.data.cell_name(cell));
        // Cells and clusters may both be numbers, and a cell is the rarer wish.
        if let Ok(group) = self.groups.find(name) {
            return self.cell_at(&[group], quantile);
        }
        for name in [name, name.trim_prefix("cell:")] {
            if let Some(cell) = names().position(|cell| cell == name) {
                return Ok(cell);
            }
        }
        let unknown = DataError::UnknownCell {
            name: name.into(),
            cells: Examples::of(names()),
            types: Examples::up_to(40, self.groups.names()),
        };
        Err(DynamicsError(unknown.into()))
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
        for (_, part) in &groups[1..] {
            add(&mut total, part);
        }
        groups.push((ALL.into(), total));
    }
    groups
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use crate::NamedMatrix;
    use crate::example::{Toy, cells};

    #[test]
    fn annotations_follow_the_rows_of_the_matrix_and_must_fit_it() {
        let (data, labels) = cells(1.0);
        let times = Some((0..300).map(|row| row as f32).collect());
        let annotations = Annotations { labels: Some(labels), times, ..Default::default() };
        let fitted = Fitted::new(Toy, data.select_cells(&[299, 0]), &annotations).unwrap();
        assert_eq!(fitted.times().unwrap(), [299.0, 0.0]);
        assert_eq!(fitted.parts(), [("B".into(), vec![0]), ("stem".into(), vec![1])]);

        let short = Annotations { batches: Some(Labels::new(&["a"])), ..Default::default() };
        let refusal = Fitted::new(Toy, data, &short).err();
        assert_matches!(refusal, Some(DataError::Length { found: 1, expected: 300, .. }));
    }

    #[test]
    fn genes_are_matched_by_name_and_known_tfs_need_no_motifs() {
        let with_genes = |genes: &[&str]| {
            let genes: Vec<String> = genes.iter().map(|gene| gene.to_string()).collect();
            let values = Array2::from_elem((1, genes.len()), 0.5).into();
            Multiome::new(NamedMatrix::new(vec!["cell".into()], genes, values).unwrap(), None)
                .unwrap()
        };
        let shuffled = with_genes(&["Marker", "Extra", "FateB", "FateA", "Stem"]);
        let fitted = Fitted::new(Toy, shuffled, &Default::default()).unwrap();
        assert_eq!(fitted.data().rna().columns(), [4, 3, 2, 0]);

        let other = with_genes(&["Actb", "Gata1"]);
        assert_eq!(Annotations::default().features(&other).unwrap().tfs(), [1]);
        let refusal = Fitted::new(Toy, other, &Default::default()).err();
        assert_matches!(refusal, Some(DataError::MissingFeatures { missing: 4, .. }));
    }
}
