"""Times dynavelo beside the tuned PyTorch baseline, on a simulated multiome at paper scale.

The two take turns, so that a busy machine slows both. The figures are medians over the rounds.
needs: pip install -r benches/requirements.txt
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAPER_SCALE = ["--cells", "7166", "--genes", "3000", "--tfs", "200", "--seed", "1"]


def run(command: list[str], **environment: str) -> str:
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def pytorch_seconds(data: Path, threads: str) -> dict[str, float]:
    """The baseline reports the fastest of 30 repeats."""
    files = [str(data / "rna.h5ad"), str(data / "motif.h5ad")]
    command = [sys.executable, "benches/torch_baseline.py", "speed", *files, "--solve", "tuned"]
    found = json.loads(run(command, OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads))
    one_pass = 512 * found["pass_per_cell_s"]
    return {
        "train_step": found["train_step_s"],
        "pass_512_cells": one_pass,
        "predict_512_cells_100_samples": 100 * one_pass,
    }


def dynavelo_seconds(data: Path, threads: str) -> dict[str, float]:
    """The fastest of 30 samples, each the mean of one or more repeats."""
    command = ["cargo", "bench", "--bench", "speed", "--", "--warm-up-time", "0.5", "--measurement-time", "1"]
    run(command, DYNAVELO_BENCH_DATA=str(data), DYNAVELO_BENCH_THREADS=threads, CRITERION_HOME=str(data / "criterion"))
    seconds = {}
    for path in data.glob("criterion/*/new/sample.json"):
        sample = json.loads(path.read_text())
        seconds[path.parts[-3]] = (
            min(time / count for time, count in zip(sample["times"], sample["iters"], strict=True)) / 1e9
        )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", default=str(os.cpu_count()))
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(["cargo", "run", "--release", "--", "simulate", "--out", folder, *PAPER_SCALE])
        rounds = [
            (pytorch_seconds(Path(folder), args.threads), dynavelo_seconds(Path(folder), args.threads))
            for _ in range(args.rounds)
        ]
    print("| Work | PyTorch, ms | dynavelo, ms | Ratio | Range of ratios |\n|---|---|---|---|---|")
    for work in rounds[0][0]:
        theirs, ours = (1e3 * statistics.median(pair[side][work] for pair in rounds) for side in (0, 1))
        ratios = [pair[0][work] / pair[1][work] for pair in rounds]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {work} | {theirs:.1f} | {ours:.1f} | {statistics.median(ratios):.2f} | {spread} |")


if __name__ == "__main__":
    main()
