"""Times each command as a whole process, on simulations of growing size.

needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import contextlib
import tempfile
from pathlib import Path

import anndata as ad
from compare_prepare import ROOT, measure

COMMANDS = [
    "prepare --rna counts.h5ad --motifs motif.h5ad --all-genes --min-genes 50 --out ready",
    "fit --rna ready/rna.h5ad --motifs ready/motif.h5ad --no-check --out fit",
    "grn fit --out fit/grn.csv",
    "perturb fit --genes tfs --out fit/screen",
    "trajectory fit --out fit/paths",
    "report fit",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = ["500x100", "500x3000", "2000x20000", "10000x3000", "10000x3000:dense-gzip", "100000x3000"]
    parser.add_argument("sizes", nargs="*", default=sizes, help="cells x genes")
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    args = parser.parse_args()
    print("| Cells × genes |", *(f"{command.split()[0]} |" for command in COMMANDS), "Page, MB |\n" + "|---" * 8 + "|")
    for size in args.sizes:
        cells, genes = map(int, size.split(":")[0].split("x"))
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            options = [f"--cells={cells}", f"--genes={genes}", f"--tfs={min(200, genes // 5)}", "--seed=101"]
            measure([args.binary, "simulate", "--counts-only", "--out=.", *options])
            if size.endswith(":dense-gzip"):
                counts = ad.read_h5ad("counts.h5ad")
                counts.X = counts.X.toarray()
                counts.layers = {form: counts.layers[form].toarray() for form in ["spliced", "unspliced"]}
                counts.write_h5ad("counts.h5ad", compression="gzip")
            print(f"| {size} |", end="")
            for command in COMMANDS:
                print(" {:.1f} s, {:.2f} GB |".format(*measure([args.binary, *command.split()])), end="", flush=True)
            print(f" {Path('fit/report.html').stat().st_size / 1e6:.1f} |", flush=True)


if __name__ == "__main__":
    main()
