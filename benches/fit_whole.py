"""Runs `dynavelo fit` at default settings on simulated multiomes: time, memory and accuracy.

needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import json
import tempfile
from pathlib import Path

import anndata as ad
import numpy as np
from compare_prepare import ROOT, measure


def cosine(data: ad.AnnData, layer: str) -> float:
    """The mean over cells, leaving out those that are at rest."""
    found, truth = data.layers[layer], data.layers["true_velocity"]
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(truth, axis=1)
    return float(np.mean((found * truth).sum(1)[lengths > 0] / lengths[lengths > 0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs=3, default=["7166", "3000", "200"], metavar=("CELLS", "GENES", "TFS"))
    parser.add_argument("--seeds", nargs="+", default=["1"])
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    args = parser.parse_args()
    print("| Seed | Epochs | Seconds | GB | RNA cosine | Motif cosine | Time | Genes off |\n" + "|---" * 8 + "|")
    for seed in args.seeds:
        with tempfile.TemporaryDirectory() as folder:
            size = [part for pair in zip(["--cells", "--genes", "--tfs"], args.size, strict=True) for part in pair]
            measure([args.binary, "simulate", "--out", folder, "--seed", seed, *size])
            files = ["--rna", f"{folder}/rna.h5ad", "--motifs", f"{folder}/motif.h5ad"]
            seconds, memory = measure([args.binary, "fit", *files, "--out", f"{folder}/fit", "--seed", seed])
            rna, motif = (ad.read_h5ad(f"{folder}/fit/{name}.h5ad") for name in ["rna", "motif"])
            epochs = json.loads(Path(folder, "fit/run.json").read_text())["quality"]["epochs"]
        order = rna.obs["latent_time"].corr(rna.obs["true_time"], method="spearman")
        accuracy = f"{cosine(rna, 'vx_pred_mean'):.2f} | {cosine(motif, 'vy_pred_mean'):.2f} | {order:.2f}"
        off = np.mean(~rna.layers["x_pred_mean"].any(0))
        print(f"| {seed} | {epochs} | {seconds:.0f} | {memory:.2f} | {accuracy} | {off:.1%} |", flush=True)
        del rna, motif


if __name__ == "__main__":
    main()
