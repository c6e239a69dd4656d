//! The section on gene regulatory networks.

use std::collections::HashMap;

use dynavelo::core::dynamics::joined;
use dynavelo::core::monitor::Silent;
use dynavelo::core::stats::{chance_below, distinct, mean};
use dynavelo::core::{Features, NamedEdge};
use dynavelo::grn::{Circuit, Evidence};
use dynavelo::io::preparation::candidate_edges;
use dynavelo::io::{AnnData, Role};
use dynavelo::settings::Recipe::{Anchored, Paper};
use dynavelo::settings::{GrnMethod, PrepareSettings};
use dynavelo::sim::{SimSettings, Topology};
use dynavelo_benches::boosting::importances;
use dynavelo_benches::cases::{Case, columns, network, number, shared_data};
use dynavelo_benches::edges::Truth;
use dynavelo_benches::{Result, Scores};
use ndarray::{Array2, Axis};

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
        add("circuit", truth.judge(&truth.of_fit(&fit, GrnMethod::Circuit, "score")?));
        add("regression", truth.judge(&truth.of_fit(&fit, GrnMethod::Regression, "score")?));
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

        let inputs = fit.loaded.data.inputs(&Vec::from_iter(0..fit.loaded.data.cells()));
        add("correlation", truth.judge(&correlations(&inputs[0], &truth)));
        let tfs = inputs[0].select(Axis(1), &truth.regulators);
        add("boosting", truth.judge(&boosted(&tfs, &inputs[0], &truth)));
        if let Some(motifs) = inputs.get(1) {
            let both = joined(&[tfs, motifs.clone()]);
            add("boosting, with motifs", truth.judge(&boosted(&both, &inputs[0], &truth)));
        }
    }
    table.print();
    Ok(())
}

/// Regulators × genes.
fn correlations(expression: &Array2<f32>, truth: &Truth) -> Array2<f32> {
    let centred = expression - expression.sum_axis(Axis(0)) / expression.nrows() as f32;
    let standard = &centred / centred.std_axis(Axis(0), 0.0).mapv(|spread| spread.max(1e-9));
    standard.select(Axis(1), &truth.regulators).t().dot(&standard) / expression.nrows() as f32
}

/// `predictors` has the regulators' expression, and may go on with their motifs.
fn boosted(predictors: &Array2<f32>, expression: &Array2<f32>, truth: &Truth) -> Array2<f32> {
    let count = truth.regulators.len();
    let all = importances(predictors.view(), expression.view(), |predictor, target| {
        truth.regulators[predictor % count] != target
    });
    all.axis_chunks_iter(Axis(0), count)
        .fold(Array2::zeros(truth.is_edge.dim()), |sum, part| sum + part)
}

/// From raw counts, peaks and a genome.
pub fn priors(bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    for seed in &bench.networks {
        let simulated = bench
            .workshop
            .simulated(&SimSettings { peaks: true, ..network(Topology::Branch, *seed, &[]) })?;
        let folder = bench.workshop.folder.join(&simulated.name);
        let settings = PrepareSettings {
            no_qc: true,
            all_genes: true,
            genome: Some(folder.join("genome.fa")),
            motif_profiles: Some(folder.join("motifs.jaspar")),
            gtf: Some(folder.join("genes.gtf")),
            ..Default::default()
        };
        let counts = Case::new(&simulated.name, &folder.join("counts.h5ad"));
        let case = bench.workshop.prepared(&counts, Some(&folder.join("peaks.h5ad")), &settings)?;
        let fit = bench.workshop.fit(&case, Anchored, 0)?;
        let analysis = fit.analysis()?;
        let truth = Truth::read(&folder.join("network.csv"), analysis.fitted().features(), 60)?;
        let evidence = Evidence::new(analysis.fitted(), &analysis.measurements()?)?;
        let linked = candidate_edges(analysis.loaded.rna());
        let others = linked.iter().cycle().skip(linked.len() / 3);
        let wrong = |(own, other): (&NamedEdge, &NamedEdge)| NamedEdge {
            target: other.target.clone(),
            ..own.clone()
        };
        let shuffled = linked.iter().zip(others).map(wrong).collect();
        table.add("Regression", truth.judge(&truth.of_fit(&fit, GrnMethod::Regression, "score")?));
        for (name, prior) in
            [("no prior", Vec::new()), ("linked peaks", linked), ("wrong links", shuffled)]
        {
            let circuit = Circuit::new(&evidence, &prior, &Silent)?;
            let mut scores = truth.judge(&truth.in_circuit(&circuit).effects);
            scores.push(("Prior's weight", circuit.prior_weight()));
            table.add(format!("Circuit, {name}"), scores);
        }
    }
    table.print();
    Ok(())
}

pub fn real_networks(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?.join("beeline_real");
    let mut table = Table::default();
    for name in ["mESC", "mHSC-L"] {
        let path = data.join(format!("{name}.h5ad"));
        let mut case = Case::new(name, &path);
        case.settings.guide = "pseudotime".into();
        let fit = bench.workshop.fit(&case, Anchored, 0)?;
        let analysis = fit.analysis()?;
        let features = analysis.fitted().features();
        let file = AnnData::open(&(&path).into(), Role::Rna)?;
        let from = file.texts("ref_network/Gene1");
        let regulators = distinct(from.iter().filter_map(|name| features.get(name)));
        let truth = Truth::new(&from, &file.texts("ref_network/Gene2"), features, regulators);

        let expression =
            fit.loaded.data.inputs(&Vec::from_iter(0..fit.loaded.data.cells())).remove(0);
        let correlated = correlations(&expression, &truth);
        let boosting = boosted(&expression.select(Axis(1), &truth.regulators), &expression, &truth);
        let methods = [
            ("circuit", truth.of_fit(&fit, GrnMethod::Circuit, "effect")?),
            ("regression", truth.of_fit(&fit, GrnMethod::Regression, "effect")?),
            ("boosting, signed by correlation", boosting * correlated.signum()),
            ("correlation", correlated),
        ];
        for (method, effects) in methods {
            let mut scores = truth.judge(&effects);
            if name == "mESC" {
                scores.extend(signs(
                    &data.join("escape_lofgof_signed.tsv.gz"),
                    &effects,
                    &truth,
                    features,
                )?);
            }
            table.add(format!("{name}: {method}"), scores);
        }
    }
    table.print();
    Ok(())
}

/// Against the targets that fall or rise when a TF is lost from mouse stem cells.
fn signs(
    path: &std::path::Path,
    effects: &Array2<f32>,
    truth: &Truth,
    features: &Features,
) -> Result<Scores> {
    let [from, to, signs, kinds, cells] =
        columns(path, ["sourceName", "targetName", "Relationship", "perturbType", "cellType"])?;
    let mut votes = HashMap::<[usize; 2], f32>::new();
    for row in (0..from.len()).filter(|row| kinds[*row] == "LOF" && cells[*row] == "MESC") {
        let regulator =
            truth.regulators.iter().position(|gene| Some(*gene) == features.get(&from[row]));
        if let Some((regulator, target)) =
            regulator.zip(features.get(&to[row])).filter(|_| from[row] != to[row])
        {
            *votes.entry([regulator, target]).or_default() += number(&signs[row]);
        }
    }
    let scores_of = |sign: f32| {
        Vec::from_iter(
            votes.iter().filter(|(_, vote)| **vote * sign > 0.0).map(|(at, _)| effects[*at]),
        )
    };
    let repressed = scores_of(-1.0);
    let activated = scores_of(1.0);
    let is_right = repressed
        .iter()
        .map(|effect| *effect < 0.0)
        .chain(activated.iter().map(|effect| *effect > 0.0));
    Ok(vec![
        ("ESCAPE: AUC of signs", chance_below(&repressed, &activated)),
        ("ESCAPE: right signs", mean(is_right.map(f32::from))),
    ])
}
