//! Neighbours, pictures and velocity graphs, under the keys of scanpy and scVelo.

use dynavelo_core::Csr;
use dynavelo_graph::{Embedding, Geometry, StoredGeometry, StoredNeighbours, VelocityGraph};
use ndarray::Array2;
use serde_json::json;

use super::{AnnData, AnnDataWriter};
use crate::{Axis, Column, IoError};

impl AnnData {
    /// Its pictures alone: the entries of `obsm` with two or three columns that are named as scanpy or Seurat would,
    /// or else a UMAP in two columns of `obs`.
    pub fn pictures(&self) -> Result<StoredGeometry, IoError> {
        let mut keys = self.keys("obsm")?;
        keys.sort_by_key(|key| !key.starts_with("X_"));
        let mut embeddings: Vec<Embedding> = Vec::new();
        for key in &keys {
            if let Some(name) = picture_name(key)
                && embeddings.iter().all(|other| other.name != name)
                && let Ok(places) = self.embedding(Axis::Cells, key)
                && (2..=3).contains(&places.ncols())
            {
                embeddings.push(Embedding { name, places });
            }
        }
        if embeddings.is_empty() {
            let column = |name: &str| self.column(Axis::Cells, name).ok();
            embeddings.extend(picture_in_columns(&self.columns(Axis::Cells), column));
        }
        Ok(StoredGeometry { embeddings, keys, ..Default::default() })
    }

    /// Its pictures, neighbours and principal components.
    pub fn geometry(&self) -> Result<StoredGeometry, IoError> {
        let mut stored = self.pictures()?;
        stored.components = self.embedding(Axis::Cells, "X_pca").ok();
        if ["obsp/distances", "obsp/connectivities", "uns/neighbors"]
            .iter()
            .all(|key| self.has(key))
        {
            stored.neighbours = Some(StoredNeighbours {
                distances: self.graph("distances")?.into_sparse(),
                connectivities: self.graph("connectivities")?.into_sparse(),
            });
        }
        Ok(stored)
    }
}

fn picture_name(key: &str) -> Option<String> {
    if let Some(name) = key.strip_prefix("X_") {
        return (!name.eq_ignore_ascii_case("pca")).then(|| name.into());
    }
    // Arrows are named for their picture too, as `velocity_umap` is.
    let name = key.to_lowercase();
    let is_arrows =
        ["velocity", "_pred_", "delta_", "t_fwd", "t_bwd"].iter().any(|word| name.contains(word));
    let is_picture = ["umap", "tsne", "phate"].iter().any(|word| name.contains(word));
    (is_picture && !is_arrows).then_some(name)
}

/// A UMAP as Seurat's tables have it, in `UMAP_1` and `UMAP_2`, if it places every cell.
pub(crate) fn picture_in_columns(
    headings: &[String],
    column: impl Fn(&str) -> Option<Column>,
) -> Option<Embedding> {
    let axis = |number: &str| {
        let is_it = |heading: &&String| {
            heading.to_lowercase().replace(['_', '.', ' '], "") == format!("umap{number}")
        };
        Some(column(headings.iter().find(is_it)?)?.to_numbers())
    };
    let axes = [axis("1")?, axis("2")?];
    let places = Array2::from_shape_fn((axes[0].len(), 2), |(cell, axis)| axes[axis][cell] as f32);
    places.iter().all(|place| place.is_finite()).then(|| Embedding { name: "umap".into(), places })
}

impl AnnDataWriter {
    /// Adds the parts of `geometry` that the file lacks.
    pub fn geometry(&mut self, geometry: &Geometry) -> Result<(), IoError> {
        let pictures = geometry.embeddings.iter().map(|found| (found.name.as_str(), &found.places));
        for (name, places) in pictures.chain(geometry.components.iter().map(|pca| ("pca", pca))) {
            let key = format!("obsm/X_{name}");
            if !self.has(&key) {
                self.dense(&key, places.view())?;
            }
        }
        if !geometry.is_searched {
            return Ok(());
        }
        self.sparse("obsp/distances", &geometry.neighbours.distances())?;
        self.sparse("obsp/connectivities", &geometry.connectivities)?;
        let settings = json!({
            "connectivities_key": "connectivities",
            "distances_key": "distances",
            "params": {
                "n_neighbors": geometry.neighbours.of(0).len() + 1,
                "method": "umap",
                "metric": "euclidean",
                "use_rep": "X_pca",
            },
        });
        self.settings("neighbors", &settings)
    }

    /// Adds the graph of the layer `key`, and returns its arrows in each picture, which it adds too.
    ///
    /// `mode` is scVelo's name for the layer's method.
    pub fn velocity_graph(
        &mut self,
        key: &str,
        mode: &str,
        graph: &VelocityGraph,
        pictures: &[Embedding],
    ) -> Result<Vec<Array2<f32>>, IoError> {
        let mut all_arrows = Vec::new();
        for Embedding { name, places } in pictures {
            let arrows = graph.project(places.view());
            self.dense(&format!("obsm/{key}_{name}"), arrows.view())?;
            all_arrows.push(arrows);
        }
        let correlations = graph.correlations();
        let [cells, _] = correlations.shape();
        for (suffix, sign) in [("", 1.0), ("_neg", -1.0)] {
            let of_sign = |cell| correlations.row(cell).filter(|(_, value)| sign * value > 0.0);
            let part = Csr::from_rows(cells, (0..cells).map(of_sign));
            self.sparse(&format!("uns/{key}_graph{suffix}"), &part)?;
        }
        let stays = Column::from(graph.self_transitions());
        self.column(Axis::Cells, &format!("{key}_self_transition"), &stays)?;
        let settings = json!({
            "mode": mode,
            "mode_neighbors": "distances",
            "n_recurse_neighbors": 2,
            "embeddings": Vec::from_iter(pictures.iter().map(|picture| &picture.name)),
        });
        self.settings(&format!("{key}_params"), &settings)?;
        Ok(all_arrows)
    }
}
