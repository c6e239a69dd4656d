//! The analysis crates against the oracle.
#![allow(clippy::print_stdout, reason = "the figures in docs/validation.md")]

use dynavelo::Error;
use dynavelo::core::dynamics::{Dynamics, joined};
use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::core::{Annotations, Fitted, Kind};
use dynavelo::grn::{Block, Jacobians};
use dynavelo::model::Model;
use dynavelo::perturb::{Draws, Level, Levels, Screen};
use dynavelo::trajectory::{Generation, generate};
use ndarray::{Array2, Axis, s};

use crate::common::{Flex, oracle_file, relative_error};
use crate::oracle::{expected, inputs};

fn with_oracle(test: impl FnOnce(&Model<Flex>, &Fitted)) {
    let loaded = inputs().load(None, None, &Silent).unwrap();
    let model = Model::<Flex>::load(&oracle_file("checkpoint.pth"), &Default::default()).unwrap();
    let annotations = Annotations {
        labels: Some(loaded.labels.unwrap()),
        motif_tfs: Some(
            loaded.files[1].column(dynavelo::io::Axis::Features, "TF").unwrap().to_text(),
        ),
        ..Default::default()
    };
    let fitted = Fitted::new(model, loaded.data, &annotations).unwrap();
    test(fitted.model(), &fitted);
}

fn assert_close(what: &str, error: f64) {
    println!("{what} is off by {error:.1e}");
    assert!(error < 1e-4, "{what} is off by {error}");
}

#[test]
fn all_four_jacobians_match() {
    with_oracle(|model, fitted| {
        let data = fitted.data();
        let features = fitted.features();
        for (name, of, by) in [
            ("xx", Kind::Rna, Kind::Rna),
            ("xy", Kind::Rna, Kind::Motif),
            ("yx", Kind::Motif, Kind::Rna),
            ("yy", Kind::Motif, Kind::Motif),
        ] {
            let [targets, regulators] =
                [of, by].map(|kind| features.of_kind(kind).collect::<Vec<_>>());
            let mut found = Vec::new();
            let keep = |_, values: Array2<f32>| {
                found.extend(values.t());
                Ok::<_, Error>(())
            };
            Jacobians::new(model, data)
                .per_cell(
                    &[0, 1, 2, 3],
                    Block { regulators: &regulators, targets: &targets },
                    |values| values,
                    keep,
                )
                .unwrap();
            assert_close(
                &format!("Jacobian {name}"),
                relative_error(&found, &expected()[&format!("jacobian.{name}")]),
            );
        }
    });
}

#[test]
fn knockouts_match_in_each_cell_and_in_the_sums() {
    with_oracle(|_, fitted| {
        let levels = Levels::new(fitted, Level::Dose(0.0)).unwrap();
        let screen = Screen::new(fitted, None);
        let expected = expected();
        for gene in ["Tf4", "Gene17"] {
            let perturbation = levels.perturbation(&[fitted.features().find(gene).unwrap()], None);
            let mut found = None;
            let keep = |_: &[usize], change| {
                found = Some(change);
                Ok::<_, Error>(())
            };
            screen.per_cell(&perturbation, keep).unwrap();
            let change = found.unwrap();
            let parts = [
                ("vx", change.velocities[0].flatten().to_vec()),
                ("vy", change.velocities[1].flatten().to_vec()),
                ("time", change.times.unwrap()),
            ];
            for (name, found) in parts {
                let largest = |values: &[f64]| {
                    values.iter().fold(0.0, |most: f64, value| most.max(value.abs()))
                };
                let delta = &expected[&format!("knockout.{gene}.delta_{name}")];
                let whole = &expected[&format!("forward.{name}")];
                assert_close(
                    &format!("{gene}'s change in {name}"),
                    relative_error(&found, delta) * largest(delta) / largest(whole),
                );
            }
            let (name, all) = screen.run(&[perturbation]).unwrap().remove(0).pop().unwrap();
            assert_eq!((name.as_str(), all.velocity.count), ("all", 40));
            approx::assert_abs_diff_eq!(
                all.velocity.means().to_vec()[..],
                joined(&change.velocities).mean_axis(Axis(0)).unwrap().to_vec()[..],
                epsilon = 1e-5
            );
        }
    });
}

#[test]
fn every_kind_of_edit_is_the_model_on_edited_input_and_noise_cancels() {
    with_oracle(|model, fitted| {
        let cells: Vec<usize> = (0..40).collect();
        let gene = fitted.features().find("Tf4").unwrap();
        let before = joined(&model.observe(&fitted.data().inputs(&cells)).unwrap().velocities);
        for (level, only) in [
            (Level::Dose(0.5), None),
            (Level::Quantile(0.9), Some(Kind::Motif)),
            (Level::Dose(0.0), Some(Kind::Rna)),
        ] {
            let perturbation = Levels::new(fitted, level).unwrap().perturbation(&[gene, 20], only);
            let mut inputs = fitted.data().inputs(&cells);
            perturbation.apply(&mut inputs);
            let expected = (joined(&model.observe(&inputs).unwrap().velocities) - &before)
                .mean_axis(Axis(0))
                .unwrap();
            let found = Screen::new(fitted, None).run_on(&cells, &[perturbation]).unwrap()[0]
                .velocity
                .means();
            assert!(
                expected.iter().any(|change| change.abs() > 1e-4)
                    && (found - expected).iter().all(|error| error.abs() < 1e-5)
            );
        }
        let half =
            Levels::new(fitted, Level::Dose(0.5)).unwrap().perturbation(&[20], None).edits[0];
        approx::assert_abs_diff_eq!(half.apply(8_f32.ln_1p()), 4_f32.ln_1p(), epsilon = 1e-6);

        let slight = Levels::new(fitted, Level::Dose(0.999)).unwrap().perturbation(&[gene], None);
        let sampled = &Screen::new(fitted, Some(Draws { samples: 3, seed: Seed(1) }))
            .run_on(&cells, &[slight])
            .unwrap()[0];
        let largest =
            sampled.velocity.deviations().fold(0.0, |most: f32, spread| most.max(*spread));
        assert!(largest > 0.0 && largest < 1e-2 * before.std(0.0), "{largest}");
    });
}

#[test]
fn the_trajectory_matches_and_velocities_are_the_derivatives_of_states() {
    with_oracle(|model, fitted| {
        let data = fitted.data();
        let path =
            generate(model, &data.inputs(&[0]), Generation { draws: 0, ..Default::default() })
                .unwrap();
        let curves = [
            ("x", &path.states, 0..48),
            ("y", &path.states, 48..62),
            ("vx", &path.velocities, 0..48),
            ("vy", &path.velocities, 48..62),
        ];
        for (name, curve, columns) in curves {
            let found = curve.mean.slice(s![.., columns]).flatten().to_vec();
            assert_close(
                &format!("trajectory {name}"),
                relative_error(&found, &expected()[&format!("trajectory.{name}")]),
            );
        }
        let drawn =
            generate(model, &data.inputs(&[0]), Generation { points: 1001, ..Default::default() })
                .unwrap();
        let states = &drawn.states.mean;
        let velocities = drawn.velocities.mean.slice(s![1..1000, ..]);
        let errors =
            (&states.slice(s![2.., ..]) - &states.slice(s![..-2, ..])) / 0.002 - velocities;
        assert!(errors.pow2().sum() < 1e-4 * velocities.pow2().sum());
        assert!(drawn.states.sem.slice(s![.., 48..]).iter().all(|error| *error > 0.0));
    });
}
