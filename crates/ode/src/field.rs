use burn::tensor::backend::Backend;
use dynavelo_backend::Rows;

/// The right-hand side of dz/dt = f(t, z). Any closure of a [`Time`] and a state is one.
pub trait Field<B: Backend> {
    /// dz/dt, in the shape of `state`.
    fn slope(&self, time: Time<B>, state: Rows<B>) -> Rows<B>;
}

impl<B: Backend, F: Fn(Time<B>, Rows<B>) -> Rows<B>> Field<B> for F {
    fn slope(&self, time: Time<B>, state: Rows<B>) -> Rows<B> {
        self(time, state)
    }
}

/// The time interval of each row.
#[derive(Clone, Debug)]
pub struct Span<B: Backend> {
    pub(crate) start: f64,
    /// End minus start, as `[rows, 1]`.
    pub(crate) length: Rows<B>,
}

impl<B: Backend> Span<B> {
    /// From time zero to `end`, which is `[rows, 1]`.
    pub fn to(end: Rows<B>) -> Self {
        Self { start: 0.0, length: end }
    }

    /// From `start` to `end`, which is `[rows, 1]` and may lie on either side of it.
    pub fn between(start: f64, end: Rows<B>) -> Self {
        Self { start, length: end.sub_scalar(start) }
    }

    /// The times at a fraction of the way.
    pub fn at(&self, position: f64) -> Time<'_, B> {
        Time { span: self, position }
    }
}

/// The time of each row, computed only if the field asks for it.
#[derive(Clone, Debug)]
pub struct Time<'a, B: Backend> {
    span: &'a Span<B>,
    pub(crate) position: f64,
}

impl<B: Backend> Time<'_, B> {
    /// The times as `[rows, 1]`.
    pub fn tensor(&self) -> Rows<B> {
        let elapsed = self.span.length.clone().mul_scalar(self.position);
        elapsed.add_scalar(self.span.start)
    }
}
