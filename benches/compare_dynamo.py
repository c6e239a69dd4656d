"""Checks and times `dynavelo fit --method dynamo` against the dynamo-release package, with the same control points.

usage: compare_dynamo.py RNA.h5ad
needs: cargo build --release; and in an environment of its own,
  pip install dynamo-release 'statsmodels<0.15' six safetensors && pip install --upgrade 'anndata<0.13'
"""

import argparse
import json
import tempfile
import time
from unittest import mock

import anndata as ad
import dynamo as dyn
import numpy as np
from compare import ROOT, run
from dynamo.vectorfield import scVectorField
from dynamo.vectorfield.utils import Jacobian_rkhs_gaussian
from safetensors import safe_open


def show(what: str, found: np.ndarray, expected: np.ndarray) -> None:
    print(f"| {what} | {abs(found - expected).max() / abs(expected).max():.1e} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rna")
    parser.add_argument("--genes", nargs=2, default=["Pax4", "Ins2"])
    parser.add_argument("--binary", default=str(ROOT / "target/release/dynavelo"))
    args = parser.parse_args()
    dyn.dynamo_logger.main_silence()
    with tempfile.TemporaryDirectory() as folder:
        run([args.binary, "fit", "--method", "dynamo", "--rna", args.rna, "--out", folder])
        rna = ad.read_h5ad(f"{folder}/rna.h5ad")
        with safe_open(f"{folder}/model.safetensors", "np") as stored, open(f"{folder}/run.json") as record:
            means, axes = stored.get_tensor("means")[0].astype(float), stored.get_tensor("axes").astype(float)
            centres = rna.obs_names.get_indexer(json.loads(stored.metadata()["dynavelo"])["centre_cells"])
            speed = json.load(record)["settings"]["speed"]
        points = (rna.to_df().to_numpy(float) - means) @ axes
        guide = np.nan_to_num(rna.layers["velocity"]) * rna.var["velocity_genes"].to_numpy(bool)
        moves = guide * np.exp(-np.maximum(points @ axes.T + means, 0)) @ axes
        unit = np.sqrt(np.mean(moves**2)) / 0.1

        # The package draws its control points from its sorted rows.
        places = np.argsort(np.unique(points, axis=0, return_index=True)[1])[centres]
        times = []
        for _ in range(6):
            began = time.perf_counter()
            with mock.patch.object(scVectorField, "sample_by_velocity", return_value=places):
                field = scVectorField.SparseVFC(points, moves / unit, None, M=len(centres), verbose=0)
            jacobians = Jacobian_rkhs_gaussian(points, field)
            times.append(time.perf_counter() - began)
        field["C"], jacobians = field["C"] * unit * speed, jacobians * unit * speed

        print("| Against dynamo-release | Error |\n|---|---|")
        show("Field", rna.layers["vx_pred_mean"], field["V"] * unit * speed @ axes.T)
        genes, names = rna.var_names.get_indexer(args.genes), ",".join(args.genes)
        run(
            [
                args.binary,
                "grn",
                folder,
                "--method=jacobian",
                "--regulators",
                names,
                "--targets",
                names,
                "--per-cell",
                "--out",
                f"{folder}/grn.csv",
            ]
        )
        expected = np.einsum("ti,ijc,rj->ctr", axes[genes], jacobians, axes[genes])
        show("Jacobian, in gene space", ad.read_h5ad(f"{folder}/grn.cells.h5ad").obsm["J_dvx_dx"], expected)

        rna.var["use_for_pca"], rna.obsm["X_pca"] = True, points
        rna.uns |= {
            "PCs": axes,
            "pca_mean": means,
            "jacobian_pca": {"jacobian": jacobians},
            "VecFld_pca": field | {"method": "SparseVFC"},
        }
        both = "+".join(args.genes)
        variants = {
            "j_delta_x": "j-delta-x",
            "j_x_prime": "j-x-prime",
            "j_jv": "j-jv",
            "f_x_prime": "f-x-prime",
            "f_x_prime_minus_f_x_0": "difference",
        }
        for theirs, ours in variants.items():
            options = ["--genes", both, "--set", "10", "--response", ours, "--per-cell", "--no-arrows", "--force"]
            run([args.binary, "perturb", folder, *options, "--out", f"{folder}/perturbed"])
            # Only its arrows on the embedding are left out.
            with mock.patch.dict(dyn.pd.perturbation.__wrapped__.__globals__, cell_velocities=mock.Mock()):
                dyn.pd.perturbation(rna, args.genes, [10, 10], pertubation_method=theirs)
            found = ad.read_h5ad(f"{folder}/perturbed/cells.h5ad").layers[f"delta_velocity_{both}"]
            show(f"Δf, {ours}", found, rna.obsm[f"{theirs}_perturbation"] @ axes.T)

        for name, values in [("points", points), ("moves", moves / unit), ("centres", centres[:, None].repeat(2, 1))]:
            np.savetxt(f"{folder}/{name}.csv", values, delimiter=",")
        seconds = float(run(["cargo", "bench", "--quiet", "--bench", "field"], DYNAVELO_BENCH_DATA=folder))
    print(f"\nFit and Jacobians: {min(times):.3f} s against {seconds:.3f} s, {min(times) / seconds:.1f} times as fast.")


if __name__ == "__main__":
    main()
