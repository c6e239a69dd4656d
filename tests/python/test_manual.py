"""The manual's commands and links."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands_in(page):
    return "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))


def test_each_panel_of_the_paper_has_its_figure(environment, demo, tmp_path):
    page = ROOT / "docs/figures.md"
    shutil.copytree(demo, tmp_path / "demo")
    subprocess.run(["bash", "-e", "-c", commands_in(page)], cwd=tmp_path, env=environment, check=True)
    names = re.findall(r"`([\w/.-]+\.(?:svg|csv))`", page.read_text())
    assert len(names) > 15 and [name for name in names if not list((tmp_path / "demo/results").rglob(name))] == []


def test_the_walk_through_runs(environment, shared, tmp_path):
    shutil.copyfile(shared / "pancreas/counts.h5ad", tmp_path / "pancreas.h5ad")
    commands = commands_in(ROOT / "docs/walkthrough.md")
    subprocess.run(["bash", "-e", "-c", commands], cwd=tmp_path, env=environment, check=True)
    assert {"Alpha", "Beta"} <= set(pd.read_csv(tmp_path / "result/paths/fates.csv").fate)


def test_every_command_shown_has_valid_options(binary, tmp_path):
    """Most name the reader's own files, so they get as far as opening them."""
    lines = "".join(map(commands_in, PAGES)).replace("\\\n", "").splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("dynavelo ")]
    assert len(commands) > 30
    for words in commands:
        done = subprocess.run([binary, *words], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), (words, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / name if name else page).read_text(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)]
