import os
import subprocess
from pathlib import Path

import anndata as ad
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def dynavelo():
    binary = os.environ.get("DYNAVELO_BIN", ROOT / "target/release/dynavelo")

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
