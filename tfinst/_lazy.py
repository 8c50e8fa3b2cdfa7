"""Modules whose names load on first use."""

import importlib
import opcode
import sys
from collections.abc import Callable, Collection
from typing import TypeAlias

from tfinst.errors import Error, NoSuchAttributeError, NoSuchImportError, VersionError, did_you_mean

Exports: TypeAlias = tuple[list[str], Callable[[str], object], Callable[[], list[str]]]
"""A module's `__all__`, `__getattr__` and `__dir__`."""


def exports(module: str, names: Collection[str], load: Callable[[str], object], label: str = "") -> Exports:
    """`label` stands for the module in messages. Of threads that load a name at once, all get the first's value."""

    def get(name: str) -> object:
        if name not in names:
            error = missing_name(label or module, name, names)
            raise NoSuchImportError(*error.args) if _is_failing_import(f"{module}.{name}") else error
        return vars(sys.modules[module]).setdefault(name, load(name))

    return list(names), get, lambda: list(names)


def import_tensorflow(command: str) -> None:
    """An install with `--no-deps` may have none."""
    try:
        importlib.import_module("tensorflow")
    except ImportError as error:
        cause = str(error).strip().partition("\n")[0]
        raise VersionError(f"{command} needs TensorFlow, which cannot be imported: {cause}") from None


def missing_name(module: str, name: str, known: Collection[str]) -> Error:
    # Tools probe modules for underscore names, and the search for near ones is slow.
    return NoSuchAttributeError(f"{module} has no {name!r}{'' if name.startswith('_') else did_you_mean(name, known)}")


def _is_failing_import(path: str) -> bool:
    """In `from module import name`, Python would swap an AttributeError, and its advice, for a message of its own.

    That must still happen for a submodule that is being imported, which Python goes on to find.
    """
    asker = sys._getframe(1).f_back
    if asker is None or path in sys.modules:
        return False
    return asker.f_code.co_code[asker.f_lasti] == opcode.opmap["IMPORT_FROM"]
