//! What an .h5ad file holds, without the file.

use std::sync::Arc;

use dynavelo_core::Matrix;
use ndarray::ArrayD;

use crate::{Column, Contents, IoError};

/// One entry of AnnData.
#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    /// `X`, a layer, an embedding or a graph.
    Matrix(Matrix),
    /// An array of more than two dimensions.
    Array(ArrayD<f32>),
    /// A column of `obs` or `var`, or a list in `uns`.
    Column(Column),
    /// Nested objects of numbers, text and lists of text, in `uns`.
    Settings(serde_json::Value),
}

/// Cells that another program holds, and hands over entry by entry.
pub trait Store: std::any::Any + std::fmt::Debug + Send + Sync {
    /// The entry at a key such as `X`, `obs/celltype` or `layers/spliced`; `None` if it is no [`Element`].
    ///
    /// `raw/var` is the list of the genes of `raw/X`, and `raw/var/NAME` one of their columns.
    fn element(&self, key: &str) -> Result<Option<Element>, IoError>;
}

/// Where an entry's values are.
#[derive(Clone, Debug)]
pub enum Entry {
    /// Here.
    Own(Arc<Element>),
    /// In the [`Store`], at this key.
    Lent(String),
}

/// AnnData in memory. A clone shares its values.
///
/// ```
/// use dynavelo_io::core::NamedMatrix;
/// use dynavelo_io::core::ndarray::array;
/// use dynavelo_io::{AnnData, Contents, MemoryFile};
///
/// let matrix = NamedMatrix::new(vec!["cell".into()], vec!["Spi1".into()], array![[0.7]].into())?;
/// let cells = AnnData::in_memory("my cells", MemoryFile::from(Contents::from(matrix.clone())));
/// assert_eq!(cells.matrix(None)?, matrix);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct MemoryFile {
    /// The names of the rows.
    pub cells: Vec<String>,
    /// The names of the columns.
    pub features: Vec<String>,
    /// By their keys, with annotation columns in their order.
    pub entries: Vec<(String, Entry)>,
    store: Option<Arc<dyn Store>>,
}

impl MemoryFile {
    /// With nothing but names.
    pub fn new(cells: Vec<String>, features: Vec<String>) -> Self {
        Self { cells, features, entries: Vec::new(), store: None }
    }

    /// Adds the entries of `store` at these keys. They are read only when they are needed.
    pub fn lent_by(mut self, store: Arc<dyn Store>, keys: Vec<String>) -> Self {
        self.entries.extend(keys.into_iter().map(|key| (key.clone(), Entry::Lent(key))));
        Self { store: Some(store), ..self }
    }

    /// What holds the entries that are [lent](Entry::Lent).
    pub fn store(&self) -> Option<Arc<dyn Store>> {
        self.store.clone()
    }

    /// Adds an entry at a key that is free.
    pub fn add(&mut self, key: &str, element: Element) {
        self.entries.push((key.into(), Entry::Own(Arc::new(element))));
    }

    /// A copy of the entry at `key`, if there is one and it is an [`Element`].
    pub fn element(&self, key: &str) -> Result<Option<Element>, IoError> {
        let entry = self.entries.iter().find(|(own, _)| own == key);
        match (entry, &self.store) {
            (Some((_, Entry::Own(element))), _) => Ok(Some(Element::clone(element))),
            (Some((_, Entry::Lent(key))), Some(store)) => store.element(key),
            _ => Ok(None),
        }
    }

    /// The names within a slot, or for an empty one, the slots.
    pub(crate) fn keys(&self, slot: &str) -> Vec<String> {
        let within = |(key, _): &(String, Entry)| match slot {
            "" => key.split('/').next().map(String::from),
            _ => key.strip_prefix(slot)?.strip_prefix('/').map(String::from),
        };
        dynavelo_core::stats::distinct(self.entries.iter().filter_map(within))
    }
}

impl From<Contents> for MemoryFile {
    fn from(Contents { matrix, layers, columns }: Contents) -> Self {
        let mut file = Self::new(matrix.cells().into(), matrix.features().into());
        file.add("X", Element::Matrix(matrix.into_values()));
        for (name, layer) in layers {
            file.add(&format!("layers/{name}"), Element::Matrix(layer));
        }
        for (axis, name, column) in columns {
            file.add(&format!("{}/{name}", axis.key()), Element::Column(column));
        }
        file
    }
}
