"""Circuits, their priors, and the lineages that knock-outs are predicted to lose."""

import shutil

import anndata as ad
import dynavelo as dv
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def multiome(dynavelo, tmp_path_factory):
    """From raw counts, peaks and a genome to a fit."""
    folder = tmp_path_factory.mktemp("multiome")
    dynavelo(*"simulate --cells 1000 --genes 200 --tfs 20 --seed 7 --peaks --counts-only --out".split(), folder)
    options = {"rna": "counts.h5ad", "peaks": "peaks.h5ad", "genome": "genome.fa", "motif-profiles": "motifs.jaspar"}
    words = [f"--{option}={folder / name}" for option, name in options.items()]
    dynavelo("prepare", *words, "--gtf", folder / "genes.gtf", "--no-qc", "--all-genes", "--out", folder / "ready")
    inputs = ["--rna", folder / "ready/rna.h5ad", "--motifs", folder / "ready/motif.h5ad"]
    dynavelo("fit", *inputs, "--samples", "0", "--out", folder / "fit")
    return folder


def true_edges(folder):
    return set(pd.read_csv(folder / "network.csv")[["regulator", "target"]].itertuples(index=False, name=None))


def precision(table, truth):
    """Among as many of the strongest edges as are true."""
    table = table.query("group == 'all' and regulator_kind == 'rna' and target_kind == 'rna'")
    return sum(edge in truth for edge in zip(table.regulator[: len(truth)], table.target, strict=False)) / len(truth)


def test_peaks_give_candidates_and_a_prior_counts_as_far_as_it_is_right(multiome, tmp_path):
    truth = true_edges(multiome)
    candidates = ad.read_h5ad(multiome / "ready/rna.h5ad").var.candidate_regulators.astype(str)
    listed = {(tf, gene) for gene, tfs in candidates.items() for tf in tfs.split(",") if tf}
    assert len(listed & truth) / len(truth) > 2 * len(listed) / (20 * 200)

    shutil.copytree(multiome / "fit", tmp_path / "plain")
    rna = ad.read_h5ad(tmp_path / "plain/rna.h5ad")
    del rna.var["candidate_regulators"]
    rna.write_h5ad(tmp_path / "plain/rna.h5ad")
    wrong = pd.DataFrame(sorted(listed), columns=["regulator", "target"])
    wrong.assign(target=wrong.target.sample(frac=1, random_state=0).values).to_csv(tmp_path / "wrong.csv")

    def of(folder, **options):
        return precision(dv.load(folder).networks(regulators="tfs", targets="all", quiet=True, **options), truth)

    plain = of(tmp_path / "plain")
    assert of(multiome / "fit") > plain
    assert of(tmp_path / "plain", prior=multiome / "network.csv") > 1.1 * plain
    assert of(tmp_path / "plain", prior=tmp_path / "wrong.csv") > 0.95 * plain


def test_another_genomes_annotation_is_refused(dynavelo, multiome, tmp_path):
    (tmp_path / "other.gtf").write_text((multiome / "genes.gtf").read_text().replace("chr1", "2L"))
    options = {"rna": "counts.h5ad", "peaks": "peaks.h5ad", "genome": "genome.fa", "motif-profiles": "motifs.jaspar"}
    words = [f"--{option}={multiome / name}" for option, name in options.items()]
    said = dynavelo("prepare", *words, "--gtf", tmp_path / "other.gtf", "--no-qc", "--out", tmp_path / "x", fails=True)
    assert "other.gtf: no peak lies near a gene" in said and "2L" in said


def test_the_default_network_has_only_credible_edges(multiome):
    network = dv.load(multiome / "fit").networks(quiet=True)
    pooled = network.query("group == 'all'")
    assert network.probability.min() >= 0.5 and 50 < len(pooled) < 600
    truth = true_edges(multiome)
    assert sum(edge in truth for edge in zip(pooled.regulator, pooled.target, strict=True)) > 0.5 * len(pooled)


def test_a_fate_gene_is_needed_for_its_own_lineage(multiome):
    model = dv.load(multiome / "fit")
    found = model.perturb(["FateA", "FateB", "Gene150"], quiet=True)
    lineages = found["lineages"].set_index(["perturbation", "lineage"])
    assert lineages.outcome["FateA", "late A"] == "impaired" and lineages.outcome["FateA", "late B"] == "gained"
    assert lineages["rank"]["FateB", "late B"] == 1
    assert (lineages.lower <= lineages.change).all() and (lineages.change <= lineages.upper).all()
    assert set(lineages.outcome["Gene150"]) == {"none"}
    assert found["summary"].query("perturbation == 'Gene150'").significant.max() == 0
    shifts = found["fate_shifts"].query("perturbation == 'FateA' and group == 'primed'").set_index("fate")["shift"]
    assert shifts["late A"] < -0.05 < 0.05 < shifts["late B"]

    half = model.perturb("FateA", dose=0.5, quiet=True)["lineages"].set_index("lineage").change["late A"]
    assert lineages.change["FateA", "late A"] < half < 0


def test_an_edit_that_starts_late_spares_the_stages_before(multiome):
    model = dv.load(multiome / "fit")
    sizes = {
        start: model.perturb("Prime", from_=start, quiet=True)["summary"].set_index("group").network_effect
        for start in [None, "early A"]
    }
    assert sizes["early A"]["primed"] < 0.2 * sizes[None]["primed"]
    assert sizes["early A"]["late B"] < 0.2 * sizes[None]["late B"] and sizes["early A"]["early A"] > 0


def test_a_users_own_tfs_can_regulate(dynavelo, multiome, tmp_path):
    def effect(*options):
        said = dynavelo("perturb", multiome / "fit", "--genes=Gene150", "--force", "--out", tmp_path / "out", *options)
        return said, pd.read_csv(tmp_path / "out/summary.csv").network_effect.max()

    said, size = effect()
    assert "only TFs regulate" in said and size == 0
    (tmp_path / "tfs.txt").write_text("gene\nGENE150\nNotHere\n")
    assert effect("--tfs", tmp_path / "tfs.txt")[1] > 0
    assert "names no gene" in dynavelo("grn", multiome / "fit", "--tfs=Gata1", "--out", tmp_path / "g.csv", fails=True)
