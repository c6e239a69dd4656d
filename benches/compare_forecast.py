"""Times the training of one RNAForecaster network beside the same network in PyTorch with torchdiffeq.

Both have the same start, schedule and number of steps, on batches of 100 from four fifths of the
cells. Both backpropagate through a fifth-order method at tolerance 1e-3.
dynavelo's time is the one that it reports.
needs: cargo build --release; pip install -r benches/requirements.txt
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import anndata as ad
import numpy as np
import torch
from compare import ROOT, run
from torch import nn
from torchdiffeq import odeint


def pytorch_seconds(earlier: torch.Tensor, later: torch.Tensor, epochs: int) -> tuple[float, float]:
    """Seconds, and the held-out squared error."""
    (cells, genes), began = earlier.shape, time.perf_counter()
    earlier, later = earlier - earlier.mean(0), later - earlier.mean(0)
    field = nn.Sequential(nn.Linear(genes, 2 * genes), nn.ReLU(), nn.Linear(2 * genes, genes))
    for parameter in field.parameters():
        nn.init.zeros_(parameter)
    nn.init.xavier_uniform_(field[0].weight)
    rate = 0.005 * min(1, 100 / genes)
    optimiser = torch.optim.Adam(field.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, 50 * epochs, pct_start=0.1, cycle_momentum=False)

    def error(rows: torch.Tensor) -> torch.Tensor:
        # The same first step as ours, and none past the end.
        span, options = torch.tensor([0.0, 1.0]), {"first_step": 0.5, "step_t": torch.ones(1)}
        end = odeint(lambda _, x: field(x), earlier[rows], span, rtol=1e-3, atol=1e-3, options=options)[1]
        return (end - later[rows]).square().mean()

    held_out, training = torch.randperm(cells).split([cells // 5, cells - cells // 5])
    for _ in range(epochs):
        for _ in range(50):
            optimiser.zero_grad()
            error(training[torch.randperm(len(training))[:100]]).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            validation = float(error(held_out))
    return time.perf_counter() - began, validation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    args = parser.parse_args()
    print("| Genes | Cells | PyTorch, s | dynavelo, s | Ratio | Squared errors |\n" + "|---" * 6 + "|")
    for genes, cells, epochs in [(10, 2000, 10), (2000, 250, 1)]:
        with tempfile.TemporaryDirectory() as folder:
            run([args.binary, "simulate", "--out", folder, "--cells", str(cells), "--genes", str(max(genes, 600))])
            rna = ad.read_h5ad(f"{folder}/rna.h5ad")[:, :genes]
            earlier = np.log1p(rna.layers["Ms"])
            later = np.maximum(earlier + 0.5 * rna.layers["true_velocity"], 0)
            for name, values in [("earlier", earlier), ("later", later)]:
                ad.AnnData(np.array(values), rna.obs, rna.var).write_h5ad(f"{folder}/{name}.h5ad")
            files = [f"--{name}={folder}/{name}.h5ad" for name in ["earlier", "later"]]
            options = ["--most-zeros=1", "--ensemble=1", "--steps=1", f"--epochs={epochs}", f"--out={folder}/out"]
            notes = subprocess.run(
                [args.binary, "forecast", *files, *options], capture_output=True, text=True, check=True
            ).stderr
            record = json.loads(Path(folder, "out/run.json").read_text())
            ours, (theirs, error) = (
                float(notes.split("Trained in ")[1].split()[0]),
                pytorch_seconds(torch.tensor(earlier), torch.tensor(later), epochs),
            )
            errors = f"{error:.4f} and {record['quality']['validation_mse']:.4f}"
            print(f"| {genes} | {cells} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f} | {errors} |", flush=True)


if __name__ == "__main__":
    main()
