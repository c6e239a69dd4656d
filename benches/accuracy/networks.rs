//! The section on gene regulatory networks.

use dynavelo::core::dynamics::joined;
use dynavelo::settings::GrnMethod;
use dynavelo::settings::Recipe::{Anchored, Paper};
use dynavelo::sim::Topology;
use dynavelo_benches::boosting::importances;
use dynavelo_benches::cases::{network, shared_data};
use dynavelo_benches::edges::Truth;
use dynavelo_benches::{Result, Scores};
use ndarray::{Array2, Axis, s};

use crate::Bench;
use crate::table::Table;

pub fn networks(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let mut cases = Vec::new();
    for seed in &bench.networks {
        let case = bench.workshop.simulated(&network(Topology::Branch, *seed, &[]))?;
        cases.push((
            "Simulator",
            bench.workshop.folder.join(&case.name).join("network.csv"),
            60,
            case,
        ));
    }
    cases.push(("SERGIO", data.join("sergio/grn_signed.csv"), 100, bench.workshop.sergio(&data)));
    cases.push((
        "BEELINE",
        data.join("beeline/refNetwork.csv"),
        11,
        bench.workshop.beeline(&data)?,
    ));
    let mut table = Table::default();
    for (name, path, regulators, mut case) in cases {
        let fit = bench.workshop.fit(&case, Anchored, 0)?;
        let truth = Truth::read(&path, fit.analysis()?.fitted().features(), regulators)?;
        let mut add = |method: &str, scores: Scores| table.add(format!("{name}: {method}"), scores);
        add("default score", truth.judge(&truth.of_fit(&fit, GrnMethod::Regression, "score")?));
        add("raw Jacobian", truth.judge(&truth.of_fit(&fit, GrnMethod::Jacobian, "jacobian")?));
        add("scaled Jacobian", truth.judge(&truth.of_fit(&fit, GrnMethod::Jacobian, "score")?));
        add("scaled knock-out", truth.judge(&truth.of_fit(&fit, GrnMethod::Knockout, "score")?));

        // The paper's recipe needs velocities, so without splicing it gets those of the anchored fit.
        if case.settings.guide != "velocity" {
            (case.inputs.rna, case.settings.guide) =
                ((&fit.folder.join("rna.h5ad")).into(), "vx_pred_mean".into());
        }
        (case.settings.kl, case.name) = (Some(1.0), case.name + "-kl1");
        add(
            "raw Jacobian, paper's recipe",
            truth.judge(&truth.of_fit(
                &bench.workshop.fit(&case, Paper, 0)?,
                GrnMethod::Jacobian,
                "jacobian",
            )?),
        );

        let inputs = fit.loaded.data.inputs(&(0..fit.loaded.data.cells()).collect::<Vec<_>>());
        let centred = &inputs[0] - inputs[0].mean_axis(Axis(0)).ok_or("no cells")?;
        let standard = &centred / centred.std_axis(Axis(0), 0.0).mapv(|spread| spread.max(1e-9));
        add("correlation", truth.judge(&standard.t().dot(&standard)));
        let tfs = inputs[0].slice(s![.., ..regulators]).to_owned();
        let boosted = |predictors: &Array2<f32>| {
            let all = importances(predictors.view(), inputs[0].view(), |predictor, target| {
                predictor % regulators != target
            });
            all.axis_chunks_iter(Axis(0), regulators)
                .fold(Array2::zeros(truth.is_edge.dim()), |sum, part| sum + part)
        };
        add("boosting", truth.judge(&boosted(&tfs)));
        if let Some(motifs) = inputs.get(1) {
            add("boosting, with motifs", truth.judge(&boosted(&joined(&[tfs, motifs.clone()]))));
        }
    }
    table.print();
    Ok(())
}
