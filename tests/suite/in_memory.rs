//! Jobs give the same results in memory as in folders.

use dynavelo::core::monitor::Silent;
use dynavelo::io::{Frame, Input, Item, Location, Shelf};
use dynavelo::settings::{FitSettings, GrnSettings};
use dynavelo::sim::SimSettings;
use dynavelo::{Analysis, Error, Inputs, SettingsError};

use crate::common::{Flex, threads};

fn memory() -> Location {
    Location::Memory(Shelf::default())
}

/// From raw counts, so that the fit prepares them too.
fn fit(data: &Location, result: &Location, settings: &FitSettings) -> Result<Analysis, Error> {
    let simulation = SimSettings { cells: 200, genes: 80, tfs: 12, ..Default::default() };
    dynavelo::simulate(&simulation, false, &data.clone().into(), &Silent)?;
    let inputs = Inputs {
        rna: Input::within(data, "counts.h5ad"),
        motifs: Some(Input::within(data, "motif.h5ad")),
    };
    let compute = threads::<Flex>(2);
    dynavelo::fit(&inputs, settings, &result.clone().into(), &compute, &Silent)?;
    Analysis::open(result.clone(), &Default::default(), &compute, &Silent)
}

#[test]
fn a_fit_and_its_network_are_the_same_on_a_shelf() {
    let folder = tempfile::tempdir().unwrap();
    let within = |name: &str| Location::from(folder.path().join(name));
    let settings =
        FitSettings { epochs: Some(1), samples: 2, no_check: true, ..Default::default() };
    let stored = fit(&within("data"), &within("result"), &settings).unwrap();
    let held = fit(&memory(), &memory(), &settings).unwrap();
    let velocities =
        |analysis: &Analysis| analysis.loaded.rna().matrix(Some("vx_pred_mean")).unwrap();
    assert_eq!(velocities(&held), velocities(&stored));
    assert_eq!(held.run.quality, stored.run.quality);

    let shelf = Shelf::default();
    let network =
        GrnSettings { regulators: "tfs".into(), targets: Some("all".into()), ..Default::default() };
    dynavelo::grn(&held, &network, &Location::Memory(shelf.clone()).into(), &Silent).unwrap();
    dynavelo::grn(&stored, &network, &within("grn.csv").into(), &Silent).unwrap();
    let Some(Item::Table(table)) = shelf.get("grn.csv") else { panic!("there is no table") };
    let written = Frame::read(&folder.path().join("grn.csv")).unwrap().unwrap();
    assert!(table.rows() > 1000);
    assert!(table.columns == written.columns);
}

#[test]
fn a_fit_in_memory_cannot_be_resumed() {
    let settings = FitSettings { resume: true, ..Default::default() };
    let error = fit(&memory(), &memory(), &settings).err();
    std::assert_matches!(
        error,
        Some(Error::Settings(SettingsError::NeedsFiles { setting: "resume" }))
    );
}
