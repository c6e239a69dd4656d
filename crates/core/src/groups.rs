use std::collections::BTreeSet;

/// A label for each cell, such as its type.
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

    /// The labels of these cells.
    pub fn select(&self, cells: &[usize]) -> Self {
        Self::new(&cells.iter().map(|cell| &self.names[self.codes[*cell]]).collect::<Vec<_>>())
    }
}
