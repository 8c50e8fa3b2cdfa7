"""The text of a library's stubs, by the name of each module. A package's ends in `.__init__`."""

import symtable
from collections.abc import Mapping

from tfinst.codegen.render import HEADER, fill
from tfinst.codegen.stubs.declarations import Declarations
from tfinst.codegen.stubs.functions import Overload
from tfinst.codegen.stubs.hints import Place
from tfinst.codegen.stubs.library import Library
from tfinst.codegen.stubs.surface import Module, is_definition, real_members


class Stubs:
    """It starts with the library's hand-written stubs."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.texts = {name: self._with_other_names(name, text) for name, text in library.by_hand.items()}
        self.overloads: dict[str, list[Overload]] = {}
        """Of each function and method that was declared, by its full name."""

    def declare(self, module: Module, submodules: Mapping[str, str], *, is_package: bool = True) -> None:
        """`submodules` gives the full name of each module that this one re-exports."""
        imported = {name: Place(*target.rsplit(".", 1)) for name, target in submodules.items()}
        found = Declarations(self.library, module, imported)
        self.overloads |= {f"{module.name}.{name}": overloads for name, overloads in found.overloads.items()}
        text = fill("stubs/module.pyi", body=found.body, imports=found.spell.clauses(), names=found.names)
        self.texts[f"{module.name}.__init__" if is_package else module.name] = text

    def forward(self, package: str, target: str) -> None:
        self.texts[f"{package}.__init__"] = fill("stubs/forward.pyi", target=target)

    def leave_open(self, *packages: str) -> None:
        """Lets these, and each package that has no stub but holds one, have any name."""
        parents = {name.rsplit(".", depth)[0] for name in self.texts for depth in range(1, name.count("."))}
        text = fill("stubs/private.pyi", unknown=self.library.place("Unknown"))
        for package in sorted({*packages, *parents}):
            self.texts.setdefault(f"{package}.__init__", text)

    def _with_other_names(self, name: str, text: str) -> str:
        """A stub hides its source from a checker, so a private module must get back the names that it omits."""
        if not (members := real_members(name)):
            return f"{HEADER}\n{text}"
        symbols = symtable.symtable(text, name, "exec").get_symbols()
        stated = {symbol.get_name() for symbol in symbols if symbol.is_local()}
        others = {
            key: self.library.surface.home(value)
            for key, value in sorted(members.items())
            if is_definition(value) and value.__module__ == name and key[0] != "_" and key not in stated
        }
        return fill("stubs/by_hand.pyi", text=text, others=others, unknown=self.library.place("Unknown"))
