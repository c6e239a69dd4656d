"""Guides, resting and empty cells, verdicts, and cells that a model does not suit."""

import json

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.stats import spearmanr

QUICK = ["--samples", 0, "--epochs", 2]


@pytest.fixture(scope="module")
def counts(dynavelo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    dynavelo("simulate", "--counts-only", "--cells", 600, "--genes", 200, "--seed", 11, "--out", folder)
    return ad.read_h5ad(folder / "counts.h5ad")


@pytest.fixture
def fit(dynavelo, tmp_path):
    """Returns the messages and, unless the fit fails, its cells."""

    def run(cells, *options, out="fit", fails=False):
        cells.write_h5ad(tmp_path / f"{out}.h5ad")
        said = dynavelo("fit", "--rna", tmp_path / f"{out}.h5ad", *options, "--out", tmp_path / out, fails=fails)
        return said, None if fails else ad.read_h5ad(tmp_path / out / "rna.h5ad")

    return run


def resting_types(like, types, cells):
    """At steady state, with nothing but counting noise."""
    random = np.random.default_rng(0)
    own = random.integers(0, types, cells)
    factors = np.exp(random.normal(0, 0.7, (types, like.n_vars))[own] + random.normal(0, 0.3, (cells, 1)))
    layers = {
        form: sp.csr_matrix(random.poisson(factors * np.asarray(like.layers[form].mean(0))).astype("f4"))
        for form in ["spliced", "unspliced"]
    }
    obs = pd.DataFrame({"celltype": [f"rest{code}" for code in own]}, index=[f"rest-{cell}" for cell in range(cells)])
    return ad.AnnData(layers["spliced"], layers=layers, obs=obs, var=like.var[[]])


def order(cells):
    return spearmanr(cells.obs["latent_time"], cells.obs["true_time"], nan_policy="omit").statistic


def test_a_root_is_guide_enough(fit, counts, tmp_path):
    bare = ad.AnnData(counts.X, obs=counts.obs, var=counts.var)
    said, cells = fit(bare, "--root", "progenitor", "--samples", 0)
    assert "distance from the root" in said and order(cells) > 0.95
    run = json.loads((tmp_path / "fit/run.json").read_text())
    assert (run["guide_evidence"]["kind"], run["verdict"]["grade"]) == ("root", "good")


@pytest.mark.parametrize("kept", [0.0, 0.01])
def test_shallow_splicing_gives_way_to_the_root(fit, counts, kept):
    shallow = counts.copy()
    thinned = np.random.default_rng(0).binomial(counts.layers["unspliced"].toarray().astype(int), kept)
    shallow.layers["unspliced"] = sp.csr_matrix(thinned.astype("f4"))
    fit(shallow, *QUICK, fails=True)
    said, cells = fit(shallow, *QUICK, "--root", "progenitor")
    assert ("too shallow" in said or "left unused" in said) and "distance from the root" in said
    assert order(cells) > 0.85


def test_resting_types_are_refused_even_with_a_root(fit, counts):
    for options in [[], ["--root", "rest0"]]:
        said, _ = fit(resting_types(counts, 4, 800), *QUICK, *options, fails=True)
        assert "looks like noise" in said


def test_resting_types_beside_a_lineage_get_no_flow_and_no_fate(dynavelo, fit, counts, tmp_path):
    said, cells = fit(ad.concat([counts, resting_types(counts, 2, 300)]), "--samples", 0)
    rests = cells.obs["celltype"].str.startswith("rest").to_numpy()
    assert ((cells.obs["latent_time_status"] == "resting") == rests).all()
    arrows = np.abs(cells.obsm["vx_pred_mean_umap"]).sum(1)
    assert (arrows[rests] == 0).all() and (arrows[~rests] > 0).all() and "rest0" not in said

    assert '"late A", "late B".' in dynavelo("trajectory", tmp_path / "fit", "--out", tmp_path / "paths")
    sums = ad.read_h5ad(tmp_path / "paths/fates.h5ad").obsm["fate_probabilities"].sum(1)
    assert np.isnan(sums[rests]).all() and np.allclose(sums[~rests], 1, atol=1e-5)
    paths = ad.read_h5ad(tmp_path / "paths/trajectories.h5ad")
    primed = cells[cells.obs["celltype"] == "primed", "Stem"].X.mean()
    assert (paths[paths.obs["time"] == 0, "Stem"].X > 1.5 * primed).all(), "paths start in progenitors"
    dynavelo("report", tmp_path / "fit")
    assert "300 cells show no sign of moving" in (tmp_path / "fit/report.html").read_text()


def test_a_few_empty_cells_change_nothing_for_the_rest(dynavelo, fit, counts, tmp_path):
    _, without = fit(counts[6:].copy(), "--samples", 0, out="without")
    spoilt = counts.copy()
    kept = np.ones(counts.shape, "f4")
    kept[:3], kept[3:6, 8:] = 0, 0
    spoilt.X = sp.csr_matrix(spoilt.X.multiply(kept))
    for form in ["spliced", "unspliced"]:
        spoilt.layers[form] = sp.csr_matrix(spoilt.layers[form].multiply(kept))
    said, cells = fit(spoilt, "--samples", 0)
    assert "6 cells have almost no counts" in said and cells.obs["latent_time"][:6].isna().all()
    assert spearmanr(cells.obs["latent_time"][6:], without.obs["latent_time"]).statistic > 0.99
    assert '"late A", "late B".' in dynavelo("trajectory", tmp_path / "fit", "--out", tmp_path / "paths")


def test_a_backward_guide_is_not_called_good(fit, branch):
    cells = ad.read_h5ad(branch.parent / "rna.h5ad")
    assert json.loads((branch / "run.json").read_text())["verdict"]["grade"] == "good"
    cells.layers["velocity"] = -cells.layers["velocity"]
    assert "The fit is doubtful: no root" in fit(cells, "--method", "dynamo")[0]
    unchecked = ["--method", "dynamo", "--root", "progenitor", "--no-check"]
    assert "The fit is bad: the guide contradicts" in fit(cells, *unchecked, out="unchecked")[0]


def test_predict_stops_on_foreign_cells(dynavelo, branch, tmp_path):
    own = ad.read_h5ad(branch.parent / "rna.h5ad")
    levels = own.X.toarray()

    def predict(values, *options, fails=False):
        ad.AnnData(values, obs=own.obs[[]], var=own.var[[]]).write_h5ad(tmp_path / "new.h5ad")
        files = ["--rna", tmp_path / "new.h5ad", "--motifs", branch.parent / "motif.h5ad", "--out", tmp_path / "new"]
        return dynavelo("predict", "--model", branch, *files, "--samples", 0, "--force", *options, fails=fails)

    assert "reconstruct" not in predict(levels)
    rescaled = np.log1p(2 * np.expm1(levels))
    assert "normalised otherwise" in predict(rescaled, fails=True)
    assert "Going on, although" in predict(rescaled, "--no-check")
    assert "cannot reconstruct 100%" in predict(levels[:, ::-1].copy(), fails=True)
