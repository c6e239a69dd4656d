//! The sections on terminal states, fates, drivers and walks.

use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::core::stats::{mean, percentile, thinned};
use dynavelo::core::{Annotations, Fitted, Labels};
use dynavelo::graph::{nearest_in, scores_of_rows};
use dynavelo::settings::Recipe::Anchored;
use dynavelo::sim::{SimSettings, Topology, simulate};
use dynavelo::trajectory::{Fates, Generation, Walks, late_cells, trends_along};
use dynavelo_benches::cases::{Fit, network, shared_data};
use dynavelo_benches::{Result, Scores};
use ndarray::Axis;

use crate::Bench;
use crate::table::Table;

const CLUSTERS: usize = 200;
/// The pancreas's terminal types, each with a hormone and a known driver.
const ISLET: [(&str, &str, &str); 4] = [
    ("Alpha", "Gcg", "Arx"),
    ("Beta", "Ins2", "Pdx1"),
    ("Delta", "Sst", "Hhex"),
    ("Epsilon", "Ghrl", "Arx"),
];
/// Long enough for every walk to end.
const LONG: f32 = 4.0;

pub fn fates(bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    let kinds = [("Branch", Topology::Branch), ("Germinal centre", Topology::GerminalCentre)];
    for (name, topology) in kinds {
        for (fit_seed, seed) in (0..).zip(&bench.networks) {
            let case = bench.workshop.simulated(&network(topology, *seed, &[]))?;
            let fit = bench.workshop.fit(&case, Anchored, fit_seed)?;
            table.add(name, brier_scores(&fit)?);
            if topology == Topology::Branch {
                table
                    .add(name, vec![("Terminal among 200 clusters", among_clusters(&fit)? as f32)]);
            }
        }
    }
    table.print();
    Ok(())
}

/// Against the exit that each cell went on to take.
fn brier_scores(fit: &Fit) -> Result<Scores> {
    let analysis = fit.analysis()?;
    let fates = Fates::new(analysis.fitted(), None)?;
    let taken = fit.loaded.rna().cell_column("fate")?.to_text();
    let exits: Vec<&str> = fates.names().map(|name| name.trim_prefix("late ")).collect();
    let cells = Vec::from_iter((0..taken.len()).filter(|cell| taken[*cell] != "none"));
    let is_taken = |cell: usize, fate: usize| f32::from(taken[cell] == exits[fate]);
    let brier = |chance: &dyn Fn(usize, usize) -> f32| {
        let squares = |cell: usize| {
            (0..exits.len()).map(move |fate| (chance(cell, fate) - is_taken(cell, fate)).powi(2))
        };
        mean(cells.iter().map(|cell| squares(*cell).sum()))
    };
    let shares = Vec::from_iter(
        (0..exits.len()).map(|fate| mean(cells.iter().map(|cell| is_taken(*cell, fate)))),
    );
    Ok(vec![
        ("Terminal types", exits.len() as f32),
        ("Brier", brier(&|cell, fate| fates.probabilities()[[cell, fate]])),
        ("Brier of the overall shares", brier(&|_, fate| shares[fate])),
    ])
}

/// The number of terminal states if each cell is labelled by the nearest of some others.
fn among_clusters(fit: &Fit) -> Result<usize> {
    let data = &fit.loaded.data;
    let places = scores_of_rows(data.cells(), 30, |cells| data.rna().sparse_rows(cells));
    let centres = places.select(Axis(0), &thinned(&data.cells_by_name(), CLUSTERS));
    let names =
        nearest_in(places.view(), centres.view(), 1).into_iter().map(|near| near[0].to_string());
    let annotations =
        Annotations { labels: Some(Labels::new(&Vec::from_iter(names))), ..Default::default() };
    let fitted = Fitted::new(fit.model.clone(), data.clone(), &annotations)?;
    Ok(Fates::new(&fitted, None)?.names().len())
}

pub fn real_fates(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let workshop = &bench.workshop;
    for case in [workshop.pancreas(&data), workshop.pancreas1000(&data)] {
        let mut table = Table::default();
        let mut by_seed = Vec::new();
        for seed in 0..2 {
            let analysis = workshop.fit(&case, Anchored, seed)?.analysis()?;
            let fitted = analysis.fitted();
            println!(
                "{}, seed {seed}: {:?}",
                case.name,
                Vec::from_iter(Fates::new(fitted, None)?.names())
            );
            let fates = Fates::new(fitted, Some("Alpha,Beta,Delta,Epsilon"))?;
            let sums = fates.probabilities().sum_axis(Axis(1));
            table.add(
                "All",
                vec![(
                    "Cells that do not sum to 1",
                    sums.iter().filter(|sum| (*sum - 1.0).abs() > 1e-4 || sum.is_nan()).count()
                        as f32,
                )],
            );
            add_islet(&mut table, fitted, &fates)?;
            by_seed.push(fates.by_group(fates.probabilities()));
        }
        let pairs = by_seed[0].iter().zip(&by_seed[1]);
        let gaps =
            pairs.flat_map(|(first, second)| (&first.probabilities - &second.probabilities).abs());
        table.add("All", vec![("Largest gap between seeds", gaps.fold(0.0, f32::max))]);
        table.print();
    }
    let mut a549 = workshop.a549(&data);
    a549.name += "-labelled";
    a549.settings.label = Some("time_h".into());
    for case in [a549, workshop.marrow(&data)] {
        let analysis = workshop.fit(&case, Anchored, 0)?.analysis()?;
        let paths = Fates::new(analysis.fitted(), None)?.paths();
        println!("{}: {:?}", case.name, Vec::from_iter(paths.into_iter().map(|path| path.name)));
    }
    Ok(())
}

/// For each terminal type: its share, its driver's rank, and its hormone at the end of its trajectory.
fn add_islet(table: &mut Table, fitted: &Fitted, fates: &Fates) -> Result<()> {
    let cells_of = |name: &str| {
        Ok::<_, dynavelo::core::DataError>(fitted.cells_of(&[fitted.groups().find(name)?]))
    };
    let progenitors = cells_of("Ngn3 high EP")?;
    let mature = fitted.cells_of(&fitted.groups().find_all("Alpha,Beta,Delta,Epsilon")?).len();
    let paths = fates.paths();
    let ends = late_cells(fates, &paths)?;
    let trends = trends_along(fates, paths, &Silent)?;
    let walks = Walks::new(fates, None)?;
    for (fate, (name, hormone, driver)) in ISLET.into_iter().enumerate() {
        let cells = cells_of(name)?;
        let chances = progenitors.iter().map(|cell| fates.probabilities()[[*cell, fate]]);
        table.add(
            name,
            vec![
                ("Ngn3-high cells' fate", mean(chances)),
                ("Observed share", cells.len() as f32 / mature as f32),
            ],
        );
        let found = trends[fate].driver_rows(fitted.features()).find(|row| row.gene == driver);
        table.add(name, Vec::from_iter(found.map(|row| ("Driver's rank", row.rank as f32))));
        let Ok(gene) = fitted.features().find(hormone) else { continue };
        let states = walks.generate(ends[fate], Generation::default())?.states.mean;
        let mut levels = fitted.data().inputs(&cells)[0].column(gene).to_vec();
        table.add(
            name,
            vec![
                ("Hormone at the end", states[[states.nrows() - 1, gene]]),
                ("Its 5th percentile", percentile(&mut levels, 5.0)),
                ("Its 95th", percentile(&mut levels, 95.0)),
            ],
        );
    }
    Ok(())
}

/// How often cells keep to a cycle, in walks and in the simulator.
pub fn walks(bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    let kinds = [
        ("S-phase cells that complete a turn", Topology::Cycle, "S", &["G2M", "G1", "S"][..]),
        ("Light-zone cells that recycle", Topology::GerminalCentre, "light zone", &["dark zone"]),
    ];
    for (name, topology, start, stations) in kinds {
        let passes = |types: &[&str]| {
            let mut types = types.iter();
            f32::from(stations.iter().all(|station| types.any(|own| own.starts_with(station))))
        };
        for (fit_seed, seed) in (0..).zip(&bench.networks) {
            let settings = network(topology, *seed, &[]);
            let many =
                simulate(&SimSettings { cells: 20_000, genes: settings.tfs, ..settings.clone() })?;
            let truth = mean(
                many.futures.iter().filter(|types| types[0] == start).map(|types| passes(types)),
            );

            let fit =
                bench.workshop.fit(&bench.workshop.simulated(&settings)?, Anchored, fit_seed)?;
            let analysis = fit.analysis()?;
            let groups = analysis.fitted().groups();
            let walks = Walks::new(&Fates::new(analysis.fitted(), None)?, None)?;
            let starts = analysis.fitted().cells_of(&[groups.find(start)?]).repeat(10);
            let walk = |(draw, cell): (usize, usize)| {
                let visits = walks.walk(cell, LONG, &mut Seed(0).numbered(draw).generator());
                passes(&Vec::from_iter(
                    visits.iter().map(|visit| groups.names()[groups.codes()[visit.cell]].as_str()),
                ))
            };
            table.add(
                name,
                vec![
                    ("Walks", mean(starts.into_iter().enumerate().map(walk))),
                    ("Simulator", truth),
                ],
            );
        }
    }
    table.print();
    Ok(())
}
