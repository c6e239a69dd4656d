use std::collections::HashSet;
use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::Footprint;
use dynavelo_core::derivatives::{CellJacobian, Core, Differentiable, Factors};
use dynavelo_core::dynamics::{Course, Dynamics, DynamicsError, Input, RollOut, Snapshot};
use dynavelo_core::random::{Generator, Seed};
use dynavelo_core::stats::{cosine, mean, thinned};
use dynavelo_core::{DataError, Multiome};
use dynavelo_graph::Pca;
use dynavelo_ode::{Time, follow};
use dynavelo_train::{Checkpoint, CheckpointError};
use ndarray::{Array2, Axis};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{FieldError, VectorField};

/// The kind of model in its files.
pub const KIND: &str = "dynamo";

const COMPONENTS: usize = 30;
/// A fit's cost grows with its cells and with the square of its control points.
const MOST_CELLS: usize = 20_000;
const MOST_CENTRES: usize = 500;
const ATTEMPTS: usize = 5;
const GOOD_COSINE: f32 = 0.6;
/// SparseVFC takes all velocities for outliers if they are much larger than this in each component.
const FITTING_SCALE: f64 = 0.1;

/// A vector field on the principal components of expression. Only roll-outs run on the backend.
#[derive(Clone, Debug)]
pub struct Dynamo<B: Backend> {
    /// The genes' names.
    pub genes: Vec<String>,
    /// Their principal axes.
    pub pca: Pca,
    /// The field on those.
    pub field: VectorField,
    /// The cells that are its control points.
    pub centre_cells: Vec<String>,
    /// What the cells that it was fitted to look like, if that is known.
    pub footprint: Option<Footprint>,
    device: B::Device,
}

#[derive(Serialize, Deserialize)]
struct Description {
    features: [Vec<String>; 1],
    beta: f64,
    centre_cells: Vec<String>,
    footprint: Option<Footprint>,
}

impl<B: Backend> Dynamo<B> {
    /// Fits the RNA of `data`. `velocities` gives some cells' velocities of log expression, from
    /// their numbers and their denoised expression.
    pub fn fit(
        data: &Multiome,
        velocities: impl Fn(&[usize], &Array2<f32>) -> Array2<f32>,
        seed: Seed,
        device: &B::Device,
    ) -> Result<Self, FieldError> {
        let cells = thinned(&data.cells_by_name(), MOST_CELLS);
        let pca = Pca::new(&data.rna().sparse_rows(&cells), COMPONENTS);
        let [mut points, mut moves] = [(); 2].map(|()| Array2::<f64>::zeros((0, pca.axes.ncols())));
        for cells in cells.chunks(256) {
            let places = pca.place(data.inputs(cells)[0].view());
            let given = velocities(cells, &(places.dot(&pca.axes.t()) + &pca.means)).dot(&pca.axes);
            for (all, part) in [(&mut points, places), (&mut moves, given)] {
                all.append(Axis(0), part.mapv(f64::from).view()).expect("of one width");
            }
        }
        let unit = moves.pow2().mean().unwrap_or(0.0).sqrt() / FITTING_SCALE;
        moves /= unit;
        let mut best = None::<(f32, VectorField, Vec<usize>)>;
        for attempt in 0..ATTEMPTS {
            let centres = centres(&points, &moves, &mut seed.numbered(attempt).generator());
            let field = VectorField::fit(points.view(), moves.view(), &centres)?;
            let [fitted, given] = [&field.at(points.view()), &moves].map(narrow);
            let agreement = mean(
                fitted
                    .rows()
                    .into_iter()
                    .zip(given.rows())
                    .map(|(fitted, given)| cosine(fitted, given)),
            );
            best =
                best.filter(|(best, ..)| *best >= agreement).or(Some((agreement, field, centres)));
            if agreement >= GOOD_COSINE {
                break;
            }
        }
        let (_, mut field, centres) = best.expect("there was an attempt");
        field.coefficients *= unit;
        let centre_cells =
            centres.iter().map(|centre| data.cell_name(cells[*centre]).into()).collect();
        let genes = data.rna().features();
        let model =
            Self { genes, pca, field, centre_cells, footprint: None, device: device.clone() };
        Ok(Self { footprint: Some(Footprint::new(&model, data)?), ..model })
    }

    /// The principal components of some cells' expression.
    pub fn place(&self, inputs: &[Array2<f32>]) -> Result<Array2<f64>, DynamicsError> {
        let width = inputs.iter().map(Array2::ncols).sum();
        DataError::check_length("a row of the input", width, self.genes.len())
            .map_err(|error| DynamicsError(error.into()))?;
        Ok(self.pca.place(inputs[0].view()).mapv(f64::from))
    }

    /// A velocity, or any other difference, in gene space. No mean is added to it.
    pub fn to_genes(&self, differences: &Array2<f64>) -> Array2<f32> {
        narrow(differences).dot(&self.pca.axes.t())
    }

    /// The expression at some places.
    pub fn expression(&self, places: &Array2<f64>) -> Array2<f32> {
        self.to_genes(places) + &self.pca.means
    }

    fn snapshot(&self, places: &Array2<f64>, time: Option<f32>) -> Snapshot {
        let times = time.map(|time| vec![time; places.nrows()]);
        Snapshot {
            states: vec![self.expression(places)],
            velocities: vec![self.to_genes(&self.field.at(places.view()))],
            times,
        }
    }

    /// Writes a safetensors file.
    pub fn save(&self, path: &Path) -> Result<(), FieldError> {
        Ok(self.to_checkpoint().save(KIND, path)?)
    }

    /// The contents of that file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_checkpoint().to_bytes(KIND)
    }

    fn to_checkpoint(&self) -> Checkpoint<Description> {
        // Coefficients cancel each other, so single precision is not enough for them.
        let rounded = narrow(&self.field.coefficients);
        let remainders = narrow(&(&self.field.coefficients - rounded.mapv(f64::from)));
        let arrays = [
            ("means", self.pca.means.clone().insert_axis(Axis(0))),
            ("axes", self.pca.axes.clone()),
            ("centres", narrow(&self.field.centres)),
            ("coefficients", rounded),
            ("remainders", remainders),
        ];
        let description = Description {
            features: [self.genes.clone()],
            beta: self.field.beta,
            centre_cells: self.centre_cells.clone(),
            footprint: self.footprint,
        };
        let tensors = arrays.map(|(name, array)| (name.into(), array.into())).into();
        Checkpoint { description, tensors }
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: &Path, device: &B::Device) -> Result<Self, FieldError> {
        let bytes = std::fs::read(path).map_err(CheckpointError::reading(path))?;
        Self::from_bytes(&bytes, path, device)
    }

    /// Reads its contents. `origin` names them in errors.
    pub fn from_bytes(bytes: &[u8], origin: &Path, device: &B::Device) -> Result<Self, FieldError> {
        let stored = Checkpoint::<Description>::from_bytes(KIND, bytes, origin)?;
        let Description { features: [genes], beta, centre_cells, footprint } = &stored.description;
        let matrix = |name, sizes| stored.matrix(name, sizes, origin);
        let pca = Pca {
            means: matrix("means", [Some(1), Some(genes.len())])?.remove_axis(Axis(0)),
            axes: matrix("axes", [Some(genes.len()), None])?,
        };
        let wide = |name| {
            matrix(name, [Some(centre_cells.len()), Some(pca.axes.ncols())])
                .map(|array| array.mapv(f64::from))
        };
        let field = VectorField {
            centres: wide("centres")?,
            coefficients: wide("coefficients")? + wide("remainders")?,
            beta: *beta,
        };
        Ok(Self {
            genes: genes.clone(),
            pca,
            field,
            centre_cells: centre_cells.clone(),
            footprint: *footprint,
            device: device.clone(),
        })
    }
}

pub(crate) fn narrow(array: &Array2<f64>) -> Array2<f32> {
    array.mapv(|value| value as f32)
}

/// Distinct points, drawn in proportion to their speed (Efraimidis and Spirakis 2006).
fn centres(points: &Array2<f64>, velocities: &Array2<f64>, random: &mut Generator) -> Vec<usize> {
    let keys = velocities
        .rows()
        .into_iter()
        .map(|velocity| -random.random::<f64>().ln() / velocity.dot(&velocity).sqrt());
    let mut keys: Vec<(f64, usize)> = keys.zip(0..).collect();
    let mut seen = HashSet::new();
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    let distinct = keys
        .into_iter()
        .map(|(_, cell)| cell)
        .filter(|cell| seen.insert(points.row(*cell).mapv(f64::to_bits)));
    distinct.take((points.nrows() / 20 + 1).clamp(50, MOST_CENTRES)).collect()
}

impl<B: Backend> Dynamics for Dynamo<B> {
    fn inputs(&self) -> Vec<Input> {
        vec![Input::named(self.genes.clone())]
    }

    fn observe_member(&self, _: usize, inputs: &[Array2<f32>]) -> Result<Snapshot, DynamicsError> {
        Ok(self.snapshot(&self.place(inputs)?, None))
    }

    fn encoders(&self, _: usize) -> Option<Vec<Array2<f32>>> {
        Some(vec![self.pca.axes.clone()])
    }

    fn observe_codes(
        &self,
        _: usize,
        codes: &[Array2<f32>],
        _: Option<&mut [Generator]>,
    ) -> Result<Snapshot, DynamicsError> {
        Ok(self.snapshot(&(&codes[0] - self.pca.means.dot(&self.pca.axes)).mapv(f64::from), None))
    }
}

impl<B: Backend> Differentiable for Dynamo<B> {
    fn factors(&self, _: usize) -> Factors {
        Factors { regulators: self.pca.axes.clone(), targets: self.pca.axes.clone() }
    }

    fn jacobians(
        &self,
        _: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Vec<CellJacobian>, DynamicsError> {
        let cores = self.field.jacobians(self.place(inputs)?.view());
        Ok(cores
            .iter()
            .map(|core| CellJacobian { core: Core::Dense(narrow(core)), silent: Vec::new() })
            .collect())
    }
}

impl<B: Backend> RollOut for Dynamo<B> {
    fn roll_out(
        &self,
        _: usize,
        inputs: &[Array2<f32>],
        (course, points): (Course, usize),
        _: Option<&mut [Generator]>,
        visit: &mut dyn FnMut(Snapshot),
    ) -> Result<(), DynamicsError> {
        let upload =
            |array: &Array2<f64>| host::from_array::<B>(narrow(array).view(), &self.device);
        let download = |rows: Rows<B>| host::to_array(rows).mapv(f64::from);
        let field = |_: Time<B>, places: Rows<B>| upload(&self.field.at(download(places).view()));
        let path = follow(&field, upload(&self.place(inputs)?), course.length(), points)
            .map_err(|error| DynamicsError(error.into()))?;
        path.into_iter()
            .for_each(|(time, places)| visit(self.snapshot(&download(places), Some(time))));
        Ok(())
    }
}
