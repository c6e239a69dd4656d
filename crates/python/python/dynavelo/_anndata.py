"""AnnData and MuData to files, and results back into them."""

import json
from pathlib import Path
from typing import Any

import anndata as ad
import h5py
import numpy as np


def write(data: Any, path: Path) -> Path | None:
    if data is None:
        return None
    if hasattr(data, "mod"):
        data.write_h5mu(path)
    else:
        # `write_h5ad` would turn the caller's text columns into categories.
        with h5py.File(path, "w") as file:
            ad.io.write_elem(file, "/", data)
    return path


def add_results(folder: Path, rna: Any, motif: Any) -> None:
    inputs = json.loads((folder / "run.json").read_text())["inputs"]
    for name, source, data in zip(["rna", "motif"], inputs, [rna, rna if motif is None else motif], strict=False):
        with h5py.File(folder / f"{name}.h5ad") as file:
            add_to(data if source["modality"] is None else data.mod[source["modality"]], file)


def add_to(data: ad.AnnData, file: h5py.File) -> None:
    """Copies the results, and whatever else the file gained. Genes that a fit of raw counts dropped get NaN."""
    results = {*ad.io.read_elem(file["uns/dynavelo_keys"]), "uns/dynavelo_keys"}
    genes = ad.io.read_elem(file["var"]).index
    same_genes = genes.equals(data.var_names)
    for slot in ["obs", "var", "layers", "obsm", "obsp", "uns"]:
        own, stored = getattr(data, slot), file.get(slot, {})
        for name in stored.attrs["column-order"] if slot in ["obs", "var"] else stored:
            key = f"{slot}/{name}"
            if key not in results and (name in own or name == "mudata" or (slot == "layers" and not same_genes)):
                continue
            if same_genes or slot not in ["var", "layers"]:
                own[name] = ad.io.read_elem(file[key])
            elif slot == "layers":
                places = genes.get_indexer(data.var_names)
                own[name] = np.where(places >= 0, file[key][()][:, places], np.float32("nan"))
