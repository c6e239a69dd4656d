import os
import subprocess
import sys
from pathlib import Path

import anndata as ad
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ.get("DYNAVELO_BIN", ROOT / "target/release/dynavelo"))


@pytest.fixture(scope="session")
def environment(binary):
    """With the command and this Python's tools on the PATH."""
    folders = [str(binary.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    return os.environ | {"PATH": os.pathsep.join(folders)}


@pytest.fixture(scope="session")
def dynavelo(binary):
    def run(*arguments, fails=False):
        done = subprocess.run([binary, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert done.returncode == int(fails), done.stderr
        return done.stderr

    return run


@pytest.fixture(scope="session")
def simulated(dynavelo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    dynavelo("simulate", "--out", folder, "--cells", 120, "--genes", 50)
    return folder


@pytest.fixture
def rna(simulated):
    return ad.read_h5ad(simulated / "rna.h5ad")


@pytest.fixture
def motif(simulated):
    return ad.read_h5ad(simulated / "motif.h5ad")


@pytest.fixture(scope="session")
def shared():
    if "DYNAVELO_TEST_DATA" not in os.environ:
        pytest.skip("needs DYNAVELO_TEST_DATA")
    return Path(os.environ["DYNAVELO_TEST_DATA"])


@pytest.fixture(scope="session")
def demo(dynavelo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "demo"
    dynavelo("demo", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def branch(dynavelo, tmp_path_factory):
    """A fit of a simulated branch at the posterior means, with a second column of odd labels."""
    folder = tmp_path_factory.mktemp("branch")
    dynavelo("simulate", "--out", folder, "--cells", 1200, "--genes", 250, "--seed", 7)
    rna = ad.read_h5ad(folder / "rna.h5ad")
    odd = rna.obs["celltype"].astype(str).replace({"late A": '<b>&"', "primed": "=1+1", "early B": "a/b"}).to_numpy()
    odd[:3] = ["one", "two", "two"]
    rna.obs["odd"] = odd
    rna.write_h5ad(folder / "rna.h5ad")
    files = ["--rna", folder / "rna.h5ad", "--motifs", folder / "motif.h5ad"]
    dynavelo("fit", *files, "--samples", 0, "--out", folder / "fit")
    return folder / "fit"
