"""Everything that names a node, listed once. Rename, replace, remove, prune and check all work from this list."""

import contextlib
import enum
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from google.protobuf.message import DecodeError, Message
from tensorflow.core.framework.types_pb2 import DT_INT64
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef, CollectionDef, MetaGraphDef, SignatureDef, TensorInfo

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.saved._graph.spelling import as_index, is_control, last_index, named_node, split
from tfinst.saved._graph.store import Body, Port, Record, Source, Store

INTERNAL_SIGNATURES = "__saved_model_"
"""TensorFlow keeps its init and train ops in signatures whose keys start so. They name ops, not tensors."""

_COLOCATION = b"loc:@"
NAME_FIELDS = {
    "TensorInfo": ("name",),
    "CooSparse": ("values_tensor_name", "indices_tensor_name", "dense_shape_tensor_name"),
    "SaverDef": ("filename_tensor_name", "save_tensor_name", "restore_op_name"),
    "VariableDef": ("variable_name", "initial_value_name", "initializer_name", "snapshot_name"),
    "QueueRunnerDef": ("queue_name", "enqueue_op_name", "close_op_name", "cancel_op_name"),
    "CondContextDef": ("pred_name", "pivot_name"),
    "WhileContextDef": (
        *("pivot_name", "pivot_for_pred_name", "pivot_for_body_name"),
        *("loop_enter_names", "loop_exit_names", "maximum_iterations_name"),
    ),
    "NodeList": ("value",),
}
"""The fields that name nodes, by their message. Edges, colocations, returns and captures have code of their own."""


class Role(enum.Enum):
    """What edits do about a reference. `rename` respells them all."""

    INPUT = "a data input: `replace_uses` moves it"
    CONTROL = "a control input or a control return: it stays, unless its node is bypassed"
    RESULT = "a function's return or a signature's output: `replace_uses` moves it, and `prune` keeps its node"
    ROOT = "state around the graph, such as the saver: it stays, and `prune` keeps its node"
    CAPTURE = "a tensor of the object graph: a root that `replace_uses` moves, in the main graph only to a constant"
    HINT = "a colocation, or a place in a control flow context: it is dropped with its node"


_DATA_ROLES = (Role.INPUT, Role.RESULT, Role.CAPTURE)


class Reference:
    """One string that names a node: `holder[key]`, or the field `key` of a message."""

    __slots__ = ("holder", "info", "key", "owner", "role")

    def __init__(self, role: Role, owner: Record | str, holder: Any, key: Any, info: TensorInfo | None = None) -> None:
        self.role, self.owner, self.holder, self.key, self.info = role, owner, holder, key, info

    @property
    def text(self) -> str:
        text: str = getattr(self.holder, self.key) if isinstance(self.holder, Message) else self.holder[self.key]
        return text

    @property
    def carries_data(self) -> bool:
        return self.role in _DATA_ROLES

    def source(self, body: Body) -> Source | None:
        return body.try_resolve(self.text)

    def spelling(self, source: Source) -> str:
        """How this place would name another output."""
        return source.name if self.info else source.spelling()

    def write(self, text: str) -> None:
        """Respell it; a hint is dropped by writing an empty text."""
        if isinstance(self.holder, Message):
            setattr(self.holder, self.key, text)
        else:
            self.holder[self.key] = text

    def __str__(self) -> str:
        if isinstance(self.owner, str):
            return self.owner
        if self.role is Role.INPUT:
            return f"input {self.owner.argument(self.key).name!r} of {self.owner}"
        return f"{'a control input' if self.role is Role.CONTROL else 'the colocation'} of {self.owner}"


class _Colocation(Reference):
    """An entry of `_class`. Its key is the name, since dropping another entry would shift a position."""

    __slots__ = ()

    @property
    def text(self) -> str:
        return str(self.key)

    def write(self, text: str) -> None:
        entries = self.holder["_class"].list.s
        position = list(entries).index(_COLOCATION + values.as_bytes(self.key))
        self.key = text
        if text:
            entries[position] = _COLOCATION + values.as_bytes(text)
        elif len(entries) > 1:
            del entries[position]
        else:
            del self.holder["_class"]


class Capture(Reference):
    """A tensor that functions take as a bound input: a constant, or what a custom gradient keeps of a function."""

    __slots__ = ("number",)

    def __init__(self, number: int, owner: str, holder: Message, key: str) -> None:
        super().__init__(Role.CAPTURE, owner, holder, key)
        self.number = number

    def source(self, body: Body) -> Source | None:
        # Even in a function, it is spelled as in a graph.
        name, port = split(self.text)
        record, index = body.by_name.get(name), as_index(port)
        return Source(record, index) if record and index is not None else None

    def spelling(self, source: Source) -> str:
        return source.name if source.record.body.function else source.record.proto.name


class Index:
    """The references of one scope, by the name that they hold."""

    def __init__(self, body: Body, outer: list[Reference]) -> None:
        self._body = body
        self.outer: list[Reference] = []
        self._by_name: defaultdict[str, dict[Reference, None]] = defaultdict(dict)
        # Those whose text ends in a number above 0, once more, so that no edit scans all the outputs of a node.
        self._by_number: defaultdict[tuple[str, Port], dict[Reference, None]] = defaultdict(dict)
        self._by_owner: dict[Record, list[Reference]] = {}
        for record in body.records():
            self.add(record)
        self.set_outer(outer)

    def to(self, name: str) -> list[Reference]:
        return list(self._by_name.get(name, ()))

    def to_node(self, record: Record) -> list[Reference]:
        """Edges mean the first node of a name, so a duplicate has none."""
        return self.to(record.proto.name) if self._body.by_name.get(record.proto.name) is record else []

    def names(self, record: Record) -> bool:
        return record.proto.name in self._by_name

    def uses(self, source: Source) -> list[Reference]:
        """The references that take the value of one output."""
        name = source.record.proto.name
        # In a function, an edge counts within an argument, and a capture across all outputs.
        numbers: set[Port] = {source.port}
        if source.port and self._body.function:
            numbers = {last_index(source.name), last_index(source.spelling())}
        found = self.to(name) if 0 in numbers else [use for n in numbers for use in self._by_number.get((name, n), ())]
        return [use for use in found if use.carries_data and use.source(self._body) == source]

    def held_by(self, record: Record) -> list[Reference]:
        """A node's own references: its inputs in order, then its colocations."""
        return self._by_owner[record]

    def add(self, record: Record) -> None:
        held = self._by_owner[record] = []
        edges, attrs = record.inputs, record.proto.attr
        for slot, edge in enumerate(edges):
            held.append(Reference(Role.CONTROL if is_control(edge) else Role.INPUT, record, edges, slot))
            self._remember(held[-1], edge)
        for entry in attrs["_class"].list.s if "_class" in attrs else ():
            if entry.startswith(_COLOCATION):
                held.append(_Colocation(Role.HINT, record, attrs, values.as_text(entry[len(_COLOCATION) :])))
                self._remember(held[-1], held[-1].text)

    def set_outer(self, references: list[Reference]) -> None:
        for reference in self.outer:
            self.forget(reference)
        self.outer = references
        for reference in references:
            self._remember(reference, reference.text)

    def discard(self, record: Record) -> None:
        for reference in self._by_owner.pop(record):
            self.forget(reference)

    def forget(self, reference: Reference) -> None:
        text = reference.text
        _drop(self._by_name, named_node(text), reference)
        _drop(self._by_number, (named_node(text), last_index(text)), reference)

    def write(self, reference: Reference, text: str) -> None:
        self.forget(reference)
        reference.write(text)
        self._remember(reference, text)

    def _remember(self, reference: Reference, text: str) -> None:
        if text:
            self._by_name[named_node(text)][reference] = None
            if number := last_index(text):
                self._by_number[named_node(text), number][reference] = None


def _drop(groups: dict[Any, dict[Reference, None]], key: object, reference: Reference) -> None:
    if group := groups.get(key):
        group.pop(reference, None)
        if not group:
            del groups[key]


class References:
    """The indexes of a model's scopes, each made on first use."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._indexes: dict[Body, Index] = {}
        self._collections: dict[str, _Collection] = {}

    def of(self, body: Body) -> Index:
        if body not in self._indexes:
            with self._store.lock:
                if body not in self._indexes:
                    self._indexes[body] = Index(body, self._outer(body))
        return self._indexes[body]

    @contextlib.contextmanager
    def relisted(self, body: Body) -> Iterator[None]:
        """For adding or deleting places outside the nodes."""
        index = self.of(body)
        index.set_outer([])
        yield
        index.set_outer(self._outer(body))

    def drop_collection(self, key: str) -> None:
        with self.relisted(self._store.main):
            del self._collections[key], self._store.meta_graph.collection_def[key]

    def settle(self) -> None:
        """Write the collections' serialized items back."""
        for collection in self._collections.values():
            collection.settle()

    def _outer(self, body: Body) -> list[Reference]:
        return list(self._of_function(body) if body.function else self._of_main())

    def _of_main(self) -> Iterator[Reference]:
        meta_graph = self._store.meta_graph
        for key, signature in sorted(meta_graph.signature_def.items()):
            names_tensors = not key.startswith(INTERNAL_SIGNATURES)
            for side, infos in (("input", signature.inputs), ("output", signature.outputs)):
                role = Role.RESULT if names_tensors and side == "output" else Role.ROOT
                for name, info in sorted(infos.items()):
                    for reference in _named_in(info, role, f"{side} {name!r} of signature {key!r}"):
                        reference.info = info if names_tensors else None
                        yield reference
        yield from _named_in(meta_graph.saver_def, Role.ROOT, "the saver")
        for asset in meta_graph.asset_file_def:
            yield from _named_in(asset, Role.ROOT, f"asset {asset.filename!r}")
        for key, collection in sorted(meta_graph.collection_def.items()):
            if key not in self._collections:
                self._collections[key] = _Collection(key, collection)
            yield from self._collections[key].references
        for number, saved in enumerate(meta_graph.object_graph_def.nodes):
            if saved.HasField("constant"):
                yield Capture(number, "a constant of the object graph", saved.constant, "operation")

    def _of_function(self, body: Body) -> Iterator[Reference]:
        assert body.function is not None
        for key in sorted(body.function.ret):
            yield Reference(Role.RESULT, f"return {key!r} of {body}", body.function.ret, key)
        for key in sorted(body.function.control_ret):
            yield Reference(Role.CONTROL, f"control return {key!r} of {body}", body.function.control_ret, key)
        yield from self.captured.get(body.name, ())

    @cached_property
    def captured(self) -> dict[str, list[Capture]]:
        """The tensors that custom gradients keep, by the function that computes them."""
        by_function = defaultdict(list)
        for number, saved in enumerate(self._store.meta_graph.object_graph_def.nodes):
            if saved.HasField("captured_tensor"):
                capture = Capture(number, "a custom gradient's captured tensor", saved.captured_tensor, "name")
                by_function[saved.captured_tensor.concrete_function].append(capture)
        return dict(by_function)


class _Collection:
    """One collection of a meta graph. Its serialized items are parsed once, and written back if they changed."""

    def __init__(self, key: str, proto: CollectionDef) -> None:
        where = f"collection {key!r}"
        self.references = list(_named_in(proto.node_list, Role.ROOT, where))
        self._items: list[tuple[Any, Any, Message]] = []
        self._contexts: list[tuple[Any, list[str], list[list[str]]]] = []
        kind = _tensorflow.collection_message(key)
        places: list[tuple[Any, Any, Any]] = [
            (proto.bytes_list.value, n, kind) for n in range(len(proto.bytes_list.value))
        ]
        places += [(item, "value", AssetFileDef) for item in proto.any_list.value if item.Is(AssetFileDef.DESCRIPTOR)]
        for holder, place, kind in places:
            try:
                message = kind and kind.FromString(holder.value if place == "value" else holder[place])
            except DecodeError:
                continue
            if message:
                self._items.append((holder, place, message))
                self.references += _named_in(message, Role.ROOT, where)
                self.references += self._members(message, where)
        self._written = [reference.text for reference in self.references]

    def settle(self) -> None:
        texts = [reference.text for reference in self.references]
        if texts == self._written:
            return
        self._written = texts
        for context, members, pairs in self._contexts:
            context.values[:] = filter(None, members)
            context.external_values.clear()
            context.external_values.update(dict(filter(all, pairs)))
        for holder, place, message in self._items:
            if place == "value":
                holder.value = message.SerializeToString(deterministic=True)
            else:
                holder[place] = message.SerializeToString(deterministic=True)

    def _members(self, message: Message, where: str) -> Iterator[Reference]:
        """A context's members are held in lists of our own, as some are keys of a map and any may be dropped."""
        for context in inner_messages(message):
            if context.DESCRIPTOR.name == "ValuesDef":
                members, pairs = list(context.values), [list(pair) for pair in context.external_values.items()]
                self._contexts.append((context, members, pairs))
                for holder in (members, *pairs):
                    yield from (Reference(Role.HINT, where, holder, place) for place in range(len(holder)))


def signatures_of(meta_graph: MetaGraphDef) -> dict[str, SignatureDef]:
    """Those that users call, in the order of their keys."""
    return {
        key: proto for key, proto in sorted(meta_graph.signature_def.items()) if not key.startswith(INTERNAL_SIGNATURES)
    }


def plain_tensors(infos: Mapping[str, TensorInfo]) -> dict[str, TensorInfo]:
    """One side of a signature, with sparse and composite tensors taken apart. A sparse one's parts are new protos."""
    found = {}
    pending = sorted(infos.items())
    for key, info in pending:
        if info.HasField("coo_sparse"):
            for part, dtype in (("indices", DT_INT64), ("values", info.dtype), ("dense_shape", DT_INT64)):
                found[f"{key}.{part}"] = TensorInfo(name=getattr(info.coo_sparse, f"{part}_tensor_name"), dtype=dtype)
        elif info.HasField("composite_tensor"):
            pending += [(f"{key}.{number}", part) for number, part in enumerate(info.composite_tensor.components)]
        else:
            found[key] = info
    return found


def tensor_names(infos: Mapping[str, TensorInfo]) -> list[str]:
    return [info.name for info in plain_tensors(infos).values()]


def _named_in(message: Message, role: Role, where: str) -> Iterator[Reference]:
    for inner in inner_messages(message):
        for field in NAME_FIELDS.get(inner.DESCRIPTOR.name, ()):
            value = getattr(inner, field)
            if not isinstance(value, str):
                yield from (Reference(role, where, value, place) for place in range(len(value)))
            elif value:
                yield Reference(role, where, inner, field)


def inner_messages(message: Message) -> list[Any]:
    """A message and all those inside it."""
    found = [message]
    for outer in found:
        for field, value in outer.ListFields():
            if field.message_type:
                items = (
                    [value] if isinstance(value, Message) else value.values() if isinstance(value, Mapping) else value
                )
                found.extend(item for item in items if isinstance(item, Message))
    return found
