//! Samples between their files and [`prep`](crate::prep).
//!
//! ```
//! use dynavelo_io::core::NamedMatrix;
//! use dynavelo_io::core::monitor::Silent;
//! use dynavelo_io::core::ndarray::Array2;
//! use dynavelo_io::prep::{MotifReference, PrepSettings, Sample, prepare};
//! use dynavelo_io::preparation::OpenFiles;
//! use dynavelo_io::{AnnData, Contents, Outlet, Role, SampleFiles};
//!
//! let folder = tempfile::tempdir()?;
//! let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
//! let counts = Array2::from_shape_fn((60, 8), |(cell, gene)| (1 + cell * gene % 11) as f32);
//! let path = folder.path().join("counts.h5ad");
//! Contents::from(NamedMatrix::new(names(60), names(8), counts.into())?).write(&path)?;
//!
//! let files = SampleFiles::new(&path);
//! let opened = OpenFiles::open(&files, None, Role::Motif, folder.path())?;
//! let settings = PrepSettings { quality: None, ..Default::default() };
//! let sample = Sample::new(opened.read(&[])?, &settings, &Silent)?;
//! let mut prepared = prepare(vec![sample], MotifReference::default(), &settings, &Silent)?;
//! let mut outlet = Outlet::folder(&folder.path().into(), "prepare.json", &[])?;
//! opened.write(prepared.samples.remove(0), &[], true, &mut outlet, &Silent)?;
//! outlet.commit(&[])?;
//! assert!(AnnData::open(&(&folder.path().join("rna.h5ad")).into(), Role::Rna)?.has("layers/counts"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod completion;
mod folder;
mod open_files;
mod read;
mod reference;
mod splicing;
mod write_motifs;
mod write_rna;

pub use completion::Completion;
pub use folder::{RECORD, file_names, write_sample_table};
pub use open_files::{MOTIF, OpenFiles, RNA};
pub use read::{OpenSample, candidate_edges, read_unsmoothed};
pub use reference::ReferenceFiles;
pub use splicing::{describe_splicing, has_splicing, read_splicing};
pub use write_rna::{RnaFile, Started};
