"""A library's table of the types that cannot be derived.

    [modules or classes]
    names (parameters: Hint; parameters: Hint)      types parameters, in every overload
    names (parameters: Hint) -> Result              adds an overload; the first that fits a call wins
    def name(self, parameter: Hint) -> Result       declares a method as written; several are overloads
    name: Hint                                      declares an attribute

A name may be a pattern, and an indented line continues a row. For a class, the result is a base; for a variable or
property, its type. A class's rows hold for the overrides in its subclasses, unless a nearer class has a result.
A hint may name what `by_hand/` declares, a public class such as `tf.a.B`, or a full path.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tfinst.codegen.stubs.hints import Hint, parse
from tfinst.codegen.stubs.surface import Surface, identity
from tfinst.errors import GenerateError

_ROW = re.compile(r"(?P<names>[\w*? ]+?) *(?:\((?P<parameters>.*)\))? *(?:-> (?P<result>.+))?")
_ATTRIBUTE = re.compile(r"(?P<name>\w+): (?P<hint>.+)")


class Row(NamedTuple):
    owners: tuple[str, ...]
    patterns: tuple[str, ...]
    parameters: Mapping[str, Hint]
    result: Hint | None

    def covers(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.patterns)


class Written(NamedTuple):
    """A member that the table declares whole: an attribute's hint, or a method's signature, annotated with hints."""

    owners: tuple[str, ...]
    name: str
    declaration: Hint | inspect.Signature


class Table:
    """Rows are kept by identity, so that one holds under every public name of its function or class."""

    def __init__(self, text: str, surface: Surface) -> None:
        self._of_value: dict[int, list[Row]] = defaultdict(list)
        self._of_class: dict[object, list[Row]] = defaultdict(list)
        self._written: dict[object, list[Written]] = defaultdict(list)
        for row in rows(text):
            for owner in row.owners:
                if isinstance(row, Written):
                    self._written[surface.find(owner)].append(row)
                elif module := surface.modules.get(owner):
                    for key in {identity(value) for name, value in module.members.items() if row.covers(name)}:
                        self._of_value[key].append(row)
                else:
                    self._of_class[surface.find(owner)].append(row)

    def of(self, value: object) -> list[Row]:
        """The rows of a module's function, class or variable."""
        return self._of_value.get(identity(value), [])

    def of_member(self, cls: type, name: str) -> list[Row]:
        found: list[Row] = []
        for owner in cls.__mro__:
            has_result = any(row.result for row in found)
            covering = (row for row in self._of_class.get(owner, ()) if row.covers(name))
            found[:0] = [row for row in covering if not (has_result and row.result)]
        return found

    def named(self, cls: type) -> list[str]:
        """The members to which the class's own rows give a result by name, even if it only inherits them."""
        names = (name for row in self._of_class.get(cls, ()) if row.result for name in row.patterns)
        return [name for name in names if hasattr(cls, name)]

    def written(self, cls: object) -> dict[str, list[Hint | inspect.Signature]]:
        found = defaultdict(list)
        for row in self._written.get(cls, ()):
            found[row.name].append(row.declaration)
        return found


def rows(text: str) -> Iterator[Row | Written]:
    owners: tuple[str, ...] = ()
    for line in re.sub(r"\n +", " ", text).splitlines():
        if not line or line.startswith("#"):
            continue
        if line.startswith("["):
            owners = tuple(line.strip("[]").split())
        elif line.startswith("def "):
            yield Written(owners, *_method(line))
        elif attribute := _ATTRIBUTE.fullmatch(line):
            yield Written(owners, attribute["name"], parse(attribute["hint"]))
        elif row := _ROW.fullmatch(line):
            groups = (group.split(": ", 1) for group in (row["parameters"] or "").split("; ") if group)
            parameters = {name: parse(hint) for names, hint in groups for name in names.split()}
            yield Row(owners, tuple(row["names"].split()), parameters, parse(row["result"]) if row["result"] else None)
        else:
            raise GenerateError(f"not a row of the table: {line}")


def _method(line: str) -> tuple[str, inspect.Signature]:
    namespace: dict[str, Any] = {}
    exec(f"from __future__ import annotations\n{line}: ...", namespace)
    name, function = namespace.popitem()
    function.__annotations__ = {key: parse(text) for key, text in function.__annotations__.items()}
    return name, inspect.signature(function)
