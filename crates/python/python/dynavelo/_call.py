"""From a function's arguments to what a native job takes."""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

FileName: TypeAlias = str | os.PathLike[str]
Name: TypeAlias = str | int
Names: TypeAlias = Name | Iterable[Name]
# "tfs", "all", names, or a file of names.
Genes: TypeAlias = FileName | Iterable[str]


@dataclass
class Call:
    """The arguments that every job has."""

    out: FileName | None = None
    force: bool = False
    threads: int | None = None
    quiet: bool = False
    _width: int = 0

    @property
    def folder(self) -> Path | None:
        return None if self.out is None else Path(self.out).absolute()

    def show(self, text: str, stays: bool) -> None:
        if not self.quiet:
            print(f"\r{text:<{self._width}}", end="\n" if stays else "", file=sys.stderr, flush=True)
        self._width = 0 if stays else len(text)


def settings_of(arguments: dict[str, Any], *others: str) -> str:
    """A function's `locals()` as JSON, without those of `Call`, `others`, and those that are None."""
    not_settings = {"self", "out", "force", "threads", "quiet", *others}
    # An underscore ends the name of an option that is a keyword.
    given = {
        name.removesuffix("_"): value
        for name, value in arguments.items()
        if name not in not_settings and value is not None
    }
    return json.dumps(given, default=plain, allow_nan=False)


def plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"an option cannot be a {type(value).__name__}")
