"""Spells hints for one stub module, and collects the imports that they need."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection

from tfinst.codegen.stubs.hints import Hint, Place


class Imports:
    """A module that declares `bool` or `tuple` gets the builtin as `_bool` or `_tuple`."""

    def __init__(self, place: Callable[[str], Place], module: str, declared: Collection[str]) -> None:
        self._place, self._module = place, module
        self._taken = set(declared)
        self._local: dict[Place, str] = {}
        self._clauses: dict[str, set[str]] = defaultdict(set)

    def __call__(self, hint: Hint) -> str:
        return hint.spelt(lambda head: self._name(self._place(head) if isinstance(head, str) else head))

    def export(self, place: Place, name: str) -> None:
        self._local.setdefault(place, name)
        self._clauses[place.module].add(f"{place.name} as {name}")

    def clauses(self) -> dict[str, list[str]]:
        ordered = sorted(self._clauses, key=lambda name: (name.partition(".")[0] not in sys.stdlib_module_names, name))
        return {module: sorted(self._clauses[module]) for module in ordered}

    def _name(self, place: Place) -> str:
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
