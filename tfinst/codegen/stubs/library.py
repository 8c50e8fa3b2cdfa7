"""What the generator is handed. A library says what is particular to it by overriding these methods."""

import builtins
import inspect
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from tfinst.codegen.render import TEMPLATES
from tfinst.codegen.stubs import classes, source
from tfinst.codegen.stubs.functions import Definition, Overload, signature_of
from tfinst.codegen.stubs.hints import CHOICES, NONE, UNKNOWN, Hint, Place
from tfinst.codegen.stubs.results import Results, join
from tfinst.codegen.stubs.surface import Module, Surface
from tfinst.codegen.stubs.table import Row, Table
from tfinst.errors import GenerateError

_STANDARD_NAMES = {
    "collections.abc": "Callable Collection Hashable Iterable Iterator Mapping Sequence",
    "contextlib": "AbstractContextManager",
    "logging": "Logger",
    "typing": "Generic Literal NamedTuple NoReturn Protocol TypeAlias overload",
    "typing_extensions": "Self",
}
_STANDARD = {name: Place(module, name) for module, names in _STANDARD_NAMES.items() for name in names.split()}
_PLAIN = (bool, int, float, str)


class Library:
    any_string = Hint("str")
    """What a parameter with a list of choices takes besides them."""
    takes_none: Sequence[Hint] = (UNKNOWN, Hint("object"))

    def __init__(
        self, package: str, modules: Iterable[Module], *, is_pinned: bool, uses: Sequence["Library"] = ()
    ) -> None:
        """`templates/<package>/` holds `table*.txt` and `by_hand/`. Hints may name what the libraries of `uses` have.

        Only the pinned version must have every name that the hints use.
        """
        folder = TEMPLATES / package / "by_hand"
        self.by_hand = {
            ".".join((package, *path.relative_to(folder).with_suffix("").parts)): path.read_text("utf-8")
            for path in sorted(folder.rglob("*.pyi"))
        }
        self.surface = Surface(modules, self.by_hand, self.foreign_home, is_pinned=is_pinned)
        tables = (path.read_text("utf-8") for path in sorted(folder.parent.glob("table*.txt")))
        self.table = Table("\n".join(tables), self.surface)
        self._surfaces = [self.surface, *(other.surface for other in uses)]
        self.results = Results(self.home, self._of_any_call)

    def foreign_home(self, value: object) -> Place | None:
        """Where a public class is declared, if other stubs declare it."""
        return None

    def home(self, value: object) -> Place | None:
        """Where any stub declares a function or class."""
        if inspect.isclass(value) and value.__module__.partition(".")[0] in sys.stdlib_module_names:
            return Place(value.__module__, value.__name__)
        return next(filter(None, (surface.home(value) for surface in self._surfaces)), None)

    def place(self, name: str) -> Place:
        """What a name in a hint stands for."""
        if name in _STANDARD:
            return _STANDARD[name]
        module, _, last = name.rpartition(".")
        for surface in self._surfaces:
            if name in surface.by_hand:
                return surface.by_hand[name]
            if module and name.partition(".")[0] in surface.modules:
                return surface.home(surface.find(name)) or self.place("Unknown")
        if module or hasattr(builtins, name):
            return Place(module or "builtins", last)
        raise GenerateError(f"a hint names {name}, which is not declared")

    def outline(self, cls: type) -> classes.Outline:
        """The bases and members that a class's stub shows."""
        return classes.outline(cls, self.home, self.table.named(cls))

    def signature(self, function: Any, owner: type | None) -> inspect.Signature:
        """With `self` or `cls`. `owner` is the class that is being declared."""
        return signature_of(function)

    def overloads(self, definition: Definition, rows: Sequence[Row]) -> list[Overload]:
        parameters = self.parameters(definition)
        for row in rows:
            if not row.result:
                parameters |= row.parameters
        signature = definition.signature
        stated = [Overload(signature, parameters | dict(row.parameters), row.result) for row in rows if row.result]
        return stated or [Overload(signature, parameters, self.result(definition))]

    def parameters(self, definition: Definition) -> dict[str, Hint]:
        """A hint for each parameter, which the table may replace."""
        return dict.fromkeys(definition.signature.parameters, UNKNOWN)

    def result(self, definition: Definition) -> Hint:
        """Of a function, method or property to which the table gives none."""
        return self.results.of(definition.name, definition.function, definition.owner)

    def variable(self, name: str, value: object, owner: type | None) -> Hint:
        """Of a variable or attribute to which the table gives none. `value` may be `classes.InstanceAttribute`."""
        if type(value) in _PLAIN:
            return Hint(type(value).__name__)
        home = self.surface.home(type(value))
        return Hint(home) if home else UNKNOWN

    def shown(self, hint: Hint, *, is_optional: bool) -> Hint:
        """A parameter's hint as its stub has it. Nearly every optional one takes None, for its default or false."""
        hint = hint.map(
            lambda part: Hint("Literal", part.arguments) | self.any_string if part.head in CHOICES else part
        )
        return hint | NONE if is_optional and hint not in self.takes_none else hint

    def results_of(self, name: str, function: Any, owner: type | None) -> list[Hint]:
        """That of each overload of any function or method, public or not."""
        rows = self.table.of_member(owner, name) if owner else self.table.of(function)
        function = source.unwrapped(function) if owner else function
        overloads = self.overloads(Definition(name, function, signature_of(function), owner), rows)
        return [overload.result for overload in overloads]

    def _of_any_call(self, name: str, function: Any, owner: type | None) -> Hint:
        """What a call in the library's own source gives, whichever overload it takes."""
        home = self.surface.home(owner or function)
        return UNKNOWN if home and home.module in self.by_hand else join(self.results_of(name, function, owner))
