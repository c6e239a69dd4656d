"""Against scanpy, scVelo, CellRank and chromVAR, on real cells."""

import anndata as ad
import cellrank as cr
import matplotlib
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
import scvelo as scv

matplotlib.use("Agg")


def error(found, expected):
    """The largest difference, as a share of the largest expected magnitude."""
    return abs(found - expected).max() / abs(expected).max()


@pytest.fixture(scope="module")
def counts(shared):
    return shared / "pancreas/counts.h5ad"


@pytest.fixture(scope="module")
def prepared(dynavelo, counts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    dynavelo("prepare", "--rna", counts, "--out", folder)
    return folder / "rna.h5ad"


def test_cells_expression_variable_genes_and_neighbours_are_scanpys(counts, prepared):
    ours, theirs = ad.read_h5ad(prepared), ad.read_h5ad(counts)
    sc.pp.filter_cells(theirs, max_counts=10_000)
    sc.pp.normalize_total(theirs)
    sc.pp.log1p(theirs)
    sc.pp.highly_variable_genes(theirs, n_top_genes=2000)
    assert list(ours.obs_names) == list(theirs.obs_names)
    assert set(ours.var_names[ours.var["highly_variable"]]) == set(theirs.var_names[theirs.var["highly_variable"]])
    assert error(ours.X, theirs[:, ours.var_names].X) < 1e-6

    sc.pp.pca(theirs, n_comps=30)
    assert error(abs(ours.obsm["X_pca"][:, :10]), abs(theirs.obsm["X_pca"][:, :10])) < 1e-2
    theirs.obsm["X_pca"] = ours.obsm["X_pca"]
    sc.pp.neighbors(theirs, n_neighbors=30)
    for key in ["distances", "connectivities"]:
        assert error(ours.obsp[key], theirs.obsp[key]) < 1e-4


@pytest.mark.parametrize(("model", "mode"), [("stochastic", "stochastic"), ("steady-state", "deterministic")])
def test_moments_velocity_graph_and_arrows_are_scvelos(dynavelo, counts, tmp_path, monkeypatch, model, mode):
    dynavelo("prepare", "--rna", counts, "--no-qc", "--velocity-model", model, "--out", tmp_path)
    ours, theirs = ad.read_h5ad(tmp_path / "rna.h5ad"), ad.read_h5ad(counts)
    scv.pp.filter_genes(theirs, min_shared_counts=10)
    scv.pp.normalize_per_cell(theirs)
    theirs.obsp, theirs.uns["neighbors"] = ours.obsp, ours.uns["neighbors"]
    theirs.obsm["X_umap"] = ours.obsm["X_umap"]
    scv.pp.moments(theirs, n_neighbors=None)
    with monkeypatch.context() as patch:
        # scVelo 0.3.4 takes a product with a 1 × 1 inverse for a number, which NumPy no longer allows.
        inverse = np.linalg.pinv
        patch.setattr(np.linalg, "pinv", lambda matrix: inverse(matrix)[0])
        scv.tl.velocity(theirs, mode=mode)
    scv.tl.velocity_graph(theirs, show_progress_bar=False)
    scv.tl.velocity_embedding(theirs, basis="umap", autoscale=False)

    genes = theirs.var_names[theirs.var["velocity_genes"]]
    assert list(ours.var_names[ours.var["velocity_genes"]]) == list(genes)
    assert np.isnan(ours[:, ~ours.var["velocity_genes"]].layers["velocity"]).all()
    errors = {key: error(ours[:, genes].layers[key], theirs[:, genes].layers[key]) for key in ["Ms", "Mu", "velocity"]}
    errors |= {key: error(ours.uns[key], theirs.uns[key]) for key in ["velocity_graph", "velocity_graph_neg"]}
    errors["self"] = error(ours.obs["velocity_self_transition"], theirs.obs["velocity_self_transition"])
    errors["arrows"] = error(ours.obsm["velocity_umap"], theirs.obsm["velocity_umap"])
    print(model, {key: f"{value:.1e}" for key, value in errors.items()})
    assert max(errors.values()) < 1e-4, errors


def draws_and_makes_a_kernel(result, key, picture):
    arrows = result.obsm[f"{key}_umap"].copy()
    axes = scv.pl.velocity_embedding_stream(result, vkey=key, basis="umap", show=False)
    axes.figure.savefig(picture)
    assert len(axes.patches) > 10
    np.testing.assert_array_equal(result.obsm[f"{key}_umap"], arrows)
    kernel = cr.kernels.VelocityKernel(result, vkey=key, xkey="Ms" if key == "velocity" else key[1:])
    kernel.compute_transition_matrix(show_progress_bar=False, n_jobs=1)
    np.testing.assert_allclose(kernel.transition_matrix.sum(1), 1, atol=1e-5)
    scv.tl.velocity_embedding(result, vkey=key, basis="umap", autoscale=False)
    assert error(arrows, result.obsm[f"{key}_umap"]) < 1e-4


def test_scvelo_and_cellrank_take_a_fit_of_prepared_counts(dynavelo, prepared, tmp_path):
    dynavelo("fit", "--rna", prepared, "--label", "clusters", "--out", tmp_path)
    for key in ["vx_pred_mean", "velocity"]:
        draws_and_makes_a_kernel(ad.read_h5ad(tmp_path / "rna.h5ad"), key, tmp_path / f"{key}.png")


def test_scvelo_and_cellrank_take_motif_velocities(dynavelo, simulated, tmp_path):
    dynavelo("fit", "--rna", simulated / "rna.h5ad", "--motifs", simulated / "motif.h5ad", "--out", tmp_path)
    draws_and_makes_a_kernel(ad.read_h5ad(tmp_path / "motif.h5ad"), "vy_pred_mean", tmp_path / "motif.png")


def test_z_scores_are_chromvars(dynavelo, shared, tmp_path):
    folder = shared / "chromvar"
    expected = pd.read_csv(folder / "expected_z.csv", index_col=0).T
    levels = np.random.default_rng(0).random((len(expected), 3))
    pd.DataFrame(levels, expected.index, ["KLF5", "RELA", "STAT1"]).to_csv(tmp_path / "rna.csv")
    files = ["--peaks", folder / "peak_counts.csv", "--matches", folder / "motif_matches.csv"]
    files += ["--rna", tmp_path / "rna.csv", "--peak-gc", folder / "peak_gc.csv"]
    scores = []
    for seed in range(20):
        dynavelo("prepare", *files, "--smooth-motifs", 0, "--seed", seed, "--out", tmp_path / "out", "--force")
        motif = ad.read_h5ad(tmp_path / "out/motif.h5ad")[expected.index]
        assert list(motif.var["motif"]) == list(expected)
        scores.append(motif.X.ravel())
    correlations = np.corrcoef([expected.to_numpy().ravel(), *scores])
    # chromVAR's backgrounds are random too, so its run should lie among ours.
    to_ours = (correlations[:, 1:].sum(1) - np.r_[0, np.ones(20)]) / np.r_[20, np.full(20, 19)]
    to_mean = np.corrcoef(expected.to_numpy().ravel(), np.mean(scores, 0))[0, 1]
    print(f"chromVAR to our runs {to_ours[0]:.3f}, to their mean {to_mean:.3f}; ours {np.sort(to_ours[1:]).round(3)}")
    assert to_ours[0] >= to_ours[1:].min() and to_mean >= 0.97
    assert abs(np.std(scores) / expected.to_numpy().std() - 1) < 0.1
