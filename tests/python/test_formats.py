"""Every input format, against Python's reading of the same file."""

import gzip

import anndata as ad
import h5py
import loompy
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from invented import dense
from scipy import io, sparse

AS_IT_IS = ["--no-qc", "--all-genes"]


@pytest.fixture
def read(dynavelo, tmp_path):
    def run(source, *options):
        dynavelo("prepare", "--rna", source, *AS_IT_IS, *options, "--out", tmp_path / "out", "--force")
        return ad.read_h5ad(tmp_path / "out/rna.h5ad")

    return run


def assert_same(found, expected):
    expected.var_names_make_unique()
    assert (list(found.obs_names), list(found.var_names)) == (list(expected.obs_names), list(expected.var_names))
    values = found.X if "counts" in expected.layers else found.layers.get("counts", found.X)
    np.testing.assert_allclose(dense(values), dense(expected.X), rtol=1e-6)


def read_loom(path):
    with loompy.connect(path, "r", validate=False) as file:
        cells = pd.DataFrame(dict(file.ca.items())).set_index("CellID")
        genes = pd.DataFrame(dict(file.ra.items())).set_index("Gene")
        return ad.AnnData(file[:, :].T, obs=cells, var=genes)


def read_rna_modality(path):
    """mudata 0.4 fails on the files of early muon."""
    with h5py.File(path) as file:
        return ad.AnnData(**{slot: ad.io.read_elem(file["mod/rna"][slot]) for slot in ["X", "obs", "var"]})


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("L1_DRG_20_example.loom", read_loom),
        ("anndataR_example.h5ad", ad.read_h5ad),
        ("anndata_v0.7.0.h5ad", ad.read_h5ad),
        ("anndata_v0.7.8.h5ad", ad.read_h5ad),
        ("cellranger_3/filtered_feature_bc_matrix.h5", sc.read_10x_h5),
        ("cellranger_3/filtered_feature_bc_matrix", sc.read_10x_mtx),
        ("muon_misnamed.h5ad", read_rna_modality),
        ("muon_rna_atac.h5mu", read_rna_modality),
    ],
)
def test_other_programs_files_read_as_in_python(read, shared, name, reader):
    found, expected = read(shared / "formats" / name), reader(shared / "formats" / name)
    assert_same(found, expected)
    for axis in ["obs", "var"]:
        for column, values in getattr(expected, axis).items():
            if column not in ["feature_types", "genome"]:
                assert list(getattr(found, axis)[column].astype(str)) == list(values.astype(str)), column


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("anndata_v0.5.0.h5ad", "convert it in Python"),
        ("anndata_v0.11.4.h5ad", "no layer"),
        ("archr_motifs.h5ad", "negative values"),
        ("mudata_v0.3.10.h5mu", "which modality"),
    ],
)
def test_the_others_are_refused_with_their_cause(dynavelo, shared, tmp_path, name, cause):
    assert cause in dynavelo("prepare", "--rna", shared / "formats" / name, "--out", tmp_path / "out", fails=True)


@pytest.fixture
def small():
    random = np.random.default_rng(0)
    cells = ["".join(random.choice(list("ACGT"), 16)) + "-1" for _ in range(12)]
    return pd.DataFrame(random.poisson(2, (12, 5)), cells, ["a", "b", "c", "d", "e"])


@pytest.mark.parametrize("turn", [lambda table: table, lambda table: table.T])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("x.csv", {}),
        ("x.tsv.gz", {"sep": "\t"}),
        ("excel.csv", {"sep": ";", "encoding": "utf-8-sig", "lineterminator": "\r\n", "decimal": ","}),
        ("unicode.txt", {"sep": "\t", "encoding": "utf-16"}),
        ("write.table.txt", {"sep": " ", "index_label": False, "quoting": 2}),
    ],
)
def test_text_reads_either_way_round(read, tmp_path, small, turn, name, options):
    turn(small.astype(float)).to_csv(tmp_path / name, **options)
    assert_same(read(tmp_path / name), ad.AnnData(small))


def test_an_unclear_table_asks_which_way_round_it_is(dynavelo, read, tmp_path, small):
    small.index = [f"n{row}" for row in range(12)]
    small.T.to_csv(tmp_path / "x.csv")
    assert "x.csv:features" in dynavelo("prepare", "--rna", tmp_path / "x.csv", "--out", tmp_path / "out", fails=True)
    assert_same(read(f"{tmp_path}/x.csv:features"), ad.AnnData(small))


def test_a_multiome_matrix_gives_its_genes_and_a_truncated_one_an_error(dynavelo, read, tmp_path, small):
    types = ["Gene Expression"] * 3 + ["Peaks"] * 2
    folder = tmp_path / "outs/filtered_feature_bc_matrix"
    folder.mkdir(parents=True)
    io.mmwrite(folder / "matrix.mtx", sparse.coo_matrix(small.T))
    (folder / "barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(small.index).encode()))
    (folder / "features.tsv").write_text("".join(f"id{n}\t{n}\t{t}\n" for n, t in zip(small, types, strict=True)))
    with h5py.File(tmp_path / "x.h5", "w") as file:
        matrix = sparse.csr_matrix(small)
        texts = {"barcodes": small.index, "features/id": small.columns, "features/name": small.columns}
        for key, values in (texts | {"features/feature_type": types}).items():
            file[f"matrix/{key}"] = np.array(values, dtype="S")
        for key in ["data", "indices", "indptr"]:
            file[f"matrix/{key}"] = getattr(matrix, key)
    for source in [tmp_path / "outs", folder, folder / "matrix.mtx", tmp_path / "x.h5"]:
        assert_same(read(source), ad.AnnData(small.iloc[:, :3]))

    (folder / "matrix.mtx").write_text("".join((folder / "matrix.mtx").read_text().splitlines(True)[:-2]))
    assert "truncated" in dynavelo("prepare", "--rna", folder, "--out", tmp_path / "bad", fails=True)


def test_velocytos_loom_joins_by_barcode_and_gene_id(read, simulated, tmp_path):
    counts = ad.read_h5ad(simulated / "counts.h5ad")
    barcodes = ["".join(np.random.default_rng(cell).choice(list("ACGT"), 16)) for cell in range(counts.n_obs)]
    counts.obs_names, counts.var["gene_ids"] = [f"{code}-1" for code in barcodes], [f"ENS{i}" for i in range(50)]
    counts.write_h5ad(tmp_path / "both.h5ad")
    layers = {name: dense(counts.layers.pop(name))[::-1, ::-1].T for name in ["spliced", "unspliced"]}
    counts.write_h5ad(tmp_path / "rna.h5ad")
    genes = {"Gene": ["Same"] * 50, "Accession": [f"{id}.2" for id in counts.var["gene_ids"][::-1]]}
    cells = {"CellID": [f"s1:{code}x" for code in barcodes[::-1]]}
    loompy.create(str(tmp_path / "s1.loom"), layers | {"": layers["spliced"]}, genes, cells)
    expected, found = read(tmp_path / "both.h5ad"), read(tmp_path / "rna.h5ad", "--splicing", tmp_path / "s1.loom")
    for layer in ["spliced", "velocity"]:
        np.testing.assert_array_equal(dense(found.layers[layer]), dense(expected.layers[layer]))


def test_fit_takes_motif_scores_as_r_exports_them(dynavelo, simulated, motif, tmp_path):
    motif.to_df()[::-1].T.to_csv(tmp_path / "z.csv")
    motif.T.write_h5ad(tmp_path / "turned.h5ad")
    found = []
    for source in [simulated / "motif.h5ad", tmp_path / "z.csv", tmp_path / "turned.h5ad"]:
        dynavelo(
            "fit", "--rna", simulated / "rna.h5ad", "--motifs", source, "--epochs", 2, "--out", tmp_path, "--force"
        )
        found.append(ad.read_h5ad(tmp_path / "motif.h5ad")[motif.obs_names].layers["vy_pred_mean"])
    np.testing.assert_array_equal(found[1:], found[:1] * 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cell;a;b\nx;1.200;3\ny;4;5\nz;1;2\n", "separate thousands"),
        ("cell;a;b\nx;1.200;3,5\ny;4;5\nz;1;2\n", 'line 2: "3,5"'),
        ('cell,a,b\nx,"1,200",3\n', 'line 2: "1,200"'),
        ("cell,a,b\nx,1,3\nTotal,1,3\n", "line 3"),
        ("1,2,3\n4,5,6\n", "must name the columns"),
    ],
)
def test_text_that_could_be_misread_is_refused(dynavelo, tmp_path, text, cause):
    (tmp_path / "x.csv").write_text(text)
    assert cause in dynavelo("prepare", "--rna", tmp_path / "x.csv", "--out", tmp_path / "out", fails=True)


def test_titles_totals_and_missing_labels_do_not_change_an_annotation_table(read, tmp_path, small):
    small.to_csv(tmp_path / "x.csv")
    rows = [f"{cell};{'NA' if row == 2 else '007'};{row},5" for row, cell in enumerate(small.index[:-1])]
    (tmp_path / "cells.csv").write_text("\n".join(["My cells", "", "id;mouse;age", *rows, ";;", "Total;;many"]))
    obs = read(tmp_path / "x.csv", "--annotations", tmp_path / "cells.csv").obs
    np.testing.assert_array_equal(obs["age"], [*np.arange(0.5, 11), np.nan])
    assert list(obs["mouse"].cat.categories) == ["007"] and obs["mouse"].isna().sum() == 2
