"""Runs the same jobs with a CPU build and a CUDA build of the command, and prints their times and differences.

usage: compare_devices.py CPU_BINARY GPU_BINARY [simulate's options]
A job runs twice on the GPU, as its first run may compile kernels.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

Reader = Callable[[Path], np.ndarray]


def layer(file: str, name: str) -> Reader:
    def read(folder: Path) -> np.ndarray:
        with h5py.File(folder / file) as stored:
            return stored[f"layers/{name}"][:]

    return read


def column(file: str, name: str, order: list[str]) -> Reader:
    return lambda folder: pd.read_csv(folder / file).sort_values(order)[name].to_numpy()[None]


CELLS = "--rna cells/rna.h5ad --motifs cells/motif.h5ad"
EDGE = ["group", "regulator", "regulator_kind", "target", "target_kind"]
JOBS: list[tuple[str, str, Reader]] = [
    ("velocities", f"predict --model fit {CELLS} --samples 0 --out OUT", layer("rna.h5ad", "vx_pred_mean")),
    (
        "knock-out",
        "perturb fit --genes FateA --paper --per-cell --out OUT",
        layer("cells.h5ad", "delta_velocity_FateA"),
    ),
    (
        "Jacobians",
        "grn fit --method jacobian --regulators FateA,FateB,Stem --out OUT/grn.csv",
        column("grn.csv", "jacobian", EDGE),
    ),
    (
        "two epochs",
        f"fit {CELLS} --epochs 2 --batch-size 64 --samples 0 --out OUT",
        layer("rna.h5ad", "vx_pred_mean"),
    ),
    (
        "forecast",
        "forecast --rna cells/counts.h5ad --steps 1 --ensemble 1 --epochs 1 --out OUT",
        layer("forecast.h5ad", "step_1"),
    ),
]


def seconds(binary: Path, command: str, folder: Path) -> float:
    began = time.perf_counter()
    done = subprocess.run([binary, *command.split()], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command}: {done.stderr}")
    return time.perf_counter() - began


def row_errors(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Relative, for the rows that are not zero."""
    lengths = np.linalg.norm(expected, axis=1)
    return np.linalg.norm(found - expected, axis=1)[lengths > 0] / lengths[lengths > 0]


def main(cpu: Path, gpu: Path, simulation: list[str], folder: Path) -> None:
    seconds(cpu, " ".join(["simulate --out cells", *simulation]), folder)
    seconds(cpu, f"fit {CELLS} --epochs 3 --samples 0 --out fit", folder)
    print("job, CPU s, GPU s at first, GPU s again, median error, 99th percentile, repeatable", flush=True)
    for number, (name, command, read) in enumerate(JOBS):
        times = []
        results = []
        for run, binary in enumerate([cpu, gpu, gpu]):
            out = f"{number}-{run}"
            times.append(f"{seconds(binary, command.replace('OUT', out), folder):.1f}")
            results.append(read(folder / out))
        errors = [f"{error:.1e}" for error in np.quantile(row_errors(results[1], results[0]), [0.5, 0.99])]
        print(name, *times, *errors, np.array_equal(results[1], results[2], equal_nan=True), sep=", ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:], Path(scratch))
