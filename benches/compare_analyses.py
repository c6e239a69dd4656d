"""Times whole `dynavelo` commands at paper scale beside the tuned PyTorch baseline, on the same threads.

The baseline pays one forward pass for each Jacobian column and each knock-out. Its pass is timed
before and after each command, and the faster one counts.
needs: cargo build --release; pip install -r benches/requirements.txt
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from compare import PAPER_SCALE, ROOT, pytorch_seconds, run
from compare_prepare import measure

CELLS, GENES, MOTIFS = 7166, 3000, 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    parser.add_argument("--skip-baseline-fit", action="store_true", help="it takes minutes")
    args = parser.parse_args()
    threads = str(os.cpu_count())
    print("| Work | PyTorch, s | dynavelo, s | Ratio | dynavelo, GB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        run([args.binary, "simulate", "--out", folder, *PAPER_SCALE])
        rna, motif, fit = (f"{folder}/{name}" for name in ["rna.h5ad", "motif.h5ad", "fit"])

        def show(work: str, theirs: float, ours: tuple[float, float]) -> None:
            print(f"| {work} | {theirs:.0f} | {ours[0]:.1f} | {theirs / ours[0]:.1f} | {ours[1]:.2f} |", flush=True)

        ours = measure([args.binary, "fit", "--rna", rna, "--motifs", motif, "--out", fit])
        baseline = [sys.executable, "benches/torch_baseline.py", "fit", rna, motif]
        show("fit", float("nan") if args.skip_baseline_fit else json.loads(run(baseline))["seconds"], ours)
        network = ["grn", fit, "--targets", "all", "--out", f"{folder}/grn.csv"]
        screen = ["perturb", fit, "--genes", "all", "--paper", "--out", f"{folder}/screen"]
        jobs = [("grn: all edges of each cell type", GENES + MOTIFS, network), ("perturb: all genes", GENES, screen)]
        passes = [pytorch_seconds(Path(folder), threads)["pass_512_cells"]]
        for work, count, words in jobs:
            ours = measure([args.binary, *words])
            passes.append(pytorch_seconds(Path(folder), threads)["pass_512_cells"])
            show(work, count * CELLS * min(passes[-2:]) / 512, ours)


if __name__ == "__main__":
    main()
