"""Spells hints for one stub module, and collects the imports that they need."""

import builtins
import re
from collections import defaultdict
from collections.abc import Collection

from tfinst.codegen.tensorflow_stubs.hints import RAW_OPS
from tfinst.codegen.tensorflow_stubs.surface import Place, Surface

_LIBRARIES = {
    "collections.abc": "Callable Hashable Iterable Iterator Mapping Sequence",
    "contextlib": "AbstractContextManager",
    "logging": "Logger",
    "typing": "Literal NamedTuple Protocol TypeAlias overload",
    "typing_extensions": "Self",
}
_PLACES = {name: Place(module, name) for module, names in _LIBRARIES.items() for name in names.split()}
_STRING_OR_NAME = re.compile(r'"[^"]*"|\b(?!None\b|True\b|False\b)[A-Za-z_][\w.]*')


class Imports:
    """A module that declares `bool` or `tuple`, as `tf` does, gets the builtin as `_bool` or `_tuple`."""

    def __init__(self, surface: Surface, module: str, declared: Collection[str]) -> None:
        self._surface, self._module = surface, module
        self._taken = set(declared)
        self._local: dict[Place, str] = {}
        self._clauses: dict[str, set[str]] = defaultdict(set)

    def __call__(self, hint: str) -> str:
        """`tf.a.B` is a public class, any other dotted name a full one, and a bare name is looked up."""
        return _STRING_OR_NAME.sub(lambda found: found[0] if '"' in found[0] else self._spell(found[0]), hint)

    def export(self, place: Place, name: str) -> None:
        self._local.setdefault(place, name)
        self._clauses[place.module].add(f"{place.name} as {name}")

    def of(self, place: Place) -> str:
        if place.module == self._module:
            return place.name
        if place not in self._local:
            name = place.name
            while name in self._taken:
                name = "_" + name
            self._taken.add(name)
            self._local[place] = name
            if name != place.name:
                self._clauses[place.module].add(f"{place.name} as {name}")
            elif place.module != "builtins":
                self._clauses[place.module].add(name)
        return self._local[place]

    def clauses(self) -> dict[str, list[str]]:
        ordered = sorted(self._clauses, key=lambda module: ("tensorflow" in module, module))
        return {module: sorted(self._clauses[module]) for module in ordered}

    def _spell(self, name: str) -> str:
        if name.startswith("tf."):
            place = self._surface.home(self._surface.find(name.removeprefix("tf.")))
            return self.of(place or self._surface.by_hand["Unknown"])
        if name.endswith("Output"):
            return self.of(Place(f"{RAW_OPS}._outputs", name))
        module, _, last = name.rpartition(".")
        if module or hasattr(builtins, name):
            return self.of(Place(module or "builtins", last))
        return self.of(_PLACES.get(name) or self._surface.by_hand[name])
