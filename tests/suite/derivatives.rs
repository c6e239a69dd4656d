//! Jacobians of random models, against central differences of a forward pass in 64 bits.

use dynavelo::core::random::Seed;
use dynavelo::core::{Multiome, NamedMatrix};
use dynavelo::grn::{Block, Jacobians};
use dynavelo::model::{Integrator, Loss, Method, Model, Plan, Sizes, Training};
use dynavelo::train::{Checkpoint, Tensors};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rand::RngExt;
use special::Error as _;

use crate::common::{Flex, NdArray, relative_error, threads};

struct Reference<'a> {
    tensors: &'a Tensors,
    widths: &'a [usize],
}

impl Reference<'_> {
    fn linear(&self, name: &str, input: &Array1<f64>) -> Array1<f64> {
        let [weight, bias] = ["weight", "bias"].map(|part| {
            self.tensors[&format!("member.0.{name}.{part}")]
                .values
                .iter()
                .copied()
                .map(f64::from)
                .collect::<Array1<_>>()
        });
        weight.into_shape_with_order((bias.len(), input.len())).unwrap().dot(input) + bias
    }

    fn each(&self, part: impl Fn(usize, char) -> Array1<f64>) -> Array1<f64> {
        let parts: Vec<_> = "xy"
            .chars()
            .take(self.widths.len())
            .enumerate()
            .map(|(index, letter)| part(index, letter))
            .collect();
        concatenate(Axis(0), &parts.iter().map(|part| part.view()).collect::<Vec<_>>()).unwrap()
    }

    fn velocity(&self, input: &Array1<f64>) -> Array1<f64> {
        let gelu =
            |values: Array1<f64>| values.mapv(|x| 0.5 * x * (1.0 + (x / 2_f64.sqrt()).error()));
        let own = |index: usize| {
            input.slice(s![index * self.widths[0]..]).slice(s![..self.widths[index]]).to_owned()
        };
        let mut z = self.each(|index, m| {
            self.linear(
                &format!("mu_z{m}0_net.0"),
                &gelu(self.linear(&format!("encoder_net_{m}.0"), &own(index))),
            )
        });
        let clock =
            self.each(|index, m| gelu(self.linear(&format!("encoder_net_t{m}.0"), &own(index))));
        let [alpha, beta] = ["alpha_t_net.0", "beta_t_net.0"]
            .map(|name| self.linear(name, &clock)[0].exp().ln_1p());
        let field = |z: &Array1<f64>| {
            self.each(|_, m| {
                self.linear(
                    &format!("node_func.fz{m}.2"),
                    &gelu(self.linear(&format!("node_func.fz{m}.0"), z)),
                )
            })
        };
        let step = alpha / (alpha + beta) / 40.0;
        for _ in 0..40 {
            let a = field(&z);
            let b = field(&(&z + &a * (step / 2.0)));
            let c = field(&(&z + &b * (step / 2.0)));
            z = &z + (a + (b + &c) * 2.0 + field(&(&z + c * step))) * (step / 6.0);
        }
        let slope = field(&z);
        let split = self.tensors["member.0.mu_zx0_net.0.bias"].values.len();
        self.each(|index, m| {
            let decode = |z: &Array1<f64>| {
                self.linear(
                    &format!("decoder_net_{m}.0"),
                    &z.slice(if index == 0 { s![..split] } else { s![split..] }).to_owned(),
                )
            };
            (decode(&(&z + &slope)) - decode(&z))
                * decode(&z).mapv(|level| f64::from(index > 0 || level > 0.0))
        })
    }
}

fn matches_differences<B: burn::tensor::backend::Backend>(case: usize) {
    let random = &mut Seed(3).numbered(case).generator();
    let widths: Vec<usize> = (0..1 + case % 2).map(|_| random.random_range(2..9)).collect();
    let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
    let mut matrices = widths.iter().map(|width| {
        NamedMatrix::new(
            names(24),
            names(*width),
            Array2::from_shape_simple_fn((24, *width), || random.random::<f32>()).into(),
        )
        .unwrap()
    });
    let data = Multiome::new(matrices.next().unwrap(), matrices.next()).unwrap();
    let sizes = Sizes {
        rna_latent: random.random_range(1..6),
        motif_latent: random.random_range(1..6),
        hidden: random.random_range(1..12),
    };
    let compute = threads::<B>(1);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    let loss = Loss::default().with(1.0, dynavelo::model::loss::TimeDivergence);
    Training::new(&data, loss, Plan { sizes, ..Plan::paper() }, &compute)
        .unwrap()
        .best_model()
        .unwrap()
        .save(&path)
        .unwrap();
    let mut stored = Checkpoint::<serde_json::Value>::load("dynavelo", &path).unwrap();
    stored
        .tensors
        .values_mut()
        .flat_map(|tensor| &mut tensor.values)
        .for_each(|value| *value = random.random_range(-0.8..0.8));
    stored.save("dynavelo", &path).unwrap();
    let mut model = Model::<B>::load(&path, &compute.device).unwrap();
    model.set_integrator(&Integrator::uniform(Method::tsit5(), 10));

    let reference = Reference { tensors: &stored.tensors, widths: &widths };
    let all = (0..widths.iter().sum()).collect::<Vec<usize>>();
    let jacobians = Jacobians::new(&model, &data);
    let block = Block { regulators: &all, targets: &all };
    let cells = [0, 5, 23];
    let mut mean = vec![0.0; all.len().pow(2)];
    let check = |cell: usize, found: Array2<f32>| {
        let input = dynavelo::core::dynamics::joined(&data.inputs(&[cell])).row(0).mapv(f64::from);
        let moved = |regulator: usize, step: f64| {
            reference.velocity(&Array1::from_shape_fn(all.len(), |at| {
                input[at] + step * f64::from(at == regulator)
            }))
        };
        let expected: Vec<f64> = all
            .iter()
            .flat_map(|regulator| (moved(*regulator, 1e-6) - moved(*regulator, -1e-6)) / 2e-6)
            .collect();
        assert!(
            expected.iter().all(|value| *value == 0.0)
                || relative_error(&found.flatten().to_vec(), &expected) < 1e-4,
            "case {case}"
        );
        mean.iter_mut().zip(expected).for_each(|(mean, value)| *mean += value / 3.0);
        Ok::<_, dynavelo::Error>(())
    };
    jacobians.per_cell(&cells, block, |found| found, check).unwrap();
    let found = jacobians.mean(&jacobians.sum(&cells, None).unwrap(), block).0;
    assert!(
        found
            .iter()
            .zip(&mean)
            .all(|(found, expected)| (f64::from(*found) - expected).abs() < 1e-5),
        "case {case}"
    );
}

#[test]
fn jacobians_of_random_models_match_central_differences() {
    (0..24).for_each(matches_differences::<Flex>);
    (24..28).for_each(matches_differences::<NdArray>);
}
