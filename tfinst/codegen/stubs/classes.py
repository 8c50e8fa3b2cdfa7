"""What a class has at run time: its bases as a stub can name them, and its members."""

import enum
import inspect
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tfinst.codegen.stubs import source
from tfinst.codegen.stubs.functions import signature_of
from tfinst.codegen.stubs.hints import Hint, Place

# Checkers match these by their members, and as bases they would need type arguments.
_STRUCTURAL = ("abc", "collections.abc", "contextlib", "typing")
_OF_EVERY_OBJECT = set(dir(object)) - {"__init__", "__new__", "__lt__", "__le__", "__gt__", "__ge__"}
_NOT_FOR_USERS = {
    "__del__",
    "__getattr__",
    "__class_getitem__",
    "__copy__",
    "__deepcopy__",
    "__getstate__",
    "__setstate__",
}


class InstanceAttribute:
    """Stands for the value of what a method assigns to `self`."""


class Outline(NamedTuple):
    """`fields` are those of a named tuple. `members` include those of the bases that have no public name."""

    bases: list[Hint]
    fields: tuple[str, ...]
    members: dict[str, object]


def outline(cls: type, home: Callable[[type], Place | None], kept: Iterable[str]) -> Outline:
    """`kept` are members to show even if a base declares them."""
    bases: dict[type, Place] = {}
    for base in cls.__mro__[1:-1]:
        is_new = base.__module__ not in _STRUCTURAL and not any(base in nearer.__mro__ for nearer in bases)
        if is_new and (place := home(base)):
            bases[base] = place
    inherited = {ancestor for base in bases for ancestor in base.__mro__}
    members: dict[str, object] = {}
    for owner in reversed(cls.__mro__[:-1]):
        if owner in inherited:
            members = {name: value for name, value in members.items() if name not in vars(owner)}
        elif owner.__module__ not in ("typing", "typing_extensions"):
            assigned = (name for name in source.attributes(owner) if not hasattr(cls, name))
            members |= dict.fromkeys(assigned, InstanceAttribute) | dict(vars(owner))
    if isinstance(cls, enum.EnumMeta):
        members = {name: value for name, value in members.items() if not name.startswith("_")} | dict(cls.__members__)
    fields = getattr(cls, "_fields", ()) if bases.pop(tuple, None) else ()
    shown = {
        name: value
        for name, value in members.items()
        if _is_public(name, value) and name not in fields and not _only_overrides(name, value, bases, inherited)
    }
    shown |= {name: inspect.getattr_static(cls, name) for name in kept if name not in fields}
    return Outline(list(map(Hint, bases.values())), fields, shown)


def _is_public(name: str, value: object) -> bool:
    if not (name.startswith("__") and name.endswith("__")):
        return not name.startswith("_")
    # The `__new__` of a class written in C takes anything, and would hide `__init__` from checkers.
    return inspect.isroutine(value) and not inspect.isbuiltin(value) and name not in _OF_EVERY_OBJECT | _NOT_FOR_USERS


def _only_overrides(name: str, value: object, bases: dict[type, Place], inherited: set[type]) -> bool:
    """A base's declaration may have types, which a repeat would hide."""
    for base in bases:
        if hasattr(base, name) and name not in vars(object):
            if not inspect.isfunction(value) or not inspect.isfunction(theirs := getattr(base, name)):
                return not isinstance(value, classmethod | staticmethod)
            # A later Python may drop a method of its own, such as assertDictContainsSubset, which the override keeps.
            is_standard = base.__module__.partition(".")[0] in sys.stdlib_module_names
            return not is_standard and _parameters(value) == _parameters(theirs)
    return value is InstanceAttribute and any(name in source.attributes(ancestor) for ancestor in inherited)


def _parameters(function: Callable[..., object]) -> list[tuple[str, object, bool]]:
    return [
        (name, found.kind, found.default is found.empty) for name, found in signature_of(function).parameters.items()
    ]
