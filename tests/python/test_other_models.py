"""RNAForecaster and Dynamo's field, through the command and the shared analyses."""

import json

import anndata as ad
import numpy as np
import pandas as pd
import pytest


def serves_every_analysis(dynavelo, result, gene):
    dynavelo("grn", result, "--regulators", gene, "--out", result / "grn.csv")
    dynavelo("trajectory", result, "--out", result / "paths")
    changes = []
    for response in ["model", "j-delta-x"]:
        dynavelo("perturb", result, "--genes", gene, "--dose", 0.99, "--response", response, "--out", result / response)
        changes.append(pd.read_csv(result / response / "effects.csv").delta_velocity)
    dynavelo("report", result)
    dynavelo("predict", "--model", result, "--rna", result / "rna.h5ad", "--no-arrows", "--out", result / "again")
    np.testing.assert_array_equal(
        *(ad.read_h5ad(folder / "rna.h5ad").layers["vx_pred_mean"] for folder in [result, result / "again"])
    )
    paths = ad.read_h5ad(result / "paths/trajectories.h5ad")[:101]
    slopes, velocities = (paths.X[2:] - paths.X[:-2]) / 0.02, paths.layers["velocity"][1:-1]
    assert np.linalg.norm(slopes - velocities) < 0.05 * np.linalg.norm(velocities)
    return changes


def steps_of(forecast):
    """anndata lists X among the layers, under None."""
    return {name: layer for name, layer in forecast.layers.items() if name is not None}


def test_the_forecasters_own_example(dynavelo, shared, tmp_path):
    earlier, later, names = (
        shared / f"forecast_example/panc{name}ExampleData.csv" for name in ["Spliced", "Unspliced", "GeneNames"]
    )
    files = ["--earlier", earlier, "--later", later, "--out", tmp_path / "out"]
    assert "--gene-names" in dynavelo("forecast", *files, fails=True)
    dynavelo("forecast", *files, "--gene-names", names, "--clamp", "meg3=1.5", "--regulators", "Grb10")
    quality = json.loads((tmp_path / "out/run.json").read_text())["quality"]
    assert quality["validation_mse"] < 0.7 * quality["no_change_mse"]
    forecast = ad.read_h5ad(tmp_path / "out/forecast.h5ad")
    assert forecast.shape == (3696, 10) and len(steps_of(forecast)) == 6
    assert all((step[:, 1] == 1.5).all() and step.min() >= 0 for step in steps_of(forecast).values())
    assert pd.read_csv(tmp_path / "out/regulation.csv").set_index("target").change["Meg3"] == 0
    finite, linear = serves_every_analysis(dynavelo, tmp_path / "out", "Grb10")
    assert np.linalg.norm(finite - linear) < 0.05 * np.linalg.norm(finite)


def test_labelling_and_splicing_and_their_mistakes(dynavelo, simulated, tmp_path):
    counts = ad.read_h5ad(simulated / "counts.h5ad")
    total = counts.X.toarray().astype(int)
    counts.obs["hours"] = np.resize(["1h", "2h"], counts.n_obs)
    counts.layers["new"] = np.random.default_rng(0).binomial(total, np.resize([0.3, 0.5], counts.n_obs)[:, None])
    counts.write_h5ad(tmp_path / "in.h5ad")
    counts[:, :20].write_h5ad(tmp_path / "fewer.h5ad")
    cells, out = ["--rna", tmp_path / "in.h5ad"], ["--ensemble", 1, "--out", tmp_path / "out", "--force"]
    dynavelo("forecast", *cells, "--labelled", "new", "--label-time", "hours", *out)
    np.testing.assert_allclose(ad.read_h5ad(tmp_path / "out/forecast.h5ad").X[:, 0], np.log1p(total[:, 0]), rtol=1e-6)
    dynavelo("forecast", *cells, *out)
    assert list(steps_of(ad.read_h5ad(tmp_path / "out/forecast.h5ad"))) == ["step_1"]
    for words, message in [
        ([*cells, "--steps", 2], "from splicing just one"),
        ([*cells, "--labelled", "spliced"], "slope of 1.00"),
        ([*cells, "--learning-rate", 1000], "diverged"),
        (
            ["--earlier", tmp_path / "in.h5ad", "--later", tmp_path / "fewer.h5ad"],
            f"but are {counts.n_obs} × {counts.n_vars} and {counts.n_obs} × 20",
        ),
    ]:
        assert message in dynavelo("forecast", *words, *out, fails=True)


def test_dynamos_field_on_the_pancreas(dynavelo, shared, tmp_path):
    cells = [
        "--rna",
        shared / "pancreas/rna.h5ad",
        "--label",
        "clusters",
        "--transitions",
        "Ngn3 high EP > Pre-endocrine > Beta",
    ]
    dynavelo("fit", "--method", "dynamo", *cells, "--out", tmp_path)
    assert json.loads((tmp_path / "run.json").read_text())["quality"]["cross_boundary_direction"] > 0.4
    serves_every_analysis(dynavelo, tmp_path, "Pax4")
    dynavelo("path", tmp_path, "--from", "Ductal", "--to", "Beta", "--out", tmp_path / "forward.csv")
    dynavelo("path", tmp_path, "--from", "Beta", "--to", "Ductal", "--out", tmp_path / "back.csv")
    forward, back = (ad.read_h5ad(tmp_path / f"{name}.points.h5ad") for name in ["forward", "back"])
    assert forward.uns["action"] < back.uns["action"] and forward[-1, "Ins2"].X > forward[0, "Ins2"].X + 1

    # A difference has no mean added, so it is linear in the value that is set.
    changes = []
    for value in [-100, 0, 100]:
        dynavelo(
            "perturb",
            tmp_path,
            "--genes",
            "Pax4",
            "--set",
            value,
            "--response",
            "j-delta-x",
            "--out",
            tmp_path / "set",
            "--force",
        )
        changes.append(pd.read_csv(tmp_path / "set/effects.csv").delta_velocity)
    assert changes[1].to_numpy() == pytest.approx((changes[0] + changes[2]) / 2, abs=1e-4)
