use dynavelo_core::{Matrix, NamedMatrix};

use crate::{Axis, Column};

/// Cells × features with their annotations, in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    /// The main matrix.
    pub matrix: NamedMatrix,
    /// Others of its shape.
    pub layers: Vec<(String, Matrix)>,
    /// Annotation columns.
    pub columns: Vec<(Axis, String, Column)>,
}

impl From<NamedMatrix> for Contents {
    fn from(matrix: NamedMatrix) -> Self {
        Self { matrix, layers: Vec::new(), columns: Vec::new() }
    }
}
