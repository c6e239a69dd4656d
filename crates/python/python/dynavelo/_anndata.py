"""AnnData and MuData into a job, and results back into them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import anndata as ad
import numpy as np

from . import _files, _native
from ._call import Call
from ._lent import Lent

# AnnData, MuData, or the name of a file.
Cells: TypeAlias = Any


def modality_of(data: Cells, role: str) -> ad.AnnData | None:
    """The AnnData itself, or the modality of a MuData that holds `rna`, `motif` or `peaks`."""
    if isinstance(data, ad.AnnData):
        return data
    name = _native.modality_among(role, list(getattr(data, "mod", [])))
    return None if name is None else data.mod[name]


class Handover:
    """Cells are lent from memory, unless the job writes a folder, whose files are copies of its inputs."""

    def __init__(self, scratch: Path | None, layer: str | None) -> None:
        self.scratch = scratch
        self.expression_keys = {"X", f"layers/{layer}"}

    def required(self, data: Cells, role: str) -> Path | Lent:
        if isinstance(data, str | os.PathLike):
            if self.scratch is not None or Path(data).suffix != ".h5ad" or not Path(data).is_file():
                return Path(data)
            # So that the result has all of its entries, and not only its matrices and columns.
            data = ad.read_h5ad(data)
        if not isinstance(data, ad.AnnData) and not hasattr(data, "mod"):
            raise TypeError(f"the {role} data must be AnnData, MuData or a file's name, not {type(data).__name__}")
        own = modality_of(data, role)
        if own is None:
            raise _native.DynaveloError(f"cannot tell which of {list(data.mod)} holds the {role} data; give it alone")
        if self.scratch is not None:
            return self.written(data, role, self.scratch)
        if own is data:
            return Lent(f"the {role} data", own, copied=self.expression_keys)
        # MuData repeats each modality's own columns as `rna:name`.
        shared = [column for column in data.obs if ":" not in column and column not in own.obs]
        return Lent(f"the {role} data", own, data.obs[shared].reindex(own.obs_names), self.expression_keys)

    def optional(self, data: Cells | None, role: str) -> Path | Lent | None:
        return None if data is None else self.required(data, role)

    @staticmethod
    def written(data: Cells, role: str, scratch: Path) -> Path:
        path = Path(tempfile.mkdtemp(dir=scratch), role)
        if isinstance(data, ad.AnnData):
            _files.write(data, path)
        elif role == "rna":
            data.write_h5mu(path)
        else:
            _files.write(modality_of(data, role), path)
        return path


@contextmanager
def handover(call: Call, layer: str | None = None) -> Iterator[Handover]:
    if call.out is None:
        yield Handover(None, layer)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            yield Handover(Path(scratch), layer)


def own_motifs(rna: Cells) -> Cells | None:
    """A MuData itself, if it has motif scores."""
    return rna if hasattr(rna, "mod") and modality_of(rna, "motif") is not None else None


def add_to(data: ad.AnnData, result: ad.AnnData) -> None:
    """Adds the results, and whatever else the job computed. Genes that a fit of raw counts dropped get NaN."""
    results = {*result.uns["dynavelo_keys"], "uns/dynavelo_keys"}
    same_genes = result.var_names.equals(data.var_names)
    places = np.arange(data.n_vars) if same_genes else result.var_names.get_indexer(data.var_names)
    for slot in ["obs", "var", "layers", "obsm", "obsp", "uns"]:
        own = getattr(data, slot)
        for name, value in getattr(result, slot).items():
            is_result = f"{slot}/{name}" in results
            if not is_result and (name is None or name in own or name == "mudata"):
                continue
            if same_genes or slot not in ["var", "layers"]:
                own[name] = value.array.copy() if slot in ["obs", "var"] else value
            elif slot == "var" and value.dtype == bool:
                own[name] = (places >= 0) & value.to_numpy()[places]
            elif slot == "layers" and (is_result or name == "Ms"):
                own[name] = np.where(places >= 0, value[:, places], np.float32("nan"))
