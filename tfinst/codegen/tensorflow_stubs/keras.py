"""`tf.keras`: the installed Keras, with stand-ins for mypy, which does not read an untyped package."""

import importlib
import inspect
from collections.abc import Iterator
from typing import NamedTuple

from tfinst.codegen.tensorflow_stubs.surface import dotted_name, is_module

ROOT = "tensorflow.keras"


class KerasModule(NamedTuple):
    """`stand_ins` gives, for each public name, its name among the stand-ins."""

    name: str
    source: str
    submodules: list[str]
    stand_ins: dict[str, str]


class Keras:
    def __init__(self) -> None:
        self._names: dict[type, str] = {}
        self.modules = list(self._walk(ROOT, importlib.import_module(ROOT)))

    def bases(self) -> dict[str, str]:
        """The nearest public base of each stand-in class, which comes before it; empty if it has none."""
        ordered = sorted(self._names, key=lambda cls: (len(cls.__mro__), self._names[cls]))
        return {
            self._names[cls]: next((self._names[base] for base in cls.__mro__[1:] if base in self._names), "")
            for cls in ordered
        }

    def _walk(self, name: str, module: object) -> Iterator[KerasModule]:
        members = {key: value for key, value in sorted(vars(module).items()) if key == "__version__" or key[0] != "_"}
        submodules = [key for key, value in members.items() if is_module(value) and "keras" in dotted_name(value)]
        stand_ins = {key: self._stand_in(value) for key, value in members.items() if key not in submodules}
        yield KerasModule(name, dotted_name(module), submodules, stand_ins)
        for key in submodules:
            yield from self._walk(f"{name}.{key}", members[key])

    def _stand_in(self, value: object) -> str:
        if not inspect.isclass(value):
            return "unknown"
        if value not in self._names:
            name = value.__name__
            while name in self._names.values():
                name += "_"
            self._names[value] = name
        return self._names[value]
