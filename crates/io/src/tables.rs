//! The tables that analyses write.

mod files;
mod frame;
mod writer;

pub use files::{join_csv, read_csv, read_rows, write_csv};
pub use frame::{Frame, FrameColumn};
pub use writer::TableWriter;
