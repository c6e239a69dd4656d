//! Updates in place, which no gradient passes through.

use burn::tensor::backend::Backend;

use crate::Rows;
use crate::operands::AdamStep;

impl AdamStep {
    /// Updates `[parameter, first moment, second moment]` by the sum of `gradients`, in order.
    pub fn apply<B: Backend>(self, state: &mut [Rows<B>; 3], gradients: &[Rows<B>]) {
        fused!(adam(self, state, gradients));
        let [parameter, first, second] = state.clone();
        let gradient = (gradients.iter().cloned()).fold(parameter.zeros_like(), |sum, g| sum + g);
        let blend =
            |old: Rows<B>, new: Rows<B>, decay| old.mul_scalar(decay) + new.mul_scalar(1.0 - decay);
        let first = blend(first, gradient.clone(), Self::FIRST_DECAY);
        let second = blend(second, gradient.square(), Self::SECOND_DECAY);
        let root = second.clone().sqrt().mul_scalar(self.root_correction);
        let change = first.clone().mul_scalar(self.rate) / root.add_scalar(Self::EPSILON);
        *state = [parameter.mul_scalar(self.kept) - change, first, second];
    }
}

/// The elementwise mean and standard deviation of a stream of tensors, by Welford's method.
#[derive(Clone, Debug)]
pub struct Moments<B: Backend> {
    count: usize,
    mean: Rows<B>,
    squares: Rows<B>,
}

impl<B: Backend> Moments<B> {
    /// Starts from the first value.
    pub fn new(first: Rows<B>) -> Self {
        Self { count: 1, squares: first.zeros_like(), mean: first }
    }

    /// Takes in one more value.
    pub fn push(&mut self, value: Rows<B>) {
        self.count += 1;
        let share = 1.0 / self.count as f32;
        fused!(welford(&mut self.mean, &mut self.squares, &value, share));
        let step = value - self.mean.clone();
        self.mean = self.mean.clone() + step.clone().mul_scalar(share);
        self.squares = self.squares.clone() + step.square().mul_scalar(1.0 - share);
    }

    /// The mean, and the standard deviation with divisor n.
    pub fn finish(self) -> (Rows<B>, Rows<B>) {
        (self.mean, self.squares.div_scalar(self.count as f32).sqrt())
    }
}
