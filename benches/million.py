"""Times `fit` and `predict` on a million simulated cells with 3,000 genes and 200 motifs. It needs 40 GB of disk.

The cells are replicates of one network, joined on disk. The guide covers 1,000 genes, and is
their true velocity with as much noise again.
needs: cargo build --release; pip install -r tests/python/requirements.txt
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import pandas as pd
from compare_prepare import ROOT, measure

GENES, GUIDED, CELLS_AT_ONCE = 3000, 1000, 50_000


def simulate(binary: str, folder: Path, cells: int) -> None:
    random, labels, motifs = np.random.default_rng(0), [], []
    with h5py.File(folder / "rna.h5ad", "w") as file:
        layers = file.create_group("layers")
        guide = layers.create_dataset("velocity", (cells, GENES), "f4", chunks=(250, GUIDED), fillvalue=np.nan)
        guide.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for replicate, first in enumerate(range(0, cells, CELLS_AT_ONCE)):
            size = [f"--cells={CELLS_AT_ONCE}", f"--genes={GENES}", "--tfs=200", f"--replicate={replicate}"]
            measure([binary, "simulate", "--counts-only", "--seed=101", "--force", f"--out={folder}/part", *size])
            part = ad.read_h5ad(folder / "part/counts.h5ad")
            truth = part.layers["true_velocity"][:, :GUIDED]
            noise = truth.std(0) * random.standard_normal(truth.shape, "f4")
            guide[first : first + CELLS_AT_ONCE, :GUIDED] = truth + noise
            values = part.X.multiply(1e3 / part.X.sum(1)).tocsr().log1p().astype("f4")
            values.indptr = values.indptr.astype("i8")
            if first:
                ad.io.sparse_dataset(file["X"]).append(values)
            else:
                ad.io.write_elem(file, "X", values, dataset_kwargs={"chunks": (1 << 15,)})
            labels.append(part.obs[["celltype", "true_time"]])
            motifs.append(ad.read_h5ad(folder / "part/motif.h5ad"))
            motifs[-1].layers.clear()
        obs = pd.concat(labels).set_axis([f"cell{cell}" for cell in range(cells)])
        ad.io.write_elem(file, "obs", obs)
        ad.io.write_elem(file, "var", part.var)
    ad.AnnData(np.vstack([part.X for part in motifs]), obs, motifs[0].var).write_h5ad(folder / "motif.h5ad")
    shutil.rmtree(folder / "part")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1_000_000, help=f"a multiple of {CELLS_AT_ONCE}")
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    parser.add_argument("--data", type=Path, help="a folder in which to keep the input between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, out, model = args.data or Path(folder), Path(folder, "result"), Path(folder, "model.safetensors")
        if not (data / "motif.h5ad").exists():
            simulate(args.binary, data, args.cells)
        options = [f"--rna={data}/rna.h5ad", f"--motifs={data}/motif.h5ad", f"--out={out}"]
        options += ["--samples=0", "--layers=vy_pred_mean", "--no-arrows"]
        for job in [["fit"], ["predict", f"--model={model}"]]:
            seconds, peak = measure([args.binary, *job, *options])
            with h5py.File(out / "motif.h5ad") as file:
                obs = ad.io.read_elem(file["obs"])
            agreement = obs["latent_time"].corr(obs["true_time"], "spearman")
            print(f"{job[0]}: {seconds:.0f} s, {peak:.1f} GB; Spearman to true time {agreement:.3f}", flush=True)
            shutil.copy(out / "model.safetensors", model)
            shutil.rmtree(out)


if __name__ == "__main__":
    main()
