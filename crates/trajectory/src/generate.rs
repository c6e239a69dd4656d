use dynavelo_core::dynamics::{Course, RollOut, joined};
use dynavelo_core::random::Seed;
use ndarray::{Array2, Axis};

use crate::TrajectoryError;
use crate::curve::{Curve, Spread};

const MOST: usize = 10_000;
const LONGEST: f32 = 100.0;

/// How to follow a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Generation {
    /// Which part of its path. Default: the whole.
    pub course: Course,
    /// Evenly spaced times. Default 101.
    pub points: usize,
    /// Walks, or posterior draws that are shared out among the members. With zero, [`generate`] follows
    /// the best estimate. Default 50.
    pub draws: usize,
    /// Fixes the draws.
    pub seed: Seed,
    /// Whether [`trajectories`](crate::trajectories) follows the model's own flow, in place of walks. Default false.
    pub is_free: bool,
}

impl Default for Generation {
    fn default() -> Self {
        Self { course: Course::Whole, points: 101, draws: 50, seed: Seed(0), is_free: false }
    }
}

impl Generation {
    /// Checks the length, and the numbers of points and draws.
    pub fn check(&self) -> Result<(), TrajectoryError> {
        let Self { points, draws, course, .. } = *self;
        if !(-LONGEST..=LONGEST).contains(&course.length()) {
            return Err(TrajectoryError::Length(course.length()));
        }
        if (2..=MOST).contains(&points) && draws <= MOST {
            Ok(())
        } else {
            Err(TrajectoryError::Size { points, draws })
        }
    }
}

/// The path through one cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// The mean time of each point.
    pub times: Vec<f32>,
    /// Expression, then accessibility.
    pub states: Curve,
    /// Their velocities.
    pub velocities: Curve,
}

/// Follows `model`'s own flow through a cell, whose `inputs` have one row in each modality.
///
/// ```
/// use dynavelo_trajectory::core::dynamics::Course;
/// use dynavelo_trajectory::core::example;
/// use dynavelo_trajectory::{Generation, generate};
///
/// let fitted = example::wild_type();
/// let generation = Generation { course: Course::Onward(0.5), points: 11, ..Default::default() };
/// let path = generate(fitted.model(), &fitted.data().inputs(&[0]), generation)?;
/// // Stem falls from 2 to 1.
/// assert!((path.states.mean[[10, 0]] - 1.0).abs() < 1e-4);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub fn generate(
    model: &dyn RollOut,
    inputs: &[Array2<f32>],
    generation: Generation,
) -> Result<Trajectory, TrajectoryError> {
    let Generation { course, points, draws, seed, .. } = generation;
    generation.check()?;
    let width = inputs.iter().map(Array2::ncols).sum();
    let each = draws.div_ceil(model.member_count()).max(1);
    let [mut states, mut velocities] = [(); 2].map(|()| vec![Spread::new(width); points]);
    let mut times = vec![0.0; points];
    let copies: Vec<_> = inputs.iter().map(|input| input.select(Axis(0), &vec![0; each])).collect();
    for member in 0..model.member_count() {
        let mut generators: Vec<_> =
            (0..each).map(|draw| seed.numbered(member).numbered(draw).generator()).collect();
        let mut point = 0;
        model.roll_out(
            member,
            &copies,
            (course, points),
            (draws > 0).then_some(&mut generators),
            &mut |snapshot| {
                states[point].add(joined(&snapshot.states).view());
                velocities[point].add(joined(&snapshot.velocities).view());
                times[point] += snapshot.times.iter().flatten().sum::<f32>()
                    / (each * model.member_count()) as f32;
                point += 1;
            },
        )?;
    }
    Ok(Trajectory { times, states: Curve::new(&states), velocities: Curve::new(&velocities) })
}
