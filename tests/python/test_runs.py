"""Results are never lost, and never stale."""

import json
import os
import re
import shutil
import subprocess

import pytest

QUICK = ["--epochs", 1, "--samples", 0, "--guide", "true_time"]


@pytest.fixture(scope="module")
def data(dynavelo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for animal in range(3):
        dynavelo("simulate", "--cells", 150, "--genes", 100, "--replicate", animal, "--out", folder / f"d{animal}")
    dynavelo("fit", *files(folder / "d0"), *QUICK, "--out", folder / "fit")
    return folder


@pytest.fixture(autouse=True)
def here(data, tmp_path, monkeypatch):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def files(folder):
    return ["--rna", f"{folder}/rna.h5ad", "--motifs", f"{folder}/motif.h5ad"]


@pytest.fixture
def study(dynavelo, here):
    """Runs one of these names, genotypes and data, and returns the steps that were redone."""

    def run(*samples, path="study.toml", screen=""):
        text = 'wild_type = "WT"\n'
        for name, genotype, data in samples:
            text += f'[[sample]]\nname = "{name}"\ngenotype = "{genotype}"\nrna = "{data}/counts.h5ad"\n'
        text += '[prepare]\nno_qc = true\n[fit]\nepochs = 1\nsamples = 0\nguide = "true_time"\n'
        (here / "study.toml").write_text(text + '[trajectory]\ndraws = 0\n[perturb]\ngenes = "genes.txt"\n' + screen)
        (here / "genes.txt").write_text("FateA\n")
        return re.findall(r"^== ([^:]*?)$", dynavelo("run", path), re.MULTILINE)

    return run


def test_force_spares_a_users_own_files(dynavelo, here):
    (here / "ko").mkdir()
    (here / "ko/cells.h5ad").write_text("mine")
    dynavelo("perturb", "fit", "--genes", "FateA", "--no-arrows", "--out", "ko", "--force")
    assert "not recorded" in dynavelo("perturb", "fit", "--genes", "FateA", "--out", "ko", "--force", fails=True)
    assert (here / "ko/cells.h5ad").read_text() == "mine"

    before = (here / "d1/rna.h5ad").read_bytes()
    assert "not recorded" in dynavelo("fit", *files("d0"), *QUICK, "--out", "d1", "--force", fails=True)
    assert (here / "d1/rna.h5ad").read_bytes() == before


def test_force_removes_an_earlier_runs_files_unless_they_were_changed(dynavelo, here):
    dynavelo("perturb", "fit", "--genes", "FateA", "--out", "ko")
    with open("ko/fate_shifts.csv", "a") as table:
        table.write("my note\n")
    dynavelo("perturb", "fit", "--genes", "FateA", "--no-arrows", "--out", "ko", "--force")
    assert not (here / "ko/cells.h5ad").exists() and (here / "ko/fate_shifts.csv").exists()
    os.rename("ko", "fit/ko")
    assert "ko/fate_shifts.csv" in dynavelo("report", "fit")


def test_jobs_that_share_a_name_spare_each_other(dynavelo, here):
    dynavelo("grn", "fit", "--regulators", "FateA", "--out", "net.csv")
    dynavelo("compare", "fit", "fit", "--out", "net.tsv")
    dynavelo("perturb", "fit", "--genes", "FateA", "--no-arrows", "--out", "ko")
    assert "not recorded" in dynavelo("grn", "fit", "--out", "ko/perturb.csv", "--force", fails=True)
    assert (here / "net.csv").exists() and (here / "ko/effects.csv").exists()

    prepare = ["prepare", "--rna", "d0/counts.h5ad", "--no-qc", "--out", "prepared", "--force"]
    dynavelo(*prepare)
    dynavelo("fit", "--rna", "prepared/rna.h5ad", *QUICK, "--out", "prepared", "--force")
    assert "not recorded" in dynavelo(*prepare, fails=True)


def test_no_analysis_replaces_its_input(dynavelo, here):
    dynavelo("grn", "fit", "--regulators", "FateA", "--out", "prior.csv")
    dynavelo("perturb", "fit", "--genes", "FateA", "--shard", "1/1", "--out", "shard")
    for name, command in [
        ("fit/rna.h5ad", ["grn", "fit", "--out", "fit/rna.h5ad"]),
        ("prior.csv", ["grn", "fit", "--prior", "prior.csv", "--out", "prior.csv"]),
        ("shard/effects.csv", ["merge", "shard", "--out", "shard"]),
    ]:
        before = os.stat(name)
        assert "its own input" in dynavelo(*command, "--force", fails=True)
        assert os.path.samestat(os.stat(name), before)


def test_merge_takes_only_the_whole_shards_of_one_screen(dynavelo, here):
    def shard(name, number, genes, *options):
        (here / "genes.txt").write_text(genes.replace(",", "\n"))
        dynavelo("perturb", "fit", "--genes", "genes.txt", "--shard", f"{number}/2", *options, "--out", name)

    shard("first", 1, "FateA,FateB,Stem,Prime")
    shard("second", 2, "FateA,FateB,Stem,Prime")
    shard("reordered", 2, "Stem,Prime,FateA,FateB")
    shard("precise", 2, "FateA,FateB,Stem,Prime", "--precise")
    shutil.copytree("second", "cut")
    (here / "cut/effects.csv").write_text("".join((here / "cut/effects.csv").read_text().splitlines(True)[:100]))
    for other, cause in [
        ("reordered", "differ in their genes"),
        ("precise", "differ in their precise"),
        ("cut", "cut/effects.csv is gone or has changed"),
        ("first", "[1, 1] of 2"),
    ]:
        assert cause in dynavelo("merge", "first", other, "--out", "fit/merged", fails=True)
    dynavelo("merge", "second", "first", "--out", "fit/merged")
    assert "Left out" not in dynavelo("report", "fit")


def test_the_report_leaves_out_what_a_refit_made_stale(dynavelo, here):
    dynavelo("grn", "fit", "--regulators", "tfs", "--out", "fit/grn.csv")
    dynavelo("perturb", "fit", "--genes", "FateA", "--out", "fit/ko")
    os.rename("fit", "moved")
    assert "Left out" not in dynavelo("report", "moved")
    assert "Regulatory network" in (here / "moved/report.html").read_text()
    assert list(here.glob("moved/figures/grn*"))

    shutil.copy("moved/grn.csv", "moved/renamed.csv")
    dynavelo("fit", *files("d1"), *QUICK, "--force", "--out", "moved")
    dynavelo("trajectory", "moved", "--draws", 0, "--out", "moved/paths")
    assert "grn.csv, ko/" in dynavelo("report", "moved")
    page = (here / "moved/report.html").read_text()
    assert "grn.csv, ko/" in page and "Trajectories and drivers" in page
    assert "Regulatory network" not in page and "Perturbations" not in page
    assert not list(here.glob("moved/figures/grn*")) and (here / "moved/grn.csv").exists()


def test_a_study_leaves_out_dropped_samples_until_they_return(study, here):
    def shown():
        return set(re.findall(r"(?:samples|genotypes)/(\w+)/", (here / "results/report.html").read_text()))

    study(("a", "WT", "d0"), ("b", "KO", "d1"))
    study(("a", "WT", "d0"), ("c", "KO2", "d2"))
    assert shown() == {"a", "c", "KO2"}
    assert "genotypes/KO, samples/b." in (here / "results/report.html").read_text()
    study(("a", "WT", "d0"), ("b", "KO", "d1"))
    assert shown() == {"a", "b", "KO"}


def test_a_study_is_redone_by_contents_and_restores_what_is_gone(study, here):
    samples = [("a", "WT", "d0"), ("b", "KO", "d1")]
    study(*samples)
    assert study(*samples, path="./study.toml") == study(*samples, path=here / "study.toml") == []
    for name, step in [("screen/effects.csv", "perturb a"), ("model.safetensors", "fit a"), ("run.json", "fit a")]:
        (here / "results/samples/a" / name).unlink()
        assert study(*samples) == [step] and (here / "results/samples/a" / name).exists()


def test_a_study_forgets_terminal_types_that_its_file_no_longer_has(study, here):
    def lineages(screen):
        study(("a", "WT", "d0"), screen=screen)
        return json.loads((here / "results/samples/a/screen/perturb.json").read_text())["lineages"]

    found = lineages("")
    assert lineages('terminal = "early A"') == ["early A"] != found
    assert study(("a", "WT", "d0"), screen='terminal = "early A"') == []
    assert lineages("") == found


def test_any_names_get_folders_of_their_own(study, here):
    samples = [("+dox", "WT", "d0"), ("wt 1", "Cre(+)", "d1"), ("wt-1", "Cre[+]", "d2")]
    study(*samples)
    assert len(list(here.glob("results/genotypes/*/rescue.csv"))) == 2
    assert (here / "results/samples/+dox/run.json").exists() and study(*samples) == []


def test_a_stage_that_reports_nothing_is_not_silent(binary, here):
    os.mkfifo("slow.csv")
    command = [binary, "prepare", "--rna", "d0/counts.h5ad", "--no-qc", "--annotations", "slow.csv", "--out", "out"]
    with pytest.raises(subprocess.TimeoutExpired) as waited:
        subprocess.run(command, stderr=subprocess.PIPE, timeout=10, check=False)
    assert re.search(rb"Reading \(\d+ s\)", waited.value.stderr)
