//! Training curves as the rows of a table.

use dynavelo_core::tables::TrainingRow;

use crate::Progress;

impl Progress {
    /// Two rows for each epoch, each with the values of the loss's terms.
    pub fn rows(&self, member: usize) -> impl Iterator<Item = (TrainingRow<'static>, Vec<f32>)> {
        self.epochs.iter().zip(1..).flat_map(move |(own, epoch)| {
            [("training", &own.training), ("validation", &own.validation)].map(|(split, losses)| {
                let learning_rate = own.learning_rate as f32;
                let row =
                    TrainingRow { member, epoch, split, learning_rate, total: losses.total as f32 };
                (row, losses.terms.iter().map(|term| *term as f32).collect())
            })
        })
    }
}
