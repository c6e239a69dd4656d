"""From a Python call to a command line, and its progress back."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from . import _native

# Their values may hold commas, so each gets an option of its own.
REPEATED = {"path", "through", "transitions", "mutant", "wild_type", "double_mutant", "observed"}


def words_for(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable):
        return [f"{flag}={value}"]
    return [f"{flag}={item}" for item in value] if name in REPEATED else [f"{flag}={','.join(map(str, value))}"]


def run(*words: object, quiet: bool = False, **options: Any) -> None:
    width = 0

    def show(text: str, stays: bool) -> None:
        nonlocal width
        if not quiet:
            print(f"\r{text:<{width}}", end="\n" if stays else "", file=sys.stderr, flush=True)
        width = 0 if stays else len(text)

    _native.run([*map(str, words), *(word for option in options.items() for word in words_for(*option))], show)
