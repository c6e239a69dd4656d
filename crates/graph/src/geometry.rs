//! A sample's neighbours and embeddings: those that it came with, and new ones where it has none.

use dynavelo_core::Csr;
use dynavelo_core::random::Seed;
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::{Centring, Neighbours, Spacing, principal_components, umap};

/// The principal components in which neighbours are looked for.
pub const COMPONENTS: usize = 30;
/// scanpy's `n_neighbors`, which counts the cell itself.
pub const NEIGHBOURS: usize = 30;
/// With scVelo's reach, a velocity graph takes about 20 kB a cell while it is made.
const MOST_CELLS_WITH_FULL_REACH: usize = 80_000;
const SHORT_REACH: usize = 10;

/// A picture of the cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding {
    /// Such as `umap`.
    pub name: String,
    /// Two or three coordinates for each cell.
    pub places: Array2<f32>,
}

/// Neighbours as scanpy keeps them.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredNeighbours {
    /// From each cell to its nearest.
    pub distances: Csr,
    /// UMAP's symmetric weights.
    pub connectivities: Csr,
}

/// What a matrix came with, for all of its rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredGeometry {
    /// Its pictures.
    pub embeddings: Vec<Embedding>,
    /// Its neighbours.
    pub neighbours: Option<StoredNeighbours>,
    /// Its principal components.
    pub components: Option<Array2<f32>>,
    /// The keys of all its embeddings of any size, such as `X_umap`, which a new one must not hide.
    pub keys: Vec<String>,
}

/// The neighbours and the pictures of some cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    /// Each cell's nearest.
    pub neighbours: Neighbours,
    /// UMAP's symmetric weights.
    pub connectivities: Csr,
    /// The pictures.
    pub embeddings: Vec<Embedding>,
    /// The principal components, if anything needed them.
    pub components: Option<Array2<f32>>,
    /// Whether the neighbours were searched for, and are not stored ones.
    pub is_searched: bool,
    /// The name for a new UMAP.
    umap_name: &'static str,
}

impl Embedding {
    /// Lowest for the picture to show first: a sample's own UMAP, then any other UMAP.
    pub fn rank(&self) -> usize {
        match self.name.to_lowercase() {
            name if name == "umap" => 0,
            name if name == "umap_shared" => 2,
            name if name.contains("umap") => 1,
            _ => 3,
        }
    }
}

impl StoredGeometry {
    /// The pictures of these rows.
    pub fn embeddings_of(&self, rows: &[usize]) -> Vec<Embedding> {
        let select = |Embedding { name, places }: &Embedding| Embedding {
            name: name.clone(),
            places: places.select(Axis(0), rows),
        };
        self.embeddings.iter().map(select).collect()
    }

    /// The name for a UMAP of several samples together, which must not hide one of theirs.
    pub fn shared_umap_name<'a>(samples: impl IntoIterator<Item = &'a Self>) -> &'static str {
        let has_umap = |sample: &Self| {
            let is_umap = |picture: &Embedding| picture.name.eq_ignore_ascii_case("umap");
            sample.keys.iter().any(|key| key == "X_umap") || sample.embeddings.iter().any(is_umap)
        };
        let is_taken = samples.into_iter().any(has_umap);
        if is_taken { "umap_shared" } else { "umap" }
    }
}

impl Geometry {
    /// What is `stored` for these rows. Neighbours that it lacks are the nearest `count`, the cell
    /// included, in its principal components, or else in `computed` ones.
    pub fn new(
        stored: StoredGeometry,
        rows: &[usize],
        count: usize,
        computed: impl FnOnce() -> Array2<f32>,
    ) -> Self {
        let embeddings = stored.embeddings_of(rows);
        let has_umap = stored.keys.iter().any(|key| key == "X_umap");
        let umap_name = if has_umap { "umap_dynavelo" } else { "umap" };
        if let Some(StoredNeighbours { distances, connectivities }) = stored.neighbours
            && distances.shape()[0] == rows.len()
            && let Some(neighbours) = Neighbours::from_distances(&distances)
        {
            let components = embeddings.is_empty().then(computed);
            let is_searched = false;
            return Self {
                neighbours,
                connectivities,
                embeddings,
                components,
                is_searched,
                umap_name,
            };
        }
        let components = match stored.components {
            Some(pca) if pca.ncols() > 0 && pca.iter().all(|value| value.is_finite()) => {
                pca.slice(s![.., ..pca.ncols().min(COMPONENTS)]).select(Axis(0), rows)
            }
            _ => computed(),
        };
        let neighbours = Neighbours::search(components.view(), count - 1);
        Self {
            connectivities: neighbours.connectivities(),
            neighbours,
            embeddings,
            components: Some(components),
            is_searched: true,
            umap_name,
        }
    }

    /// Adds a UMAP if there is no picture.
    pub fn ensure_embedding(&mut self, spacing: Spacing, seed: u64) {
        if let Some(components) = &self.components
            && self.embeddings.is_empty()
        {
            let seed = Seed(seed).named("umap");
            let places = umap(&self.connectivities, components.view(), spacing, seed);
            self.embeddings.push(Embedding { name: self.umap_name.into(), places });
        }
    }

    /// The neighbours whose own neighbours a velocity graph reaches.
    pub fn reach(&self) -> Neighbours {
        let is_large = self.neighbours.cells() > MOST_CELLS_WITH_FULL_REACH;
        self.neighbours.nearest(if is_large { SHORT_REACH } else { usize::MAX })
    }
}

/// Each row's scores on the usual number of principal components.
pub fn usual_components(matrix: &Csr) -> Array2<f32> {
    principal_components(matrix, COMPONENTS, Centring::Columns)
}

/// A UMAP from principal components. `neighbours` counts the cell itself.
pub fn layout(
    components: ArrayView2<f32>,
    neighbours: usize,
    spacing: Spacing,
    seed: u64,
) -> Array2<f32> {
    let connectivities = Neighbours::search(components, neighbours - 1).connectivities();
    umap(&connectivities, components, spacing, Seed(seed).named("umap"))
}
