"""Small invented samples, and the files that common tools would write for them."""

import gzip

import anndata as ad
import h5py
import numpy as np
import pandas as pd
from scipy import io, sparse

TFS = "Pax4 Pdx1 Isl1 Sox9 Klf5 Cebpa Spi1 Gata1 Foxo1 Bcl6 Tfap2b Smad2 Smad3 Arnt Runx1 Sox2".split()


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def forking_cells(cells=300, genes=120, seed=0, depth=1500):
    """A stem type that forks in two, with unspliced counts running ahead of spliced ones."""
    wiring = np.random.default_rng(1)
    onset = wiring.uniform(0.1, 0.9, genes)
    side = wiring.integers(0, 3, genes)
    rises = wiring.random(genes) < 0.6
    size = wiring.lognormal(0, 0.4, genes)
    random = np.random.default_rng(100 + seed)
    time = random.random(cells)
    fork = random.integers(1, 3, cells)

    def level(at):
        switch = 1 / (1 + np.exp(-10 * (at[:, None] - np.where(side > 0, 0.45 + onset / 2, onset))))
        switch = switch * ((side == 0) | (side == fork[:, None]))
        return size * (0.08 + np.where(rises, switch, 1 - switch))

    scale = depth / level(time).sum(1).mean()
    spliced = random.poisson(scale * level(time)).astype("f4")
    unspliced = random.poisson(0.35 * scale * level(time + 0.1)).astype("f4")
    kind = np.select([time < 0.25, time < 0.6, fork == 1], ["Stem", "Mid", "EndA"], "EndB")
    barcodes = ["".join(random.choice(list("ACGT"), 16)) + "-1" for _ in time]
    return ad.AnnData(
        spliced + unspliced,
        layers={"spliced": spliced, "unspliced": unspliced},
        obs=pd.DataFrame({"celltype": pd.Categorical(kind), "time": time}, index=barcodes),
        var=pd.DataFrame(index=TFS + [f"Gx{gene}" for gene in range(len(TFS), genes)]),
    )


def ensembl_ids(data):
    return [f"ENSMUSG{gene + 1:011d}" for gene in range(data.n_vars)]


def without_layers(data):
    return ad.AnnData(data.X.copy(), obs=data.obs.copy(), var=data.var.copy())


def log_normalised(data):
    data = data.copy()
    totals = data.X.sum(1, keepdims=True)
    data.X = np.log1p(data.X / totals * np.median(totals)).astype("f4")
    return data


def motif_scores(data, names):
    """Motifs by cells, as R exports them. Each follows the gene at its place."""
    levels = np.log1p(data.X[:, : len(names)])
    return pd.DataFrame(((levels - levels.mean(0)) / levels.std(0)).T, index=names, columns=data.obs_names)


def write_loom(path, total, layers, cells, genes):
    with h5py.File(path, "w") as file:
        file["matrix"] = total.T
        for name, layer in layers.items():
            file[f"layers/{name}"] = layer.T
        for group, attributes in [("col_attrs", cells), ("row_attrs", genes)]:
            for name, values in attributes.items():
                file[f"{group}/{name}"] = np.array(list(values), "S")
    return path


def velocyto_loom(path, data, cells=None, ids=None):
    cells = [f"run:{cell[:-2]}x" for cell in data.obs_names] if cells is None else cells
    genes = {"Gene": data.var_names} | ({} if ids is None else {"Accession": ids})
    layers = {name: data.layers[name] for name in ["spliced", "unspliced"]}
    return write_loom(path, data.X, layers, {"CellID": cells}, genes)


def opened(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return (gzip.open if path.suffix == ".gz" else open)(path, "wb")


def write_mtx(path, counts):
    with opened(path) as file:
        io.mmwrite(file, sparse.coo_matrix(counts.astype(int)))


def write_lines(path, lines):
    with opened(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def write_lists(folder, cells, ids, symbols, ending=""):
    write_lines(folder / f"barcodes.tsv{ending}", cells)
    rows = zip(ids, symbols, strict=True)
    write_lines(folder / f"features.tsv{ending}", [f"{id}\t{symbol}\tGene Expression" for id, symbol in rows])


def ranger_folder(folder, counts, cells, ids, symbols):
    write_mtx(folder / "matrix.mtx.gz", counts.T)
    write_lists(folder, cells, ids, symbols, ".gz")
    return folder


def ranger_group(file, name, counts, texts):
    matrix = sparse.csr_matrix(counts.astype("i4"))
    for key in ["data", "indices", "indptr"]:
        file[f"{name}/{key}"] = getattr(matrix, key)
    for key, values in texts.items():
        file[f"{name}/{key}"] = np.array(list(values), "S")
