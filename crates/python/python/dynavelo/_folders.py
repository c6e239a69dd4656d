"""The jobs that work on whole folders."""

from pathlib import Path

from . import _native
from ._call import Call, FileName, Names, settings_of


def report(
    folder: FileName, *, genes: Names = (), force: bool = False, threads: int | None = None, quiet: bool = False
) -> Path:
    """Writes figures and a page of all that a folder holds, and returns the page's path.

    Args:
        folder: A result folder, or one with several below it.
        genes: Genes to draw on the embeddings and along trajectories. Default: the top drivers.
        force: Replaces a page or figures that dynavelo did not write.
    """
    settings = settings_of(locals(), "folder")
    _native.report(Path(folder), settings, Call(None, force, threads, quiet))
    return Path(folder, "report.html")


def run(
    study: FileName,
    *,
    out: FileName | None = None,
    force: bool = False,
    threads: int | None = None,
    quiet: bool = False,
) -> Path:
    """Runs a study's TOML file, and returns its folder. A second run redoes only what changed, unless `force`."""
    return _native.run_study(Path(study), Call(out, force, threads, quiet))
