"""Scores fates beside CellRank's, against the exit that each simulated cell went on to take.

CellRank gets its usual kernel, on the guide's velocities, and dynavelo's terminal cells.
needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import tempfile
from pathlib import Path

import anndata as ad
import cellrank as cr
import numpy as np
from compare import ROOT, run


def cellrank_fates(cells: ad.AnnData, ours: ad.AnnData) -> np.ndarray:
    velocity = cr.kernels.VelocityKernel(cells).compute_transition_matrix(show_progress_bar=False)
    similarity = cr.kernels.ConnectivityKernel(cells).compute_transition_matrix()
    estimator = cr.estimators.GPCCA(0.8 * velocity + 0.2 * similarity)
    estimator.set_terminal_states(ours.obs["terminal_state"])
    estimator.compute_fate_probabilities(use_petsc=False, show_progress_bar=False)
    return np.asarray(estimator.fate_probabilities[list(ours.obs["terminal_state"].cat.categories)].X)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    parser.add_argument("results", nargs="+", type=Path, help="fits of simulations, as the accuracy benchmark leaves")
    args = parser.parse_args()
    cr.settings.verbosity = 0
    for result in args.results:
        with tempfile.TemporaryDirectory() as folder:
            run([args.binary, "trajectory", str(result), "--out", folder])
            ours = ad.read_h5ad(f"{folder}/fates.h5ad")
        cells = ad.read_h5ad(result / "rna.h5ad")
        exits = [name.removeprefix("late ") for name in ours.obs["terminal_state"].cat.categories]
        taken = np.stack([cells.obs["fate"] == name for name in exits], axis=1)
        own, peer = (
            ((fates - taken)[taken.any(axis=1)] ** 2).sum(axis=1).mean()
            for fates in [ours.obsm["fate_probabilities"], cellrank_fates(cells, ours)]
        )
        print(f"{result.name}: dynavelo {own:.3f}, CellRank {peer:.3f}, ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
