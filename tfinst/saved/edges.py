"""The handles of a saved node's inputs and outputs."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias, TypeVar, final, overload

import tensorflow as tf

from tfinst import saved
from tfinst.errors import EditError, GraphError, brief
from tfinst.hints import Array, IntValue, Value
from tfinst.saved._edit import operands
from tfinst.saved._graph import shapes
from tfinst.saved._graph.op_types import CONSTANTS
from tfinst.saved._graph.spelling import last_index
from tfinst.saved._graph.store import Record, Source
from tfinst.saved._site import Site
from tfinst.schema import Attr, Op

A = TypeVar("A", bound="saved.Node")
B = TypeVar("B", bound="saved.Node")
C = TypeVar("C", bound="saved.Node")
D = TypeVar("D", bound="saved.Node")
E = TypeVar("E", bound="saved.Node")
F = TypeVar("F", bound="saved.Node")
G = TypeVar("G", bound="saved.Node")
H = TypeVar("H", bound="saved.Node")

_VALUE = Attr("value", "tensor")


@final
class Output:
    """One output of a saved node, or an argument of a function."""

    __slots__ = ("_site", "_source")

    def __init__(self, site: Site, source: Source) -> None:
        self._site, self._source = site, source

    @property
    def node(self) -> "saved.Node | None":
        """The node that has this output; None for a function's argument."""
        record = self._source.record.alive()
        return None if record.is_argument else self._site.node(record)

    @property
    def index(self) -> int:
        """The flat position among the node's outputs, or among the function's arguments."""
        record, port = self._source
        if record.is_argument:
            return record.position
        return port if isinstance(port, int) else last_index(port)

    @property
    def name(self) -> str:
        """The tensor's name, `node:index`, as a session feeds and fetches it; or the function argument's name."""
        record = self._source.record
        return record.proto.name if record.is_argument else self._source.name

    @property
    def argument(self) -> str:
        """The argument's name in the op's definition; empty for a function's argument or with no definition."""
        place = None if self._source.record.is_argument else self._source.place()
        return place[1].name if place else ""

    @property
    def dtype(self) -> tf.DType:
        """The dtype, a ref dtype where it is one. For an op with no definition, the one that a consumer expects."""
        record = self._source.record.alive()
        dtype = self._source.dtype() or operands.dtype_of(self._source, self._site.index)
        if dtype is None:
            raise GraphError(f"the dtype of {self.name!r} is unknown: op {record.proto.op!r} has no definition")
        return dtype

    @property
    def shape(self) -> tf.TensorShape:
        """What the file says, or a constant's or placeholder's own; else unknown. `Model.infer_shapes` finds more."""
        self._source.record.alive()
        self._site.document.settle_nodes()
        return shapes.of(self._source, self._site.document.references)

    @overload
    def consumers(self) -> list["Input"]: ...
    @overload
    def consumers(self, a: type[A], /) -> list[A]: ...
    @overload
    def consumers(self, a: type[A], b: type[B], /) -> list[A | B]: ...
    @overload
    def consumers(self, a: type[A], b: type[B], c: type[C], /) -> list[A | B | C]: ...
    @overload
    def consumers(self, a: type[A], b: type[B], c: type[C], d: type[D], /) -> list[A | B | C | D]: ...
    @overload
    def consumers(self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /) -> list[A | B | C | D | E]: ...
    @overload
    def consumers(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], /
    ) -> list[A | B | C | D | E | F]: ...
    @overload
    def consumers(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], /
    ) -> list[A | B | C | D | E | F | G]: ...
    @overload
    def consumers(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], h: type[H], /
    ) -> list[A | B | C | D | E | F | G | H]: ...
    @overload
    def consumers(self, *classes: type["saved.Node"]) -> list["saved.Node"]: ...
    def consumers(self, *classes: type["saved.Node"]) -> "list[Input] | list[saved.Node]":  # type: ignore[misc]
        """The data inputs that this output feeds. Given classes: the nodes of those classes that it feeds."""
        self._source.record.alive()
        uses = [(use.owner, use.key) for use in self._site.index.uses(self._source) if isinstance(use.owner, Record)]
        if classes:
            return self._site.select(dict.fromkeys(user for user, _ in uses), classes)
        places = ((user, user.locate(user.op, user.op.inputs, slot)) for user, slot in uses)
        return [Input(self._site.node(user), self._site, user, user.op, *place) for user, place in places if place]

    def replace_uses(self, output: "OutputLike") -> None:
        """Move data edges, function returns and signature outputs to another output, or to a new constant.

        The nodes that the new output is computed from keep this one. Control edges stay.
        """
        self._source.record.alive()
        new = operand(self._site, output, f"cannot replace the uses of {self.name!r}")
        self._site.document.editor(self._site.body, may_lag=True).replace_uses(self._source, new)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self._site.scope).output, (self._site.scope, self._source.spelling())

    def __eq__(self, other: object) -> bool:
        return self._source == other._source if isinstance(other, Output) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._source)

    def __repr__(self) -> str:
        return f"<Output {self.name!r} in {self._source.record.body}>"


@final
class Input:
    """One input of a saved node. It follows its argument when a list before it changes length."""

    __slots__ = ("_fixed_slot", "_node", "_offset", "_op", "_position", "_record", "_site")

    def __init__(
        self,
        node: "saved.Node",
        site: Site,
        record: Record,
        op: Op,
        position: int,
        offset: int = 0,
        fixed_slot: int | None = None,
    ) -> None:
        self._node, self._site, self._record = node, site, record
        self._op, self._position = op, position
        self._offset, self._fixed_slot = offset, fixed_slot

    @property
    def node(self) -> "saved.Node":
        """The node that has this input."""
        return self._node

    @property
    def name(self) -> str:
        """The argument's name in the op's definition."""
        return self._op.inputs[self._position].name

    @property
    def index(self) -> int:
        """The position among the node's inputs."""
        if self._fixed_slot is not None and not self._record.is_removed:
            return self._fixed_slot
        span = self._record.input_span(self._op, self._position)
        if self._offset >= len(span):
            raise EditError(f"input {self.name!r} of {self._record} no longer has an item {self._offset}")
        return span[self._offset]

    @property
    def source(self) -> Output:
        """The output that feeds this input."""
        return Output(self._site, self._site.source(self._record, self.index))

    @overload
    def producer(self, a: type[A], /) -> A | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], /) -> A | B | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], c: type[C], /) -> A | B | C | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], c: type[C], d: type[D], /) -> A | B | C | D | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /) -> A | B | C | D | E | None: ...
    @overload
    def producer(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], /
    ) -> A | B | C | D | E | F | None: ...
    @overload
    def producer(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], /
    ) -> A | B | C | D | E | F | G | None: ...
    @overload
    def producer(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], h: type[H], /
    ) -> A | B | C | D | E | F | G | H | None: ...
    @overload
    def producer(self, *classes: type["saved.Node"]) -> "saved.Node | None": ...
    def producer(self, *classes: type["saved.Node"]) -> "saved.Node | None":
        """The node that feeds this input, if it is of one of the classes. A function's argument has none."""
        record = self._site.source(self._record, self.index).record
        found = self._site.select([] if record.is_argument else [record], classes)
        return found[0] if found else None

    def constant(self) -> Array | None:
        """The value, in a new array, if a constant feeds this input directly or through `Identity` nodes.

        A constant that has no array, such as a variant or a damaged tensor, gives None.
        """
        record = self._site.source(self._record, self.index).record
        seen = set()
        while record.proto.op == "Identity" and record not in seen:
            seen.add(record)
            record = self._site.source(record, 0).record
        if record.proto.op not in CONSTANTS:
            return None
        try:
            return tf.make_ndarray(record.attr_value(_VALUE).tensor)
        except (GraphError, TypeError, ValueError, KeyError, MemoryError):
            return None

    def set(self, value: "OutputLike") -> None:
        """Feed this input from an output, or from a new constant."""
        _set_inputs(self._site, self._record, self._position, [value], self.index)

    def __call__(self) -> "Input":
        """This handle: the spelling of TensorFlow's Rust bindings."""
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return _named_input, (self.node, self._position, self._offset)

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Input) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        is_item = self._op.inputs[self._position].list_attr
        return f"<Input {self.name!r}{f'[{self._offset}]' if is_item else ''} of {self._record}>"

    def _identity(self) -> tuple[Record, int, int]:
        return self._record, self._position, self._offset


@final
class InputList(Sequence[Input]):
    """A list input of a saved node."""

    __slots__ = ("_node", "_op", "_position", "_record", "_site")

    def __init__(self, node: "saved.Node", site: Site, record: Record, op: Op, position: int) -> None:
        self._node, self._site, self._record = node, site, record
        self._op, self._position = op, position

    @property
    def sources(self) -> list[Output]:
        """The outputs that feed this input, in a new list."""
        return [handle.source for handle in self]

    def set(self, outputs: Sequence["OutputLike"]) -> None:
        """Feed this input from these outputs or values. The length may change unless another argument shares it."""
        if not isinstance(outputs, Sequence) or isinstance(outputs, str | bytes):
            raise EditError(f"cannot set {self!r}: wanted a list of outputs, got {brief(outputs)}")
        _set_inputs(self._site, self._record, self._position, outputs)

    def __call__(self) -> "InputList":
        """This handle: the spelling of TensorFlow's Rust bindings."""
        return self

    def __len__(self) -> int:
        return len(self._record.input_span(self._op, self._position))

    def __iter__(self) -> Iterator[Input]:
        return iter(self[:])

    @overload
    def __getitem__(self, key: int) -> Input: ...
    @overload
    def __getitem__(self, key: slice) -> list[Input]: ...
    def __getitem__(self, key: int | slice) -> Input | list[Input]:
        offsets = range(len(self))
        return list(map(self._item, offsets[key])) if isinstance(key, slice) else self._item(offsets[key])

    def __reduce__(self) -> tuple[object, ...]:
        return _named_input, (self._node, self._position, None)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, InputList):
            return NotImplemented
        return (self._record, self._position) == (other._record, other._position)

    def __hash__(self) -> int:
        return hash((self._record, self._position))

    def __repr__(self) -> str:
        return f"<InputList {self._op.inputs[self._position].name!r} of {self._record}>"

    def _item(self, offset: int) -> Input:
        return Input(self._node, self._site, self._record, self._op, self._position, offset)


def output_at(site: Site, edge: str, owner: str) -> Output:
    try:
        return Output(site, site.body.resolve(edge))
    except GraphError as error:
        raise GraphError(f"in {site.body}, {owner} {error}") from None


def operand(site: Site, value: object, what: str) -> object:
    """The source of a handle of this scope; any other value as it is."""
    if isinstance(value, site.base):
        outputs = " or ".join(f".{name}()" for name in value.named_outputs())
        raise EditError(f"{what}: {value.name!r} is a node, not an output{f': use {outputs}' if outputs else ''}")
    output = value.source if isinstance(value, Input) else value
    if not isinstance(output, Output):
        return value
    source = output._source
    site.within(source.record, what)
    return source


def _set_inputs(site: Site, record: Record, position: int, given: Sequence[object], slot: int | None = None) -> None:
    """Rewire a whole argument, or one slot of it."""
    arg = record.op.inputs[position]
    span = record.input_span(record.op, position) if slot is None else range(slot, slot + 1)
    values = [operand(site, value, f"cannot set input {arg.name!r} of {record}") for value in given]
    site.editor.set_inputs(record, arg, span, values, is_whole=slot is None)


def _named_input(node: "saved.Node", position: int, offset: int | None) -> Input | InputList:
    found = list(node.named_inputs().values())[position]
    return found[offset] if isinstance(found, InputList) and offset is not None else found


OutputLike: TypeAlias = Output | Input | Value
IntOutputLike: TypeAlias = Output | Input | IntValue
