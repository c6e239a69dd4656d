"""Times `dynavelo prepare` beside scanpy and scVelo, as whole processes, on simulated counts.

needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py

ROOT = Path(__file__).parents[1]


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak GB of the largest process, which leaves out scVelo's workers."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", nargs="+", default=["7000", "70000"])
    parser.add_argument("--genes", default="8000")
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    args = parser.parse_args()
    print("| Cells | scVelo, s | dynavelo, s | Ratio | scVelo, GB | dynavelo, GB | Share |\n" + "|---" * 7 + "|")
    for cells in args.cells:
        with tempfile.TemporaryDirectory() as folder:
            simulate = ["simulate", "--counts-only", "--out", folder, "--cells", cells, "--genes", args.genes]
            measure([args.binary, *simulate, "--seed", "1"])
            counts = f"{folder}/counts.h5ad"
            with h5py.File(counts, "r+") as file:
                del file["layers/true_velocity"]
            ours = measure([args.binary, "prepare", "--rna", counts, "--out", f"{folder}/ours"])
            theirs = measure(
                [sys.executable, str(ROOT / "benches/scvelo_baseline.py"), counts, f"{folder}/theirs.h5ad"]
            )
        times, memory = f"{theirs[0]:.1f} | {ours[0]:.1f}", f"{theirs[1]:.2f} | {ours[1]:.2f}"
        print(f"| {cells} | {times} | {theirs[0] / ours[0]:.1f} | {memory} | {ours[1] / theirs[1]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
