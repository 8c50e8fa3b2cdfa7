"""Reads saved shapes, and drops those that edits may have made stale: TensorFlow would trust them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import tensorflow as tf
from google.protobuf.message import Message
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.core.framework.types_pb2 import DT_RESOURCE

from tfinst.saved._graph.op_types import CALLS, CONSTANTS, LOOPS, PLACEHOLDERS
from tfinst.saved._graph.references import Capture, Reference, References, Role, inner_messages
from tfinst.saved._graph.store import Body, Record, Source, Store

SHAPE_FIELDS = {
    "TensorInfo": "tensor_shape",
    "TensorSpecProto": "shape",
    "BoundedTensorSpecProto": "shape",
    "StructuredValue": "tensor_shape_value",
    "DtypeAndShape": "shape",
}
"""The shapes that are saved outside attributes, by the message that holds them."""


def of(source: Source, references: References) -> tf.TensorShape:
    """The first shape of a known rank that the file gives an output."""
    for proto in _stated(source, references):
        if not proto.unknown_rank:
            return tf.TensorShape([dim.size if dim.size >= 0 else None for dim in proto.dim])
    return tf.TensorShape(None)


def _stated(source: Source, references: References) -> Iterator[TensorShapeProto]:
    record, port = source
    attrs, function = record.proto.attr, record.body.function
    if record.proto.op in CONSTANTS and "value" in attrs:
        yield attrs["value"].tensor.tensor_shape
    if function and record.is_argument:
        yield from of_argument(record)
    elif isinstance(port, int):
        yield from listed(attrs, "_output_shapes", port)
    # Up to GraphDef version 21, a placeholder of unknown shape was written as a scalar.
    own = attrs.get("shape") if record.proto.op in PLACEHOLDERS else None
    if own and (own.shape.dim or record.body.store.graph.versions.producer > 21):
        yield own.shape
    if record.body.store.meta_graph.signature_def and not function:
        for reference in references.of(record.body).to_node(record):
            info = reference.info
            if info and info.name and info.HasField("tensor_shape") and reference.source(record.body) == source:
                yield info.tensor_shape


def of_argument(argument: Record) -> list[TensorShapeProto]:
    """Each place where a function states an argument's shape. For a resource, they hold the variable's."""
    function, position = argument.body.function, argument.position
    if function is None or is_resource(argument):
        return []
    own = function.arg_attr[position].attr if position in function.arg_attr else {}
    return [*listed(own, "_output_shapes", 0), *listed(function.attr, "_input_shapes", position)]


def listed(attrs: Mapping[str, AttrValue], name: str, position: int) -> Sequence[TensorShapeProto]:
    """One shape of a list, if it is there."""
    return attrs[name].list.shape[position : position + 1] if name in attrs else ()


def forget(shape: TensorShapeProto) -> None:
    shape.CopyFrom(TensorShapeProto(unknown_rank=True))


def _forget_within(message: Message) -> None:
    """In a signature's tensor or a function's result, with the parts and the spec of a composite one."""
    for inner in inner_messages(message):
        field = SHAPE_FIELDS.get(inner.DESCRIPTOR.name)
        if field and inner.HasField(field):
            forget(getattr(inner, field))


class SavedShapes:
    """Edits only note what they changed. `settle` walks on from there when a proto is about to be seen."""

    def __init__(self, store: Store, references: References) -> None:
        self._store, self._references = store, references
        # A node, with the input that changed if one did.
        self._changed: list[tuple[Record, int | None]] = []
        self._edited: list[Body] = []
        # Nothing downstream of these has a saved shape, so no node or function is walked twice.
        self._done: set[Record | Body] = set()
        self.is_settled = True
        """False until the walk has ended, so that a second reader waits for the first."""

    def note(self, record: Record, slot: int | None = None) -> None:
        self._changed.append((record, slot))
        self.note_edit(record.body)

    def note_edit(self, body: Body) -> None:
        self.is_settled = False
        if body.function and body not in self._done:
            self._done.add(body)
            self._edited.append(body)

    def note_use(self, use: Reference, body: Body) -> None:
        """For a reference whose tensor may have another shape."""
        self.is_settled = False
        if use.role is Role.INPUT and isinstance(use.owner, Record):
            self._changed.append((use.owner, use.key))
        elif use.info is not None and use.role is Role.RESULT:
            # What clients feed stays as it was declared, even if it is a tensor inside the graph.
            _forget_within(use.info)
        elif isinstance(use, Capture):
            for argument in self._bound.get(use.number, ()):
                self.note(argument)
        elif use.role is Role.RESULT and body.function:
            for arg in body.function.signature.output_arg:
                if arg.name == use.key:
                    _forget_within(arg)

    def state(self, record: Record, name: str, value: AttrValue) -> None:
        """Write an attribute that states shapes, so that only a later edit drops them."""
        self.note(record)
        self.reset()
        record.proto.attr[name].CopyFrom(value)
        for use in self._references.of(record.body).to_node(record) if record.proto.op in PLACEHOLDERS else ():
            if use.info and use.info.name:
                use.info.tensor_shape.CopyFrom(value.shape)

    def note_call(self, record: Record) -> None:
        """For a node that has begun to call a function."""
        self.is_settled = False
        self._done.difference_update(self._store.functions[name] for name in record.called())
        self._changed += [(record, slot) for slot in range(record.data_count())]

    def reset(self) -> None:
        """For when shapes have been stored, which later edits must drop again."""
        self.settle()
        self._done.clear()

    def settle(self) -> None:
        while self._edited or self._changed:
            if self._edited:
                self._leave_function(self._edited.pop())
                continue
            record, slot = self._changed.pop()
            if record.is_removed:
                continue
            if slot is not None:
                self._enter_functions(record, slot)
            if record not in self._done:
                self._done.add(record)
                self._clear(record)
        self.is_settled = True

    def _clear(self, record: Record) -> None:
        attrs = record.proto.attr
        if "_output_shapes" in attrs:
            del attrs["_output_shapes"]
        # An empty list would tell a While that its loop keeps the shapes of its inputs.
        if "output_shapes" in attrs and record.called():
            for shape in attrs["output_shapes"].list.shape:
                forget(shape)
        if record.proto.op in LOOPS:
            self._enter_functions(record, None)
        if record.is_argument:
            _clear_argument(record)
        for name in filter(self._store.functions.__contains__, record.gradients()):
            self._changed += [(argument, None) for argument in _value_arguments(self._store.functions[name])]
        for use in self._references.of(record.body).to(record.proto.name):
            self.note_use(use, record.body)

    def _enter_functions(self, caller: Record, slot: int | None) -> None:
        op = caller.definition
        if op and not op.function_attrs and op.name not in self._store.functions:
            return
        for name in caller.called():
            callee = self._store.functions[name]
            if slot is not None and caller.proto.op in (*CALLS, name):
                position = slot - caller.data_count() + len(callee.arguments)
                arguments = list(callee.arguments.values())[position : position + 1] if position >= 0 else []
            else:
                arguments = _value_arguments(callee)
            self._changed += [(argument, None) for argument in arguments]

    def _leave_function(self, body: Body) -> None:
        for caller in self._store.callers(body):
            self.note(caller)
        if traced := self._store.meta_graph.object_graph_def.concrete_functions.get(body.name):
            _forget_within(traced.output_signature)

    @cached_property
    def _bound(self) -> dict[int, list[Record]]:
        """The arguments that stand for each object of the object graph. They are the last ones of their function."""
        found: dict[int, list[Record]] = {}
        for name, traced in self._store.meta_graph.object_graph_def.concrete_functions.items():
            arguments = self._store.functions[name].arguments.values() if name in self._store.functions else ()
            for number, argument in zip(reversed(traced.bound_inputs), reversed(list(arguments)), strict=False):
                found.setdefault(number, []).append(argument)
        return found


def is_resource(argument: Record) -> bool:
    dtype = argument.proto.attr.get("T")
    return dtype is not None and dtype.type == DT_RESOURCE


def _value_arguments(body: Body) -> list[Record]:
    return [argument for argument in body.arguments.values() if not is_resource(argument)]


def _clear_argument(argument: Record) -> None:
    function: Any = argument.body.function
    position = argument.position
    _forget_within(function.signature.input_arg[position])
    if position in function.arg_attr and not is_resource(argument):
        function.arg_attr[position].attr.pop("_output_shapes", None)
    for shape in of_argument(argument):
        forget(shape)
