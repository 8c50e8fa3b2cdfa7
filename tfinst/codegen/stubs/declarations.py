"""Everything that the stub of one public module declares, worked out for its template."""

import enum
import inspect
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tfinst.codegen.stubs import classes, functions
from tfinst.codegen.stubs.functions import Definition, Function, Overload
from tfinst.codegen.stubs.hints import NONE, UNKNOWN, Hint, Place
from tfinst.codegen.stubs.imports import Imports
from tfinst.codegen.stubs.library import Library
from tfinst.codegen.stubs.surface import Module, is_definition, is_module
from tfinst.codegen.stubs.table import Row
from tfinst.codegen.text import stub_default

_FIXED_RESULTS = {"__init__": NONE, "__new__": Hint("Self"), "__len__": Hint("int"), "__bool__": Hint("bool")}


@dataclass
class Body:
    """Of a module or a class. Each of `variables` is a whole line."""

    variables: list[str] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    classes: list["Class"] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)


@dataclass
class Class:
    name: str
    bases: list[str]
    body: Body


class Declarations:
    def __init__(self, library: Library, module: Module, imported: Mapping[str, Place]) -> None:
        """Declares the module's members, and re-exports `imported`."""
        self._library, self._table = library, library.table
        members = {name: value for name, value in module.members.items() if name not in imported}
        homes = {name: library.surface.home(value) for name, value in members.items() if is_definition(value)}
        own = {name: value for name, value in members.items() if homes.get(name) in (None, (module.name, name))}
        outlines = {
            name: library.outline(value) for name, value in own.items() if name in homes and inspect.isclass(value)
        }
        self.names = sorted({*members, *imported})
        declared = set(self.names).union(
            *(found.members.keys() | self._table.written(own[name]) for name, found in outlines.items())
        )
        self.spell, self.body = Imports(library.place, module.name, declared), Body()
        self.overloads: dict[str, list[Overload]] = {}
        """Of each function `f` and method `C.f`."""
        for name, place in imported.items():
            self.spell.export(place, name)
        for name, home in homes.items():
            if home and home.module != module.name:
                self.spell.export(home, name)
            elif home and home.name != name:
                self.body.aliases.append(f"{name} = {home.name}")
        for name, value in own.items():
            if name in outlines:
                self.body.classes += self._class(name, value, outlines[name])
            elif name in homes:
                self.body.functions += self._function(name, value)
            else:
                rows = [row for row in self._table.of(value) if row.covers(name)]
                self.body.variables.append(self._variable(name, value, rows, None))

    def _function(self, name: str, function: Any) -> Iterable[Function]:
        definition = Definition(name, function, self._library.signature(function, None))
        overloads = self.overloads[name] = self._library.overloads(definition, self._table.of(function))
        return self._declare(name, overloads)

    def _declare(
        self, name: str, overloads: Sequence[Overload], receiver: str = "", decorator: str = ""
    ) -> Iterable[Function]:
        signatures = [functions.annotated(overload, receiver, self._library.shown) for overload in overloads]
        return functions.declare(name, signatures, self.spell, decorator, overloads[0].decorator)

    def _variable(self, name: str, value: object, rows: Sequence[Row], owner: type | None) -> str:
        stated = next((row.result for row in rows if row.result), None)
        if not is_module(value) and typing.get_origin(value):
            return f"{name}: {self.spell(Hint('TypeAlias'))} = {self.spell(stated or UNKNOWN)}"
        return f"{name}: {self.spell(stated or self._library.variable(name, value, owner))}"

    def _class(self, name: str, cls: Any, outline: classes.Outline) -> Iterable[Class]:
        stated = [row.result for row in self._table.of(cls) if row.result]
        bases = list(map(self.spell, stated or outline.bases))
        if outline.fields:
            # A NamedTuple may not have a `__new__`, but its subclass may.
            fields = [self._variable(key, None, self._table.of_member(cls, key), cls) for key in outline.fields]
            yield Class(f"_{name}Fields", [self.spell(Hint("NamedTuple"))], Body(fields))
            bases.insert(0, f"_{name}Fields")
        body, written = Body(), self._table.written(cls)
        for key, value in (outline.members | written).items():
            if key in written:
                self._add_written(key, written[key], body)
            elif isinstance(cls, enum.EnumMeta) and key in cls.__members__:
                literal = stub_default(cls[key].value) if type(cls[key].value) in (int, str) else "..."
                body.variables.append(f"{key} = {literal}")
            elif isinstance(value, property):
                body.functions += self._property(key, value, cls)
            elif inspect.isroutine(value) and (callable(value) or isinstance(value, classmethod)):
                body.functions += self._method(key, value, cls, name)
            else:
                body.variables.append(self._variable(key, value, self._table.of_member(cls, key), cls))
        yield Class(name, bases, body)

    def _add_written(self, name: str, declarations: Sequence[Hint | inspect.Signature], body: Body) -> None:
        body.variables += [f"{name}: {self.spell(found)}" for found in declarations if isinstance(found, Hint)]
        if signatures := [found for found in declarations if isinstance(found, inspect.Signature)]:
            is_of_class = "cls" in signatures[0].parameters and name != "__new__"
            body.functions += functions.declare(name, signatures, self.spell, "classmethod" if is_of_class else "")

    def _property(self, name: str, value: property, cls: type) -> Iterable[Function]:
        definition = Definition(name, value.fget, inspect.Signature(), cls)
        getter = self._library.overloads(definition, self._table.of_member(cls, name))[:1]
        yield from self._declare(name, getter, "self", "property")
        if value.fset:
            yield Function(name, [f"{name}.setter"], ["self", f"value: {self.spell(UNKNOWN)}"], "None")

    def _method(self, name: str, value: Any, cls: type, class_name: str) -> Iterable[Function]:
        decorator = type(value).__name__ if isinstance(value, classmethod | staticmethod) and name != "__new__" else ""
        receiver = "cls" if name == "__new__" else {"classmethod": "cls", "staticmethod": ""}.get(decorator, "self")
        function = getattr(value, "__func__", value)
        parameters = list(self._library.signature(function, cls).parameters.values())
        if receiver and parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
            del parameters[0]
        definition = Definition(name, function, inspect.Signature(parameters), cls)
        overloads = self._library.overloads(definition, self._table.of_member(cls, name))
        if name in _FIXED_RESULTS:
            overloads = [overload._replace(result=_FIXED_RESULTS[name]) for overload in overloads]
        self.overloads[f"{class_name}.{name}"] = overloads
        return self._declare(name, overloads, receiver, decorator)
