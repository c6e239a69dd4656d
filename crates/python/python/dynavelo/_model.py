from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import anndata as ad
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ._anndata import add_results, write
from ._commands import run

Result = TypeVar("Result")
NAMES = ["group", "feature", "gene", "regulator", "target", "perturbation", "path", "fate", "from", "to"]


def read_table(path: Path) -> pd.DataFrame:
    """Names stay text, also `NA` and `1`. The apostrophe that guards spreadsheets is taken off."""
    # pandas' own reader would take a fifth of a large job's time.
    types = dict.fromkeys(NAMES, pa.dictionary(pa.int32(), pa.string()))
    conversion = csv.ConvertOptions(column_types=types, null_values=[""], auto_dict_encode=True)
    found = csv.read_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=conversion)
    fields = [field.with_type(pa.float64()) if field.type == pa.null() else field for field in found.schema]
    table = found.cast(pa.schema(fields)).to_pandas()
    for column in table.columns.intersection(NAMES):
        table[column] = table[column].cat.rename_categories(
            table[column].cat.categories.str.replace(r"^'(?=[=+@-])", "", regex=True)
        )
    return table


def folders(models: Model | Iterable[Model] | None) -> list[Path]:
    return [model.folder for model in ([models] if isinstance(models, Model) else models or [])]


class Model:
    """A model with its cells: a result folder, which is temporary until it is saved."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()

    def __repr__(self) -> str:
        return f"dynavelo.Model({str(self.folder)!r})"

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a new result folder, which `load` and the command read."""
        shutil.copytree(self.folder, folder)

    def predict(self, rna: Any, motif: ad.AnnData | None = None, **options: Any) -> Model:
        """Adds results to other cells, and returns the same model with those cells."""
        return applied("predict", rna, motif, model=self.folder, **options)

    def networks(self, **options: Any) -> pd.DataFrame:
        """The table of `dynavelo grn`."""
        return self._job("grn", "grn.csv", read_table, self.folder, **options)

    def perturb(
        self, genes: str | Iterable[str], observed: Model | Iterable[Model] | None = None, **options: Any
    ) -> dict[str, Any]:
        """The files of `dynavelo perturb` by name: `effects`, `summary`, `cells` and so on."""
        return self._job("perturb", "out", read_folder, self.folder, genes=genes, observed=folders(observed), **options)

    def trajectories(self, **options: Any) -> dict[str, Any]:
        """The files of `dynavelo trajectory` by name: `trajectories`, `trends`, `drivers`, `fates` and so on."""
        return self._job("trajectory", "out", read_folder, self.folder, **options)

    def compare(self, other: Model | Iterable[Model], replicates: Iterable[Model] = (), **options: Any) -> pd.DataFrame:
        """The table of `dynavelo compare`: `other` minus this animal and its `replicates`."""
        sides = [",".join(map(str, folders(side))) for side in ([self, *replicates], other)]
        return self._job("compare", "compare.csv", read_table, *sides, **options)

    def rescue(
        self, wild_type: Model | Iterable[Model], replicates: Iterable[Model] = (), **options: Any
    ) -> pd.DataFrame:
        """The table of `dynavelo rescue`, for this mutant and its `replicates`."""
        return self._job(
            "rescue",
            "rescue.csv",
            read_table,
            mutant=folders([self, *replicates]),
            wild_type=folders(wild_type),
            **options,
        )

    @staticmethod
    def _job(command: str, name: str, read: Callable[[Path], Result], *words: object, **options: Any) -> Result:
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(options.pop("out", None) or Path(scratch, name))
            run(command, *words, out=out, **{key: getattr(value, "folder", value) for key, value in options.items()})
            return read(out)


def read_folder(folder: Path) -> dict[str, Any]:
    tables = {path.stem: read_table(path) for path in folder.glob("*.csv")}
    return tables | {path.stem + "_adata" * (path.stem in tables): ad.read_h5ad(path) for path in folder.glob("*.h5ad")}


def applied(
    command: str, rna: Any, motif: ad.AnnData | None, out: str | os.PathLike[str] | None = None, **options: Any
) -> Model:
    model = Model(out or tempfile.mkdtemp(prefix="dynavelo-"))
    if out is None:
        weakref.finalize(model, shutil.rmtree, model.folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        run(
            command,
            rna=write(rna, Path(scratch, "rna")),
            motifs=write(motif, Path(scratch, "motif")),
            out=model.folder,
            **options,
        )
    add_results(model.folder, rna, motif)
    return model


def fit(rna: Any, motif: ad.AnnData | None = None, **options: Any) -> Model:
    """Trains on an AnnData or a MuData, adds the results to it and to `motif`, and returns the model."""
    return applied("fit", rna, motif, **options)


def load(folder: str | os.PathLike[str]) -> Model:
    """Opens a result folder."""
    if not Path(folder, "run.json").is_file():
        raise FileNotFoundError(f"{folder} is not a result folder: it has no run.json")
    return Model(folder)
