"""Reads a node's proto by its op's arguments: the attributes, lengths, slots and dtypes."""

import contextlib
from collections.abc import MutableSequence, Sequence

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.node_def_pb2 import NodeDef

from tfinst._binding import values
from tfinst.errors import GraphError
from tfinst.saved._graph.spelling import is_control
from tfinst.schema import Arg, Attr, Op, slots

MAX_OUTPUTS = 2**20
_REF_OFFSET = 100
UNDEFINED = Op("", inputs=(Arg("inputs", length_attr="?"),))
"""Stands for the definition of an op that has none: its edges are one list."""


class Arguments:
    __slots__ = ("proto",)
    proto: NodeDef

    @property
    def op(self) -> Op:
        raise NotImplementedError

    @property
    def inputs(self) -> MutableSequence[str]:
        raise NotImplementedError

    @property
    def has_open_lists(self) -> bool:
        raise NotImplementedError

    def attr_value(self, attr: Attr) -> AttrValue:
        # Indexing the map would insert the key.
        value = self.proto.attr.get(attr.name)
        if value is None:
            if attr.is_required:
                raise GraphError(f"{self} lacks its attribute {attr.name!r}")
            return values.default(attr)
        if fault := values.kind_fault(attr, value):
            raise GraphError(f"attribute {attr.name!r} of {self} {fault}")
        return value

    def length(self, arg: Arg, op: Op) -> int:
        # Where a function leaves a length to its caller, the edges are all that can be counted.
        if op is UNDEFINED or (self.has_open_lists and arg in op.inputs and self.is_open(arg)):
            return max(self.data_count() - len(op.inputs) + 1, 0)
        length = values.list_length(arg, self.attr_value(op.attr[arg.list_attr]))
        if not 0 <= length <= max(MAX_OUTPUTS, len(self.proto.input)):
            raise GraphError(f"attribute {arg.list_attr!r} of {self} is {length}, which no list is as long as")
        return length

    def is_open(self, arg: Arg) -> bool:
        """Whether the function's caller sets the length of this list."""
        value = self.proto.attr.get(arg.list_attr)
        return bool(value and value.placeholder)

    def spans(self, op: Op, args: Sequence[Arg]) -> list[range]:
        return slots.spans(args, lambda arg: self.length(arg, op))

    def locate(self, op: Op, args: Sequence[Arg], slot: int) -> tuple[int, int] | None:
        return slots.locate(args, slot, lambda arg: self.length(arg, op))

    def dtype(self, op: Op, arg: Arg, offset: int) -> tf.DType:
        """The dtype that the definition and the attributes give one slot of an argument."""
        if arg.dtype:
            dtype = values.as_dtype(arg.dtype)
        else:
            value = self.attr_value(op.attr[arg.dtype_attr or arg.dtypes_attr])
            dtype = values.as_dtype(value.type if arg.dtype_attr else value.list.type[offset])
        return values.as_dtype(dtype.base_dtype.as_datatype_enum + _REF_OFFSET) if arg.is_ref else dtype

    def argument(self, slot: int) -> Arg:
        """The argument of an input slot, as far as it is known."""
        op = self.op
        with contextlib.suppress(GraphError):
            if place := self.locate(op, op.inputs, slot):
                return op.inputs[place[0]]
        return UNDEFINED.inputs[0]

    def expects(self, slot: int) -> tf.DType | None:
        """The dtype of an input slot, if it is known."""
        op = self.op
        with contextlib.suppress(GraphError):
            if op is not UNDEFINED and (place := self.locate(op, op.inputs, slot)):
                return self.dtype(op, op.inputs[place[0]], place[1])
        return None

    def data_count(self) -> int:
        """How many inputs come before the control inputs at the end."""
        edges = self.inputs
        count = len(edges)
        while count and is_control(edges[count - 1]):
            count -= 1
        return count
