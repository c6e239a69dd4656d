//! Velocities and times against the truth, or against known stages.

use dynavelo::Loaded;
use dynavelo::anchors::{Anchors, Cue, Hints};
use dynavelo::core::stats::{cosine, mean, spearman};
use dynavelo::graph::{Neighbours, Smoother, Transform, VelocityGraph, cross_boundary_direction};
use dynavelo::io::{AnnData, Axis};
use ndarray::Array2;

use crate::cases::{Case, Fit, layer, numbers};
use crate::{Result, Scores};

/// What a method says of each cell.
pub struct Estimate {
    /// For RNA, and for motifs if it has any.
    pub velocities: Vec<Array2<f32>>,
    pub times: Option<Vec<f32>>,
}

impl Estimate {
    pub fn of_fit(fit: &Fit) -> Result<Self> {
        let layers = fit.loaded.files.iter().zip(["vx_pred_mean", "vy_pred_mean"]);
        Ok(Self {
            velocities: layers.map(|(file, name)| layer(file, name)).collect::<Result<_>>()?,
            times: Some(numbers(&fit.loaded.files[0], "latent_time")?),
        })
    }

    /// The guide on the log scale, with zero for the genes that it does not cover.
    pub fn of_guide(rna: &AnnData) -> Result<Self> {
        let marks: ndarray::Array1<f32> = marks(rna)?.into_iter().map(f32::from).collect();
        let velocity = layer(rna, "velocity")? / (layer(rna, "Ms")? + 1.0) * marks;
        let velocity = velocity.mapv(|value| if value.is_finite() { value } else { 0.0 });
        Ok(Self { velocities: vec![velocity], times: numbers(rna, "latent_time").ok() })
    }

    /// The anchors, with no network fitted to them.
    pub fn of_anchors(loaded: &Loaded) -> Result<Self> {
        let mut guide = loaded.files[0].guide("velocity")?;
        let marks = marks(&loaded.files[0])?;
        guide.retain(|gene| marks[gene]);
        let anchors = Anchors::new(&loaded.data, Cue::Velocity(&guide), &Hints::default())?;
        let cells: Vec<usize> = (0..loaded.data.cells()).collect();
        let velocities =
            (0..loaded.files.len()).map(|modality| anchors.velocities(modality, &cells));
        Ok(Self { velocities: velocities.collect(), times: Some(anchors.times().to_vec()) })
    }

    /// Each cell gets the mean true velocity of its neighbours: more than any method can know.
    pub fn of_neighbours_truth(loaded: &Loaded) -> Result<Self> {
        let neighbours = neighbours(&loaded.files[0])?;
        let averaged = |file: &AnnData| {
            let truth = layer(file, "true_velocity")?;
            let with_own = Smoother::nearest(&neighbours).smooth(&truth.clone().into());
            Ok(with_own - truth / (neighbours.of(0).len() + 1) as f32)
        };
        Ok(Self {
            velocities: loaded.files.iter().map(averaged).collect::<Result<_>>()?,
            times: None,
        })
    }

    pub fn against_truth(&self, loaded: &Loaded) -> Result<Scores> {
        let mut scores = Scores::new();
        let lengths = |rows: &Array2<f32>| {
            rows.rows().into_iter().map(|row| row.dot(&row)).collect::<Vec<_>>()
        };
        for ((velocity, file), name) in
            self.velocities.iter().zip(&loaded.files).zip(["RNA", "Motif"])
        {
            let truth = layer(file, "true_velocity")?;
            scores.push((name, mean_cosine(velocity, &truth)));
            scores.extend(
                (name == "RNA").then(|| ("Speed", spearman(&lengths(velocity), &lengths(&truth)))),
            );
        }
        let truth = numbers(&loaded.files[0], "true_time")?;
        scores.extend(self.times.iter().map(|times| ("Time", spearman(times, &truth))));
        Ok(scores)
    }

    /// Arrows are made as `fit` makes them, whatever the method.
    pub fn against_stages(&self, case: &Case, loaded: &Loaded) -> Result<Scores> {
        let rna = &loaded.files[0];
        let labels = loaded.labels.as_ref().ok_or("no labels")?.of_all_rows();
        let neighbours = neighbours(rna)?;
        let places = rna.embedding(Axis::Cells, "X_umap")?;
        let state = Smoother::connected(&rna.graph("connectivities")?.into_sparse())
            .smooth(loaded.data.rna().matrix().values());
        let arrows = VelocityGraph::new(
            &neighbours,
            state.view(),
            self.velocities[0].view(),
            Transform::None,
        )
        .project(places.view());
        let mut scores = vec![("Direction", direction(case, loaded, &arrows)?)];
        // The pancreas's first stage has two types, which come in the order of their listing.
        let stage = |code: &usize| {
            let name = labels.names()[*code].as_str();
            let first = case.stages[0].iter().position(|own| *own == name);
            first
                .or(case
                    .stages
                    .iter()
                    .position(|stage| stage.contains(&name))
                    .map(|stage| stage + case.stages[0].len()))
                .map_or(f32::NAN, |stage| stage as f32)
        };
        let stages: Vec<f32> = labels.codes().iter().map(stage).collect();
        scores.extend(self.times.iter().map(|times| ("Time", spearman(times, &stages))));
        Ok(scores)
    }
}

/// The cross-boundary direction of arrows on the UMAP, over the case's transitions.
pub fn direction(case: &Case, loaded: &Loaded, arrows: &Array2<f32>) -> Result<f32> {
    let rna = &loaded.files[0];
    let labels = loaded.labels.as_ref().ok_or("no labels")?.of_all_rows();
    let neighbours = neighbours(rna)?;
    let places = rna.embedding(Axis::Cells, "X_umap")?;
    let mut scores = Vec::new();
    for transition in &case.transitions()? {
        let pair = [labels.find(&transition.from)?, labels.find(&transition.to)?];
        scores.push(cross_boundary_direction(
            &neighbours,
            [places.view(), arrows.view()],
            labels,
            pair,
        ));
    }
    Ok(mean(scores.into_iter().filter(|score| score.is_finite())))
}

pub fn mean_cosine(left: &Array2<f32>, right: &Array2<f32>) -> f32 {
    mean(left.rows().into_iter().zip(right.rows()).map(|(left, right)| cosine(left, right)))
}

pub fn marks(rna: &AnnData) -> Result<Vec<bool>> {
    Ok(rna
        .column(Axis::Features, "velocity_genes")?
        .to_numbers()
        .iter()
        .map(|mark| *mark > 0.0)
        .collect())
}

fn neighbours(rna: &AnnData) -> Result<Neighbours> {
    Ok(Neighbours::from_distances(&rna.graph("distances")?.into_sparse())
        .ok_or("uneven neighbours")?)
}
