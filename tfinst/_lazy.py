"""Modules whose names load on first use."""

import sys
from collections.abc import Callable, Collection
from typing import TypeAlias

from tfinst.errors import Error, NoSuchAttributeError, did_you_mean

Exports: TypeAlias = tuple[list[str], Callable[[str], object], Callable[[], list[str]]]
"""A module's `__all__`, `__getattr__` and `__dir__`."""


def exports(module: str, names: Collection[str], load: Callable[[str], object], label: str = "") -> Exports:
    """`label` stands for the module in messages. Of threads that load a name at once, all get the first's value."""

    def get(name: str) -> object:
        if name not in names:
            raise missing_name(label or module, name, names)
        return vars(sys.modules[module]).setdefault(name, load(name))

    return list(names), get, lambda: list(names)


def missing_name(module: str, name: str, known: Collection[str]) -> Error:
    # Tools probe modules for underscore names, and the search for near ones is slow.
    return NoSuchAttributeError(f"{module} has no {name!r}{'' if name.startswith('_') else did_you_mean(name, known)}")
