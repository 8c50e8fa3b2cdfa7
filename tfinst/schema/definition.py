"""An op's definition as plain, frozen data. Rendered packages call these constructors: only add optional fields."""

import enum
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

Plain: TypeAlias = "bool | int | float | str | bytes | tuple[Plain, ...] | None"
"""A value without TensorFlow: a dtype or function by name, a shape as a tuple or None, a tensor serialized."""


class Required(enum.Enum):
    """Stands for the default of an attribute that has none."""

    REQUIRED = enum.auto()


class Arg(NamedTuple):
    """An input or an output."""

    name: str
    dtype: str = ""
    dtype_attr: str = ""
    length_attr: str = ""
    dtypes_attr: str = ""
    is_ref: bool = False

    @property
    def list_attr(self) -> str:
        """The attribute that sets the length of a list argument; empty for a single tensor."""
        return self.length_attr or self.dtypes_attr

    @property
    def attr_names(self) -> set[str]:
        return {self.dtype_attr, self.length_attr, self.dtypes_attr} - {""}


class Attr(NamedTuple):
    """An attribute. `kind` is TensorFlow's (`int`, `list(shape)`), or `bytes` for a string that is not text."""

    name: str
    kind: str
    default: "Plain | Required" = Required.REQUIRED
    allowed: tuple[str, ...] = ()
    minimum: int | None = None

    @property
    def is_list(self) -> bool:
        return self.kind.startswith("list(")

    @property
    def item_kind(self) -> str:
        return self.kind[5:-1] if self.is_list else self.kind

    @property
    def is_required(self) -> bool:
        return self.default is Required.REQUIRED

    def allows(self, item: str) -> bool:
        """Whether the definition lets the attribute hold this string, or the dtype of this name."""
        return not self.allowed or item in self.allowed


@dataclass(frozen=True)
class Op:
    """An op type. Graphs from GraphDef version `removed_in` on may not use it."""

    name: str
    inputs: tuple[Arg, ...] = ()
    outputs: tuple[Arg, ...] = ()
    attrs: tuple[Attr, ...] = ()
    removed_in: int = 0

    @cached_property
    def attr(self) -> dict[str, Attr]:
        return {attr.name: attr for attr in self.attrs}

    @property
    def member_names(self) -> list[str]:
        return [arg.name for arg in self.inputs + self.outputs] + [attr.name for attr in self.attrs]

    @cached_property
    def implied(self) -> frozenset[str]:
        """The attributes that follow from the inputs."""
        return frozenset(name for arg in self.inputs for name in arg.attr_names)

    @cached_property
    def structural(self) -> frozenset[str]:
        """The attributes that fix the dtype or the length of any argument."""
        return self.implied.union(name for arg in self.outputs for name in arg.attr_names)

    @cached_property
    def parameters(self) -> tuple[Attr, ...]:
        """The attributes that a builder takes."""
        return tuple(attr for attr in self.attrs if attr.name not in self.implied)

    @cached_property
    def function_attrs(self) -> tuple[Attr, ...]:
        return tuple(attr for attr in self.attrs if attr.item_kind == "func")

    @property
    def layout(self) -> str:
        """The arguments in order, lists starred, for a message."""
        inputs, outputs = (
            ", ".join(f"*{arg.name}" if arg.list_attr else arg.name for arg in args)
            for args in (self.inputs, self.outputs)
        )
        return f"({inputs}) -> ({outputs})"

    def matches(self, other: "Op", by: Literal["slots", "names", "dtypes"]) -> bool:
        """Whether two definitions have the same arguments. Each way to compare includes those before it.

        `slots`: single tensors and lists stand in the same places. `names`: they are called the same.
        `dtypes`: their dtypes and lengths come from the same places.
        """

        def compared(op: Op) -> list[list[object]]:
            return [
                [arg if by == "dtypes" else (bool(arg.list_attr), by == "names" and arg.name) for arg in args]
                for args in (op.inputs, op.outputs)
            ]

        return self is other or compared(self) == compared(other)
