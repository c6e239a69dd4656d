"""A job's files as Python objects, from memory or from disk."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import anndata as ad
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from . import _native

File: TypeAlias = bytes | _native.Table | ad.AnnData


def built(files: dict[str, tuple[str, Any]]) -> dict[str, File]:
    return {name: value_of(kind, parts) for name, (kind, parts) in files.items()}


def value_of(kind: str, parts: Any) -> Any:
    match kind:
        case "anndata":
            return anndata_of(*parts)
        case "sparse":
            columns, starts, indices, values = parts
            return sparse.csr_matrix((values, indices, starts), shape=(len(starts) - 1, columns))
        case "categories":
            names, codes, is_ordered = parts
            return pd.Categorical.from_codes(codes, pd.Index(value_of(*names)), ordered=is_ordered)
        case "nullable":
            values, missing = parts
            column = pd.array(value_of(*values))
            column[missing] = pd.NA
            return column
        case "text":
            return np.array(parts, dtype=object)
        case "json":
            return json.loads(parts)
        case _:
            return parts


def anndata_of(cells: list[str], features: list[str], entries: list[tuple[str, tuple[str, Any]]]) -> ad.AnnData:
    slots: dict[str, dict[str, Any]] = {}
    for key, (kind, parts) in entries:
        slot, _, name = key.partition("/")
        # Its data frame has these columns already.
        if not key.startswith("raw/var/"):
            slots.setdefault(slot, {})[name] = value_of(kind, parts)
    return ad.AnnData(
        X=slots.pop("X", {}).get(""),
        obs=pd.DataFrame(slots.pop("obs", {}), index=cells),
        var=pd.DataFrame(slots.pop("var", {}), index=features),
        **slots,
    )


def frame_of(table: _native.Table) -> pd.DataFrame:
    """Names are categories, so they stay text, also `NA` and `1`."""
    return pd.DataFrame({heading: value_of(*parts) for heading, parts in table.columns()}, copy=False)


def read(folder: Path, names: Iterable[str] | None = None) -> dict[str, File]:
    """The tables and the AnnData among these files, or among all in the folder."""
    files: dict[str, File] = {}
    for name in sorted(path.name for path in folder.iterdir()) if names is None else names:
        if name.endswith(".h5ad"):
            files[name] = ad.read_h5ad(folder / name)
        elif name.endswith(".csv") and (table := _native.read_table(folder / name)):
            files[name] = table
    return files


def by_name(files: dict[str, File]) -> dict[str, Any]:
    """Without their endings. Where a table has the name too, the AnnData's ends in `_adata`."""
    tables = {
        name.rpartition(".")[0]: frame_of(file) for name, file in files.items() if isinstance(file, _native.Table)
    }
    cells = {name.removesuffix(".h5ad"): file for name, file in files.items() if isinstance(file, ad.AnnData)}
    return tables | {name + "_adata" * (name in tables): data for name, data in cells.items()}


def write(file: File, path: Path) -> None:
    if isinstance(file, bytes):
        path.write_bytes(file)
    elif isinstance(file, _native.Table):
        file.write(path)
    else:
        # `write_h5ad` would turn the caller's text columns into categories.
        with h5py.File(path, "w") as stored, ad.settings.override(allow_write_nullable_strings=True):
            ad.io.write_elem(stored, "/", file)
