"""Everything that the stub of one public module declares, worked out for its template."""

import enum
import inspect
import typing
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tfinst.codegen.tensorflow_stubs import classes, functions, hints
from tfinst.codegen.tensorflow_stubs.functions import Function
from tfinst.codegen.tensorflow_stubs.imports import Imports
from tfinst.codegen.tensorflow_stubs.surface import Module, Place, Surface, identity, is_definition, is_module
from tfinst.codegen.tensorflow_stubs.table import Row
from tfinst.codegen.text import stub_default

# What the table may give to a class that does not show it.
_DYNAMIC: Mapping[str, object] = {
    "Spec": None,
    "__getattr__": lambda self, name: None,
    "__setattr__": lambda self, name, value: None,
}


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


class Declarer:
    def __init__(self, surface: Surface, table: Iterable[Row]) -> None:
        self._surface = surface
        self.choices: dict[str, dict[str, tuple[tuple[str, ...], bool]]] = defaultdict(dict)
        """For the plugin: by function and parameter, what `hints.choices` gives."""
        # By identity, so that a row holds under every public name of its function or class.
        self._rows: dict[int, list[Row]] = defaultdict(list)
        self._member_rows: dict[int, list[Row]] = defaultdict(list)
        for row in table:
            for owner in row.owners:
                if owner in surface.modules:
                    for value in _unique(v for name, v in surface.modules[owner].members.items() if row.covers(name)):
                        self._rows[identity(value)].append(row)
                else:
                    self._member_rows[identity(surface.find(owner))].append(row)
        self._typed = {identity(surface.find(path)) for path in hints.TYPED}
        for path in surface.modules.keys() & hints.TYPED:
            self._typed |= {
                identity(value) for value in surface.modules[path].members.values() if inspect.isfunction(value)
            }

    def module(
        self, module: Module, members: Mapping[str, object], imported: Mapping[str, Place]
    ) -> tuple[Body, Imports]:
        """Declares `members`, and re-exports `imported`."""
        homes = {name: self._surface.home(value) for name, value in members.items() if is_definition(value)}
        own = {name: value for name, value in members.items() if homes.get(name) in (None, (module.real_name, name))}
        outlines = {
            name: classes.outline(value, self._surface)
            for name, value in own.items()
            if name in homes and inspect.isclass(value)
        }
        declared = {*module.members, *module.submodules}.union(*(found.members for found in outlines.values()))
        spell, body = Imports(self._surface, module.real_name, declared), Body()
        for name, place in imported.items():
            spell.export(place, name)
        for name, home in homes.items():
            if home and home.module != module.real_name:
                spell.export(home, name)
            elif home and home.name != name:
                body.aliases.append(f"{name} = {home.name}")
        for name, value in own.items():
            if name in outlines:
                body.classes += self._class(name, value, outlines[name], spell)
            elif name in homes:
                body.functions += self._function(Place(module.real_name, name), value, spell)
            else:
                body.variables.append(self._variable(name, value, self._rows[identity(value)], spell))
        return body, spell

    def _function(self, place: Place, function: Any, spell: Imports) -> Iterable[Function]:
        signature = functions.signature_of(function)
        overloads = hints.overloads(
            function, signature, self._rows[identity(function)], identity(function) in self._typed
        )
        for name in signature.parameters:
            if choices := hints.choices(overloads[0].parameters[name]):
                self.choices[".".join(place)][name] = choices
        return functions.declare(place.name, signature, overloads, spell)

    def _variable(self, name: str, value: object, rows: list[Row], spell: Imports) -> str:
        stated = next((row.result for row in rows if row.covers(name)), "")
        if not is_module(value) and typing.get_origin(value):
            return f"{name}: {spell('TypeAlias')} = {spell(stated or hints.UNKNOWN)}"
        if not stated and (home := self._surface.home(type(value))):
            return f"{name}: {spell.of(home)}"
        plain = type(value).__name__ if type(value) in (bool, int, float, str) else hints.UNKNOWN
        return f"{name}: {spell(stated or plain)}"

    def _class(self, name: str, cls: Any, outline: classes.Outline, spell: Imports) -> Iterable[Class]:
        stated = [spell(row.result) for row in self._rows[identity(cls)]]
        bases = stated or list(map(spell.of, outline.bases))
        rows = self._member_rows[identity(cls)]
        if outline.fields:
            # A NamedTuple may not have a `__new__`, but its subclass may.
            fields = [self._variable(key, None, rows, spell) for key in outline.fields]
            yield Class(f"_{name}Fields", [spell("NamedTuple")], Body(fields))
            bases.insert(0, f"_{name}Fields")
        added = {pattern: _DYNAMIC[pattern] for row in rows for pattern in row.patterns if pattern in _DYNAMIC}
        body = Body()
        for key, value in (outline.members | added).items():
            own_rows = [row for row in rows if row.covers(key)]
            if isinstance(cls, enum.EnumMeta) and key in cls.__members__:
                literal = stub_default(cls[key].value) if type(cls[key].value) in (int, str) else "..."
                body.variables.append(f"{key} = {literal}")
            elif isinstance(value, property) or _is_method(value):
                body.functions += _method(key, value, own_rows, identity(cls) in self._typed, spell)
            else:
                body.variables.append(self._variable(key, value, own_rows, spell))
        yield Class(name, bases, body)


def _is_method(value: object) -> bool:
    return inspect.isroutine(value) and (callable(value) or isinstance(value, classmethod))


def _method(name: str, value: Any, rows: list[Row], is_typed: bool, spell: Imports) -> Iterable[Function]:
    if isinstance(value, property):
        hint = spell(rows[0].result if rows else hints.UNKNOWN)
        yield Function(name, [spell("property")], ["self"], hint)
        if value.fset:
            yield Function(name, [f"{name}.setter"], ["self", f"value: {spell(hints.UNKNOWN)}"], "None")
        return
    decorator = type(value).__name__ if isinstance(value, classmethod | staticmethod) and name != "__new__" else ""
    receiver = "cls" if name == "__new__" else {"classmethod": "cls", "staticmethod": ""}.get(decorator, "self")
    function = getattr(value, "__func__", value)
    parameters = list(functions.signature_of(function).parameters.values())
    if receiver and parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
        del parameters[0]
    signature = inspect.Signature(parameters)
    overloads = hints.overloads(function, signature, rows, is_typed and not name.startswith("_"))
    if result := {"__init__": "None", "__new__": "Self", "__len__": "int", "__bool__": "bool"}.get(name):
        overloads = [overload._replace(result=result) for overload in overloads]
    yield from functions.declare(name, signature, overloads, spell, decorator=decorator, receiver=receiver)


def _unique(values: Iterable[object]) -> Iterable[object]:
    return {identity(value): value for value in values}.values()
