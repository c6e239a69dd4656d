"""Times each command as a whole process, on simulations of growing size.

needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import tempfile
from pathlib import Path

from compare_prepare import ROOT, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", nargs="+", default=["10000", "100000"])
    parser.add_argument("--genes", default="3000")
    parser.add_argument("--tfs", default="200")
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    args = parser.parse_args()
    print("| Cells | prepare | fit | grn | perturb --genes tfs | trajectory | report | Page, MB |\n" + "|---" * 8 + "|")
    for cells in args.cells:
        with tempfile.TemporaryDirectory() as folder:
            size = ["--cells", cells, "--genes", args.genes, "--tfs", args.tfs, "--seed", "101"]
            measure([args.binary, "simulate", "--counts-only", "--out", folder, *size])
            ready, fit = f"{folder}/prepared", f"{folder}/fit"
            jobs = [
                [
                    "prepare",
                    "--rna",
                    f"{folder}/counts.h5ad",
                    "--motifs",
                    f"{folder}/motif.h5ad",
                    "--all-genes",
                    "--out",
                    ready,
                ],
                ["fit", "--rna", f"{ready}/rna.h5ad", "--motifs", f"{ready}/motif.h5ad", "--out", fit],
                ["grn", fit, "--out", f"{fit}/grn.csv"],
                ["perturb", fit, "--genes", "tfs", "--out", f"{fit}/screen"],
                ["trajectory", fit, "--out", f"{fit}/paths"],
                ["report", fit],
            ]
            print(f"| {cells} |", end="")
            for words in jobs:
                print(" {:.0f} s, {:.2f} GB |".format(*measure([args.binary, *words])), end="", flush=True)
            print(f" {Path(fit, 'report.html').stat().st_size / 1e6:.1f} |", flush=True)


if __name__ == "__main__":
    main()
