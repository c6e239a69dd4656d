"""The jobs that make a model."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from . import _files, _native
from ._anndata import Cells, handover, own_motifs
from ._call import Call, FileName, Genes, Name, Names, settings_of
from ._model import Model, annotated


def fit(
    rna: Cells,
    motif: Cells | None = None,
    *,
    label: str | None = None,
    layer: str | None = None,
    guide: str = "velocity",
    root: Name | None = None,
    transitions: str | Iterable[str] = (),
    no_check: bool = False,
    batch: str | None = None,
    representation: str | None = None,
    ensemble: int = 1,
    member: int | None = None,
    merge: Iterable[FileName] = (),
    method: Literal["dynavelo", "dynamo"] = "dynavelo",
    recipe: Literal["anchored", "paper"] = "anchored",
    kl: float | None = None,
    samples: int = 100,
    seed: int = 0,
    no_arrows: bool = False,
    layers: Names | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    resume: bool = False,
    out: FileName | None = None,
    force: bool = False,
    threads: int | None = None,
    quiet: bool = False,
) -> Model:
    """Trains on cells, adds the results to them, and returns the model.

    Args:
        rna: AnnData, MuData or a file, with log-normalised expression, or counts with splicing layers.
        motif: Motif z-scores of the same cells. Default: a MuData's motif modality.
        label: The column of cell types. Default: "celltype", if there is one.
        layer: The layer that holds the expression, if it is not X.
        guide: A layer of RNA velocities, or a column of pseudotimes or collection times.
        root: The cell type that cells start from.
        transitions: Known changes of cell type, such as "A > B > {C, D}".
        no_check: Trains even if the guide is noise, or contradicts the root or a transition.
        batch: The column of donors or batches.
        representation: The entry of obsm in which to look for neighbours.
        ensemble: The networks to train.
        member, merge: Train one member into `out`, or make the result from the folders of all.
        method: The latent neural ODE, or Dynamo's vector field, which takes RNA alone.
        recipe: The loss and the schedule.
        kl, epochs, learning_rate, batch_size: In place of the recipe's.
        samples: Posterior samples per cell; 0 uses the posterior means.
        seed: Fixes every random choice.
        no_arrows: Leaves out the velocity graph and arrows.
        layers: The layers of results to add, such as "vx_pred_mean". Default: all.
        resume: Goes on from the checkpoint that an interrupted fit left in `out`.
    """
    settings = settings_of(locals(), "rna", "motif")
    call = Call(out, force, threads, quiet)
    if motif is None and method != "dynamo":
        motif = own_motifs(rna)
    with handover(call, layer) as cells:
        files = _native.fit(cells.required(rna, "rna"), cells.optional(motif, "motif"), settings, call)
    return annotated(files, call, rna, motif)


def forecast(
    rna: Cells | None = None,
    *,
    earlier: Cells | None = None,
    later: Cells | None = None,
    gene_names: FileName | None = None,
    labelled: str | None = None,
    total: str | None = None,
    label_time: str | None = None,
    label: str | None = None,
    steps: int | None = None,
    clamp: Mapping[str, float] | None = None,
    regulators: Genes | None = None,
    most_zeros: float = 0.98,
    most_variable: float = 1.0,
    ensemble: int = 5,
    check_stability: bool = False,
    epochs: int = 10,
    learning_rate: float | None = None,
    batch_size: int = 100,
    seed: int = 0,
    out: FileName | None = None,
    force: bool = False,
    threads: int | None = None,
    quiet: bool = False,
) -> Model:
    """Trains RNAForecaster. The model's `files()` have `forecast`, `variable_genes` and any `regulation`.

    Args:
        rna: Cells with spliced and unspliced layers, or with `labelled`, from metabolic labelling.
        earlier, later: In its place, the same cells at two times.
        gene_names: A file of names, if those two are text matrices without any.
        labelled, total: The layers of labelled counts, and of total counts if those are not X.
        label_time: The column of labelling times, if they differ.
        label: The column of cell types.
        steps: How far to forecast. Default: 1 for splicing, and otherwise 6.
        clamp: Genes to hold at a log expression through the forecast.
        regulators: Genes to knock out, each in a forecast of its own.
        most_zeros: Leaves out genes that are zero in a larger share of the cells.
        most_variable: Keeps only this share of the other genes, by variance.
        ensemble: The networks to train; a forecast is their median.
        check_stability: Trains a network again if it runs away within 50 steps.
        epochs, learning_rate, batch_size, seed: The training.
    """
    settings = settings_of(locals(), "rna", "earlier", "later")
    call = Call(out, force, threads, quiet)
    with handover(call) as cells:
        files = _native.forecast(
            cells.optional(rna, "rna"), cells.optional(earlier, "rna"), cells.optional(later, "rna"), settings, call
        )
    return Model(call.folder or _files.built(files))


def load(folder: FileName) -> Model:
    """Opens a result folder."""
    if not Path(folder, "run.json").is_file():
        raise FileNotFoundError(f"{folder} is not a result folder: it has no run.json")
    return Model(folder)
