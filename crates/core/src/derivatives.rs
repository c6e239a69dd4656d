//! The derivatives of a model's velocities by its inputs.
//!
//! A cell's Jacobian, as regulators × targets, is `regulators · core · targetsᵀ`. Only the small core
//! differs between cells. A model without such structure can give identities as its factors.

use ndarray::{Array1, Array2, ArrayView2};

use crate::dynamics::{Dynamics, DynamicsError};

/// A model whose velocities have exact derivatives.
pub trait Differentiable: Dynamics {
    /// The factors that all cells share.
    fn factors(&self, member: usize) -> Factors;

    /// The rest of each cell's Jacobian.
    fn jacobians(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Vec<CellJacobian>, DynamicsError>;
}

/// The outer factors of a Jacobian. Both have a row for each of the [`Features`](crate::Features).
#[derive(Clone, Debug, PartialEq)]
pub struct Factors {
    /// With a column for each row of the core.
    pub regulators: Array2<f32>,
    /// With a column for each column of the core.
    pub targets: Array2<f32>,
}

/// One cell's part of its Jacobian.
#[derive(Clone, Debug, PartialEq)]
pub struct CellJacobian {
    /// The middle factor.
    pub core: Core,
    /// The targets that are switched off in this cell, and so respond to nothing. They are in ascending order.
    pub silent: Vec<usize>,
}

/// The middle factor of a Jacobian.
#[derive(Clone, Debug, PartialEq)]
pub enum Core {
    /// All its entries.
    Dense(Array2<f32>),
    /// Its diagonal, where it has nothing else.
    Diagonal(Array1<f32>),
}

impl Core {
    /// `regulators · core`.
    pub fn after(&self, regulators: ArrayView2<f32>) -> Array2<f32> {
        match self {
            Self::Dense(core) => regulators.dot(core),
            Self::Diagonal(core) => &regulators * core,
        }
    }

    /// `targets · coreᵀ`.
    pub fn before(&self, targets: ArrayView2<f32>) -> Array2<f32> {
        match self {
            Self::Dense(core) => targets.dot(&core.t()),
            Self::Diagonal(core) => &targets * core,
        }
    }

    /// Adds another cell's core.
    ///
    /// # Panics
    /// If it is of the other kind.
    pub fn add(&mut self, other: &Self) {
        match (self, other) {
            (Self::Dense(sum), Self::Dense(other)) => *sum += other,
            (Self::Diagonal(sum), Self::Diagonal(other)) => *sum += other,
            _ => panic!("a model's cores must all be of one kind"),
        }
    }
}
