"""The two families of classes that every op has: `ops` for live graphs and `nodes` for saved ones."""

from collections.abc import Mapping
from typing import NamedTuple


class Option(NamedTuple):
    """A parameter that every builder of a family has. Its default is None."""

    hint: str
    doc: str


class Family(NamedTuple):
    """In `input_hint`, a kind of input such as `Int` goes in the braces."""

    name: str
    runtime: str
    base: str
    class_lead: str
    builder_lead: str
    input_hint: str
    output_hint: str
    options: Mapping[str, Option]
    is_editable: bool


FAMILIES = {
    "ops": Family(
        name="ops",
        runtime="tfinst.live",
        base="Inst",
        class_lead="A built",
        builder_lead="Build a",
        input_hint="{}TensorLike",
        output_hint="tf.Tensor",
        options={"name": Option("str | None", "The operation's name, within the current name scope.")},
        is_editable=False,
    ),
    "nodes": Family(
        name="nodes",
        runtime="tfinst.saved",
        base="Node",
        class_lead="A saved",
        builder_lead="Add a",
        input_hint="Output | Input | {}Value",
        output_hint="Output",
        options={
            "name": Option("str | None", "The node's name, which must be free."),
            "scope": Option("Scope | None", "Where to add the node, if no input says so."),
        },
        is_editable=True,
    ),
}
