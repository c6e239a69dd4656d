//! The sections on velocities, times and roll-outs.

use dynavelo::core::stats::{mean, spearman};
use dynavelo::io::Axis;
use dynavelo::settings::Recipe::{self, Anchored, Paper};
use dynavelo::sim::{SimSettings, Topology};
use dynavelo::trajectory::Fates;
use dynavelo_benches::cases::{Case, Fit, dynamo, layer, network, numbers, shared_data};
use dynavelo_benches::roll_outs::Atlas;
use dynavelo_benches::velocities::{Estimate, direction, mean_cosine};
use dynavelo_benches::{Result, Scores};

use crate::Bench;
use crate::table::Table;

const RECIPES: [Recipe; 2] = [Anchored, Paper];
const SEEDS: u64 = 3;

fn atlas(fit: &Fit) -> Result<Atlas<'_>> {
    Ok(Atlas::new(&fit.loaded.data, fit.loaded.labels.as_ref().ok_or("no labels")?.of_all_rows()))
}

fn switched_off(fit: &Fit) -> Scores {
    vec![("Genes off, %", 100.0 * fit.run.quality.figures.genes_switched_off.unwrap_or(f32::NAN))]
}

fn of_dynamo(bench: &Bench, case: &Case) -> Result<Estimate> {
    Ok(Estimate { velocities: vec![dynamo(&bench.workshop, case)?], times: None })
}

fn without_network(bench: &Bench, table: &mut Table, prefix: &str, case: &Case) -> Result<()> {
    let loaded = case.load()?;
    let estimates = [
        ("Anchors alone", Estimate::of_anchors(&loaded)?),
        ("Dynamo's field", of_dynamo(bench, case)?),
        ("Guide alone", Estimate::of_guide(&loaded.files[0])?),
        ("Neighbours' true velocity", Estimate::of_neighbours_truth(&loaded)?),
    ];
    for (name, estimate) in estimates {
        table.add(format!("{prefix}{name}"), estimate.against_truth(&loaded)?);
    }
    Ok(())
}

pub fn branches(bench: &Bench) -> Result<()> {
    let mut truth = Table::default();
    let mut models = Table::default();
    for seed in &bench.networks {
        let case = bench.workshop.simulated(&network(Topology::Branch, *seed, &[]))?;
        for recipe in RECIPES {
            let name = format!("{recipe:?}");
            let mut velocities = Vec::new();
            for seed in 0..if recipe == Anchored { SEEDS } else { 2 } {
                let fit = bench.workshop.fit(&case, recipe, seed)?;
                let mut estimate = Estimate::of_fit(&fit)?;
                truth.add(&name, estimate.against_truth(&fit.loaded)?);
                models.add(
                    &name,
                    [atlas(&fit)?.lineages(&fit.model, case.stages)?, switched_off(&fit)].concat(),
                );
                velocities.push(estimate.velocities.remove(0));
            }
            for [first, second] in velocities.array_windows() {
                models.add(&name, vec![("Between seeds", mean_cosine(first, second))]);
            }
        }
        without_network(bench, &mut truth, "", &case)?;
    }
    truth.print();
    models.print();
    Ok(())
}

/// The share of the light zone's net outflow that goes to the dark zone, or to the cells on their way there.
fn flow_back(fit: &Fit) -> Result<f32> {
    let analysis = fit.analysis()?;
    let fates = Fates::new(analysis.fitted(), None)?;
    let outflow: Vec<_> = fates.flow_rows().filter(|row| row.from == "light zone").collect();
    let is_back = |name: &str| name == "recycling" || name.starts_with("dark zone");
    let back: f32 = outflow.iter().filter(|row| is_back(row.to)).map(|row| row.net_flow).sum();
    Ok(back / outflow.iter().map(|row| row.net_flow).sum::<f32>())
}

pub fn cycles(bench: &Bench) -> Result<()> {
    let mut truth = Table::default();
    let mut courses = Table::default();
    let kinds = [
        ("Ring", Topology::Cycle, &[("Exit", 0.0)][..]),
        ("Cycle with exit", Topology::Cycle, &[]),
        ("Germinal centre", Topology::GerminalCentre, &[]),
        ("Germinal centre without Recycle", Topology::GerminalCentre, &[("Recycle", 0.0)]),
    ];
    for (kind, topology, dosage) in kinds {
        for (fit_seed, seed) in (0..).zip(&bench.networks) {
            let case = bench.workshop.simulated(&network(topology, *seed, dosage))?;
            for recipe in RECIPES {
                let name = format!("{kind}: {recipe:?}");
                let fit = bench.workshop.fit(&case, recipe, fit_seed)?;
                truth.add(&name, Estimate::of_fit(&fit)?.against_truth(&fit.loaded)?);
                let mut scores = vec![match topology {
                    Topology::Cycle => ("Complete a turn", atlas(&fit)?.turns(&fit.model)),
                    _ => ("Recycle", atlas(&fit)?.recycling(&fit.model)),
                }];
                if topology == Topology::GerminalCentre {
                    scores.push(("Flow back", flow_back(&fit)?));
                }
                let statuses = fit.loaded.files[0]
                    .cell_column("latent_time_status")
                    .map(|column| column.to_text());
                scores.extend(statuses.map(|all| {
                    (
                        "Flagged as cycle",
                        mean(all.iter().map(|status| f32::from(status == "cycle"))),
                    )
                }));
                courses.add(&name, scores);
            }
            without_network(bench, &mut truth, &format!("{kind}: "), &case)?;
        }
    }
    truth.print();
    courses.print();
    Ok(())
}

pub fn donors(bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    for (fit_seed, seed) in (0..).zip(&bench.networks) {
        let mut plain = Scores::new();
        for (name, donors, batch) in [
            ("No offsets", 0, None),
            ("3 donors", 3, None),
            ("3 donors, with --batch", 3, Some("donor")),
        ] {
            let mut case = bench
                .workshop
                .simulated(&SimSettings { donors, ..network(Topology::Branch, *seed, &[]) })?;
            case.settings.batch = batch.map(String::from);
            case.name.extend(batch);
            let fit = bench.workshop.fit(&case, Anchored, fit_seed)?;
            let scores = Estimate::of_fit(&fit)?.against_truth(&fit.loaded)?;
            table.add(name, scores.clone());
            match donors {
                0 => plain = scores,
                _ => table.add(
                    name,
                    vec![
                        ("RNA lost", plain[0].1 - scores[0].1),
                        ("Motif lost", plain[2].1 - scores[2].1),
                    ],
                ),
            }
        }
    }
    table.print();
    Ok(())
}

pub fn stages(bench: &Bench) -> Result<()> {
    let (mut table, Some(data)) = (Table::default(), shared_data()) else {
        return Err("set DYNAVELO_TEST_DATA".into());
    };
    for case in [bench.workshop.pancreas(&data), bench.workshop.sergio(&data)] {
        let loaded = case.load()?;
        for (recipe, seed) in
            RECIPES.into_iter().flat_map(|recipe| (0..SEEDS).map(move |seed| (recipe, seed)))
        {
            let name = format!("{}: {recipe:?}", case.name);
            let fit = bench.workshop.fit(&case, recipe, seed)?;
            table.add(&name, Estimate::of_fit(&fit)?.against_stages(&case, &loaded)?);
            table.add(
                &name,
                [atlas(&fit)?.lineages(&fit.model, case.stages)?, switched_off(&fit)].concat(),
            );
        }
        for (name, estimate) in [
            ("Anchors alone", Estimate::of_anchors(&loaded)?),
            ("Dynamo's field", of_dynamo(bench, &case)?),
            ("Guide alone", Estimate::of_guide(&loaded.files[0])?),
        ] {
            table.add(format!("{}: {name}", case.name), estimate.against_stages(&case, &loaded)?);
        }
        if let Ok(arrows) = loaded.files[0].embedding(Axis::Cells, "velocity_umap") {
            table.add(
                format!("{}: scVelo's own arrows", case.name),
                vec![("Direction", direction(&case, &loaded, &arrows)?)],
            );
        }
    }
    table.print();
    Ok(())
}

pub fn times(bench: &Bench) -> Result<()> {
    let (mut table, Some(data)) = (Table::default(), shared_data()) else {
        return Err("set DYNAVELO_TEST_DATA".into());
    };
    for (seed, network_seed) in (0..).zip(&bench.networks) {
        let mut case = bench.workshop.simulated(&network(Topology::Branch, *network_seed, &[]))?;
        case.settings.guide = "true_time".into();
        case.name += "timed";
        let fit = bench.workshop.fit(&case, Anchored, seed)?;
        table.add("Branch, by true time", Estimate::of_fit(&fit)?.against_truth(&fit.loaded)?);
        for case in [bench.workshop.beeline(&data)?, bench.workshop.a549(&data)] {
            let fit = bench.workshop.fit(&case, Anchored, seed)?;
            let rna = &fit.loaded.files[0];
            let name = format!("{}, by {}", case.name, case.settings.guide);
            table.add(
                &name,
                vec![(
                    "Time",
                    spearman(&numbers(rna, "latent_time")?, &numbers(rna, &case.settings.guide)?),
                )],
            );
            let velocity = layer(rna, "vx_pred_mean")?;
            for (gene, column) in ["FKBP5", "PER1", "DUSP1"]
                .into_iter()
                .filter_map(|gene| Some((gene, rna.genes().find(gene).ok()?)))
            {
                table.add(&name, vec![(gene, mean(velocity.column(column).iter().copied()))]);
            }
        }
    }
    table.print();
    Ok(())
}
