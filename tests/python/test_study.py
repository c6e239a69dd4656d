"""Whole studies, their reports, and the workflow."""

import html
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import anndata as ad
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


def test_the_demo_finds_its_planted_target(demo):
    ranking = pd.read_csv(demo / "results/genotypes/Brake-knockout/rescue.csv")
    assert ranking.gene[0] == "Rogue" and ranking.rescues[0]


def test_a_second_run_redoes_only_what_changed(dynavelo, demo):
    def redone():
        return re.findall(r"^== ([^:]*?)$", dynavelo("run", demo / "changed.toml"), re.MULTILINE)

    study = (demo / "study.toml").read_text()
    (demo / "changed.toml").write_bytes(("\ufeff" + study.replace("\n", "\r\n")).encode())
    assert redone() == []
    (demo / "changed.toml").write_text(study + "[trajectory]\ndraws = 20\n")
    assert redone() == ["trajectory wild-type", "trajectory mutant", "report"]
    for mistake, message in [
        ("[grn]\nregulator = 1\n", "unknown field `regulator`"),
        ("[fits]\n", "unknown field `fits`"),
    ]:
        (demo / "changed.toml").write_text(study + mistake)
        assert message in dynavelo("run", demo / "changed.toml", fails=True)


def test_the_page_works_in_a_browser_and_names_stay_text(dynavelo, branch, tmp_path):
    rna = ad.read_h5ad(branch.parent / "rna.h5ad")
    rna.uns["odd_colors"] = ["#123456"] * len(rna.obs["odd"].cat.categories)
    rna.write_h5ad(tmp_path / "rna.h5ad")
    files, out = ["--rna", tmp_path / "rna.h5ad", "--motifs", branch / "motif.h5ad"], tmp_path / "out"
    dynavelo("predict", "--model", branch, *files, "--label", "odd", "--samples", 0, "--out", out)
    dynavelo("trajectory", out, "--path", '=1+1 > early A > <b>&"', "--out", out / "paths")
    (out / "report.html").write_text("mine")
    assert "--force" in dynavelo("report", out, fails=True)
    dynavelo("report", out, "--force")
    dynavelo("report", out)
    figure = ElementTree.parse(out / "figures/rna-velocity.svg")
    assert '<b>&"' in {node.text for node in figure.iter()} and "#123456" in {
        node.get("stroke") for node in figure.iter()
    }

    probe = """<script>
    const box = document.querySelector("input"), rows = [...box.parentElement.querySelectorAll("tbody tr")];
    box.value = "<B>&"; box.dispatchEvent(new Event("input", { bubbles: true }));
    const shown = rows.filter((row) => !row.hidden), loaded = performance.getEntriesByType("resource");
        document.title = [shown.length > 0, shown.length < rows.length, document.querySelectorAll("b").length,
      loaded.length, shown.every((row) => row.textContent.includes('<b>&"')),
      document.querySelectorAll("svg").length > 5].join();
    </script>"""
    (tmp_path / "page.html").write_text((out / "report.html").read_text() + probe)
    browser = shutil.which("chromium") or pytest.fail("needs chromium on the PATH")
    flags = "headless dump-dom no-first-run disable-gpu disable-quic disable-sync"
    flags += " disable-background-networking disable-component-update"

    flags = [f"--{flag}" for flag in flags.split()] + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "page.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert html.unescape(re.search("<title>(.*?)</title>", page)[1]) == "true,true,0,0,true,true"


def test_the_workflows_shards_merge_to_the_unsharded_answer(dynavelo, environment, simulated, tmp_path):
    shutil.copytree(simulated, tmp_path / "prepared/one")
    settings = ["members=2", "shards=3", "fit=--epochs 2 --samples 4"]
    workflow = ["snakemake", "--snakefile", ROOT / "examples/Snakefile", "--cores", "2", "--config", *settings]
    subprocess.run(workflow, cwd=tmp_path, env=environment | {"XDG_CACHE_HOME": str(tmp_path)}, check=True)
    files = ["--rna", simulated / "rna.h5ad", "--motifs", simulated / "motif.h5ad"]
    dynavelo("fit", *files, "--ensemble", 2, "--epochs", 2, "--samples", 4, "--out", tmp_path / "whole")
    dynavelo("perturb", tmp_path / "whole", "--genes", "all", "--out", tmp_path / "whole/screen")
    for name in ["model.safetensors", "rna.h5ad", "training.csv", "screen/effects.csv", "screen/summary.csv"]:
        assert (tmp_path / "results/one" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes(), name
    assert "name all shards" in dynavelo(
        "merge", tmp_path / "shards/one/screen1", "--out", tmp_path / "part", fails=True
    )
    assert np.isfinite(ad.read_h5ad(tmp_path / "whole/rna.h5ad").layers["vx_pred_spread"]).all()


def test_the_rescue_example_gives_the_demos_numbers(demo, binary):
    printed = subprocess.check_output([binary.parent / "examples/rescue"], text=True).splitlines()
    samples = demo / "results/samples"
    edges = pd.read_csv(samples / "wild-type/grn.csv").query("group == 'all'")[:3]
    lineages = pd.read_csv(samples / "wild-type/screen/lineages.csv").query("perturbation == 'Light'")
    ranking = pd.read_csv(demo / "results/genotypes/Brake-knockout/rescue.csv")[:3]
    # The demo's latent time is a mean over posterior samples, which moves a replay a little.
    assert printed == [
        *(f"edge {row.regulator} {row.target} {row.effect:.5f}" for row in edges.itertuples()),
        *(f"knock-out {row.lineage} {row.change:.2f}" for row in lineages.itertuples()),
        *(f"rescue {row.gene} {row.score:.5f}" for row in ranking.itertuples()),
    ]
