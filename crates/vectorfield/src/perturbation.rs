use burn::tensor::backend::Backend;
use dynavelo_core::derivatives::Response;
use dynavelo_core::dynamics::DynamicsError;
use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

use crate::Dynamo;

/// Dynamo's ways to answer an edit. x′ is a cell rebuilt from its components, edited, and projected again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    /// J Δx, Dynamo's default.
    JDeltaX,
    /// J x′.
    JXPrime,
    /// J J Δx.
    JJv,
    /// f(x′).
    FXPrime,
    /// f(x′) - f(x).
    Difference,
    /// The knock-out field less the field: an extra decay of the edited genes, whatever their level.
    KnockoutField,
}

/// A model with one of them.
#[derive(Clone, Copy, Debug)]
pub struct Perturbed<'a, B: Backend>(pub &'a Dynamo<B>, pub Variant);

impl<B: Backend> Response for Perturbed<'_, B> {
    fn change(
        &self,
        before: &[Array2<f32>],
        after: &[Array2<f32>],
        edited: &[usize],
    ) -> Result<Array2<f32>, DynamicsError> {
        let Self(model @ Dynamo { pca, field, .. }, variant) = *self;
        let places = model.place(before)?;
        let axes = pca.axes.select(Axis(0), edited).mapv(f64::from);
        let levels = places.dot(&axes.t()) + pca.means.select(Axis(0), edited).mapv(f64::from);
        let shifts = (after[0].select(Axis(1), edited).mapv(f64::from) - &levels).dot(&axes);
        let through_jacobian = |moves: Array2<f64>| {
            let jacobians = field.jacobians(places.view());
            Array2::from_shape_fn(moves.dim(), |(cell, axis)| {
                moves.row(cell).dot(&jacobians[cell].column(axis))
            })
        };
        Ok(model.to_genes(&match variant {
            Variant::JDeltaX => through_jacobian(shifts),
            Variant::JXPrime => through_jacobian(shifts + &places),
            Variant::JJv => through_jacobian(through_jacobian(shifts)),
            Variant::FXPrime => field.at((shifts + &places).view()),
            Variant::Difference => field.at((shifts + &places).view()) - field.at(places.view()),
            Variant::KnockoutField => -levels.abs().dot(&axes),
        }))
    }
}
