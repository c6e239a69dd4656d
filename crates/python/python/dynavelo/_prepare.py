"""From counts to model input."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from . import _files, _native
from ._anndata import Cells, Handover, handover, modality_of, own_motifs
from ._call import Call, FileName, Genes, settings_of


@dataclass
class Sample:
    """One of several samples. Its fields are as the arguments of `prepare`."""

    name: str | None
    rna: Cells
    genotype: str | None = None
    splicing: Cells | None = None
    motifs: Cells | None = None
    peaks: Cells | None = None
    annotations: FileName | None = None


def prepare(
    rna: Cells | None = None,
    *,
    splicing: Cells | None = None,
    motifs: Cells | None = None,
    peaks: Cells | None = None,
    annotations: FileName | None = None,
    samples: FileName | Iterable[Sample] | None = None,
    layer: str | None = None,
    seed: int = 0,
    min_genes: int | None = None,
    min_counts: float | None = None,
    max_counts: float | None = None,
    max_mito: float | None = None,
    no_qc: bool = False,
    target_sum: float | None = None,
    neighbours: int = 30,
    variable_genes: int = 2000,
    keep: Genes | None = None,
    tfs: Genes | None = None,
    all_genes: bool = False,
    min_tf_cells: int | None = None,
    velocity_model: Literal["stochastic", "steady-state"] = "stochastic",
    genome: FileName | None = None,
    motif_profiles: FileName | None = None,
    matches: FileName | None = None,
    peak_gc: FileName | None = None,
    gtf: FileName | None = None,
    motif_genes: FileName | None = None,
    smooth_motifs: int | None = None,
    out: FileName | None = None,
    force: bool = False,
    threads: int | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Turns counts into input for `fit`, and leaves its arguments as they are.

    Returns the AnnData `rna`, and with motifs the AnnData `motif` and the table `motifs`. Those of named samples are
    `NAME/rna` and `NAME/motif`.

    Args:
        rna: AnnData, MuData or a file, with counts or processed expression.
        splicing: Spliced and unspliced counts, if `rna` has no such layers.
        motifs: Motif z-scores.
        peaks: Fragment counts in peaks, to compute those from. Default: the peaks in `rna`.
        annotations: A table of cell annotations.
        samples: In place of those five, several samples or a sheet of them.
        layer: The layer that holds the counts or the expression; "raw" means .raw.
        seed: Fixes the UMAP and chromVAR's backgrounds.
        min_genes, min_counts, max_counts, max_mito: The cells to keep, unless `no_qc`. Default: 200, 1,000, 10,000 and
            25 percent.
        target_sum: The total to scale each cell to. Default: the median.
        neighbours: The size of a neighbourhood, with the cell itself.
        variable_genes: The number of highly variable genes.
        keep, all_genes: Genes to keep in any case, or all.
        tfs: Your own TFs, in place of the built-in list.
        min_tf_cells: A TF counts as expressed in this many cells.
        velocity_model: The model for the guide velocity.
        genome, motif_profiles: A FASTA file, and the motifs to scan its peaks for.
        matches, peak_gc: In their place, tables of each peak's motifs and GC content.
        gtf: A GTF file or Cell Ranger's features file, to link peaks to genes.
        motif_genes: A table with columns motif and gene, for names that are not understood.
        smooth_motifs: Cells to smooth scores over.
    """
    settings = settings_of(locals(), "rna", "splicing", "motifs", "peaks", "annotations", "samples")
    call = Call(out, force, threads, quiet)
    if samples is None and rna is not None:
        samples = [Sample(None, rna, None, splicing, motifs, peaks, annotations)]
    elif samples is None or any(given is not None for given in [rna, splicing, motifs, peaks, annotations]):
        raise TypeError("give either `rna` and what goes with it, or `samples`")
    scores_peaks = matches is not None or motif_profiles is not None
    with handover(call, layer) as cells:
        if isinstance(samples, str | os.PathLike):
            files = _native.prepare(Path(samples), settings, call)
        else:
            files = _native.prepare([handed(sample, cells, scores_peaks) for sample in samples], settings, call)
    if call.folder is None:
        return _files.by_name(_files.built(files))
    names = json.loads((call.folder / "prepare.json").read_bytes())["files"]
    return _files.by_name(_files.read(call.folder, names))


def handed(sample: Sample, cells: Handover, scores_peaks: bool) -> Sample:
    """With a MuData's motifs or peaks, unless others are given."""
    motifs = sample.motifs
    peaks = sample.peaks
    if motifs is None and not scores_peaks:
        motifs = own_motifs(sample.rna)
    if peaks is None and scores_peaks and hasattr(sample.rna, "mod") and modality_of(sample.rna, "peaks") is not None:
        peaks = sample.rna
    return replace(
        sample,
        rna=cells.required(sample.rna, "rna"),
        splicing=cells.optional(sample.splicing, "rna"),
        motifs=cells.optional(motifs, "motif"),
        peaks=cells.optional(peaks, "peaks"),
    )
