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

# Operations per cell in matrix products. A backward pass does each twice, but once for the encoders.
ENCODE, FIELD, DECODE = 2 * 3200 * 100, 2 * (100 * 400 + 400 * 50), 2 * 2 * 50 * 3200
SOLVE, COSINES, LINEARISE, CARRY = 17 * FIELD + DECODE, 2 * 128 * 3200, 2 * 200 * 100 * 100, 2 * 100**3
PEAK = "8_products_of_size_1024"
OPERATIONS = {
    "train_step": 128 * (2 * ENCODE + 3 * SOLVE + 2 * COSINES),
    "pass_512_cells": 512 * (ENCODE + SOLVE),
    "predict_512_cells_100_samples": 512 * (ENCODE + 100 * SOLVE),
    "edit_100_genes_in_512_cells": 512 * (ENCODE + 101 * SOLVE),
    "jacobians_of_512_cells": 512 * (ENCODE + SOLVE + 17 * LINEARISE + 18 * CARRY),
    PEAK: 8 * 2 * 1024**3,
}


def run(command: list[str], **environment: str) -> str:
    done = subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def pytorch_seconds(data: Path, threads: str, device: str = "cpu") -> dict[str, float]:
    """The baseline reports the fastest of 30 repeats."""
    files = [str(data / "rna.h5ad"), str(data / "motif.h5ad")]
    command = [sys.executable, "benches/torch_baseline.py", "speed", *files, "--solve", "tuned", "--device", device]
    found = json.loads(run(command, OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads))
    one_pass = 512 * found["pass_per_cell_s"]
    return {
        "train_step": found["train_step_s"],
        "pass_512_cells": one_pass,
        "predict_512_cells_100_samples": 100 * one_pass,
        "edit_100_genes_in_512_cells": 100 * one_pass,
        "jacobians_of_512_cells": 3200 * one_pass,
    }


def dynavelo_seconds(data: Path, threads: str, device: str) -> dict[str, float]:
    """The fastest of 30 samples, or of 10 for long work. Each is the mean of one or more repeats."""
    command = ["cargo", "bench", "--bench", "speed", *(["--features", "cuda"] if device == "cuda" else [])]
    command += ["--", "--warm-up-time", "0.5", "--measurement-time", "1"]
    run(command, DYNAVELO_BENCH_DATA=str(data), DYNAVELO_BENCH_THREADS=threads, CRITERION_HOME=str(data / "criterion"))
    seconds = {}
    for path in data.glob("criterion/**/new/sample.json"):
        sample = json.loads(path.read_text())
        seconds[path.parts[-3]] = (
            min(time / count for time, count in zip(sample["times"], sample["iters"], strict=True)) / 1e9
        )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", default=str(os.cpu_count()))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(["cargo", "run", "--release", "--", "simulate", "--out", folder, *PAPER_SCALE])
        sides = [(pytorch_seconds, args.threads), (dynavelo_seconds, args.threads), (dynavelo_seconds, "1")]
        rounds = [[side(Path(folder), threads, args.device) for side, threads in sides] for _ in range(args.rounds)]
    print("| Work | PyTorch, ms | dynavelo, ms | Ratio | Its range | Over one thread | Share of peak |")
    print("|---" * 7 + "|")
    rates = {work: [count / ours[work] for _, ours, _ in rounds] for work, count in OPERATIONS.items()}
    for work in rounds[0][0]:
        times = (f"{1e3 * statistics.median(sides[side][work] for sides in rounds):,.1f}" for side in (0, 1))
        ratios = [theirs[work] / ours[work] for theirs, ours, _ in rounds]
        gain = statistics.median(alone[work] / ours[work] for _, ours, alone in rounds)
        share = statistics.median(rate / peak for rate, peak in zip(rates[work], rates[PEAK], strict=True))
        spread = f"{statistics.median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {work} | {' | '.join(times)} | {spread} | {gain:.2f} | {share:.2f} |")
    print(f"\nThe peak is {statistics.median(rates[PEAK]) / 1e9:.0f} GFLOP/s.")


if __name__ == "__main__":
    main()
