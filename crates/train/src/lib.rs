//! The training loop and the checkpoint format, for any model.
//!
//! A model implements [`Objective`]. A [`Trainer`] then runs it one epoch at a time, with Adam, a
//! validation split, a falling learning rate and early stopping. Its whole state fits into a
//! [`Checkpoint`], from which training continues with the same result as without the break.

mod checkpoint;
mod error;
mod history;
mod progress;
mod pytorch;
mod settings;
mod trainer;

pub use checkpoint::{Checkpoint, FORMAT_VERSION, Stored, Tensors, kind_of};
pub use dynavelo_backend as backend;
pub use dynavelo_core as core;
pub use error::{CheckpointError, Symptom, TrainError};
pub use progress::{Epoch, Losses, Progress};
pub use pytorch::{is_pytorch, read_pytorch};
pub use settings::{Pace, TrainSettings};
pub use trainer::{COPIES_IN_TRAINING, Evaluation, Gradients, Objective, Trainer, TrainerState};
