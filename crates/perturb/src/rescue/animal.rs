use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::{ALL, Fitted};
use dynavelo_grn::Observations;
use ndarray::Axis;

use crate::Profile;

const MOST_CELLS: usize = 3000;

/// One animal's cells, with the features that all share.
pub(super) struct Animal {
    pub observations: Observations,
    /// Each cell's type, numbered among those that all animals have.
    pub types: Vec<Option<usize>>,
}

impl Animal {
    /// `profiles` are those of `samples`, cut to what all share.
    pub fn all(samples: &[&Fitted], profiles: &[Profile]) -> Result<Vec<Self>, DynamicsError> {
        samples.iter().zip(profiles).map(|(sample, profile)| Self::new(sample, profile)).collect()
    }

    fn new(sample: &Fitted, profile: &Profile) -> Result<Self, DynamicsError> {
        let mut observations = Observations::new(sample, &sample.some_cells(MOST_CELLS), None)?;
        if !profile.columns.iter().copied().eq(0..sample.features().count()) {
            for values in [&mut observations.now, &mut observations.later] {
                *values =
                    values.select(Axis(1), &profile.columns).as_standard_layout().into_owned();
            }
        }
        let groups = sample.groups();
        let shared =
            |name: &String| profile.groups.iter().position(|(own, _)| own == name && name != ALL);
        let shared: Vec<Option<usize>> = groups.names().iter().map(shared).collect();
        let types = observations.cells.iter().map(|cell| shared[groups.codes()[*cell]]).collect();
        Ok(Self { observations, types })
    }
}
