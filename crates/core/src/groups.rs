use std::collections::BTreeSet;

use crate::DataError;
use crate::names::Examples;

/// A label for each row of a matrix as it was given, such as a file's column of cell types.
///
/// A model may use only some rows. [`Multiome::groups_in_use`](crate::Multiome::groups_in_use) gives their labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels(Groups);

impl Labels {
    /// From each row's label.
    pub fn new<S: AsRef<str>>(labels: &[S]) -> Self {
        Self(Groups::new(labels))
    }

    /// The labels of these rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self(self.0.select(rows))
    }

    /// The groups, for work that takes every row as a cell.
    pub fn of_all_rows(&self) -> &Groups {
        &self.0
    }
}

/// The group of each cell that a computation works on, such as its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    names: Vec<String>,
    codes: Vec<usize>,
}

impl Groups {
    /// One group for each distinct label, in alphabetical order.
    pub fn new<S: AsRef<str>>(labels: &[S]) -> Self {
        let labels = || labels.iter().map(AsRef::as_ref);
        let names: Vec<&str> = labels().collect::<BTreeSet<_>>().into_iter().collect();
        let codes = labels().map(|label| names.partition_point(|name| *name < label)).collect();
        Self { names: names.into_iter().map(String::from).collect(), codes }
    }

    /// The name of each group.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The group of each cell.
    pub fn codes(&self) -> &[usize] {
        &self.codes
    }

    /// The number of cells in each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.names.len()];
        self.codes.iter().for_each(|code| sizes[*code] += 1);
        sizes
    }

    /// Those of `cells` that each group has, in their order.
    pub fn members(&self, cells: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.names.len()];
        cells.into_iter().for_each(|cell| members[self.codes[cell]].push(cell));
        members
    }

    /// The group that a user means: by its name, or else by its name in another letter case.
    pub fn find(&self, name: &str) -> Result<usize, DataError> {
        let loose = |group: &usize| self.names[*group].trim().eq_ignore_ascii_case(name.trim());
        let mut alike = (0..self.names.len()).filter(loose);
        let exact = self.names.iter().position(|group| group == name);
        exact.or(alike.next().filter(|_| alike.next().is_none())).ok_or_else(|| {
            DataError::UnknownGroup { name: name.into(), present: Examples::up_to(40, &self.names) }
        })
    }

    /// The labels of these cells.
    pub fn select(&self, cells: &[usize]) -> Self {
        Self::new(&cells.iter().map(|cell| &self.names[self.codes[*cell]]).collect::<Vec<_>>())
    }
}
