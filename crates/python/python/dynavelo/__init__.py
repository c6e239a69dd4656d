"""Cell dynamics from single-cell multiome data.

Keyword arguments are the options of the `dynavelo` command, with underscores for hyphens.
Every job also takes these:

- `out`: a folder or table to write, as the command would. Without it, nothing touches the disk.
- `force`: replaces an earlier result there.
- `threads`: the threads to use, in place of one per core.
- `quiet`: hides notes and progress.
"""

from ._fit import fit, forecast, load
from ._folders import report, run
from ._model import Model
from ._native import DynaveloError
from ._prepare import Sample, prepare

__all__ = ["DynaveloError", "Model", "Sample", "fit", "forecast", "load", "prepare", "report", "run"]
