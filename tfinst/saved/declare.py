"""All that a generated `nodes` module uses. Users commit such modules, so every name here stays."""

from collections.abc import Callable

from tfinst.saved.building import build
from tfinst.saved.model import Scope
from tfinst.saved.node import Input, InputList, IntOutputLike, Node, Output, OutputLike
from tfinst.schema.builders import make_builder
from tfinst.schema.members import Attrs, Member

__all__ = ["Attrs", "Input", "InputList", "IntOutputLike", "Member", "Node", "Output", "OutputLike", "Scope", "builder"]


def builder(cls: type[Node]) -> Callable[..., Node]:
    return make_builder(cls, build)
