"""Traits of users' real files, each with its right result."""

import anndata as ad
import cellrank as cr
import dynavelo as dv
import h5py
import hdf5plugin
import mudata as md
import numpy as np
import pandas as pd
import pytest
from invented import (
    TFS,
    dense,
    ensembl_ids,
    forking_cells,
    log_normalised,
    motif_scores,
    ranger_folder,
    ranger_group,
    velocyto_loom,
    without_layers,
)

QUICK = ["--epochs", 2, "--samples", 0]


@pytest.fixture
def cells():
    return forking_cells()


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def prepare(dynavelo):
    """Returns the prepared RNA, with the command's notes in `uns`."""

    def run(rna, *options, fails=False):
        if isinstance(rna, ad.AnnData):
            rna.write_h5ad("rna.h5ad")
            rna = "rna.h5ad"
        notes = dynavelo("prepare", "--no-qc", "--rna", rna, *options, "--out", "out", "--force", fails=fails)
        if fails:
            return notes
        found = ad.read_h5ad("out/rna.h5ad")
        found.uns["notes"] = notes
        return found

    return run


@pytest.fixture
def fit(dynavelo):
    def run(rna, *options):
        rna.write_h5ad("rna.h5ad")
        dynavelo("fit", "--rna", "rna.h5ad", *QUICK, *options, "--out", "fit")
        return ad.read_h5ad("fit/rna.h5ad")

    return run


def two_libraries(first, second):
    """Three barcodes occur in both."""
    wild_type = forking_cells(150, seed=1)
    mutant = forking_cells(150, seed=2)
    mutant.obs_names = [*wild_type.obs_names[:3], *mutant.obs_names[3:]]
    names = [cell[:-2] + first for cell in wild_type.obs_names] + [cell[:-2] + second for cell in mutant.obs_names]
    both = ad.concat([wild_type, mutant], label="line", keys=["wt", "ko"], index_unique="+")
    both.obs_names = names
    return wild_type, mutant, both


@pytest.mark.parametrize("lost", [0, 3])
def test_a_library_takes_no_counts_from_another(prepare, lost):
    wild_type, _, both = two_libraries("-1", "-2")
    found = prepare(without_layers(both[lost:]), "--splicing", velocyto_loom("wt.loom", wild_type))
    assert list(found.obs["line"]) == ["wt"] * (150 - lost)
    assert f"…-1 is run:…x ({150 - lost} cells); no partner is found for …-2" in found.uns["notes"]


@pytest.mark.parametrize("suffixes", [("-1_1", "-1_2"), ("-1", "-2")])
def test_each_sample_finds_itself_in_a_merged_table(dynavelo, suffixes):
    *samples, both = two_libraries(*suffixes)
    both.obs.to_csv("cells.csv")
    for name, sample in zip(["wt", "ko"], samples, strict=True):
        sample.write_h5ad(f"{name}.h5ad")
    with open("sheet.csv", "w") as sheet:
        sheet.write("sample,rna,annotations\nwt,wt.h5ad,cells.csv\nko,ko.h5ad,cells.csv\n")
    dynavelo("prepare", "--no-qc", "--samples", "sheet.csv", "--out", "out")
    for name in ["wt", "ko"]:
        obs = ad.read_h5ad(f"out/{name}/rna.h5ad").obs
        assert list(obs["line"]) == [name] * 150
        np.testing.assert_allclose(obs["time"], obs["time_input"])


@pytest.mark.parametrize("kind", ["three parts", "plates"])
def test_other_protocols_cells_match_their_looms(prepare, cells, kind):
    parts = [cell[:9] for cell in cells.obs_names]
    if kind == "plates":
        cells.obs_names = [f"P{cell // 96}_{chr(65 + cell % 96 // 12)}{cell % 12 + 1:02d}" for cell in range(300)]
    else:
        cells.obs_names = [
            f"{parts[cell % 8]}_{parts[8 + cell // 8 % 8]}_{parts[16 + cell // 64]}" for cell in range(300)
        ]
    names = [f"run:{cell}{'.bam' if kind == 'plates' else 'x'}" for cell in cells.obs_names]
    found = prepare(without_layers(cells), "--splicing", velocyto_loom("x.loom", cells[::-1], names[::-1]))
    np.testing.assert_array_equal(dense(found.layers["spliced"]), cells.layers["spliced"])


def test_row_numbers_are_not_taken_for_names(prepare, cells):
    cells.obs_names = [str(cell) for cell in range(1, 301)]
    shuffled = cells.obs.sample(frac=1, random_state=0)
    table = pd.DataFrame({"cell_index": shuffled.index, "label": shuffled["celltype"].array}, index=range(1, 301))
    table.to_csv("cells.csv")
    found = prepare(cells, "--annotations", "cells.csv")
    assert list(found.obs["label"]) == list(cells.obs["celltype"]) and "cell_index" in found.uns["notes"]

    table.assign(rank=table["cell_index"].array[::-1]).to_csv("cells.csv")
    assert "could both name the cells" in prepare(cells, "--annotations", "cells.csv", fails=True)
    cells.obs_names = [str(cell) for cell in range(300)]
    table[["label"]].to_csv("cells.csv")
    assert "row numbers" in prepare(cells, "--annotations", "cells.csv", fails=True)


def test_genes_without_symbols_do_not_keep_the_others_from_pairing(prepare, cells, tmp_path):
    ids = ensembl_ids(cells)
    cells.var_names = [*cells.var_names[:80], *ids[80:]]
    export = ranger_folder(tmp_path / "rna", cells.X, cells.obs_names, cells.var_names, cells.var_names)
    found = prepare(export, "--splicing", velocyto_loom("x.loom", cells, ids=ids))
    np.testing.assert_array_equal(dense(found.layers["unspliced"]), cells.layers["unspliced"])
    assert "120 of 120 genes" in found.uns["notes"]


def test_a_gene_without_a_partner_is_missing_and_named(dynavelo, prepare, cells):
    found = prepare(without_layers(cells), "--splicing", velocyto_loom("x.loom", cells[:, 2:]))
    assert "118 of 120 genes are in x.loom" in found.uns["notes"] and '"Pax4", "Pdx1"' in found.uns["notes"]
    for layer in ["spliced", "unspliced", "Ms", "Mu"]:
        assert list(np.isnan(dense(found.layers[layer])).mean(0)) == [1, 1] + [0] * 118, layer
    dynavelo("fit", "--rna", "out/rna.h5ad", *QUICK, "--out", "fit")
    dynavelo("perturb", "fit", "--genes", "Pax4", "--out", "ko")
    changes = pd.read_csv("ko/effects.csv")["network_change"]
    assert changes.notna().all() and changes.abs().max() > 0
    del found.layers["velocity"]
    assert prepare(found).var["velocity_genes"].sum() > 100


def test_the_sample_that_lacks_a_wanted_gene_is_named(dynavelo):
    forking_cells(100, seed=1).write_h5ad("wt.h5ad")
    forking_cells(100, seed=2)[:, 1:].copy().write_h5ad("ko.h5ad")
    with open("sheet.csv", "w") as sheet:
        sheet.write("sample,rna\nwt,wt.h5ad\nko,ko.h5ad\n")
    message = dynavelo("prepare", "--no-qc", "--samples", "sheet.csv", "--keep", "Pax4", "--out", "out", fails=True)
    assert 'error: ko.h5ad: it lacks the gene "Pax4"' in message


@pytest.mark.parametrize("from_raw", [False, True])
def test_symbols_and_motifs_survive_versioned_ids(dynavelo, prepare, cells, from_raw):
    motif_scores(cells, TFS).to_csv("motifs.csv")
    cells.var["gene_name"] = cells.var_names
    cells.var_names = [f"{id}.3" for id in ensembl_ids(cells)]
    if from_raw:
        cells.raw = without_layers(cells)
        cells = cells[:, 1:].copy()
    found = prepare(cells, "--motifs", "motifs.csv", "--keep", "Pax4")
    assert found.var.loc["ENSMUSG00000000001.3", "gene_name"] == "Pax4"
    dynavelo("fit", "--rna", "out/rna.h5ad", "--motifs", "out/motif.h5ad", *QUICK, "--out", "fit")
    dynavelo("perturb", "fit", "--genes", "Pax4,motif:Pax4", "--out", "ko")
    assert set(pd.read_csv("ko/summary.csv")["moved"]) == {"rna and motif", "motif"}


@pytest.mark.parametrize("is_numbered", [False, True])
@pytest.mark.parametrize("in_python", [False, True])
def test_raw_gives_all_of_its_genes(prepare, cells, is_numbered, in_python):
    whole = without_layers(log_normalised(cells))
    scaled = whole[:, 60:].copy()
    scaled.X = scaled.X - scaled.X.mean(0)
    scaled.raw = ad.AnnData(whole.X, var=pd.DataFrame({"features": list(whole.var_names)})) if is_numbered else whole
    loom = velocyto_loom("x.loom", cells)
    if in_python:
        found = dv.prepare(scaled, layer="raw", splicing=loom, quiet=True)["rna"]
    else:
        found = prepare(scaled, "--layer", "raw", "--splicing", loom)
    assert list(found.var_names) == list(cells.var_names) and found.var["is_tf"].sum() == 16
    np.testing.assert_array_equal(dense(found.X), whole.X)
    np.testing.assert_array_equal(dense(found.layers["spliced"]), cells.layers["spliced"])
    np.testing.assert_array_equal(dense(found.layers["X_input"])[:, 60:], scaled.X)

    scaled.raw = ad.AnnData(whole.X)
    assert '.raw lacks genes of X ("Gx60"' in prepare(scaled, "--layer", "raw", fails=True)


@pytest.mark.parametrize("in_python", [False, True])
def test_annotations_keep_their_types_when_cells_go(prepare, cells, in_python):
    loom = velocyto_loom("x.loom", cells[:280])
    cells = without_layers(cells)
    cells.obs["stage"] = pd.Categorical(["late", "early"] * 150, ["late", "early"], ordered=True)
    cells.obs["doublet"] = pd.array([None] * 20 + [True, False] * 140, "boolean")
    cells.obs["cluster"] = pd.Categorical([3, 10] * 150)
    cells.obs["clone"] = pd.array([None, 2**60 + 1] * 150, "Int64")
    cells.obs["note"] = pd.array([None, *cells.obs_names[1:]], "string")
    cells.uns["stage_colors"] = ["#123456", "#654321"]
    found = (
        dv.prepare(cells, splicing=loom, no_qc=True, quiet=True)["rna"]
        if in_python
        else prepare(cells, "--splicing", loom)
    )
    columns = ["stage", "doublet", "cluster", "clone"]
    pd.testing.assert_frame_equal(found.obs[columns], cells.obs[columns][:280], check_index_type=False)
    assert list(found.obs["note"].isna()) == [True] + [False] * 279
    assert list(found.uns["stage_colors"]) == ["#123456", "#654321"]


def test_a_tables_labels_stay_distinct_and_its_umap_is_used(prepare, cells):
    table = pd.DataFrame(
        {"cluster": ["1.1", "1.10", "2"] * 100, "UMAP_1": cells.obs["time"], "UMAP_2": np.arange(300) % 7}
    )
    table["doublet"] = ["TRUE", "FALSE", "NA"] * 100
    table.to_csv("cells.csv")
    found = prepare(cells, "--annotations", "cells.csv")
    assert list(found.obs["cluster"]) == list(table["cluster"])
    assert list(found.obs["doublet"][:3].astype(object).fillna("missing")) == [True, False, "missing"]
    np.testing.assert_allclose(found.obsm["X_umap"], table[["UMAP_1", "UMAP_2"]], rtol=1e-6)


@pytest.mark.parametrize("key", ["UMAP", "wnn.umap"])
def test_arrows_lie_on_the_users_own_embedding(fit, cells, key):
    cells.obsm[key] = np.c_[10 * cells.obs["time"], np.arange(300) % 7 / 7]
    found = fit(log_normalised(cells))
    np.testing.assert_allclose(found.obsm[f"X_{key.lower()}"], cells.obsm[key], rtol=1e-6)
    assert (found.obsm[f"vx_pred_mean_{key.lower()}"][:, 0] > 0).mean() > 0.8


def test_negative_times_run_forwards(fit, cells):
    cells.obs["hours"] = np.array(["-72h", "-48h", "-24h", "-12h"])[(4 * cells.obs["time"]).astype(int)]
    obs = fit(without_layers(log_normalised(cells)), "--guide", "hours").obs
    assert obs["latent_time"].corr(obs["time"], method="spearman") > 0.9


def test_any_types_name_can_be_given(dynavelo, fit, cells):
    names = {"Stem": "-72h", "Mid": "1,0", "EndA": "1,1", "EndB": "CD4-positive, alpha>beta"}
    cells.obs["celltype"] = cells.obs["celltype"].cat.rename_categories(names)
    fit(cells, "--root", "-72h", "--transitions", "-72h > 1,0 > {1,1, CD4-positive, alpha>beta}")
    dynavelo("trajectory", "fit", "--terminal", "1,1,CD4-positive, alpha>beta", "--draws", 0, "--out", "paths")
    assert set(pd.read_csv("paths/fates.csv")["fate"]) == {names["EndA"], names["EndB"]}


def test_an_exact_symbol_wins_over_another_case(prepare, cells):
    cells.var_names = ["dl", "h", "Dl", "H", *cells.var_names[4:]]
    motif_scores(cells, ["dl", "h"]).to_csv("motifs.csv")
    prepare(cells, "--motifs", "motifs.csv")
    assert list(ad.read_h5ad("out/motif.h5ad").var_names) == ["dl", "h"]


def test_signacs_dashes_do_not_hide_a_motifs_gene(prepare, cells):
    motif_scores(cells, [f"ENSMUSG{gene:011d}-LINE{gene}-{tf}-D-N1" for gene, tf in enumerate(TFS)]).to_csv("z.csv")
    assert "16 TFs have a motif" in prepare(cells, "--motifs", "z.csv").uns["notes"]


def test_placeholder_counts_and_other_formats_give_the_same_scores(dynavelo, prepare, tmp_path):
    dynavelo("simulate", "--cells", 100, "--genes", 40, "--peaks", "--counts-only", "--out", "s")
    lines = (tmp_path / "s/motifs.jaspar").read_text().splitlines()
    forms = {"twenty": "", "placeholder": "", "homer": ""}
    for heading, *rows in zip(*[iter(lines)] * 5, strict=True):
        counts = np.array([row.strip("ACGT []").split() for row in rows], float).T
        shares = "".join(" ".join(map(str, row)) + "\n" for row in counts / counts.sum(1, keepdims=True))
        for form, sites in [("twenty", 20), ("placeholder", 1)]:
            forms[form] += f"MOTIF {heading[1:]}\nletter-probability matrix: w= {len(counts)} nsites= {sites}\n{shares}"
        forms["homer"] += f">ACGT\t{heading[1:]}\t6.5\n{shares}"
    scores = []
    for form, text in forms.items():
        (tmp_path / form).write_text(text)
        prepare("s/counts.h5ad", "--peaks", "s/peaks.h5ad", "--genome", "s/genome.fa", "--motif-profiles", form)
        scores.append(ad.read_h5ad("out/motif.h5ad").X)
    np.testing.assert_array_equal(scores[1:], scores[:1] * 2)


@pytest.mark.parametrize("options", [[], ["--min-genes", 50, "--min-counts", 100]])
def test_empty_droplets_are_dropped(dynavelo, options):
    cells = forking_cells(100, 260, depth=2500)
    droplets = forking_cells(400, 260, seed=1, depth=5)
    ad.concat([cells, droplets]).write_h5ad("raw.h5ad")
    dynavelo("prepare", "--rna", "raw.h5ad", *options, "--out", "out")
    assert list(ad.read_h5ad("out/rna.h5ad").obs_names) == list(cells.obs_names)


def test_one_of_two_genomes_is_chosen(prepare, cells):
    with h5py.File("two.h5", "w") as file:
        for genome, part in [("hg19", cells[:, :60]), ("mm10", cells[:, 60:])]:
            texts = {"barcodes": part.obs_names, "genes": ensembl_ids(part), "gene_names": part.var_names}
            ranger_group(file, genome, part.X, texts)
    message = prepare("two.h5", fails=True)
    assert '"hg19", "mm10" by writing two.h5:NAME' in message and "damaged" not in message
    assert list(prepare("two.h5:mm10").var_names) == list(cells.var_names[60:])


def test_a_zarr_store_keeps_its_entries_and_mudatas_motifs(dynavelo, cells):
    rna = log_normalised(cells)
    rna.uns["notes"] = {"method": "mine", "markers": np.rec.fromarrays([["a"], [1.0]], names="name,score")}
    rna.obs["stage"] = pd.Categorical(["late", "early"] * 150, ["late", "early"], ordered=True)
    rna.obsm["X_scvi"] = np.ones((300, 5), np.float16)
    md.MuData({"rna": rna, "chromvar": ad.AnnData(motif_scores(cells, TFS).T)}).write_zarr("x.zarr")
    dynavelo("fit", "--rna", "x.zarr", *QUICK, "--out", "fit")
    found = ad.read_h5ad("fit/rna.h5ad")
    assert found.uns["notes"]["method"] == "mine" and found.obs["stage"].dtype == rna.obs["stage"].dtype
    assert ad.read_h5ad("fit/motif.h5ad").layers["vy_pred_mean"].shape == (300, 16)


def test_sound_files_are_not_called_damaged(prepare, cells, tmp_path):
    cells.write_h5ad("zfp.h5ad")
    with h5py.File("zfp.h5ad", "a") as file:
        file.create_dataset("X", data=file.pop("X")[:], compression=hdf5plugin.Zfp(reversible=True))
    with h5py.File("molecule_info.h5", "w") as file:
        file["umi"] = [1]
    (tmp_path / "object.rds").write_bytes(b"\x1f\x8b")
    for name, cause in [("zfp.h5ad", "write_h5ad"), ("molecule_info.h5", '"umi"'), ("object.rds", "object of R")]:
        message = prepare(name, fails=True)
        assert cause in message and "damaged" not in message
    without_layers(cells).write_h5ad("bare.h5ad")
    assert "bare.h5ad has no spliced and unspliced counts" in prepare(cells, "--splicing", "bare.h5ad", fails=True)


def test_cellrank_and_scvelo_take_a_fit_of_counts_that_dropped_genes(cells):
    for counts in [cells.X, *(cells.layers[form] for form in ["spliced", "unspliced"])]:
        counts[:, -5:] = 0
    dv.fit(cells, epochs=2, samples=0, quiet=True)
    assert list(cells.var["vx_pred_mean_genes"]) == [True] * 115 + [False] * 5
    assert np.isfinite(cells.layers["Ms"][:, :115]).all()
    kernel = cr.kernels.VelocityKernel(cells, vkey="vx_pred_mean", xkey="x_pred_mean")
    steps = kernel.compute_transition_matrix(show_progress_bar=False, n_jobs=1).transition_matrix
    assert (steps @ cells.obs["time"].to_numpy() > cells.obs["time"]).mean() > 0.8


def test_a_library_takes_no_empty_droplets_of_anothers_unfiltered_file(prepare):
    wild_type = forking_cells(150, seed=1)
    mutant = forking_cells(150, seed=2)
    loom = velocyto_loom("raw.loom", ad.concat([wild_type, forking_cells(150, seed=2, depth=4)]))
    with h5py.File(loom, "a") as file:
        file["col_attrs/CellID"][150:] = [f"run:{cell[:-2]}x" for cell in mutant.obs_names]
    mutant.obs_names = [cell[:-1] + "2" for cell in mutant.obs_names]
    found = prepare(without_layers(ad.concat([wild_type, mutant])), "--splicing", loom)
    assert list(found.obs_names) == list(wild_type.obs_names)


def test_genes_whose_index_counts_filtered_rows_pair_by_their_columns(prepare, cells):
    def numbered(data):
        data = data.copy()
        data.var = pd.DataFrame({"gene_name": list(data.var_names)}, index=map(str, range(data.n_vars)))
        return data[:, data.var["gene_name"] != "Gx50"].copy()

    numbered(cells[:, 1:]).write_h5ad("splicing.h5ad")
    found = prepare(without_layers(numbered(cells)), "--splicing", "splicing.h5ad")[:, 1:]
    np.testing.assert_array_equal(dense(found.layers["spliced"]), cells[:, found.var_names].layers["spliced"])


def test_missing_splicing_counts_stay_missing_in_another_preparation(prepare, cells):
    prepare(without_layers(cells), "--splicing", velocyto_loom("x.loom", cells[:, 2:])).write_h5ad("first.h5ad")
    assert "118 of 120 genes" in prepare(without_layers(cells), "--splicing", "first.h5ad").uns["notes"]


def test_a_prefix_that_begins_another_samples_is_told_apart(prepare, cells, tmp_path):
    for prefix, part in [("WT_", cells[:100]), ("WT_dox_", cells[100:])]:
        for file in ranger_folder(tmp_path / "x", part.X, part.obs_names, part.var_names, part.var_names).iterdir():
            file.rename(tmp_path / f"{prefix}{file.name}")
    assert prepare("WT_matrix.mtx.gz").n_obs == 100
