"""Times `dynavelo prepare` beside scanpy and scVelo, as whole processes, on simulated counts.

needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import h5py

ROOT = Path(__file__).parents[1]


def attempt(command: list[str], limit: float) -> tuple[float, float, bool]:
    """Seconds, the peak GB of the largest process, and whether it succeeded within the limit."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
    timer = threading.Timer(limit, os.killpg, [process.pid, signal.SIGKILL])
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, status == 0


def measure(command: list[str]) -> tuple[float, float]:
    seconds, memory, finished = attempt(command, threading.TIMEOUT_MAX)
    if not finished:
        sys.exit(f"{command} failed")
    return seconds, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", nargs="+", default=["7000", "70000"])
    parser.add_argument("--genes", default="8000")
    parser.add_argument("--patience", type=float, default=100, help="stop scVelo after this many times our time")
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
            baseline = [sys.executable, str(ROOT / "benches/scvelo_baseline.py"), counts, f"{folder}/theirs.h5ad"]
            seconds, memory, finished = attempt(baseline, args.patience * ours[0])
        over, under = ("", "") if finished else ("over ", "under ")
        times = f"{over}{seconds:.1f} | {ours[0]:.1f} | {over}{seconds / ours[0]:.1f}"
        print(f"| {cells} | {times} | {over}{memory:.2f} | {ours[1]:.2f} | {under}{ours[1] / memory:.2f} |", flush=True)


if __name__ == "__main__":
    main()
