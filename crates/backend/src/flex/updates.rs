use burn::tensor::backend::Backend;
use dynavelo_core::vectorised;

use super::dispatch::{modify, read};
use crate::Rows;
use crate::operands::AdamStep;

pub fn adam<B: Backend>(
    step: AdamStep,
    state: &mut [Rows<B>; 3],
    gradients: &[Rows<B>],
) -> Option<()> {
    const BLOCK: usize = 1024;
    // The moments of an unused weight decay towards slow subnormal numbers.
    let flushed = |moment: f32| if moment.abs() < 1e-30 { 0.0 } else { moment };
    let blend =
        |old: f32, new: f32, decay: f64| flushed(decay as f32 * old + (1.0 - decay) as f32 * new);
    let gradients = gradients.iter().map(read).collect::<Option<Vec<_>>>()?;
    modify(state.each_mut(), |[parameter, first, second]| {
        let blocks = (parameter.chunks_mut(BLOCK))
            .zip(first.chunks_mut(BLOCK))
            .zip(second.chunks_mut(BLOCK));
        vectorised!({
            for (index, ((parameter, first), second)) in blocks.enumerate() {
                let mut sums = [0.0; BLOCK];
                for gradient in &gradients {
                    for (sum, g) in sums.iter_mut().zip(&gradient.values()[index * BLOCK..]) {
                        *sum += g;
                    }
                }
                for (((p, m), v), g) in parameter.iter_mut().zip(first).zip(second).zip(&sums) {
                    *m = blend(*m, *g, AdamStep::FIRST_DECAY);
                    *v = blend(*v, g * g, AdamStep::SECOND_DECAY);
                    *p = *p * step.kept
                        - step.rate * *m / (v.sqrt() * step.root_correction + AdamStep::EPSILON);
                }
            }
        })
    })
}

pub fn welford<B: Backend>(
    mean: &mut Rows<B>,
    squares: &mut Rows<B>,
    value: &Rows<B>,
    share: f32,
) -> Option<()> {
    let value = read(value)?;
    modify([mean, squares], |[mean, squares]| {
        vectorised!({
            for ((mean, square), value) in mean.iter_mut().zip(squares).zip(value.values()) {
                let step = value - *mean;
                *mean += step * share;
                *square += step * step * (1.0 - share);
            }
        })
    })
}
