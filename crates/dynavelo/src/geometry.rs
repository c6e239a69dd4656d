//! A file's neighbours and embeddings, and velocities drawn on them, under scVelo's keys.

use dynavelo_core::Csr;
use dynavelo_core::random::Seed;
use dynavelo_graph::{
    Centring, Neighbours, Spacing, Transform, VelocityGraph, principal_components, umap,
};
use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column, IoError};
use ndarray::{Array2, ArrayView2};
use serde_json::json;

pub(crate) const COMPONENTS: usize = 30;
/// With scVelo's reach, the graph takes about 20 kB a cell while it is made.
const MOST_CELLS_WITH_FULL_REACH: usize = 80_000;
/// scanpy's `n_neighbors`, which counts the cell itself.
pub(crate) const NEIGHBOURS: usize = 30;

pub(crate) struct Geometry {
    pub neighbours: Neighbours,
    pub connectivities: Csr,
    /// By their names after `X_`.
    pub embeddings: Vec<(String, Array2<f32>)>,
    /// The principal components, if anything needed them.
    components: Option<Array2<f32>>,
    /// The name for a new UMAP, which must not be that of an entry that the file has.
    umap_name: &'static str,
    /// Whether the neighbours are new.
    searched: bool,
}

pub(crate) fn components(matrix: &Csr) -> Array2<f32> {
    principal_components(matrix, COMPONENTS, Centring::Columns)
}

pub(crate) fn layout(
    components: ArrayView2<f32>,
    neighbours: usize,
    spacing: Spacing,
    seed: u64,
) -> Array2<f32> {
    umap(
        &Neighbours::search(components, neighbours - 1).connectivities(),
        components,
        spacing,
        Seed(seed).named("umap"),
    )
}

/// The pictures in `obsm`: entries of two or three columns that are named as scanpy or Seurat would.
pub(crate) fn embeddings(
    file: &AnnData,
    rows: &[usize],
) -> Result<Vec<(String, Array2<f32>)>, IoError> {
    let mut found: Vec<(String, Array2<f32>)> = Vec::new();
    let mut keys = file.keys("obsm")?;
    keys.sort_by_key(|key| !key.starts_with("X_"));
    for key in keys {
        let lower = key.to_lowercase();
        let name =
            key.strip_prefix("X_").or(["umap", "tsne"].contains(&lower.as_str()).then_some(&lower));
        let Some(name) =
            name.filter(|name| *name != "pca" && found.iter().all(|(other, _)| other != name))
        else {
            continue;
        };
        let places = file
            .embedding(Axis::Cells, &key)
            .ok()
            .filter(|places| (2..=3).contains(&places.ncols()));
        let places = places.map(|places| places.select(ndarray::Axis(0), rows));
        found.extend(places.map(|places| (name.into(), places)));
    }
    Ok(found)
}

impl Geometry {
    /// What the file has for these rows. What it lacks comes from its PCA, or else from `computed`.
    pub fn of(
        file: &AnnData,
        rows: &[usize],
        count: usize,
        computed: impl FnOnce() -> Array2<f32>,
    ) -> Result<Self, IoError> {
        let embeddings = embeddings(file, rows)?;
        let umap_name = if file.has("obsm/X_umap") { "umap_dynavelo" } else { "umap" };
        let whole = rows.len() == file.names(Axis::Cells).len();
        if whole
            && file.has("obsp/distances")
            && file.has("obsp/connectivities")
            && file.has("uns/neighbors")
            && let Some(neighbours) =
                Neighbours::from_distances(&file.graph("distances")?.into_sparse())
        {
            let connectivities = file.graph("connectivities")?.into_sparse();
            let components = embeddings.is_empty().then(computed);
            return Ok(Self {
                neighbours,
                connectivities,
                embeddings,
                components,
                umap_name,
                searched: false,
            });
        }
        let stored = file
            .embedding(Axis::Cells, "X_pca")
            .ok()
            .filter(|pca| pca.ncols() > 0 && pca.iter().all(|value| value.is_finite()));
        let stored = stored.map(|pca| {
            pca.slice(ndarray::s![.., ..pca.ncols().min(COMPONENTS)]).select(ndarray::Axis(0), rows)
        });
        let components = stored.unwrap_or_else(computed);
        let neighbours = Neighbours::search(components.view(), count - 1);
        Ok(Self {
            connectivities: neighbours.connectivities(),
            neighbours,
            embeddings,
            components: Some(components),
            umap_name,
            searched: true,
        })
    }

    /// Adds a UMAP if there is no embedding.
    pub fn ensure_embedding(&mut self, spacing: Spacing, seed: u64) {
        if let Some(components) = self.components.as_ref().filter(|_| self.embeddings.is_empty()) {
            self.embeddings.push((
                self.umap_name.into(),
                umap(&self.connectivities, components.view(), spacing, Seed(seed).named("umap")),
            ));
        }
    }

    /// Writes what the file lacks.
    pub fn write(&self, file: &mut AnnDataWriter) -> Result<(), IoError> {
        for (name, places) in self
            .embeddings
            .iter()
            .map(|(name, places)| (name.as_str(), places))
            .chain(self.components.iter().map(|pca| ("pca", pca)))
        {
            if !file.has(&format!("obsm/X_{name}")) {
                file.dense(&format!("obsm/X_{name}"), places.view())?;
            }
        }
        if self.searched {
            file.sparse("obsp/distances", &self.neighbours.distances())?;
            file.sparse("obsp/connectivities", &self.connectivities)?;
            let params = json!({ "n_neighbors": self.neighbours.of(0).len() + 1, "method": "umap", "metric": "euclidean", "use_rep": "X_pca" });
            file.settings("neighbors", &json!({ "connectivities_key": "connectivities", "distances_key": "distances", "params": params }))?;
        }
        Ok(())
    }

    /// Writes the graph and the arrows of the layer `key`. `mode` is scVelo's name for its method.
    ///
    /// Returns the arrows in each embedding.
    pub fn write_arrows(
        &self,
        file: &mut AnnDataWriter,
        key: &str,
        mode: &str,
        [state, velocity]: [Array2<f32>; 2],
    ) -> Result<Vec<Array2<f32>>, IoError> {
        let transform = if mode == "stochastic" { Transform::SquareRoot } else { Transform::None };
        let graph = VelocityGraph::new(&self.reach(), state.view(), velocity.view(), transform);
        drop((state, velocity));
        self.write_graph(file, key, mode, &graph)
    }

    /// The neighbours whose own neighbours a velocity graph reaches.
    pub fn reach(&self) -> Neighbours {
        self.neighbours.nearest(if self.neighbours.cells() > MOST_CELLS_WITH_FULL_REACH {
            10
        } else {
            usize::MAX
        })
    }

    /// As [`write_arrows`](Self::write_arrows), for a graph that is made already.
    pub fn write_graph(
        &self,
        file: &mut AnnDataWriter,
        key: &str,
        mode: &str,
        graph: &VelocityGraph,
    ) -> Result<Vec<Array2<f32>>, IoError> {
        let arrows: Vec<_> =
            self.embeddings.iter().map(|(_, places)| graph.project(places.view())).collect();
        for ((name, _), arrows) in self.embeddings.iter().zip(&arrows) {
            file.dense(&format!("obsm/{key}_{name}"), arrows.view())?;
        }
        let (all, cells) = (graph.correlations(), self.neighbours.cells());
        for (suffix, sign) in [("", 1.0), ("_neg", -1.0)] {
            let part = Csr::from_rows(
                cells,
                (0..cells).map(|cell| all.row(cell).filter(|(_, value)| sign * value > 0.0)),
            );
            file.sparse(&format!("uns/{key}_graph{suffix}"), &part)?;
        }
        file.column(
            Axis::Cells,
            &format!("{key}_self_transition"),
            &Column::from(graph.self_transitions()),
        )?;
        let embeddings: Vec<_> = self.embeddings.iter().map(|(name, _)| name).collect();
        file.settings(&format!("{key}_params"), &json!({ "mode": mode, "mode_neighbors": "distances", "n_recurse_neighbors": 2, "embeddings": embeddings }))?;
        Ok(arrows)
    }
}
