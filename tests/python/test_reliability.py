"""Hostile sizes, full disks and rival runs. The limits that these set are Linux's."""

import os
import resource
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

QUICK = ["--epochs", "1", "--samples", "0", "--threads", "2"]


def limited(binary, words, limit, size):
    def cap():
        # A write past the limit then fails, as it does on a full disk.
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(limit, (size, size))

    done = subprocess.run([binary, *words], preexec_fn=cap, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "panicked" not in done.stderr, done.stderr
    return done.stderr


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("key", "shape", "kind"),
    [
        ("X/data", (10**12,), "f4"),
        ("X/indptr", (10**11,), "i8"),
        ("layers/velocity", (10**6, 10**6), "f4"),
        ("obs/_index", (10**9,), h5py.string_dtype()),
        ("obs/celltype/codes", (10**12,), "i1"),
    ],
)
def test_a_file_that_claims_too_much_is_refused_under_a_memory_cap(binary, rna, tmp_path, key, shape, kind):
    rna.obs_names.name = None
    rna.write_h5ad(tmp_path / "rna.h5ad")
    with h5py.File(tmp_path / "rna.h5ad", "a") as file:
        attributes = dict(file[key].attrs)
        del file[key]
        file.create_dataset(key, shape, kind, chunks=True).attrs.update(attributes)
    words = ["fit", "--rna", tmp_path / "rna.h5ad", *QUICK, "--out", tmp_path / "out"]
    assert "too large for the file" in limited(binary, words, resource.RLIMIT_DATA, 500_000_000)


def test_a_matrix_market_header_reserves_no_memory(binary, tmp_path):
    (tmp_path / "barcodes.tsv").write_text("a\nb\n")
    (tmp_path / "features.tsv").write_text("x\ny\n")
    for size, cause in [(f"{10**12} {10**12} 1", "but there are 2"), (f"2 2 {10**15}", "not the stated number")]:
        (tmp_path / "matrix.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n{size}\n1 1 1\n")
        words = ["prepare", "--rna", tmp_path, "--threads", "2", "--out", tmp_path / "out"]
        assert cause in limited(binary, words, resource.RLIMIT_DATA, 500_000_000)


def test_a_full_disk_at_any_point_leaves_the_earlier_result(binary, dynavelo, simulated, tmp_path):
    predict = ["predict", "--model", tmp_path / "model", "--rna", simulated / "rna.h5ad", "--samples", "2"]
    dynavelo("fit", "--rna", simulated / "rna.h5ad", *QUICK, "--out", tmp_path / "model")
    jobs = [
        [*predict, "--force", "--out", tmp_path / "out"],
        ["grn", tmp_path / "model", "--graphml", "--force", "--out", tmp_path / "out/grn.csv"],
        ["perturb", tmp_path / "model", "--genes", "FateA", "--force", "--out", tmp_path / "out/edit"],
        ["report", tmp_path / "out"],
    ]
    for words in jobs:
        began = time.time()
        dynavelo(*words)
        before = contents(tmp_path)
        sizes = [os.stat(path) for path in (tmp_path / "out").rglob("*")]
        largest = max(size.st_size for size in sizes if size.st_mtime >= began)
        for size in np.linspace(0, largest - 1, 6, dtype=int):
            assert "cannot write" in limited(binary, words, resource.RLIMIT_FSIZE, int(size))
            assert contents(tmp_path) == before


def test_a_second_run_is_refused_and_a_killed_one_leaves_the_earlier_result(binary, dynavelo, simulated, tmp_path):
    fit = ["fit", "--rna", simulated / "rna.h5ad", "--force", "--out", tmp_path / "out"]
    dynavelo(*fit, *QUICK)
    shutil.copytree(tmp_path / "out", tmp_path / "earlier")
    with subprocess.Popen([binary, *fit, "--epochs", "1000000"], stderr=subprocess.PIPE) as first:
        try:
            assert first.stderr.readline().startswith(b"Read")
            assert "another run is writing" in dynavelo(*fit, *QUICK, fails=True)
        finally:
            first.kill()
    assert contents(tmp_path / "earlier").items() <= contents(tmp_path / "out").items()
    dynavelo(*fit, *QUICK)
