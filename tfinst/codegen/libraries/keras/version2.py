"""Keras 2, which has its names and parameters and no types. Its tensors and variables are TensorFlow's own."""

from collections.abc import Iterable, Sequence

from tfinst.codegen.libraries.keras import overriding
from tfinst.codegen.stubs import classes
from tfinst.codegen.stubs.functions import Definition, Overload
from tfinst.codegen.stubs.hints import UNKNOWN, Hint
from tfinst.codegen.stubs.library import Library
from tfinst.codegen.stubs.surface import Module
from tfinst.codegen.stubs.table import Row


class Keras2(Library):
    def __init__(self, modules: Iterable[Module], tensorflow: Library) -> None:
        super().__init__("tf_keras", modules, is_pinned=False, uses=[tensorflow])

    def outline(self, cls: type) -> classes.Outline:
        """Each class derives from `Unknown`, and so may have any member."""
        found = classes.outline(cls, self.surface.home, ())
        members = {name: value for name, value in found.members.items() if name != "__new__"}
        return found._replace(bases=found.bases or [UNKNOWN], members=members)

    def overloads(self, definition: Definition, rows: Sequence[Row]) -> list[Overload]:
        parameters = dict.fromkeys(definition.signature.parameters, UNKNOWN)
        return [Overload(definition.signature, parameters, UNKNOWN, "hook" if overriding.is_method(definition) else "")]

    def variable(self, name: str, value: object, owner: type | None) -> Hint:
        return UNKNOWN
