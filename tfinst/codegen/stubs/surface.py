"""A library's public modules, and the one place where each function and class is declared."""

import ast
import importlib
import importlib.util
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import NamedTuple

from tfinst.codegen.stubs.hints import Place
from tfinst.errors import GenerateError


class Module(NamedTuple):
    """`path` is how a table names it, as `tf.nn`. `name` is where its source is, and so its stub: only there do
    editors find the library's prose. `submodules` gives the path of each public module in it."""

    path: str
    name: str
    members: Mapping[str, object]
    submodules: Mapping[str, str]


class Surface:
    def __init__(
        self,
        modules: Iterable[Module],
        by_hand: Mapping[str, str],
        foreign_home: Callable[[object], Place | None],
        *,
        is_pinned: bool,
    ) -> None:
        """A definition is at home in the stub of `by_hand` that states it, else in the first module that has it."""
        self.modules = {module.path: module for module in modules}
        self.by_hand = {name: Place(module, name) for module, text in by_hand.items() for name in top_level_names(text)}
        self._is_pinned = is_pinned
        self._homes: dict[int, Place] = {}
        for module, text in by_hand.items():
            members = real_members(module)
            for name in top_level_names(text):
                if is_definition(members.get(name)):
                    self._homes.setdefault(identity(members[name]), Place(module, name))
        for public in self.modules.values():
            for name, value in public.members.items():
                if is_definition(value) and identity(value) not in self._homes:
                    self._homes[identity(value)] = foreign_home(value) or Place(public.name, name)

    def home(self, value: object) -> Place | None:
        """Where a function or class is declared. Its other public names import it from there."""
        return self._homes.get(identity(value))

    def homes(self) -> Iterable[Place]:
        return self._homes.values()

    def find(self, path: str) -> object:
        """What a public path names. Another version of the library may lack it, and then it is None."""
        module, _, name = path.rpartition(".")
        members = self.modules[module].members if module in self.modules else {}
        if self._is_pinned and name not in members:
            raise GenerateError(f"a hint or a table names {path}, which does not exist")
        return members.get(name)


def is_module(value: object) -> bool:
    # isinstance would ask for `__class__`, which loads a lazy module.
    return issubclass(type(value), ModuleType)


def is_definition(value: object) -> bool:
    return not is_module(value) and (inspect.isclass(value) or inspect.isfunction(value))


def identity(value: object) -> int:
    """A library may wrap a function while it is imported, so that its public names hold different objects."""
    return id(inspect.unwrap(value) if type(value) is FunctionType else value)


def dotted_name(module: object) -> str:
    """From the file, since a module that was imported by its public path has that as its `__name__`."""
    if "__file__" not in vars(module):
        return ""
    parts = [Path(vars(module)["__file__"]).with_suffix("")]
    while (parts[-1].parent / "__init__.py").exists():
        parts.append(parts[-1].parent)
    return ".".join(part.name for part in reversed(parts)).removesuffix(".__init__")


def real_members(module: str) -> Mapping[str, object]:
    """Nothing for a module that exists only as a stub."""
    return vars(importlib.import_module(module)) if importlib.util.find_spec(module) else {}


def top_level_names(stub: str) -> Iterator[str]:
    for statement in ast.parse(stub).body:
        match statement:
            case ast.ClassDef(name) | ast.FunctionDef(name) | ast.AnnAssign(ast.Name(name)):
                yield name
            case ast.If(body=body):
                yield from top_level_names(ast.unparse(ast.Module(body, [])))
            case ast.Assign([ast.Name("__all__")], names):
                yield from ast.literal_eval(names)
            # A type variable.
            case ast.Assign([ast.Name(name)], ast.Call()) if not name.startswith("_"):
                yield name
