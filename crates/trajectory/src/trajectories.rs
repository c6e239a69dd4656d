//! The default way to follow cells, with and without edits.

use dynavelo_core::dynamics::RollOut;

use crate::{Edit, Fates, Generation, Trajectory, TrajectoryError, Walks, generate};

/// What gives the trajectory through a cell: by [`Walks`], or by the model's own flow if the
/// generation is free or has no draws, or if the model has no clock.
///
/// `model` is that of the fates. A cell gets the same random numbers under any `edit`.
///
/// ```
/// use dynavelo_trajectory::core::example;
/// use dynavelo_trajectory::core::ndarray::Array2;
/// use dynavelo_trajectory::{Fates, Generation, trajectories};
///
/// let fitted = example::wild_type();
/// let fates = Fates::new(&fitted, None)?;
/// let knockout = |inputs: &mut [Array2<f32>]| inputs[0].column_mut(3).fill(0.0);
/// let through = trajectories(fitted.model(), &fates, Some(&knockout), Generation::default())?;
/// assert_eq!(through(250)?.states.upper.column(3).sum(), 0.0);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub fn trajectories<'a>(
    model: &'a dyn RollOut,
    fates: &Fates<'a>,
    edit: Option<Edit<'a>>,
    generation: Generation,
) -> Result<impl Fn(usize) -> Result<Trajectory, TrajectoryError> + Sync + use<'a>, TrajectoryError>
{
    let data = fates.fitted.data();
    let has_clock = model.observe(&data.inputs(&[0]))?.times.is_some();
    let is_walked = has_clock && !generation.is_free && generation.draws > 0;
    let walks = is_walked.then(|| Walks::new(fates, edit)).transpose()?;
    Ok(move |cell: usize| {
        let generation =
            Generation { seed: generation.seed.named(data.cell_name(cell)), ..generation };
        if let Some(walks) = &walks {
            return walks.generate(cell, generation);
        }
        let mut inputs = data.inputs(&[cell]);
        if let Some(edit) = edit {
            edit(&mut inputs);
        }
        generate(model, &inputs, generation)
    })
}
