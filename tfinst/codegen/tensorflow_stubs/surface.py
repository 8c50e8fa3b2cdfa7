"""TensorFlow's public modules, and the one place where each function and class is declared."""

import ast
import importlib
import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import NamedTuple

import tensorflow as tf
from google.protobuf.message import Message

from tfinst.codegen.tensorflow_stubs import protos

API = "tensorflow._api.v2"
_PUBLIC_DUNDERS = ("__version__", "__git_version__", "__compiler_version__", "__internal__", "__operators__")


class Place(NamedTuple):
    module: str
    name: str


class Module(NamedTuple):
    """`path` is what follows `tf.`; `submodules` gives the path of each member that is a public module."""

    path: str
    members: Mapping[str, object]
    submodules: Mapping[str, str]

    @property
    def real_name(self) -> str:
        return real_name(self.path)


def real_name(path: str) -> str:
    """Where a module's source is. Editors find TensorFlow's prose only for a stub that stands there."""
    return f"{API}.{path}" if path else "tensorflow"


def is_module(value: object) -> bool:
    # isinstance would ask for `__class__`, which loads a lazy module.
    return issubclass(type(value), ModuleType)


def is_definition(value: object) -> bool:
    return not is_module(value) and (inspect.isclass(value) or inspect.isfunction(value))


def identity(value: object) -> int:
    """TensorFlow wraps some functions while it is imported, so that their public names hold different objects."""
    return id(inspect.unwrap(value) if type(value) is FunctionType else value)


def dotted_name(module: object) -> str:
    """From the file, since a module that was imported by its public path has that as its `__name__`."""
    if "__file__" not in vars(module):
        return ""
    parts = [Path(vars(module)["__file__"]).with_suffix("")]
    while (parts[-1].parent / "__init__.py").exists():
        parts.append(parts[-1].parent)
    return ".".join(part.name for part in reversed(parts)).removesuffix(".__init__")


def top_level_names(stub: str) -> Iterator[str]:
    for statement in ast.parse(stub).body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef):
            yield statement.name
        elif isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            yield statement.target.id


class Surface:
    def __init__(self, by_hand: Mapping[str, str]) -> None:
        """`by_hand` has the text of each hand-written stub, by the name of its module."""
        self.modules = {module.path: module for module in sorted(_walk(), key=_preference)}
        self.by_hand = {name: Place(module, name) for module, text in by_hand.items() for name in top_level_names(text)}
        self._homes: dict[int, Place] = {}
        for module, text in by_hand.items():
            members = vars(importlib.import_module(module)) if module.startswith("tensorflow.python.") else {}
            for name in top_level_names(text):
                if is_definition(members.get(name)):
                    self._homes.setdefault(identity(members[name]), Place(module, name))
        for public in self.modules.values():
            for name, value in public.members.items():
                if is_definition(value):
                    self._homes.setdefault(identity(value), _foreign_home(value) or Place(public.real_name, name))

    def home(self, value: object) -> Place | None:
        """Where a function or class is declared. Its other public names import it from there."""
        return self._homes.get(identity(value))

    def proto_modules(self) -> list[str]:
        return sorted({place.module for place in self._homes.values() if place.module.endswith("_pb2")})

    def find(self, path: str) -> object:
        """What `tf.<path>` is; None if this TensorFlow lacks it."""
        module, _, name = path.rpartition(".")
        return self.modules[module].members.get(name) if module in self.modules else None


def _walk() -> Iterator[Module]:
    pending: list[tuple[str, object]] = [("", tf)]
    seen = set()
    for path, module in pending:
        members, submodules = {}, {}
        for name, value in sorted(vars(module).items()):
            if name.startswith("_") and name not in _PUBLIC_DUNDERS:
                continue
            if is_module(value) and not name.startswith("_") and (source := dotted_name(value)).startswith(API):
                submodules[name] = source.removeprefix(API + ".")
                if source not in seen:
                    seen.add(source)
                    pending.append((submodules[name], value))
            else:
                members[name] = value
        yield Module(path, members, submodules)


def _preference(module: Module) -> tuple[int, bool, bool, int, str]:
    parts = module.path.split(".")
    return parts.count("compat"), "v1" in parts, "experimental" in parts, len(parts), module.path


def _foreign_home(value: object) -> Place | None:
    """Protos have stubs of their own, and so has numpy."""
    if not inspect.isclass(value):
        return None
    if issubclass(value, Message):
        return Place(protos.module_of(value.DESCRIPTOR.file), value.__name__)
    return Place("numpy", value.__name__) if value.__module__ == "numpy" else None
