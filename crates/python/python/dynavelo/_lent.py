"""AnnData, handed to a native job entry by entry."""

from collections.abc import Collection
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

SLOTS = ["layers", "obsm", "varm", "obsp", "varp", "uns"]


class Lent:
    """`shared` has further columns of the cells. A result gets its own copy of the entries at `copied`."""

    def __init__(
        self, name: str, data: ad.AnnData, shared: pd.DataFrame | None = None, copied: Collection[str] = ()
    ) -> None:
        data = data.to_memory() if data.isbacked else data
        self.name = name
        self.cells = [str(cell) for cell in data.obs_names]
        self.features = [str(feature) for feature in data.var_names]
        self.copied = copied
        self.entries: dict[str, Any] = {} if data.X is None else {"X": data.X}
        for slot, frame in [("obs", data.obs), ("obs", shared), ("var", data.var)]:
            if frame is not None:
                self.entries |= {f"{slot}/{column}": frame[column] for column in frame}
        for slot in SLOTS:
            # anndata lists X among the layers, under None.
            self.entries |= {f"{slot}/{key}": value for key, value in getattr(data, slot).items() if key is not None}
        if data.raw is not None:
            self.entries |= {"raw/X": data.raw.X, "raw/var": data.raw.var}
            self.entries |= {f"raw/var/{column}": data.raw.var[column] for column in data.raw.var}
        self.keys = list(self.entries)

    def original(self, key: str) -> Any:
        value = self.entries[key]
        if isinstance(value, pd.Series):
            return value.array.copy()
        return value.copy() if key in self.copied else value

    def element(self, key: str) -> tuple[str, Any]:
        """The entry's kind, and its parts in the types that the job has."""
        value = self.entries[key]
        if key == "raw/var":
            return "text", [str(gene) for gene in value.index]
        if isinstance(value, pd.Series):
            return column_parts(value)
        if key.startswith("uns/"):
            is_list = isinstance(value, list | np.ndarray) and all(isinstance(text, str) for text in np.ravel(value))
            return ("text", [str(text) for text in np.ravel(value)]) if is_list else ("other", None)
        return matrix_parts(value)


def column_parts(column: pd.Series) -> tuple[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = column_parts(column.cat.categories.to_series())
        return "categories", (names, column.cat.codes.to_numpy(np.int64), bool(column.cat.ordered))
    if column.dtype.kind == "f":
        return "numbers", column.to_numpy(np.float64, na_value=np.nan)
    missing = column.isna().to_numpy()
    values: tuple[str, Any]
    if column.dtype.kind == "b":
        values = "flags", column.to_numpy(bool, na_value=False)
    elif column.dtype.kind in "iu":
        values = "integers", column.to_numpy(np.int64, na_value=0)
    else:
        values = "text", ["" if is_missing else str(text) for text, is_missing in zip(column, missing, strict=True)]
    has_mask = isinstance(column.array, pd.arrays.BooleanArray | pd.arrays.IntegerArray)
    return ("nullable", (values, missing)) if has_mask or missing.any() else values


def matrix_parts(matrix: Any) -> tuple[str, Any]:
    if sparse.issparse(matrix):
        rows = sparse.csr_array(matrix)
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        values = np.ascontiguousarray(rows.data, np.float32)
        return "sparse", (rows.shape[1], rows.indptr.astype(np.uintp), rows.indices.astype(np.uint32), values)
    values = np.asarray(matrix)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        return "other", None
    return "dense", values.astype(np.float32, copy=False)
