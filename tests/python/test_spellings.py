"""One sample, in each tool's spelling of cells, genes and layers, gives the same prepared counts."""

import re
from dataclasses import dataclass, replace

import anndata as ad
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest
import zarr
from invented import (
    dense,
    ensembl_ids,
    forking_cells,
    ranger_folder,
    ranger_group,
    write_lines,
    write_lists,
    write_loom,
    write_mtx,
)
from scipy import sparse


@dataclass
class Counts:
    barcodes: np.ndarray
    ids: np.ndarray
    symbols: np.ndarray
    spliced: np.ndarray
    unspliced: np.ndarray

    @property
    def total(self):
        return self.spliced + self.unspliced

    @property
    def versioned(self):
        return [f"{id}.{1 + number % 12}" for number, id in enumerate(self.ids)]

    @property
    def ambiguous(self):
        """kb-python and alevin-fry count some of the spliced reads apart."""
        return self.spliced // 3

    @property
    def kb_layers(self):
        return {"mature": self.spliced - self.ambiguous, "nascent": self.unspliced, "ambiguous": self.ambiguous}

    @property
    def star_layers(self):
        return {"spliced": self.spliced, "unspliced": self.unspliced, "ambiguous": 0 * self.spliced}

    def cells(self, spelling):
        return [spelling.replace("?", barcode) for barcode in self.barcodes]

    def numbered(self, separator):
        repeats = pd.Series(self.symbols).groupby(self.symbols).cumcount()
        return [
            f"{name}{separator}{repeat}" if repeat else name for name, repeat in zip(self.symbols, repeats, strict=True)
        ]

    def select(self, cells, genes):
        part = np.ix_(cells, genes)
        names = {"barcodes": self.barcodes[cells], "ids": self.ids[genes], "symbols": self.symbols[genes]}
        return replace(self, **names, spliced=self.spliced[part], unspliced=self.unspliced[part])


def cell_ranger_h5(path, counts):
    names = {"features/id": counts.ids, "features/name": counts.symbols}
    types = {"features/feature_type": ["Gene Expression"] * len(counts.ids)}
    with h5py.File(path / "x.h5", "w") as file:
        ranger_group(file, "matrix", counts.total, {"barcodes": counts.cells("?-1")} | names | types)
    return path / "x.h5"


def two_genomes(path, counts):
    ids = [f"mm10___{id}" for id in counts.ids] + ["GRCh38_ENSG00000000001"]
    symbols = [f"mm10___{symbol}" for symbol in counts.symbols] + ["GRCh38_PAX4"]
    ranger_folder(path, np.c_[counts.total, counts.total[:, 0]], counts.cells("?-1"), ids, symbols)
    return f"{path}:mm10"


def seurat_export(path, counts):
    names = [name.replace("_", "-") for name in counts.numbered(".")]
    return ranger_folder(path, counts.total, counts.cells("s1_?-1_2"), names, names)


def r_table(path, counts):
    names = [re.sub("[_-]", ".", name) for name in counts.numbered(".")]
    pd.DataFrame(counts.total.T, names, counts.cells("?.1")).to_csv(path / "x.csv")
    return path / "x.csv"


def scanpy_data(counts):
    layers = {"spliced": sparse.csr_matrix(counts.spliced), "unspliced": counts.unspliced}
    var = pd.DataFrame({"gene_ids": counts.ids}, index=counts.numbered("-"))
    return ad.AnnData(sparse.csr_matrix(counts.total), pd.DataFrame(index=counts.cells("?-1-0")), var, layers=layers)


def compressed(name, compression):
    def write(path, counts):
        scanpy_data(counts).write_h5ad(path / "x.h5ad")
        # The blosc plugin crashes on text, so only the matrices are compressed.
        with h5py.File(path / "x.h5ad", "a") as file:
            for key in ["X/data", "X/indices", "layers/spliced/data", "layers/unspliced"]:
                plain = file.pop(key)
                file.create_dataset(key, data=plain[:], compression=compression).attrs.update(plain.attrs)
        return path / "x.h5ad"

    write.__name__ = name
    return write


def zarr_store(version):
    def write(path, counts):
        ad.io.write_elem(zarr.open_group(path / "x.zarr", mode="w", zarr_format=version), "/", scanpy_data(counts))
        return path / "x.zarr"

    write.__name__ = f"zarr_{version}"
    return write


def velocyto(path, counts):
    genes = {"Gene": counts.symbols, "Accession": counts.ids}
    return write_loom(path / "x.loom", counts.total, counts.star_layers, {"CellID": counts.cells("run_7K:?x")}, genes)


def starsolo(path, counts):
    folder = path / "Solo.out/Velocyto/filtered"
    for name, layer in counts.star_layers.items():
        write_mtx(folder / f"{name}.mtx", layer.T)
    write_lists(folder, counts.barcodes, counts.versioned, counts.symbols)
    return path / "Solo.out"


def old_starsolo(path, counts):
    entries = [
        f"{gene + 1} {cell + 1} {counts.spliced[cell, gene]:.0f} {counts.unspliced[cell, gene]:.0f} 0"
        for cell, gene in np.argwhere(counts.total)
    ]
    size = f"{len(counts.ids)} {len(counts.barcodes)} {len(entries)}"
    write_lines(path / "raw/matrix.mtx", ["%%MatrixMarket matrix coordinate integer general", "%", size, *entries])
    write_lists(path / "raw", counts.barcodes, counts.ids, counts.symbols)
    return path


def kb_folder(path, counts):
    start = path / "counts_unfiltered/cells_x_genes"
    for name, layer in (counts.kb_layers | {"total": counts.total}).items():
        write_mtx(start.with_suffix(f".{name}.mtx"), layer)
    for name, lines in [("barcodes", counts.barcodes), ("genes", counts.versioned), ("genes.names", counts.symbols)]:
        write_lines(start.with_suffix(f".{name}.txt"), lines)
    return path


def kb_lamanno(path, counts):
    for name, order in [("spliced", slice(None)), ("unspliced", slice(None, None, -1))]:
        write_mtx(path / f"{name}.mtx", getattr(counts, name)[order])
        write_lines(path / f"{name}.barcodes.txt", counts.barcodes[order])
        write_lines(path / f"{name}.genes.txt", counts.versioned)
    return path


def kb_h5ad(path, counts):
    frames = [pd.DataFrame(index=counts.barcodes), pd.DataFrame(index=counts.versioned)]
    ad.AnnData(counts.total, *frames, layers=counts.kb_layers).write_h5ad(path / "adata.h5ad")
    return path / "adata.h5ad"


def kb_loom(path, counts):
    cells = {"barcode": counts.barcodes}
    return write_loom(path / "adata.loom", counts.total, counts.kb_layers, cells, {"target_name": counts.versioned})


def alevin_fry(path, counts):
    forms = [counts.spliced - counts.ambiguous, counts.unspliced, counts.ambiguous]
    write_mtx(path / "alevin/quants_mat.mtx", np.hstack(forms))
    write_lines(path / "alevin/quants_mat_rows.txt", counts.barcodes)
    write_lines(path / "alevin/quants_mat_cols.txt", [id + form for form in ["", "-U", "-A"] for id in counts.ids])
    write_lines(path / "gene_id_to_name.tsv", map("\t".join, zip(counts.ids, counts.symbols, strict=True)))
    return path


FILTERS = {"zstd": hdf5plugin.Zstd(), "blosc": hdf5plugin.Blosc(cname="zstd"), "lz4": hdf5plugin.LZ4()}
WITHOUT_IDS = [seurat_export, r_table]
WITHOUT_SYMBOLS = [kb_lamanno, kb_h5ad, kb_loom]
WITH_SPLICING = [
    *(compressed(name, compression) for name, compression in FILTERS.items()),
    *map(zarr_store, [2, 3]),
    *[velocyto, starsolo, old_starsolo, kb_folder, alevin_fry],
    *WITHOUT_SYMBOLS,
]
TOOLS = [cell_ranger_h5, two_genomes, *WITHOUT_IDS, *WITH_SPLICING]


def pairs():
    """Each tool's own file alone, and with two others' splicing counts."""
    random = np.random.default_rng(18)
    for tool in TOOLS:
        if tool in WITH_SPLICING:
            yield pytest.param(tool, None, id=tool.__name__)
        others = [other for other in WITH_SPLICING if tool not in WITHOUT_IDS or other not in WITHOUT_SYMBOLS]
        for other in random.choice(others, 2, replace=False):
            yield pytest.param(tool, other, id=f"{tool.__name__}+{other.__name__}")


@pytest.fixture(scope="module")
def counts():
    data = forking_cells(60, 40)
    ids = np.array(ensembl_ids(data), object)
    symbols = np.array(data.var_names, object)
    symbols[20:27] = ["Aldx", "Y_rna", "Aldx", "Nkx2-2", "mt-Co1", ids[25], ids[26]]
    barcodes = np.array([cell[:-2] for cell in data.obs_names], object)
    return Counts(barcodes, ids, symbols, data.layers["spliced"], data.layers["unspliced"])


@pytest.mark.parametrize(("tool", "other"), list(pairs()))
def test_any_two_tools_give_the_same_counts(dynavelo, counts, tmp_path, request, tool, other):
    random = np.random.default_rng(list(request.node.name.encode()))

    def written(name, tool, genes):
        (tmp_path / name).mkdir()
        return tool(tmp_path / name, counts.select(random.permutation(60), genes))

    files = ["--rna", written("rna", tool, np.arange(40))]
    if other:
        # Without ids, only their order tells repeated symbols apart.
        genes = np.arange(40) if tool in WITHOUT_IDS else random.permutation(40)
        files += ["--splicing", written("splicing", other, genes)]
    notes = dynavelo("prepare", *files, "--no-qc", "--all-genes", "--out", tmp_path / "out")
    assert not other or ("60 of 60 cells" in notes and "40 of 40 genes" in notes)

    found = ad.read_h5ad(tmp_path / "out/rna.h5ad")
    found = found[pd.Index(found.obs_names.str.extract("([ACGT]{16})")[0]).get_indexer(counts.barcodes)]
    for layer, expected in [("counts", counts.total), ("spliced", counts.spliced), ("unspliced", counts.unspliced)]:
        np.testing.assert_array_equal(dense(found.layers[layer]), expected, layer)
    has_symbols = tool not in WITHOUT_SYMBOLS or other not in [None, *WITHOUT_SYMBOLS]
    assert found.var["is_tf"].iloc[:16].all() == has_symbols
