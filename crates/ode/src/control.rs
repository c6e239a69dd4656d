//! Step size control (Hairer, Nørsett and Wanner, Solving ODEs I, section II.4).

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};

use crate::{OdeError, Tolerance};

const SMALLEST_STEP: f64 = 1e-9;

pub(crate) struct Controller {
    tolerance: Tolerance,
    size: f64,
    attempts: usize,
}

impl Controller {
    pub fn new(tolerance: Tolerance) -> Result<Self, OdeError> {
        let Tolerance { absolute, relative, .. } = tolerance;
        if !(absolute > 0.0 && relative >= 0.0) {
            return Err(OdeError::Tolerance { absolute, relative });
        }
        Ok(Self { tolerance, size: tolerance.first_step, attempts: 0 })
    }

    /// Where the next attempt from `position` ends.
    pub fn propose(&mut self, position: f64) -> Result<f64, OdeError> {
        let limit = self.tolerance.max_steps;
        if self.size < SMALLEST_STEP || self.size.is_nan() {
            return Err(OdeError::BlowUp { position });
        } else if self.attempts == limit {
            return Err(OdeError::TooManySteps { limit, position });
        }
        self.attempts += 1;
        // Stretch a little, so that no sliver is left.
        if position + 1.01 * self.size >= 1.0 {
            self.size = 1.0 - position;
            return Ok(1.0);
        }
        Ok(position + self.size)
    }

    /// Judges an attempt whose `error` shrinks as the step size to `power`, and sizes the next.
    pub fn accepts<B: Backend>(&mut self, error: Rows<B>, state: Rows<B>, power: u32) -> bool {
        let scale = host::constant(state).abs().mul_scalar(self.tolerance.relative);
        let scaled = host::constant(error) / scale.add_scalar(self.tolerance.absolute);
        let rows = host::download(scaled.square().mean_dim(1)).into_iter();
        let rows = rows.map(|row| if row.is_nan() { f32::INFINITY } else { row });
        let worst = f64::from(rows.fold(0.0, f32::max)).sqrt();
        self.size *= (0.9 * worst.powf(-1.0 / f64::from(power))).clamp(0.2, 5.0);
        worst <= 1.0
    }
}
