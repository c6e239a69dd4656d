//! What only a vector field can do, whatever its backend.

use burn::tensor::backend::Backend;
use dynavelo_core::Features;
use dynavelo_core::derivatives::Response;
use dynavelo_core::tables::DisplacementRow;
use ndarray::{Array2, Axis};

use crate::{ActionPath, Dynamo, FieldError, Perturbed, Variant, least_action_path};

/// [`Dynamo`] without its type parameter.
pub trait AnyField: Send + Sync {
    /// Its answer to an edit.
    fn response(&self, variant: Variant) -> Box<dyn Response + '_>;

    /// The path near the expression of these cells, such as the [likeliest](crate::likeliest_cells).
    fn least_action(&self, guess: &[Array2<f32>]) -> Result<LeastAction, FieldError>;
}

/// A least action path in gene space.
#[derive(Clone, Debug, PartialEq)]
pub struct LeastAction {
    /// In the principal components.
    pub path: ActionPath,
    /// Points × genes.
    pub expression: Array2<f32>,
}

impl<B: Backend> AnyField for Dynamo<B> {
    fn response(&self, variant: Variant) -> Box<dyn Response + '_> {
        Box::new(Perturbed(self, variant))
    }

    fn least_action(&self, guess: &[Array2<f32>]) -> Result<LeastAction, FieldError> {
        let path = least_action_path(&self.field, self.place(guess)?.view())?;
        Ok(LeastAction { expression: self.expression(&path.points), path })
    }
}

impl LeastAction {
    /// The time of each point.
    pub fn times(&self) -> Vec<f64> {
        (0..self.expression.nrows()).map(|point| point as f64 * self.path.step).collect()
    }

    /// The TFs, or all genes if none is known, by how far they move from the start.
    pub fn rows<'a>(&self, features: &'a Features) -> Vec<DisplacementRow<'a>> {
        let points = self.expression.nrows();
        let moves = &self.expression - &self.expression.row(0);
        let squares = moves.pow2().sum_axis(Axis(0)) / points as f32;
        let mut ranked = features.tfs_or_genes();
        ranked.sort_by(|a, b| squares[*b].total_cmp(&squares[*a]));
        let row = |(gene, rank): (usize, usize)| DisplacementRow {
            gene: features.name(gene),
            mean_squared_displacement: squares[gene],
            rank,
            change: moves[[points - 1, gene]],
        };
        ranked.into_iter().zip(1..).map(row).collect()
    }
}
