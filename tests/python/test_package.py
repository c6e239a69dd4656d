"""The Python package, as it is installed."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import anndata as ad
import dynavelo as dv
import mudata as md
import numpy as np
import pytest

QUICK = {"epochs": 2, "samples": 2}


def test_a_fit_in_memory_is_the_commands_and_changes_nothing_else(dynavelo, simulated, rna, motif, tmp_path, capsys):
    files = ["--rna", simulated / "rna.h5ad", "--motifs", simulated / "motif.h5ad"]
    dynavelo("fit", *files, "--epochs", 2, "--samples", 2, "--out", tmp_path)
    rna.obs["note"], rna.obs["latent_time"] = "mine", 7.0
    both = md.MuData({"rna": rna.copy(), "motif": motif.copy()})
    dv.fit(rna, motif, **QUICK)
    assert "Training 2/2" in capsys.readouterr().err
    dv.fit(both, **QUICK)
    for name, layer, data in [("rna", "vx_pred_mean", rna), ("motif", "vy_pred_mean", motif)]:
        expected = ad.read_h5ad(tmp_path / f"{name}.h5ad")
        for found in [data, both[name]]:
            np.testing.assert_array_equal(found.layers[layer], expected.layers[layer])
            np.testing.assert_array_equal(found.obs["latent_time"], expected.obs["latent_time"])
    assert rna.obs["note"].dtype == object and (rna.obs["latent_time_scvelo"] == 7).all()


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
    with pytest.raises(TypeError, match="--epochs"):
        dv.fit(rna, epoch=3)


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
