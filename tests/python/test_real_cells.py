"""Order, fates, drivers and trajectories on a real pancreas that has no splicing."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from scipy.stats import spearmanr

ISLET = ["Alpha", "Beta", "Delta", "Epsilon"]
STAGES = {"Ductal": 0, "Ngn3 low EP": 0, "Ngn3 high EP": 1, "Pre-endocrine": 2} | dict.fromkeys(ISLET, 3)


@pytest.fixture(scope="module")
def pancreas(dynavelo, shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pancreas")
    cells = ["--rna", shared / "pancreas1000/counts.h5ad", "--label", "cell_type"]
    dynavelo("fit", *cells, "--root", "Ductal", "--samples", 0, "--out", folder)
    dynavelo("trajectory", folder, "--out", folder / "paths")
    return folder


def test_the_root_orders_stages_as_well_as_diffusion_pseudotime(pancreas):
    cells = ad.read_h5ad(pancreas / "rna.h5ad")
    peer = ad.AnnData(cells.X.toarray())
    sc.pp.pca(peer, 30)
    sc.pp.neighbors(peer, 30)
    sc.tl.diffmap(peer)
    first, ductal = peer.obsm["X_diffmap"][:, 1], (cells.obs["cell_type"] == "Ductal").to_numpy()
    peer.uns["iroot"] = int(np.argmax(np.where(ductal, np.sign(first[ductal].mean()) * first, -np.inf)))
    sc.tl.dpt(peer)
    stages = cells.obs["cell_type"].astype(str).map(STAGES)
    ours, theirs = (spearmanr(times, stages).statistic for times in [cells.obs.latent_time, peer.obs.dpt_pseudotime])
    print(f"dynavelo {ours:.4f}, diffusion pseudotime {theirs:.4f}")
    assert ours >= theirs


def test_all_four_fates_are_found_in_about_their_proportions(pancreas):
    assert np.allclose(ad.read_h5ad(pancreas / "paths/fates.h5ad").obsm["fate_probabilities"].sum(1), 1, atol=1e-5)
    fates = pd.read_csv(pancreas / "paths/fates.csv").pivot(index="group", columns="fate", values="probability")
    assert list(fates.columns) == ISLET
    sizes = ad.read_h5ad(pancreas / "rna.h5ad").obs["cell_type"].value_counts()[ISLET].to_numpy()
    assert (np.abs(np.log(fates.loc["Ngn3 high EP"] / (sizes / sizes.sum()))) < np.log(3)).all()
    assert list(fates.loc[ISLET].idxmax(axis=1)) == ISLET


def test_known_drivers_lead_their_fates(pancreas):
    drivers = pd.read_csv(pancreas / "paths/drivers.csv")
    assert drivers["path"].str.startswith("Ductal > ").all()
    ranks = drivers.set_index([drivers["path"].str.split(" > ").str[-1], "gene"])["rank"]
    assert ranks["Delta", "Hhex"] <= 3 and ranks["Alpha", "Arx"] <= 5 and ranks["Beta", "Pdx1"] <= 5


def test_trajectories_end_with_their_own_hormones(pancreas):
    cells, paths = ad.read_h5ad(pancreas / "rna.h5ad"), ad.read_h5ad(pancreas / "paths/trajectories.h5ad")
    hormones = ["Gcg", "Ins2", "Sst", "Ghrl"]
    for name, hormone in zip(ISLET, hormones, strict=True):
        path = paths[paths.obs["group"] == name]
        assert hormones[np.argmax(path[-1, hormones].X)] == hormone
        real = cells[cells.obs["cell_type"] == name, hormone].X.toarray()
        assert real.min() <= path[-1, hormone].X.item() <= real.max()
        widths = path[:, hormone].layers["upper"] - path[:, hormone].layers["lower"]
        assert widths.max() > 0.5


def test_named_terminal_states_serve_later_analyses(dynavelo, pancreas):
    dynavelo("trajectory", pancreas, "--terminal", "Alpha,Beta", "--out", pancreas / "two")
    assert "as named before" in dynavelo("perturb", pancreas, "--genes", "Arx", "--out", pancreas / "knockouts")
    assert set(pd.read_csv(pancreas / "knockouts/fate_shifts.csv")["fate"]) == {"Alpha", "Beta"}


def test_knock_outs_lose_the_lineages_that_mice_lose(dynavelo, pancreas, tmp_path):
    genes = "--genes=Neurog3,Arx,Pax4,Hhex,Pyy,Gcg"
    dynavelo("perturb", pancreas, genes, "--terminal", ",".join(ISLET), "--no-arrows", "--out", tmp_path)
    changes = pd.read_csv(tmp_path / "lineages.csv").pivot(index="perturbation", columns="lineage", values="change")
    assert (changes.loc["Neurog3"] < -0.05).all() and (changes.loc[["Pyy", "Gcg"]] == 0).all(axis=None)
    assert changes.Alpha["Arx"] < -0.01 and changes.Beta["Pax4"] < -0.05 and changes.loc["Hhex"].idxmin() == "Delta"
    effects = pd.read_csv(tmp_path / "effects.csv").set_index(["perturbation", "group", "feature"])
    assert effects.network_change["Neurog3", "Beta", "Ins2"] <= 0
