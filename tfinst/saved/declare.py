"""All that a generated `nodes` module uses. Users commit such modules, so every name here stays."""

from collections.abc import Callable

from tfinst._binding import classes
from tfinst._binding.builders import make_builder
from tfinst._binding.members import Attrs, Member
from tfinst.saved.building import build
from tfinst.saved.edges import Input, InputList, IntOutputLike, Output, OutputLike
from tfinst.saved.node import Node
from tfinst.saved.scope import Scope

__all__ = [
    "Attrs",
    "Input",
    "InputList",
    "IntOutputLike",
    "Member",
    "Node",
    "Output",
    "OutputLike",
    "Scope",
    "builder",
    "exports",
]


def builder(cls: type[Node]) -> Callable[..., Node]:
    return make_builder(cls, build)


def exports(module: str) -> classes.Exports:
    return classes.exports(module, Node, builder)
