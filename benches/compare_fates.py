"""Times fate probabilities beside CellRank's default solver, on the same transitions and terminal states.

dynavelo's time is that of `cargo bench --bench fates`; both are the fastest of three.
needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import tempfile
import time

import anndata as ad
import cellrank as cr
from compare import ROOT, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    parser.add_argument("--cells", default="7166")
    args = parser.parse_args()
    cr.settings.verbosity = 0
    with tempfile.TemporaryDirectory() as folder:
        run([args.binary, "simulate", "--out", folder, "--cells", args.cells, "--seed", "101"])
        files = ["--rna", f"{folder}/rna.h5ad", "--motifs", f"{folder}/motif.h5ad"]
        run([args.binary, "fit", *files, "--samples", "0", "--out", f"{folder}/fit"])
        run([args.binary, "trajectory", f"{folder}/fit", "--out", folder])
        fates, times = ad.read_h5ad(f"{folder}/fates.h5ad"), []
        estimator = cr.estimators.GPCCA(cr.kernels.PrecomputedKernel(fates, obsp_key="transitions"))
        estimator.set_terminal_states(fates.obs["terminal_state"])
        for _ in range(3):
            began = time.perf_counter()
            estimator.compute_fate_probabilities(use_petsc=False, show_progress_bar=False)
            times.append(time.perf_counter() - began)
        ours = float(run(["cargo", "bench", "--quiet", "--bench", "fates"], DYNAVELO_BENCH_DATA=folder))
    error = abs(estimator.fate_probabilities.X - fates.obsm["fate_probabilities"]).max()
    theirs = min(times)
    print(f"CellRank {theirs:.3f} s, dynavelo {ours:.3f} s: {theirs / ours:.1f} times as fast, within {error:.1e}.")


if __name__ == "__main__":
    main()
