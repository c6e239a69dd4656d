//! What analyses need of a model.
//!
//! Every model is an ensemble, most often of one. Its members share a scale of speed, so their
//! velocities can be averaged and their spread measured.

use ndarray::Array2;

use crate::random::Generator;

/// A model could not answer.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct DynamicsError(#[from] pub Box<dyn std::error::Error + Send + Sync>);

/// What a model makes of some cells. Its lists run over RNA, then motifs if there are any.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The expected expression or motif scores, as cells × features.
    pub states: Vec<Array2<f32>>,
    /// Their derivatives by time.
    pub velocities: Vec<Array2<f32>>,
    /// Each cell's time, for a model that has one.
    pub times: Option<Vec<f32>>,
}

/// The features of one modality that a model takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// Their number.
    pub width: usize,
    /// Their names, if it knows them. Otherwise it takes the data's features in their order.
    pub names: Option<Vec<String>>,
}

impl Input {
    /// These features.
    pub fn named(names: Vec<String>) -> Self {
        Self { width: names.len(), names: Some(names) }
    }
}

/// A model that gives each cell a velocity.
///
/// `inputs` are cells × features for each modality, as [`Multiome::inputs`](crate::Multiome::inputs)
/// gives them.
pub trait Dynamics: Sync {
    /// What it takes: RNA, then motifs if it has any.
    fn inputs(&self) -> Vec<Input>;

    /// The size of the ensemble.
    fn member_count(&self) -> usize {
        1
    }

    /// How many cells to ask about at a time.
    fn chunk_cells(&self) -> usize {
        64
    }

    /// One member's best estimate for these cells.
    fn observe_member(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Snapshot, DynamicsError>;

    /// For a model that starts with a linear map of each modality: those maps, as features × codes.
    /// An edit to a feature is then a cheap change to the codes.
    fn encoders(&self, _member: usize) -> Option<Vec<Array2<f32>>> {
        None
    }

    /// One member's estimate from the inputs times their [`encoders`](Self::encoders), if there are any.
    ///
    /// With a generator for each cell, a model that has a posterior takes a random draw from it.
    fn observe_codes(
        &self,
        member: usize,
        codes: &[Array2<f32>],
        _draws: Option<&mut [Generator]>,
    ) -> Result<Snapshot, DynamicsError> {
        self.observe_member(member, codes)
    }

    /// The mean of the members' estimates.
    fn observe(&self, inputs: &[Array2<f32>]) -> Result<Snapshot, DynamicsError> {
        let mut mean = self.observe_member(0, inputs)?;
        for member in 1..self.member_count() {
            mean.blend(&self.observe_member(member, inputs)?, 1.0 / (member + 1) as f32);
        }
        Ok(mean)
    }
}

/// Which part of the path through a cell to follow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Course {
    /// From time 0 to time 1.
    Whole,
    /// From time 0 to the cell.
    Past,
    /// From the cell, for this long; backwards if negative.
    Onward(f32),
}

impl Course {
    /// For a model without a clock, which starts at the cell: `Whole` is one unit onward, and `Past` one back.
    pub fn length(self) -> f32 {
        match self {
            Self::Whole => 1.0,
            Self::Past => -1.0,
            Self::Onward(length) => length,
        }
    }
}

/// A model that can follow its own velocities.
pub trait RollOut: Dynamics {
    /// Calls `visit` at each of `points` evenly spaced times, both ends included.
    ///
    /// With a generator for each cell, it follows a random draw in place of the best estimate.
    fn roll_out(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
        course: (Course, usize),
        draws: Option<&mut [Generator]>,
        visit: &mut dyn FnMut(Snapshot),
    ) -> Result<(), DynamicsError>;
}

/// The modalities side by side, in the order of [`Features`](crate::Features).
pub fn joined(modalities: &[Array2<f32>]) -> Array2<f32> {
    let mut all =
        Array2::zeros((modalities[0].nrows(), modalities.iter().map(Array2::ncols).sum()));
    modalities.iter().fold(0, |first, part| {
        all.slice_mut(ndarray::s![.., first..first + part.ncols()]).assign(part);
        first + part.ncols()
    });
    all
}

impl Snapshot {
    /// Moves every value `share` of the way to `other`'s.
    pub fn blend(&mut self, other: &Self, share: f32) {
        let step = |own: &mut f32, other: &f32| *own += share * (other - *own);
        let own = self.states.iter_mut().chain(&mut self.velocities);
        own.zip(other.states.iter().chain(&other.velocities))
            .for_each(|(own, other)| own.zip_mut_with(other, step));
        self.times
            .iter_mut()
            .flatten()
            .zip(other.times.iter().flatten())
            .for_each(|(own, other)| step(own, other));
    }
}
