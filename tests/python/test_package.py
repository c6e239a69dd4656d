"""The Python package, as it is installed."""

import inspect
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import anndata as ad
import dynavelo as dv
import mudata as md
import numpy as np
import pandas as pd
import pytest

QUICK = {"epochs": 2, "samples": 2}


def test_a_fit_in_memory_is_the_commands_and_changes_nothing_else(dynavelo, simulated, rna, motif, tmp_path, capsys):
    files = ["--rna", simulated / "rna.h5ad", "--motifs", simulated / "motif.h5ad"]
    dynavelo("fit", *files, "--epochs", 2, "--samples", 2, "--out", tmp_path)
    rna.obs["note"], rna.obs["latent_time"] = "mine", 7.0
    kind_of_note = rna.obs["note"].dtype
    both = md.MuData({"rna": rna.copy(), "motif": motif.copy()})
    dv.fit(rna, motif, **QUICK)
    assert "Training 2/2" in capsys.readouterr().err
    dv.fit(both, **QUICK)
    for name, layer, data in [("rna", "vx_pred_mean", rna), ("motif", "vy_pred_mean", motif)]:
        expected = ad.read_h5ad(tmp_path / f"{name}.h5ad")
        for found in [data, both[name]]:
            np.testing.assert_array_equal(found.layers[layer], expected.layers[layer])
            np.testing.assert_array_equal(found.obs["latent_time"], expected.obs["latent_time"])
    assert rna.obs["note"].dtype == kind_of_note and (rna.obs["latent_time_scvelo"] == 7).all()


def test_a_model_serves_every_analysis_and_survives_saving(rna, motif, tmp_path):
    other = rna[::2].copy()
    dv.fit(rna, motif, **QUICK).save(tmp_path / "model")
    model = dv.load(tmp_path / "model")
    half = model.predict(other, motif[::2].copy(), samples=2)
    np.testing.assert_array_equal(other.layers["vx_pred_mean"], rna.layers["vx_pred_mean"][::2])
    assert set(model.networks(regulators=["FateA", "FateB"]).regulator) == {"FateA", "FateB"}
    effects = model.perturb(["FateA", "FateA+FateB"], observed=half, dose=0.5)
    assert len(effects["agreement"]) and effects["cells"].obsm["delta_latent_time"].shape == (rna.n_obs, 2)
    assert model.trajectories(through=["late A"], points=11, versus=half)["trajectories"].n_obs == 11
    assert not model.compare(half).differential.any()
    assert not model.rescue(half).rescues.any()


def test_raw_counts_get_results_for_the_genes_that_were_kept(simulated):
    counts = ad.read_h5ad(simulated / "counts.h5ad")
    before = counts.X.copy()
    dv.fit(counts, **QUICK)
    assert np.isfinite(counts.layers["vx_pred_mean"]).any() and (counts.X != before).nnz == 0


def test_names_in_tables_stay_text(rna):
    names = ["NA", "007", "=1+1", 'a,"b']
    rna.obs["odd"] = np.resize(names, rna.n_obs)
    edges = dv.fit(rna, label="odd", **QUICK).networks(regulators="FateA")
    assert set(edges.group) == {*names, "all"} and edges.score.dtype == float


def test_errors_are_exceptions(rna):
    with pytest.raises(dv.DynaveloError, match='no cell type "nope"'):
        dv.fit(rna, root="nope")
    with pytest.raises(dv.DynaveloError, match="`guide` names a layer"):
        dv.fit(rna, guide="nope")
    with pytest.raises(TypeError, match="epoch"):
        dv.fit(rna, epoch=3)
    with pytest.raises(TypeError, match='argument epochs: invalid type: string "many"'):
        dv.fit(rna, epochs="many")
    with pytest.raises(TypeError, match="must be AnnData"):
        dv.fit(rna.X)


def test_signatures_have_every_setting_with_its_default():
    for job, settings in json.loads(dv._native.defaults()).items():
        function = getattr(dv, job, None) or getattr(dv.Model, job)
        parameters = {name.removesuffix("_"): own for name, own in inspect.signature(function).parameters.items()}
        assert function.__doc__
        for name, expected in settings.items():
            default = parameters[name].default
            if default in (None, (), inspect.Parameter.empty):
                assert expected in (None, [], {}, ""), (job, name)
            else:
                assert default == pytest.approx(expected), (job, name)


def test_nothing_passes_through_files(simulated, motif, tmp_path, monkeypatch):
    counts = ad.read_h5ad(simulated / "counts.h5ad")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    monkeypatch.chdir(tmp_path)
    prepared = dv.prepare(counts, motifs=motif, no_qc=True)
    model = dv.fit(prepared["rna"], prepared["motif"], **QUICK)
    assert len(model.networks(regulators="tfs")) and len(model.perturb("FateA")["effects"])
    assert list(tmp_path.iterdir()) == []


def test_a_model_keeps_its_cells_whatever_happens_to_the_callers(rna):
    model = dv.fit(rna, **QUICK)
    before = model.networks(regulators="FateA")
    rna.X.data[:] = 1.5
    rna.obs.loc[:, "latent_time"] = 0.0
    rna.obs.loc[:, "celltype"] = "primed"
    pd.testing.assert_frame_equal(model.networks(regulators="FateA"), before)


def test_results_in_memory_are_those_in_a_folder(rna, motif, tmp_path):
    rna.uns["mine"] = {"depth": 3}
    rna.raw = rna
    held = dv.fit(rna.copy(), motif.copy(), **QUICK)
    stored = dv.fit(rna, motif, out=tmp_path / "fit", **QUICK)
    assert "vy_pred_mean" in motif.layers and held.record["quality"] == stored.record["quality"]
    pd.testing.assert_frame_equal(held.networks(), stored.networks(out=tmp_path / "fit/grn.csv"))
    edges = stored.edges("FateA>FateB", out=tmp_path / "edges")
    pd.testing.assert_frame_equal(held.edges(["FateA>FateB"])["edges_by_time"], edges["edges_by_time"])

    held.save(tmp_path / "saved")
    saved = ad.read_h5ad(tmp_path / "saved/rna.h5ad")
    assert saved.uns["mine"] == {"depth": 3} and saved.raw.shape == rna.shape
    assert set(saved.obsm) == set(rna.obsm) and set(saved.uns) == set(rna.uns)
    assert (tmp_path / "saved/training.csv").read_text() == (tmp_path / "fit/training.csv").read_text()
    assert "RNA velocity" in dv.report(tmp_path / "saved", genes=["FateA"]).read_text()


def test_prepare_is_the_commands(dynavelo, simulated, motif, tmp_path):
    files = ["--rna", simulated / "counts.h5ad", "--motifs", simulated / "motif.h5ad"]
    dynavelo("prepare", *files, "--min-genes", 10, "--min-counts", 10, "--variable-genes", 20, "--out", tmp_path)
    counts = ad.read_h5ad(simulated / "counts.h5ad")
    options = {"min_genes": 10, "min_counts": 10, "variable_genes": 20}
    found = dv.prepare(md.MuData({"rna": counts, "chromvar": motif}), **options)
    expected = ad.read_h5ad(tmp_path / "rna.h5ad")
    assert (found["rna"].X != expected.X).nnz == 0 and "velocity" not in counts.layers
    np.testing.assert_array_equal(found["rna"].layers["velocity"], expected.layers["velocity"])
    np.testing.assert_array_equal(found["motif"].X, ad.read_h5ad(tmp_path / "motif.h5ad").X)
    assert list(found["motifs"].outcome) == list(pd.read_csv(tmp_path / "motifs.csv").outcome)

    halves = [dv.Sample("even", counts[::2], genotype="WT"), dv.Sample("odd", counts[1::2])]
    several = dv.prepare(samples=halves, **options)
    assert set(several["even/rna"].obs["genotype"]) == {"WT"} and list(several["samples"]["sample"]) == ["even", "odd"]


def test_forecasts_are_the_commands(dynavelo, simulated, tmp_path):
    options = ["--ensemble", 1, "--epochs", 1, "--clamp", "FateB=0", "--regulators", "FateA"]
    dynavelo("forecast", "--rna", simulated / "counts.h5ad", *options, "--out", tmp_path)
    counts = ad.read_h5ad(simulated / "counts.h5ad")
    found = dv.forecast(counts, ensemble=1, epochs=1, clamp={"FateB": 0}, regulators="FateA").files()
    expected = dv.load(tmp_path).files()
    np.testing.assert_array_equal(found["forecast"].layers["step_1"], expected["forecast"].layers["step_1"])
    pd.testing.assert_frame_equal(found["regulation"], expected["regulation"])


def test_dynamos_field_answers_at_any_state(rna):
    field = dv.fit(rna, method="dynamo", no_check=True)
    velocities = field.velocities(rna.to_df().iloc[:5, ::-1])
    np.testing.assert_allclose(velocities[rna.var_names], rna.layers["vx_pred_mean"][:5], atol=1e-4)
    assert len(field.perturb("FateA", set=[2], response="j-jv")["effects"])
    tfs, points = field.least_action("progenitor", "late A")
    assert tfs["rank"][0] == 1 and points.obs["time"].is_monotonic_increasing


def test_a_study_is_a_call(demo, capsys):
    assert dv.run(demo / "study.toml") == demo / "results"
    assert "== fit mutant: unchanged" in capsys.readouterr().err


def test_ctrl_c_from_another_thread_stops_a_fit(rna):
    """The timer's thread can run only if the fit has released the GIL."""
    # A shell's background jobs start with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        dv.fit(rna, epochs=100_000, quiet=True)
    assert time.monotonic() - began < 60 and "vx_pred_mean" not in rna.layers


def test_the_command_is_installed(tmp_path):
    command = [Path(sys.executable).with_name("dynavelo"), "simulate", "--cells", "50", "--out", tmp_path]
    assert [subprocess.run(command, check=False).returncode for _ in range(2)] == [0, 1]
