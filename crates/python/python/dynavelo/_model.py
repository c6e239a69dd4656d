from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypeAlias

import anndata as ad
import numpy as np
import pandas as pd

from . import _files, _native
from ._anndata import Cells, add_to, handover, modality_of, own_motifs
from ._call import Call, FileName, Genes, Name, Names, settings_of
from ._files import File
from ._lent import Lent

Stored: TypeAlias = Path | dict[str, bytes | Lent]
Response: TypeAlias = Literal["model", "j-delta-x", "j-x-prime", "j-jv", "f-x-prime", "difference", "knockout-field"]
OPENING = ("label", "precise", "tfs")


class Model:
    """A model with its cells, in memory or in a result folder.

    In every analysis, `label` names a column of cell types in place of the fit's, `tfs` replaces the built-in list
    of TFs, and `precise` takes finer solver steps for edits and derivatives. Where one takes other models, result
    folders will do too.
    """

    def __init__(self, result: FileName | dict[str, File]) -> None:
        self._result = result if isinstance(result, dict) else Path(result).absolute()

    def __repr__(self) -> str:
        return f"<dynavelo.Model of {self.record['cells']} cells, in {self.folder or 'memory'}>"

    @property
    def folder(self) -> Path | None:
        """Its result folder, unless it is in memory."""
        return self._result if isinstance(self._result, Path) else None

    @property
    def record(self) -> dict[str, Any]:
        """Its `run.json`: how it was made, and its figures under `quality`."""
        if isinstance(self._result, Path):
            return json.loads((self._result / "run.json").read_bytes())
        text = self._result["run.json"]
        assert isinstance(text, bytes)
        return json.loads(text)

    def files(self) -> dict[str, Any]:
        """Its tables and AnnData by name: `rna`, `training`, a forecaster's `forecast`, and so on."""
        return _files.by_name(self._read(self.record["files"]))

    def save(self, folder: FileName) -> None:
        """Writes a new result folder, which `load` and the command read."""
        if isinstance(self._result, Path):
            shutil.copytree(self._result, folder)
            return
        Path(folder).mkdir(parents=True)
        # With its record last, a folder is a result only once it is whole.
        for name in [*self.record["files"], "run.json"]:
            _files.write(self._result[name], Path(folder, name))

    def predict(
        self,
        rna: Cells,
        motif: Cells | None = None,
        *,
        label: str | None = None,
        layer: str | None = None,
        samples: int = 100,
        seed: int = 0,
        no_arrows: bool = False,
        layers: Names | None = None,
        no_check: bool = False,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> Model:
        """Adds results to other cells, and returns the same model with those cells. The options are as for `fit`.

        Cells that are normalised otherwise, or that the model cannot reconstruct, are refused unless `no_check`.
        """
        settings = settings_of(locals(), "rna", "motif")
        call = Call(out, force, threads, quiet)
        if motif is None and "motif.h5ad" in self.record["files"]:
            motif = own_motifs(rna)
        with handover(call, layer) as cells:
            files = _native.predict(
                self._stored(), cells.required(rna, "rna"), cells.optional(motif, "motif"), settings, call
            )
        return annotated(files, call, rna, motif)

    def velocities(self, states: pd.DataFrame, *, threads: int | None = None) -> pd.DataFrame:
        """The model's field at any states, such as a grid or edited cells.

        `states` has a column of log expression for each of the model's genes, and one named `motif:TF` for each motif.
        """
        names = [str(name) for name in states.columns]
        call = Call(threads=threads, quiet=True)
        features, values = _native.velocities(self._stored(), names, states.to_numpy(np.float32), call)
        return pd.DataFrame(values, index=states.index, columns=features)

    def networks(
        self,
        *,
        regulators: Genes = "all",
        targets: Genes | None = None,
        method: Literal["circuit", "regression", "jacobian", "knockout"] = "circuit",
        windows: int | None = None,
        path: Names | None = None,
        prior: FileName | None = None,
        informed_by: Others = (),
        versus: Model | FileName | None = None,
        graphml: bool = False,
        per_cell: bool = False,
        label: str | None = None,
        precise: bool = False,
        tfs: Genes | None = None,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> pd.DataFrame:
        """The network of each cell type, as `dynavelo grn` writes it.

        Args:
            regulators, targets: The genes; a TF brings its motifs. Without targets, a circuit gives its credible edges.
            method: What the score is made from.
            windows: Groups cells into this many windows of latent time, in place of cell types.
            path: Only the cells of these types, such as "A > B > C".
            prior: A table of candidate edges. The circuit weighs them; other methods keep only those.
            informed_by: Other samples of the tissue, mutants too, to fit the circuit to as well.
            versus: Returns the edges that are gained, lost or reversed in this other model.
            graphml, per_cell: Write the strongest edges for Cytoscape, or each cell's Jacobians, beside `out`.
        """
        settings = settings_of(locals(), "versus", "informed_by", *OPENING)
        call = Call(out, force, threads, quiet)
        other = None if versus is None else stored(versus)[0]
        files = _native.networks(
            self._stored(), stored(informed_by), other, settings, opening(label, precise, tfs), call
        )
        return table(files, call, "grn.csv" if versus is None else "edge_changes.csv")

    def edges(
        self,
        edges: Genes,
        *,
        path: Names = (),
        label: str | None = None,
        precise: bool = False,
        tfs: Genes | None = None,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> dict[str, Any]:
        """Chosen edges in each cell and along latent time: `edges_by_cell` and `edges_by_time`.

        Args:
            edges: Such as ["Foxo1>Cxcr4", "motif:Bcl6>Bcl2"], or a table of regulators and targets.
            path: Cell types such as "A > B > C", or a list of such paths. Default: one to each terminal state.
        """
        settings = settings_of(locals(), *OPENING)
        call = Call(out, force, threads, quiet)
        return folder(_native.edges(self._stored(), settings, opening(label, precise, tfs), call), call)

    def perturb(
        self,
        genes: Genes,
        observed: Others = (),
        *,
        dose: float = 0.0,
        overexpress: float | None = None,
        set: float | Iterable[float] = (),
        z_score: bool = False,
        response: Response = "model",
        pairs: bool = False,
        only: Literal["rna", "motif"] | None = None,
        group: Name | None = None,
        from_: Name | None = None,
        prior: FileName | None = None,
        informed_by: Others = (),
        paper: bool = False,
        samples: int = 0,
        seed: int = 0,
        per_cell: bool = False,
        no_arrows: bool = False,
        terminal: Names | None = None,
        shard: str | None = None,
        label: str | None = None,
        precise: bool = False,
        tfs: Genes | None = None,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> dict[str, Any]:
        """The files of `dynavelo perturb` by name: `lineages`, `effects`, `summary`, `cells` and so on.

        Args:
            genes: Each is a perturbation; "A+B" is both at once.
            observed: Animals that have the perturbation, to check the prediction against.
            dose: The share that stays: 0 is a knock-out, 0.5 a heterozygote.
            overexpress: Raises the genes to this quantile of the expressing cells.
            set: Sets them to one value, or one each; with `z_score`, in standard deviations from the mean.
            response: Where the change in velocity comes from. All but the first two need Dynamo's field.
            pairs: Adds every pair of the genes.
            only: Moves only a TF's RNA, or only its motif.
            group: Edits only the cells of this type.
            from_: Starts the edit at this cell type. It holds in later types too.
            prior, informed_by: Candidate edges and further samples for the circuit, as for `networks`.
            paper: Draws and ranks by the model's change in velocity, in place of the circuit's prediction.
            samples: Posterior samples per cell, fixed by `seed`; 0 uses the posterior means.
            per_cell: Adds every feature's change in every cell to `cells`.
            no_arrows: Leaves out arrows and fate shifts.
            terminal: The terminal cell types, which are the lineages, as for `trajectories`.
            shard: One slice of the screen, such as "2/8".
        """
        settings = settings_of(locals(), "observed", "informed_by", *OPENING)
        call = Call(out, force, threads, quiet)
        how = opening(label, precise, tfs)
        return folder(_native.perturb(self._stored(), stored(informed_by), stored(observed), settings, how, call), call)

    def trajectories(
        self,
        *,
        through: Names = (),
        onward: float | None = None,
        past: bool = False,
        draws: int = 50,
        free: bool = False,
        points: int = 101,
        seed: int = 0,
        genes: Genes | None = None,
        dose: float = 0.0,
        overexpress: float | None = None,
        path: Names = (),
        terminal: Names | None = None,
        versus: Model | FileName | None = None,
        label: str | None = None,
        precise: bool = False,
        tfs: Genes | None = None,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> dict[str, Any]:
        """The files of `dynavelo trajectory` by name: `trajectories`, `trends`, `drivers`, `fates` and so on.

        Args:
            through: Cells to generate trajectories through, or cell types for a late cell of each.
            onward: Follows each cell for this much latent time, in place of from time 0 to 1.
            past: Follows each cell only from time 0 to its own.
            draws, points: The paths through each cell, fixed by `seed`, and the points of each.
            free: Follows the model's own flow from posterior draws, in place of walks among the cells.
            genes: Each gets perturbed trajectories too, with `dose` or `overexpress` as for `perturb`.
            path: Cell types such as "A > B > C", or a list of such paths. Default: one to each terminal state.
            terminal: The terminal cell types, which later analyses use too. Default: the tips of the lineages.
            versus: Compares the trends with those of this other model.
        """
        settings = settings_of(locals(), "versus", *OPENING)
        call = Call(out, force, threads, quiet)
        other = None if versus is None else stored(versus)[0]
        return folder(_native.trajectories(self._stored(), other, settings, opening(label, precise, tfs), call), call)

    def least_action(
        self,
        start: Name,
        end: Name,
        *,
        label: str | None = None,
        tfs: Genes | None = None,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> tuple[pd.DataFrame, ad.AnnData]:
        """For Dynamo's field, the least action path between two cells or cell types.

        Returns the TFs by how far they move along it, and its points.
        """
        call = Call(out, force, threads, quiet)
        files = _native.least_action(self._stored(), str(start), str(end), opening(label, False, tfs), call)
        if out is None:
            return table(files, call, "path.csv"), _files.value_of(*files["path.points.h5ad"])
        return table(files, call, "path.csv"), ad.read_h5ad(Path(out).with_suffix(".points.h5ad"))

    def compare(
        self,
        other: Others,
        replicates: Others = (),
        *,
        label: str | None = None,
        precise: bool = False,
        tfs: Genes | None = None,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> pd.DataFrame:
        """The velocities that differ: those of `other` minus those of this animal and its `replicates`."""
        call = Call(out, force, threads, quiet)
        files = _native.compare(stored(self) + stored(replicates), stored(other), opening(label, precise, tfs), call)
        return table(files, call, "compare.csv")

    def rescue(
        self,
        wild_type: Others,
        replicates: Others = (),
        *,
        double_mutant: Others = (),
        genes: Genes | None = None,
        seed: int = 0,
        label: str | None = None,
        precise: bool = False,
        tfs: Genes | None = None,
        out: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
        quiet: bool = False,
    ) -> pd.DataFrame:
        """The knock-outs that would take this mutant and its `replicates` to wild type, best first.

        Args:
            double_mutant: Animals of a cross, whose true rescue rates are written beside `out`.
            genes: The candidates. Default: the TFs.
            seed: Fixes the random part of the ranges.
        """
        settings = settings_of(locals(), "wild_type", "replicates", "double_mutant", *OPENING)
        call = Call(out, force, threads, quiet)
        mutants = stored(self) + stored(replicates)
        files = _native.rescue(
            mutants, stored(wild_type), stored(double_mutant), settings, opening(label, precise, tfs), call
        )
        return table(files, call, "rescue.csv")

    def _read(self, names: list[str]) -> dict[str, File]:
        if isinstance(self._result, Path):
            return _files.read(self._result, names)
        return {name: self._result[name] for name in names}

    def _stored(self) -> Stored:
        if isinstance(self._result, Path):
            return self._result
        files = {name: file for name, file in self._result.items() if not isinstance(file, _native.Table)}
        return {name: file if isinstance(file, bytes) else Lent(name, file) for name, file in files.items()}


Others: TypeAlias = Model | FileName | Iterable[Model | FileName] | None


def stored(models: Others) -> list[Stored]:
    if isinstance(models, Model):
        return [models._stored()]
    if isinstance(models, str | os.PathLike):
        return [Path(models)]
    return [result for model in models or () for result in stored(model)]


def opening(label: str | None, precise: bool, tfs: Genes | None) -> str:
    return settings_of(locals())


def table(files: dict[str, Any], call: Call, name: str) -> pd.DataFrame:
    found = files[name][1] if call.folder is None else _native.read_table(call.folder)
    assert found is not None
    return _files.frame_of(found)


def folder(files: dict[str, Any], call: Call) -> dict[str, Any]:
    return _files.by_name(_files.built(files) if call.folder is None else _files.read(call.folder))


def annotated(files: dict[str, Any], call: Call, rna: Cells, motif: Cells | None) -> Model:
    """The model that a job made, after its results are added to the caller's objects."""
    model = Model(call.folder or _files.built(files))
    if call.folder is not None and not (call.folder / "run.json").exists():
        # One member of an ensemble leaves only its checkpoint.
        return model
    for role, data in [("rna", rna), ("motif", motif)]:
        if (own := modality_of(data, role)) is not None:
            add_to(own, model._read([f"{role}.h5ad"])[f"{role}.h5ad"])
    return model
