#!/usr/bin/env bash
# Checks an NVIDIA GPU in one run: parity with the oracle, every model through the command, then timings.
# needs: the driver, the CUDA toolkit, and pip install -r benches/requirements.txt
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
on_gpu() { cargo run --quiet --release -p dynavelo-cli --features cuda -- "$@"; }

cargo test --release -p dynavelo-tests --features cuda --test suite cuda_matches -- --nocapture
on_gpu simulate --out "$scratch"
cells=(--rna "$scratch/rna.h5ad" --motifs "$scratch/motif.h5ad")
on_gpu fit "${cells[@]}" --out "$scratch/fit"
on_gpu fit --method dynamo --rna "$scratch/rna.h5ad" --out "$scratch/field"
on_gpu forecast --rna "$scratch/counts.h5ad" --steps 1 --ensemble 1 --out "$scratch/forecast"
cargo run --quiet --release -- predict --model "$scratch/fit" "${cells[@]}" --out "$scratch/on-cpu"
python3 benches/compare.py --device cuda --rounds 3
