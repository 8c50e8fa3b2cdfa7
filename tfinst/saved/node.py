"""A saved node by its arguments' names, and the handles of its inputs and outputs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast, overload

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.node_def_pb2 import NodeDef

from tfinst import _tensorflow
from tfinst.errors import ArgumentError, EditError, GraphError, OpTypeError, VersionError, brief
from tfinst.saved import operands
from tfinst.saved.references import Role
from tfinst.saved.store import Record, Source, same_slots
from tfinst.schema import Arg, Attr, Op, builders, catalog, members, slots
from tfinst.schema.hints import Array, IntValue, Value

if TYPE_CHECKING:
    from tfinst.saved.model import Scope

OutputLike: TypeAlias = "Output | Input | Value"
IntOutputLike: TypeAlias = "Output | Input | IntValue"

_A = TypeVar("_A", bound="Node")
_B = TypeVar("_B", bound="Node")
_C = TypeVar("_C", bound="Node")
_D = TypeVar("_D", bound="Node")

# Stands for the definition of an op that has none: its edges are one list.
_UNDEFINED = Op("", inputs=(Arg("inputs", length_attr="?"),))
_VALUE = Attr("value", "tensor")


class Node(members.View):
    """A `NodeDef` with named arguments. The base of the classes in `tfinst.nodes`."""

    _family = "nodes"
    _record: Record
    _scope: "Scope"

    def __init__(self, node: "Node") -> None:
        """View a node as this class. Raises `OpTypeError` if it is of another op type."""
        if not isinstance(node, Node):
            raise OpTypeError(f"wanted a node of a model from tfinst.load, got {brief(node)}")
        cls = type(self)
        if cls is not Node and node.op_type != cls.op_type:
            raise members.wrong_op(repr(node.name), node.op_type, cls.op_type)
        vars(self).update(vars(maker(node._scope, node.op_type, cls)(node._record)))

    @property
    def name(self) -> str:
        """The node's name, unique in its scope."""
        return self._record.proto.name

    @property
    def proto(self) -> NodeDef:
        """The model's own `NodeDef`. Change its name, inputs and attributes only through tfinst."""
        self._scope._model._shapes.settle()
        return self._alive().proto

    @property
    def scope(self) -> "Scope":
        """The main graph or the function that holds the node."""
        return self._scope

    @property
    def control_inputs(self) -> list["Node"]:
        """The nodes that must run first, in a new list. Assign a list to change them."""
        record = self._alive()
        found = []
        for name in (edge[1:] for edge in record.proto.input if edge.startswith("^")):
            if name not in record.body.by_name:
                raise GraphError(f"a control input of {record} names the missing node {name!r}")
            found.append(record.body.by_name[name])
        return [view(self._scope, control) for control in found if not control.is_argument]

    @control_inputs.setter
    def control_inputs(self, nodes: Iterable["Node"]) -> None:
        what = f"cannot set the control inputs of {self._alive()}"
        self._scope._editor.set_controls(self._record, [own_record(node, self._scope, what) for node in nodes])

    def named_inputs(self) -> "dict[str, Input | InputList]":
        """Every input, under the definition's name and in its order. With no definition, all are `inputs`."""
        return {
            arg.name: InputList(self, position) if arg.list_attr else Input(self, position, 0)
            for position, arg in enumerate(self._definition.inputs)
        }

    def named_outputs(self) -> "dict[str, Output | list[Output]]":
        """Every output, under the definition's name and in its order."""
        return {arg.name: self._output(position) for position, arg in enumerate(self._definition.outputs)}

    def rename(self, name: str) -> None:
        """Rename the node, and respell everything that names it."""
        self._scope._editor.rename(self._alive(), name)

    def remove(self) -> None:
        """Remove a node that nothing uses."""
        self._scope._editor.remove(self._alive())

    def __eq__(self, other: object) -> bool:
        return self._record is other._record if isinstance(other, Node) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._record)

    def __repr__(self) -> str:
        kind = f"Node of {self.op_type!r}" if type(self) is Node else type(self).__name__
        if self._record.is_removed:
            return f"<{kind} {self._record}, removed>"
        edges = self._record.proto.input
        try:
            spans = zip(self._definition.inputs, slots.spans(self._definition.inputs, self._length), strict=True)
            inputs = [
                f"{arg.name}={brief(edges[span.start : span.stop] if arg.list_attr else edges[span.start])}"
                for arg, span in spans
            ]
        except (GraphError, IndexError):
            inputs = list(map(repr, edges))
        outputs = ", ".join(arg.name for arg in self._definition.outputs)
        return f"<{kind} {self._record} ({', '.join(inputs)}) -> ({outputs})>"

    def _alive(self) -> Record:
        return _alive(self._record)

    def _length(self, arg: Arg) -> int:
        record = self._record
        return record.data_count() if self._definition is _UNDEFINED else record.length(arg, self._definition)

    def _span(self, args: Sequence[Arg], position: int) -> range:
        self._alive()
        return slots.spans(args[: position + 1], self._length)[position]

    def _output(self, position: int) -> "Output | list[Output]":
        args = self._definition.outputs
        outputs = [Output(self._scope, Source(self._record, port)) for port in self._span(args, position)]
        return outputs if args[position].list_attr else outputs[0]

    def _attr_value(self, attr: Attr) -> AttrValue:
        return _alive(self._record).attr_value(attr)

    def _assign(self, attr: Attr, value: object) -> None:
        record, op = self._alive(), self._definition
        # A constant's value is converted to its dtype.
        context = {"dtype": record.dtype(op, op.outputs[0], 0)} if builders.is_constant_value(op, attr) else {}
        try:
            encoded = builders.encode_attrs(op, {**context, attr.name: value})[attr.name]
        except ArgumentError as error:
            raise EditError(f"cannot edit {record}: {error}") from error
        self._scope._editor.assign(record, op, attr.name, encoded)

    @classmethod
    def _input_accessor(cls, position: int, key: str) -> property:
        refuse = members.refusal(key, f"use .{key}.set(...)")
        if cls._definition.inputs[position].list_attr:
            return property(lambda self: InputList(self, position), refuse)
        slot = slots.fixed_key(cls._definition.inputs, position)
        return property(lambda self: Input(self, position, 0, position if slot == position else None), refuse)

    @classmethod
    def _output_accessor(cls, position: int) -> Callable[["Node"], object]:
        return lambda self: self._output(position)


class Input:
    """One input of a saved node. It follows its argument when a list before it changes length."""

    __slots__ = ("_fixed_slot", "_node", "_offset", "_position")

    def __init__(self, node: Node, position: int, offset: int, fixed_slot: int | None = None) -> None:
        self._node, self._position, self._offset, self._fixed_slot = node, position, offset, fixed_slot

    @property
    def node(self) -> Node:
        """The node that has this input."""
        return self._node

    @property
    def name(self) -> str:
        """The argument's name in the op's definition."""
        return self._node._definition.inputs[self._position].name

    @property
    def index(self) -> int:
        """The position among the node's inputs."""
        span = self._node._span(self._node._definition.inputs, self._position)
        if self._offset >= len(span):
            raise EditError(f"input {self.name!r} of {self._node._record} no longer has an item {self._offset}")
        return span[self._offset]

    @property
    def source(self) -> "Output":
        """The output that feeds this input."""
        node = self._node
        record = node._record
        slot = self.index if self._fixed_slot is None or record.is_removed else self._fixed_slot
        try:
            return Output(node._scope, record.body.resolve(record.proto.input[slot]))
        except IndexError:
            raise GraphError(f"{record} lacks its input {self.name!r}") from None
        except GraphError as error:
            raise GraphError(f"input {self.name!r} of {record} {error}") from None

    @overload
    def producer(self, a: type[_A], /) -> _A | None: ...
    @overload
    def producer(self, a: type[_A], b: type[_B], /) -> _A | _B | None: ...
    @overload
    def producer(self, a: type[_A], b: type[_B], c: type[_C], /) -> _A | _B | _C | None: ...
    @overload
    def producer(self, a: type[_A], b: type[_B], c: type[_C], d: type[_D], /) -> _A | _B | _C | _D | None: ...
    @overload
    def producer(self, *classes: type[Node]) -> Node | None: ...
    def producer(self, *classes: type[Node]) -> Node | None:
        """The node that feeds this input, if it is of one of the classes. A function's argument has none."""
        record = self.source._source.record
        return next(iter(select(self._node._scope, [] if record.is_argument else [record], classes)), None)

    def constant(self) -> "Array | None":
        """The value, in a new array, if a constant feeds this input directly or through `Identity` nodes."""
        record = self.source._source.record
        seen = set()
        while record.proto.op == "Identity" and record not in seen:
            seen.add(record)
            record = Input(view(self._node._scope, record), 0, 0).source._source.record
        if record.proto.op not in ("Const", "HostConst"):
            return None
        try:
            return _tensorflow.make_ndarray(record.attr_value(_VALUE).tensor)
        except (TypeError, ValueError) as error:
            raise GraphError(f"attribute 'value' of {record} is no valid tensor: {error}") from error

    def set(self, value: OutputLike) -> None:
        """Feed this input from an output, or from a new constant."""
        _set_inputs(self._node, self._position, range(self.index, self.index + 1), [value], is_whole=False)

    def __call__(self) -> "Input":
        """This handle: the spelling of TensorFlow's Rust bindings."""
        return self

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Input) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        is_item = self._node._definition.inputs[self._position].list_attr
        return f"<Input {self.name!r}{f'[{self._offset}]' if is_item else ''} of {self._node._record}>"

    def _identity(self) -> tuple[Node, int, int]:
        return self._node, self._position, self._offset


class InputList(Sequence[Input]):
    """A list input of a saved node."""

    __slots__ = ("_node", "_position")

    def __init__(self, node: Node, position: int) -> None:
        self._node, self._position = node, position

    @property
    def sources(self) -> list["Output"]:
        """The outputs that feed this input, in a new list."""
        return [handle.source for handle in self]

    def set(self, outputs: Sequence[OutputLike]) -> None:
        """Feed this input from these outputs or values. The length may change unless another argument shares it."""
        if not isinstance(outputs, Sequence) or isinstance(outputs, str | bytes):
            raise EditError(f"cannot set {self!r}: wanted a list of outputs, got {brief(outputs)}")
        _set_inputs(self._node, self._position, self._span(), outputs, is_whole=True)

    def __call__(self) -> "InputList":
        """This handle: the spelling of TensorFlow's Rust bindings."""
        return self

    def __len__(self) -> int:
        return len(self._span())

    def __iter__(self) -> Iterator[Input]:
        return iter(self[:])

    @overload
    def __getitem__(self, key: int) -> Input: ...
    @overload
    def __getitem__(self, key: slice) -> list[Input]: ...
    def __getitem__(self, key: int | slice) -> Input | list[Input]:
        offsets = range(len(self))
        if isinstance(key, slice):
            return [Input(self._node, self._position, offset) for offset in offsets[key]]
        return Input(self._node, self._position, offsets[key])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, InputList):
            return NotImplemented
        return (self._node, self._position) == (other._node, other._position)

    def __hash__(self) -> int:
        return hash((self._node, self._position))

    def __repr__(self) -> str:
        return f"<InputList {self._node._definition.inputs[self._position].name!r} of {self._node._record}>"

    def _span(self) -> range:
        return self._node._span(self._node._definition.inputs, self._position)


class Output:
    """One output of a saved node, or an argument of a function."""

    __slots__ = ("_scope", "_source")

    def __init__(self, scope: "Scope", source: Source) -> None:
        self._scope, self._source = scope, source

    @property
    def node(self) -> Node | None:
        """The node that has this output; None for a function's argument."""
        record = _alive(self._source.record)
        return None if record.is_argument else view(self._scope, record)

    @property
    def index(self) -> int:
        """The flat position among the node's outputs, or among the function's arguments."""
        record, port = self._source
        if record.is_argument:
            return list(record.body.arguments).index(record.proto.name)
        return port if isinstance(port, int) else int("0" + "".join(filter(str.isdecimal, port.partition(":")[2][:9])))

    @property
    def name(self) -> str:
        """The tensor's name, `node:index`, as a session feeds and fetches it; or the function argument's name."""
        record, port = self._source
        return record.proto.name if record.is_argument else f"{record.proto.name}:{port}"

    @property
    def argument(self) -> str:
        """The argument's name in the op's definition; empty for a function's argument or with no definition."""
        place = None if self._source.record.is_argument else self._source.place()
        return place[1].name if place else ""

    @property
    def dtype(self) -> tf.DType:
        """The dtype, a ref dtype where it is one. For an op with no definition, the one that a consumer expects."""
        record = _alive(self._source.record)
        dtype = self._source.dtype() or operands.dtype_of(self._source, self._scope._index)
        if dtype is None:
            raise GraphError(f"the dtype of {self.name!r} is unknown: op {record.proto.op!r} has no definition")
        return dtype

    def consumers(self) -> list[Input]:
        """The data inputs that this output feeds."""
        record = _alive(self._source.record)
        found = []
        for use in self._scope._index.to(record.proto.name):
            is_mine = use.role is Role.INPUT and operands.try_resolve(record.body, use.text) == self._source
            if is_mine and isinstance(use.owner, Record):
                node = view(self._scope, use.owner)
                if place := slots.locate(node._definition.inputs, use.key, node._length):
                    found.append(Input(node, *place))
        return found

    def replace_uses(self, output: OutputLike) -> None:
        """Move data edges, function returns and signature outputs to another output, or to a new constant.

        The nodes that the new output is computed from keep this one. Control edges stay.
        """
        _alive(self._source.record)
        new = as_operand(output, self._scope, f"cannot replace the uses of {self.name!r}")
        self._scope._editor.replace_uses(self._source, new)

    def __eq__(self, other: object) -> bool:
        return self._source == other._source if isinstance(other, Output) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._source)

    def __repr__(self) -> str:
        return f"<Output {self.name!r} in {self._source.record.body}>"


def view(scope: "Scope", record: Record) -> Node:
    """A node as its own class."""
    return maker(scope, record.proto.op, None)(record)


def select(scope: "Scope", records: Iterable[Record], classes: Sequence[type[Node]]) -> list[Node]:
    """Those of the nodes that are of one of the classes."""
    by_type, matches_all = members.wanted_types(classes, Node)
    makers: dict[str, Callable[[Record], Node]] = {}
    found = []
    for record in records:
        op_type = record.proto.op
        if matches_all or op_type in by_type:
            if op_type not in makers:
                makers[op_type] = maker(scope, op_type, by_type.get(op_type))
            found.append(makers[op_type](record))
    return found


def maker(scope: "Scope", op_type: str, wanted: type[Node] | None) -> Callable[[Record], Node]:
    """Makes views of one op type: of the wanted class, or else of its own."""
    definition = scope._body.store.definition(op_type) or _UNDEFINED
    cls = wanted or cast(type[Node], catalog.find_class(op_type, "nodes") or Node)
    if cls is not Node and not same_slots(cls._definition, definition):
        if wanted:
            raise VersionError(
                f"{op_type} is {definition.layout} in this model, but {cls.__name__} is {cls._definition.layout}"
            )
        cls = Node

    def make(record: Record) -> Node:
        node = cls.__new__(cls)
        node._record, node._scope = record, scope
        if cls is Node:
            node.op_type, node._definition, node._attrs_class = op_type, definition, members.attrs_class(definition)
        return node

    return make


def as_operand(value: object, scope: "Scope", what: str) -> object:
    """The source of a handle of this scope; any other value as it is."""
    if isinstance(value, Node):
        outputs = " or ".join(f".{arg.name}()" for arg in value._definition.outputs)
        raise EditError(f"{what}: {value._record} is a node, not an output{f': use {outputs}' if outputs else ''}")
    output = value.source if isinstance(value, Input) else value
    if not isinstance(output, Output):
        return value
    _require_within(output._source.record, scope, what)
    return output._source


def own_record(node: object, scope: "Scope", what: str) -> Record:
    if not isinstance(node, Node):
        raise EditError(f"{what}: wanted a node, got {brief(node)}")
    _require_within(node._record, scope, what)
    return node._record


def _require_within(record: Record, scope: "Scope", what: str) -> None:
    if record.is_removed:
        raise EditError(f"{what}: {record} was removed")
    if record.body.store is not scope._body.store:
        raise EditError(f"{what}: {record} is of another model")
    if record.body is not scope._body:
        raise EditError(f"{what}: {record.proto.name!r} is in {record.body}, another scope than {scope._body}")


def _alive(record: Record) -> Record:
    if record.is_removed:
        raise EditError(f"{record} was removed")
    return record


def _set_inputs(node: Node, position: int, span: range, given: Sequence[object], is_whole: bool) -> None:
    arg = node._definition.inputs[position]
    what = f"cannot set input {arg.name!r} of {node._record}"
    values = [as_operand(value, node._scope, what) for value in given]
    node._scope._editor.set_inputs(node._record, arg, span, values, is_whole)
