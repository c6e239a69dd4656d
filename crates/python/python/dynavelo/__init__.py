"""Cell dynamics from single-cell multiome data.

Keyword arguments are the options of the `dynavelo` command, with underscores for hyphens.
"""

from ._model import Model, fit, load
from ._native import DynaveloError

__all__ = ["DynaveloError", "Model", "fit", "load"]
