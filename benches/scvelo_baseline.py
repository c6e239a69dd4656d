"""Counts to projected arrows with scanpy and scVelo: the steps and settings of `dynavelo prepare`.

usage: scvelo_baseline.py COUNTS.h5ad OUT.h5ad
"""

import os
import sys

import scanpy as sc
import scvelo as scv


def prepare(source: str, target: str) -> None:
    data = sc.read_h5ad(source)
    totals, genes = data.X.sum(1).A1, data.X.getnnz(1)
    data = data[(genes >= 200) & (totals >= 1000) & (totals <= 10_000)].copy()
    scv.pp.filter_genes(data, min_shared_counts=10)
    scv.pp.normalize_per_cell(data)
    sc.pp.log1p(data)
    sc.pp.highly_variable_genes(data, n_top_genes=2000)
    sc.pp.pca(data, n_comps=30)
    sc.pp.neighbors(data, n_neighbors=30)
    sc.tl.umap(data)
    # scVelo's usual way, and less work than ours: only variable genes get moments and a velocity.
    data = data[:, data.var["highly_variable"]].copy()
    scv.pp.moments(data, n_neighbors=None)
    scv.tl.velocity(data, mode="stochastic")
    scv.tl.velocity_graph(data, n_jobs=os.cpu_count(), show_progress_bar=False)
    scv.tl.velocity_embedding(data, basis="umap")
    data.write_h5ad(target)


if __name__ == "__main__":
    prepare(*sys.argv[1:])
