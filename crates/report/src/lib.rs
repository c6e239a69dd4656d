//! Figures as SVG and PNG, and a page of them that needs nothing else.
//!
//! ```
//! use dynavelo_report::{Panel, Series, curves};
//!
//! let series = vec![Series { name: "Spi1".into(), points: vec![[0.0, 1.0], [1.0, 3.0]], band: None }];
//! let figure = curves("A trend", "Latent time", &[Panel { title: "RNA".into(), series }], 1);
//! assert!(figure.svg().contains("Latent time") && figure.png()?.starts_with(b"\x89PNG"));
//! # Ok::<(), dynavelo_report::RenderError>(())
//! ```

mod axes;
mod colours;
mod curves;
mod figure;
mod heatmap;
mod map;
mod network;
mod numbers;
mod page;
mod scatter;
mod streams;

pub use colours::{Colour, palette};
pub use curves::{Panel, Series, curves};
pub use dynavelo_core as core;
pub use figure::{Figure, RenderError, escaped};
pub use heatmap::Heatmap;
pub use map::{Colouring, Map};
pub use network::network;
pub use page::{GENERATOR, Page};
pub use scatter::{Mark, scatter};
