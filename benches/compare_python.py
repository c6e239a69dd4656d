"""Times the Python package beside the command at paper scale, with the cells already in memory.

Each figure is the faster of two runs.
needs: cargo build --release; pip install ./crates/python
"""

import argparse
import subprocess
import tempfile
import timeit
from contextlib import chdir
from functools import partial

import anndata as ad
import dynavelo
from compare import PAPER_SCALE, ROOT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    args = parser.parse_args()

    def command(line: str) -> None:
        subprocess.run([args.binary, *line.split(), "--force"], capture_output=True, check=True)

    print("| Work | Command, s | Python, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        command(f"simulate --out . {' '.join(PAPER_SCALE)}")
        cells = [[ad.read_h5ad(f"{name}.h5ad") for name in ["rna", "motif"]] for _ in range(2)]
        model = dynavelo.Model("fit")
        for line, call in [
            ("fit --rna rna.h5ad --motifs motif.h5ad --out fit", lambda: dynavelo.fit(*cells.pop(), quiet=True)),
            ("grn fit --out grn.csv", lambda: model.networks(quiet=True)),
            ("perturb fit --genes tfs --out screen", lambda: model.perturb("tfs", quiet=True)),
            ("trajectory fit --out paths", lambda: model.trajectories(quiet=True)),
        ]:
            alone, within = (min(timeit.repeat(job, number=1, repeat=2)) for job in (partial(command, line), call))
            print(f"| {line.split()[0]} | {alone:.1f} | {within:.1f} | {within / alone:.2f} |", flush=True)


if __name__ == "__main__":
    main()
