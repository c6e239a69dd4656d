//! The sizes of the layers, and how the authors' parameters map onto ours.

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::random::Seed;
use dynavelo_core::{Kind, Multiome};
use dynavelo_train::{Stored, Tensors, TrainError};
use ndarray::{ArrayView2, Axis, concatenate, s};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

/// The sizes that do not follow from the data. The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// The latent size for RNA, dx. Default 50.
    pub rna_latent: usize,
    /// The latent size for motifs, dy. Default 50.
    pub motif_latent: usize,
    /// The hidden units of each half of the vector field, h. Default 200.
    pub hidden: usize,
}

impl Default for Sizes {
    fn default() -> Self {
        Self { rna_latent: 50, motif_latent: 50, hidden: 200 }
    }
}

/// All sizes of a network. Its lists have an entry for RNA, then one for motifs if there are any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Architecture {
    features: Vec<usize>,
    latent: Vec<usize>,
    hidden: usize,
}

/// Linear layers of the authors that stand side by side in one weight and one bias of ours.
struct Layer {
    inputs: usize,
    /// The name and number of outputs of each.
    parts: Vec<(String, usize)>,
}

const LETTERS: [char; 2] = ['x', 'y'];
const FIELD: &str = "node_func";

/// Why stored arrays are not a network.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Misfit {
    #[error("it has no matrix {name}")]
    NoMatrix { name: String },
    #[error("it has no finite {name} of shape {shape:?}")]
    Unusable { name: String, shape: Vec<usize> },
    #[error("it has layers that DynaVelo's published network lacks, in {arrays} arrays")]
    OtherLayers { arrays: usize },
}

impl Architecture {
    /// The architecture for these data.
    pub fn new(data: &Multiome, sizes: Sizes) -> Result<Self, TrainError> {
        for size in [sizes.rna_latent, sizes.motif_latent, sizes.hidden] {
            TrainError::require(
                (1..=4096).contains(&size),
                "size of a layer",
                "1 to 4096",
                size as f64,
            )?;
        }
        let latent = |kind| if kind == Kind::Rna { sizes.rna_latent } else { sizes.motif_latent };
        let branches = data.modalities().iter().map(|m| (m.columns().len(), latent(m.kind())));
        let (features, latent) = branches.unzip();
        Ok(Self { features, latent, hidden: sizes.hidden })
    }

    /// The architecture of parameters under the authors' names.
    pub(crate) fn of(tensors: &Tensors) -> Result<Self, Misfit> {
        let shape = |name: String| match tensors.get(&name).map(|stored| &stored.shape[..]) {
            Some(&[outputs, inputs]) if outputs > 0 && inputs > 0 => Ok((inputs, outputs)),
            _ => Err(Misfit::NoMatrix { name }),
        };
        let [rna, motif] = LETTERS.map(|letter| shape(format!("encoder_net_{letter}.0.weight")));
        let (features, latent) = [rna?].into_iter().chain(motif.ok()).unzip();
        Ok(Self { features, latent, hidden: shape(format!("{FIELD}.fzx.0.weight"))?.1 })
    }

    /// The number of features of each modality.
    pub fn features(&self) -> &[usize] {
        &self.features
    }

    /// The latent size of each modality.
    pub fn latent(&self) -> &[usize] {
        &self.latent
    }

    /// The number of weights and biases.
    pub fn parameter_count(&self) -> usize {
        let outputs = |layer: &Layer| layer.parts.iter().map(|(_, outputs)| outputs).sum::<usize>();
        self.layers().iter().map(|layer| (layer.inputs + 1) * outputs(layer)).sum()
    }

    /// Encoder, decoder and start for each modality; then the clock and the field's two layers.
    fn layers(&self) -> Vec<Layer> {
        let layer = |inputs, names: &[String], outputs| Layer {
            inputs,
            parts: names.iter().map(|name| (format!("{name}.0"), outputs)).collect(),
        };
        let mut layers = Vec::new();
        for ((&features, &latent), m) in self.features.iter().zip(&self.latent).zip(LETTERS) {
            layers.extend([
                layer(features, &[format!("encoder_net_{m}"), format!("encoder_net_t{m}")], latent),
                layer(latent, &[format!("decoder_net_{m}")], features),
                layer(latent, &[format!("mu_z{m}0_net"), format!("sigma_z{m}0_net")], latent),
            ]);
        }
        let joint = self.latent.iter().sum();
        let fields: Vec<String> =
            LETTERS[..self.latent.len()].iter().map(|m| format!("{FIELD}.fz{m}")).collect();
        let outputs =
            fields.iter().zip(&self.latent).map(|(name, latent)| (format!("{name}.2"), *latent));
        layers.extend([
            layer(joint, &["alpha_t_net".into(), "beta_t_net".into()], 1),
            layer(joint, &fields, self.hidden),
            Layer { inputs: self.hidden, parts: outputs.collect() },
        ]);
        layers
    }

    /// Starting values: N(0, 0.01²) weights and zero biases in the field, PyTorch's elsewhere.
    pub(crate) fn initial<B: Backend>(&self, seed: Seed, device: &B::Device) -> Vec<Rows<B>> {
        let mut random = seed.generator();
        let mut parameters = Vec::new();
        for Layer { inputs, parts } in self.layers() {
            let outputs = parts.iter().map(|(_, n)| n).sum();
            let bound = (inputs as f32).sqrt().recip();
            for (rows, field_spread) in [(inputs, 0.01), (1, 0.0)] {
                let draw = |_| match parts[0].0.starts_with(FIELD) {
                    true => field_spread * random.sample::<f32, _>(StandardNormal),
                    false => random.random_range(-bound..bound),
                };
                parameters.push(host::upload(
                    (0..rows * outputs).map(draw).collect(),
                    [rows, outputs],
                    device,
                ));
            }
        }
        parameters
    }

    /// Parameters, or anything of their shapes, under the authors' names, with weights as `[out, in]`.
    pub fn export<B: Backend>(&self, parameters: &[Rows<B>]) -> Tensors {
        let mut tensors = Tensors::new();
        for (layer, pair) in self.layers().iter().zip(parameters.chunks(2)) {
            for (parameter, is_bias) in pair.iter().zip([false, true]) {
                let values = host::download(parameter.clone());
                let values =
                    ArrayView2::from_shape(parameter.dims(), &values).expect("its own shape");
                let mut start = 0;
                for (name, shape) in layer.stored(is_bias) {
                    let part = values.slice(s![.., start..start + shape[0]]);
                    start += shape[0];
                    tensors
                        .insert(name, Stored { shape, values: part.t().iter().copied().collect() });
                }
            }
        }
        tensors
    }

    /// The reverse of [`export`](Self::export).
    pub(crate) fn import<B: Backend>(
        &self,
        tensors: &Tensors,
        device: &B::Device,
    ) -> Result<Vec<Rows<B>>, Misfit> {
        let mut parameters = Vec::new();
        let mut used = 0;
        for layer in self.layers() {
            for is_bias in [false, true] {
                let parts = layer.stored(is_bias).map(|(name, shape)| {
                    let stored = tensors.get(&name).filter(|stored| stored.shape == shape);
                    let finite =
                        stored.filter(|stored| stored.values.iter().all(|value| value.is_finite()));
                    let rows = shape.get(1).copied().unwrap_or(1);
                    let part = finite.and_then(|stored| {
                        ArrayView2::from_shape([shape[0], rows], &stored.values).ok()
                    });
                    part.map(|part| part.reversed_axes()).ok_or(Misfit::Unusable { name, shape })
                });
                let joined = concatenate(Axis(1), &parts.collect::<Result<Vec<_>, _>>()?)
                    .expect("shapes checked");
                parameters.push(host::upload(
                    joined.iter().copied().collect(),
                    joined.dim().into(),
                    device,
                ));
                used += layer.parts.len();
            }
        }
        match used == tensors.len() {
            true => Ok(parameters),
            false => Err(Misfit::OtherLayers { arrays: tensors.len() - used }),
        }
    }
}

impl Layer {
    /// The name and shape of each part's weight or bias.
    fn stored(&self, is_bias: bool) -> impl Iterator<Item = (String, Vec<usize>)> {
        self.parts.iter().map(move |(name, outputs)| match is_bias {
            true => (format!("{name}.bias"), vec![*outputs]),
            false => (format!("{name}.weight"), vec![*outputs, self.inputs]),
        })
    }
}
