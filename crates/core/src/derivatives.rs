//! The derivatives of a model's velocities by its inputs.
//!
//! A cell's Jacobian, as regulators × targets, is `regulators · core · targetsᵀ`. Only the small core
//! differs between cells. A model without such structure can give identities as its factors.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::dynamics::{Dynamics, DynamicsError, RollOut, joined};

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

/// A model that serves every analysis.
pub trait Analysable: RollOut + Differentiable {}

impl<M: RollOut + Differentiable> Analysable for M {}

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

/// A change in velocity that is not simply the model's before and after an edit.
pub trait Response: Sync {
    /// Cells × features, for cells whose `edited` features went from `before` to `after`.
    fn change(
        &self,
        before: &[Array2<f32>],
        after: &[Array2<f32>],
        edited: &[usize],
    ) -> Result<Array2<f32>, DynamicsError>;
}

/// Dynamo's Δf = J Δx, for any model.
pub struct Linear<'a>(&'a dyn Differentiable, Vec<Factors>);

impl<'a> Linear<'a> {
    /// Of this model.
    pub fn new(model: &'a dyn Differentiable) -> Self {
        Self(model, (0..model.member_count()).map(|member| model.factors(member)).collect())
    }
}

impl Response for Linear<'_> {
    fn change(
        &self,
        before: &[Array2<f32>],
        after: &[Array2<f32>],
        edited: &[usize],
    ) -> Result<Array2<f32>, DynamicsError> {
        let shifts = joined(after) - joined(before);
        let mut sum = Array2::zeros(shifts.dim());
        for (member, Factors { regulators, targets }) in self.1.iter().enumerate() {
            let moves = shifts.select(Axis(1), edited).dot(&regulators.select(Axis(0), edited));
            for ((cell, moved), mut sum) in
                self.0.jacobians(member, before)?.into_iter().zip(moves.rows()).zip(sum.rows_mut())
            {
                let mut change = targets.dot(&cell.core.after(moved.insert_axis(Axis(0))).row(0));
                cell.silent.iter().for_each(|target| change[*target] = 0.0);
                sum.scaled_add(1.0 / self.1.len() as f32, &change);
            }
        }
        Ok(sum)
    }
}
