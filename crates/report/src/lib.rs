//! Figures as SVG and PNG, and a page of them that needs nothing else.
//!
//! [`Report`] makes the page from each [`Sample`] and [`Table`]. Each kind of figure can also be drawn alone.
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
mod draft;
mod error;
mod figure;
mod graphml;
mod heatmap;
mod map;
mod network;
mod numbers;
mod page;
mod quality;
mod report;
mod sample;
mod scatter;
mod sections;
mod sheet;
mod streams;
mod table;

pub use colours::{Colour, palette};
pub use curves::{Panel, Series, curves};
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use dynavelo_grn as grn;
pub use error::ReadError;
pub use figure::{Figure, RenderError, escaped};
pub use graphml::{MOST_GRAPH_EDGES, graphml};
pub use heatmap::Heatmap;
pub use map::{Colouring, Map};
pub use network::network;
pub use page::{GENERATOR, Page};
pub use quality::Figures;
pub use report::Report;
pub use sample::{Sample, View};
pub use scatter::{Mark, scatter};
pub use table::{Band, CellValues, Companion, Generated, Rows, Table};
