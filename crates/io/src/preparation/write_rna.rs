//! A prepared sample's RNA file.

use dynavelo_core::{NamedMatrix, absent, present};
use dynavelo_graph::Geometry;
use dynavelo_prep::{GuideVelocity, Kept, Kinetics, Places, Splicing, VelocityModel};

use super::read::{CANDIDATES, OpenSample};
use super::splicing::{has_splicing, read_splicing};
use crate::{AnnDataWriter, Axis, Column, IoError, Place};

/// A file that more can be added to.
pub struct Started {
    /// The file.
    pub writer: AnnDataWriter,
    /// If the file has been given one.
    pub geometry: Option<Geometry>,
}

/// What a prepared RNA file is made of.
pub struct RnaFile<'a> {
    /// What the sample was read from.
    pub sources: OpenSample<'a>,
    /// What it keeps of that.
    pub kept: &'a Kept,
    /// Whether the input had counts.
    pub is_normalised_here: bool,
    /// Further columns, for the cells that are kept.
    pub annotations: &'a [(String, Column)],
}

impl RnaFile<'_> {
    /// Without `expression`, the input's X and gene names stay.
    pub fn write(
        &self,
        expression: Option<NamedMatrix>,
        geometry: Geometry,
        velocity: Option<GuideVelocity>,
        place: Place,
    ) -> Result<Started, IoError> {
        let columns = self.input_columns()?;
        let mut file = match expression {
            Some(expression) => {
                let labels = expression.features().to_vec();
                let mut file = self.start_with(expression, &columns, place)?;
                file.identify_genes(&self.kept.genes, &labels, self.sources.rna, &columns)?;
                file
            }
            None => AnnDataWriter::copy_of(self.sources.rna, place)?,
        };
        let in_rna = Places { rows: present(self.kept.rows.iter().copied()), columns };
        let (source, places) = match self.sources.splicing.zip(self.kept.splicing.as_ref()) {
            Some(apart) => apart,
            None => (self.sources.rna, &in_rna),
        };
        let unmeasured = absent(&places.columns);
        let has_own = file.has("layers/spliced") || !has_splicing(source);
        if self.sources.splicing.is_some() || !has_own {
            let Splicing { spliced, unspliced } = read_splicing(source)?;
            for (key, counts) in [("layers/spliced", spliced), ("layers/unspliced", unspliced)] {
                if self.sources.splicing.is_some() || !file.has(key) {
                    let counts = counts.into_selection(&places.rows, &places.columns);
                    file.sparse(key, &counts.with_missing_columns(&unmeasured))?;
                }
            }
        }
        for (name, column) in self.annotations {
            file.column(Axis::Cells, name, column)?;
        }
        for (name, flags) in
            [("highly_variable", &self.kept.highly_variable), ("is_tf", &self.kept.is_tf)]
        {
            if !file.has(&format!("var/{name}")) || (name == "is_tf" && self.kept.has_given_tfs) {
                file.column(Axis::Features, name, &Column::Flags(flags.clone()))?;
            }
        }
        if let Some(candidates) = &self.kept.candidate_regulators {
            let lists = candidates.iter().map(|regulators| regulators.join(",")).collect();
            file.column(Axis::Features, CANDIDATES, &Column::Text(lists))?;
        }
        if !file.has("uns/log1p") {
            file.settings("log1p", &serde_json::json!({}))?;
        }
        file.geometry(&geometry)?;
        if let Some(velocity) = velocity {
            write_velocity(&mut file, velocity, &unmeasured, &geometry)?;
        }
        Ok(Started { writer: file, geometry: Some(geometry) })
    }

    /// Each gene's column in the input's `X`, if that has it.
    fn input_columns(&self) -> Result<Vec<Option<usize>>, IoError> {
        let columns = &self.kept.columns;
        Ok(match self.sources.wider_raw()? {
            Some(wider) => columns.iter().map(|column| wider.in_x[(*column)?]).collect(),
            None => columns.clone(),
        })
    }

    /// With the input's layers and annotations, in the cells and genes that are kept.
    fn start_with(
        &self,
        expression: NamedMatrix,
        columns: &[Option<usize>],
        place: Place,
    ) -> Result<AnnDataWriter, IoError> {
        let input = self.sources.rna;
        let rows = present(self.kept.rows.iter().copied());
        let genes = expression.features();
        let mut file;
        if rows.len() == input.names(Axis::Cells).len() {
            file = AnnDataWriter::copy_of(input, place)?;
            let is_x = self.sources.layer.is_none() && !self.is_normalised_here;
            if is_x && genes == input.names(Axis::Features) {
                return Ok(file);
            }
            file.replace_features(genes)?;
        } else {
            file = AnnDataWriter::create(place, expression.cells(), genes)?;
            file.carry_annotations(input, Axis::Cells, &rows)?;
        }
        file.matrix("X", expression.values())?;
        drop(expression);
        file.carry_annotations(input, Axis::Features, columns)?;
        for name in input.keys("layers")? {
            file.carry_layer(input, Some(&name), &name, &rows, columns)?;
        }
        // The input's X is kept as a layer, unless it is the expression itself.
        let old_x = match self.sources.layer {
            None => self.is_normalised_here.then_some("counts"),
            Some(_) => input.has("X").then_some("X_input"),
        };
        if let Some(name) = old_x.filter(|name| !input.has(&format!("layers/{name}"))) {
            file.carry_layer(input, None, name, &rows, columns)?;
        }
        Ok(file)
    }
}

/// The moments, the velocity and its arrows, under scVelo's keys.
fn write_velocity(
    file: &mut AnnDataWriter,
    velocity: GuideVelocity,
    unmeasured: &[usize],
    geometry: &Geometry,
) -> Result<(), IoError> {
    let kinetics = velocity.kinetics.clone();
    let mode = match velocity.model {
        VelocityModel::Stochastic => "stochastic",
        VelocityModel::SteadyState => "deterministic",
    };
    let velocities = velocity.into_velocities(|name, smoothed| {
        for gene in unmeasured {
            smoothed.column_mut(*gene).fill(f32::NAN);
        }
        let key = format!("layers/{name}");
        if file.has(&key) { Ok(()) } else { file.dense(&key, smoothed.view()) }
    })?;
    let layer = file.rows("layers/velocity", kinetics.len())?;
    let mut written = 0;
    for block in velocities.blocks() {
        layer.write_from(written, block.view())?;
        written += block.nrows();
    }
    let numbers =
        |part: fn(&Kinetics) -> f32| Column::from(&Vec::from_iter(kinetics.iter().map(part))[..]);
    file.column(Axis::Features, "velocity_gamma", &numbers(|fit| fit.gamma))?;
    file.column(Axis::Features, "velocity_r2", &numbers(|fit| fit.r2))?;
    let marks = kinetics.iter().map(|fit| fit.is_velocity_gene).collect();
    file.column(Axis::Features, "velocity_genes", &Column::Flags(marks))?;
    file.velocity_graph("velocity", mode, &velocities.into_graph(geometry), &geometry.embeddings)?;
    Ok(())
}
