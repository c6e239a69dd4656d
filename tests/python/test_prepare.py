"""What `prepare` makes of simulated counts."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from test_anndata import assert_input_kept


@pytest.fixture(scope="module")
def study(dynavelo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name, options in [("wt", []), ("ko", ["--replicate", 1, "--dosage", "FateA=0"])]:
        dynavelo("simulate", "--out", folder / name, "--cells", 400, "--genes", 400, "--tfs", 12, *options)
    return folder


@pytest.fixture
def prepare(dynavelo, tmp_path):
    def run(rna, *options, fails=False):
        if isinstance(rna, ad.AnnData):
            rna.write_h5ad(tmp_path / "input.h5ad")
            rna = tmp_path / "input.h5ad"
        messages = dynavelo("prepare", "--rna", rna, *options, "--out", tmp_path / "out", "--force", fails=fails)
        return messages if fails else ad.read_h5ad(tmp_path / "out/rna.h5ad")

    return run


def test_threads_change_nothing_and_sparse_input_stays_sparse(dynavelo, study, tmp_path):
    for threads in "13":
        files = ["--rna", study / "wt/counts.h5ad", "--motifs", study / "wt/motif.h5ad"]
        dynavelo("prepare", *files, "--out", tmp_path / threads, "--threads", threads)
    for name in ["rna.h5ad", "motif.h5ad", "motifs.csv", "prepare.json"]:
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes()
    found = ad.read_h5ad(tmp_path / "1/rna.h5ad")
    assert all(sparse.issparse(m) for m in [found.X, *(found.layers[k] for k in ["counts", "spliced", "unspliced"])])


def test_the_guide_points_the_true_way(study):
    rna = ad.read_h5ad(study / "wt/rna.h5ad")
    rna = rna[rna.obs["true_time"] > 0.5, rna.var["velocity_genes"]]
    guide, truth = rna.layers["velocity"] / (1 + rna.layers["Ms"]), rna.layers["true_velocity"]
    assert np.mean((guide * truth).sum(1) / np.linalg.norm(guide, axis=1) / np.linalg.norm(truth, axis=1)) > 0.4


def test_quality_control_stops_before_most_cells_go(prepare, study):
    deep = ad.read_h5ad(study / "wt/counts.h5ad")
    deep.X *= 8
    message = prepare(deep, "--max-mito", 10, fails=True)
    assert "over 10000 counts" in message and "--max-counts" in message
    assert 0 < prepare(deep, "--max-counts", 10_000).n_obs < deep.n_obs / 2


def test_a_processed_file_gains_only_what_it_lacks(prepare, study, tmp_path):
    rna = ad.read_h5ad(study / "wt/rna.h5ad")
    del rna.obsm["X_umap"]
    assert set(prepare(rna).obsm) == {*rna.obsm, "X_umap"}
    assert_input_kept(tmp_path / "input.h5ad", tmp_path / "out/rna.h5ad")
    guide = rna.layers.pop("velocity")
    np.testing.assert_array_equal(prepare(rna).layers["velocity"], guide)


@pytest.mark.parametrize("raw_layer", ["counts", None])
def test_a_wanted_gene_comes_back_from_raw(prepare, study, raw_layer):
    whole = ad.read_h5ad(study / "wt/rna.h5ad")
    whole.raw = ad.AnnData(whole.layers.get(raw_layer, whole.X), var=whole.var[[]])
    part = whole[:, 100:].copy()
    found = prepare(part, "--keep", "FATEB,Gene200")
    assert list(found.var_names) == [*part.var_names, "FateB"]
    np.testing.assert_allclose(found.X.toarray(), whole[:, found.var_names].X.toarray(), atol=1e-5)
    np.testing.assert_array_equal(found.layers["velocity"][:, :-1], part.layers["velocity"])
    np.testing.assert_array_equal(found.obsm["X_umap"], part.obsm["X_umap"])
    assert np.isnan(found.layers["velocity"][:, -1]).all() and np.isnan(found.layers["Ms"][:, -1]).all()
    assert '"FateB"' in prepare(part, "--keep", "FaetB", fails=True)


def test_genes_are_the_union_and_annotations_follow_their_cells(prepare, study, tmp_path):
    counts = ad.read_h5ad(study / "wt/counts.h5ad")
    counts.var_names = [*counts.var_names[:-3], "Gata1", "Twice", "Twice"]
    counts.layers["unspliced"] = counts.layers["unspliced"].multiply(np.arange(400) < 100).tocsr()
    table = pd.DataFrame({"type": counts.obs["celltype"], "barcode": counts.obs_names, "age": counts.obs["true_time"]})
    table[::-1].to_csv(tmp_path / "cells.csv", index=False)
    options = ["--variable-genes", 20, "--keep", "gene300", "--annotations", tmp_path / "cells.csv"]
    found = prepare(counts, *options, "--min-tf-cells", 1)
    reasons = found.var["highly_variable"] | found.var["velocity_genes"]
    assert found.var["highly_variable"].sum() == 20 and set(found.var_names[~reasons]) == {"Gata1", "Gene300"}
    assert list(found.obs["type"]) == list(found.obs["celltype"])
    np.testing.assert_allclose(found.obs["age"], found.obs["true_time"])
    assert "several genes" in prepare(counts, "--keep", "Twice", fails=True)


def test_identical_cells_work(prepare, study):
    counts = ad.read_h5ad(study / "wt/counts.h5ad")[[0] * 60 + list(range(100))].copy()
    counts.obs_names_make_unique()
    found = prepare(counts)
    assert (found.obsp["distances"].getnnz(1) == 29).all()
    assert np.isfinite(found.obsm["X_umap"]).all() and np.isfinite(found.obsm["velocity_umap"]).all()


def test_samples_share_genes_motifs_scale_and_picture(dynavelo, study, tmp_path):
    mutant = ad.read_h5ad(study / "ko/counts.h5ad")[:, :5:-1].copy()
    mutant.X *= 2
    mutant.write_h5ad(tmp_path / "ko.h5ad")
    rows = [f"wt,WT,{study}/wt/counts.h5ad,{study}/wt/motif.h5ad", f"ko,KO,ko.h5ad,{study}/ko/motif.h5ad"]
    (tmp_path / "sheet.csv").write_text("\n".join(["Sample,Genotype,RNA,Motifs", *rows]))
    dynavelo("prepare", "--samples", tmp_path / "sheet.csv", "--out", tmp_path / "out")
    sheet = (tmp_path / "sheet.csv").rename(tmp_path / "samples.csv")
    assert "its own input" in dynavelo("prepare", "--samples", sheet, "--out", tmp_path, "--force", fails=True)
    listed = pd.read_csv(tmp_path / "out/samples.csv")
    (wt, ko), motifs = ([ad.read_h5ad(tmp_path / "out" / path) for path in listed[key]] for key in ["rna", "motifs"])

    assert list(wt.var_names) == list(ko.var_names) and list(motifs[0].var_names) == list(motifs[1].var_names)
    assert set(ko.obs["genotype"]) == set(motifs[1].obs["genotype"]) == {"KO"}
    assert abs(np.median(wt.X.expm1().sum(1).A1) / np.median(ko.X.expm1().sum(1).A1) - 1) < 0.05
    assert not np.allclose(wt.var["velocity_gamma"], ko.var["velocity_gamma"], equal_nan=True)
    for first, second in [(wt, ko), motifs]:
        places = [data.obsm["X_umap"][data.obs["celltype"] == "progenitor"].mean(0) for data in (first, second)]
        assert np.linalg.norm(places[0] - places[1]) < 0.2 * first.obsm["X_umap"].std(0).max()


def test_motifs_are_found_in_a_genome_and_follow_their_tfs(prepare, study, tmp_path):
    random, activity = np.random.default_rng(0), ad.read_h5ad(study / "wt/motif.h5ad").to_df()
    sites = {name: "".join(random.choice(list("ACGT"), 10)) for name in ["FateA", "FateB", "Decoy"]}
    sequences, rates = [], []
    for peak in range(3000):
        share, tf = random.uniform(0.15, 0.35), {0: "FateA", 1: "FateB"}.get(peak % 10)
        sequence = "".join(random.choice(list("acgt"), 100, p=[0.5 - share, share, share, 0.5 - share]))
        sequences.append(sequence[:40] + sites.get(tf, sequence[40:50]) + sequence[50:])
        rates.append(random.uniform(0.05, 0.5) * np.exp(0.3 * activity[tf] if tf else np.zeros(400)))
    (tmp_path / "genome.fa").write_text(">1 test\n" + " \r\n".join(sequences) + "\n")
    peaks = ad.AnnData(sparse.csr_matrix(random.poisson(np.array(rates).T)), obs=activity[[]])
    peaks.var_names = [f"chr1:{start}-{start + 100}" for start in range(0, 300_000, 100)]
    peaks.write_h5ad(tmp_path / "peaks.h5ad")
    named = [("FateA", "FateA"), ("FateB(var.2)", "FateB"), ("FateB", "Decoy"), ("Nobody", "Decoy")]
    jaspar, meme = "", "MEME version 4\n\nALPHABET= ACGT\n"
    for index, (name, site) in enumerate(named):
        shares = np.array([[int(base == other) for other in "ACGT"] for base in sites[site]])
        jaspar += f">M{index} {name}\n" + "".join(f"{b} {20 * row}\n" for b, row in zip("ACGT", shares.T, strict=True))
        meme += f"\nMOTIF M{index} {name}\nletter-probability matrix: alength= 4 w= 10 nsites= 20 E= 0\n"
        meme += "".join(" ".join(map(str, row)) + "\n" for row in shares)

    scores = []
    for text, options in [(jaspar, ["--smooth-motifs", 0]), (meme, ["--smooth-motifs", 0]), (meme, [])]:
        (tmp_path / "motifs.txt").write_text(text)
        files = ["--peaks", tmp_path / "peaks.h5ad", "--genome", tmp_path / "genome.fa"]
        prepare(study / "wt/counts.h5ad", *files, "--motif-profiles", tmp_path / "motifs.txt", *options)
        scores.append(ad.read_h5ad(tmp_path / "out/motif.h5ad").to_df())
    pd.testing.assert_frame_equal(*scores[:2])
    lsi = ad.read_h5ad(tmp_path / "out/motif.h5ad").obsm["X_lsi"]
    nearest = np.argsort(-lsi @ lsi.T, axis=1)[:, :15]
    np.testing.assert_allclose(scores[2], scores[0].to_numpy()[nearest].mean(1), atol=1e-4)
    assert list(scores[0]) == ["FateA", "FateB"] and (scores[0].corrwith(np.exp(0.3 * activity)).dropna() > 0.9).all()
    outcomes = list(pd.read_csv(tmp_path / "out/motifs.csv")["outcome"])
    assert outcomes == ["kept", "kept", "another motif correlates better", "no gene of this name"]


def test_fit_computes_a_missing_guide_and_drops_no_cells(dynavelo, study, tmp_path):
    counts = ad.read_h5ad(study / "wt/counts.h5ad")
    counts.X = sparse.diags([0.0] + [1.0] * 399).tocsr() @ counts.X
    counts.write_h5ad(tmp_path / "counts.h5ad")
    messages = dynavelo("fit", "--rna", tmp_path / "counts.h5ad", "--epochs", 2, "--out", tmp_path / "out")
    found = ad.read_h5ad(tmp_path / "out/rna.h5ad")
    assert "a guide is computed" in messages and found.n_obs == 400
    assert np.isfinite(found.obsm["vx_pred_mean_umap"]).all() and (found.layers["counts"] != counts.X).nnz == 0


def test_peaks_ids_fractions_and_mudata_change_nothing(prepare, study, tmp_path):
    counts = ad.read_h5ad(study / "wt/counts.h5ad")
    counts.var_names = [*counts.var_names[:-1], "mt-Co1"]
    counts.X = (counts.X + sparse.csr_matrix(([3000.0], ([5], [399])), counts.shape)).astype("f4")
    expected = prepare(counts)
    assert expected.n_obs == 399

    mixed = ad.concat({"Gene Expression": counts, "Peaks": counts}, axis=1, label="feature_types", merge="first")
    mixed.var["gene_symbols"], mixed.var_names = mixed.var_names, [f"ENSG{gene}" for gene in range(800)]
    mixed.layers["spliced"].data[0] += 0.001
    labels = mixed.obs.pop("celltype")
    both = md.MuData({"rna": mixed, "motif": ad.read_h5ad(study / "wt/motif.h5ad")})
    both.obs["celltype"] = labels
    both.write(tmp_path / "both.h5mu")
    found = prepare(tmp_path / "both.h5mu")
    np.testing.assert_allclose(found.layers["velocity"], expected.layers["velocity"], atol=1e-3)
    assert list(found.obs["celltype"]) == list(expected.obs["celltype"])
    assert ad.read_h5ad(tmp_path / "out/motif.h5ad").var_names[0] == found.var_names[0] == "ENSG0"


def test_new_cells_must_have_the_motifs_that_the_model_was_fitted_to(dynavelo, study, tmp_path):
    scores = ad.read_h5ad(study / "wt/motif.h5ad").to_df()["FateA"]

    def prepared(name, sign, *options):
        pd.DataFrame({"FateA_1": sign * scores, "FateA_2": -sign * scores}).to_csv(tmp_path / "z.csv")
        files = ["--rna", study / "wt/rna.h5ad", "--motifs", tmp_path / "z.csv"]
        dynavelo("prepare", *files, *options, "--out", tmp_path / name)
        return ["--rna", tmp_path / name / "rna.h5ad", "--motifs", tmp_path / name / "motif.h5ad"]

    dynavelo("fit", *prepared("first", 1), "--epochs", 1, "--out", tmp_path / "fit")
    predict = ["predict", "--model", tmp_path / "fit", "--out", tmp_path / "new"]
    assert "FateA_1 where these data have FateA_2" in dynavelo(*predict, *prepared("other", -1), fails=True)
    dynavelo(*predict, *prepared("same", -1, "--motif-genes", tmp_path / "first/motifs.csv"))


def test_arrows_belong_to_the_files_own_umap_and_a_layer_stays_in_place(dynavelo, study, tmp_path):
    rna, arrows = ad.read_h5ad(study / "wt/rna.h5ad"), []
    rna.obsm["X_umap"] = rna.obsm["X_umap"][:, ::-1].copy()
    del rna.layers["velocity"], rna.obsm["velocity_umap"], rna.obs["velocity_self_transition"]
    rna.var, rna.uns = rna.var[["highly_variable"]], {"neighbors": rna.uns["neighbors"]}
    for options in [[], ["--layer", "logged"]]:
        rna.write_h5ad(tmp_path / "in.h5ad")
        dynavelo("fit", "--rna", tmp_path / "in.h5ad", "--epochs", 2, *options, "--out", tmp_path / "out", "--force")
        assert_input_kept(tmp_path / "in.h5ad", tmp_path / "out/rna.h5ad")
        arrows.append(ad.read_h5ad(tmp_path / "out/rna.h5ad").obsm["vx_pred_mean_umap"])
        rna.obsm["X_umap"] = pd.DataFrame(np.asarray(rna.obsm["X_umap"]), rna.obs_names, ["x", "y"])
        rna.layers["logged"], rna.X = rna.X, rna.layers["counts"]
    np.testing.assert_array_equal(*arrows)
