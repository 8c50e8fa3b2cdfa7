"""Everything that names a node, listed once. Rename, replace, remove, prune and check all work from this list."""

import enum
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from google.protobuf.message import DecodeError, Message
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef, CollectionDef, TensorInfo

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.saved.store import Body, Record, Store, named_node

_COLOCATION = b"loc:@"
_NAME_FIELDS = {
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


class Role(enum.Enum):
    """What edits do about a reference. `rename` respells them all."""

    INPUT = "a data input: `replace_uses` moves it"
    CONTROL = "a control input: it stays"
    RESULT = "a function's return or a signature's output: `replace_uses` moves it, and `prune` keeps its node"
    ROOT = "state around the graph, such as the saver: it stays, and `prune` keeps its node"
    CAPTURE = "a constant of the object graph: a root that `replace_uses` moves to another constant"
    HINT = "a colocation, or a place in a control flow context: it is dropped with its node"


class Reference:
    """One string that names a node: `holder[key]`, or the field `key` of a message."""

    __slots__ = ("holder", "info", "key", "owner", "role")

    def __init__(self, role: Role, owner: Record | str, holder: Any, key: Any, info: TensorInfo | None = None) -> None:
        self.role, self.owner, self.holder, self.key, self.info = role, owner, holder, key, info

    @property
    def text(self) -> str:
        text: str = getattr(self.holder, self.key) if isinstance(self.holder, Message) else self.holder[self.key]
        return text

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
            return f"input {self.owner.expects(self.key)[0].name!r} of {self.owner}"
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


class Index:
    """The references of one scope, by the name that they hold."""

    def __init__(self, body: Body, outer: list[Reference]) -> None:
        self.outer = outer
        self._by_name: defaultdict[str, dict[Reference, None]] = defaultdict(dict)
        self._by_owner: dict[Record, list[Reference]] = {}
        for record in body.records():
            self.add(record)
        for reference in outer:
            self._by_name[named_node(reference.text)][reference] = None

    def to(self, name: str) -> list[Reference]:
        return list(self._by_name.get(name, ()))

    def held_by(self, record: Record) -> list[Reference]:
        """A node's own references: its inputs in order, then its colocations."""
        return self._by_owner[record]

    def add(self, record: Record) -> None:
        held = self._by_owner[record] = []
        edges, attrs = record.proto.input, record.proto.attr
        for slot, edge in enumerate(edges):
            held.append(Reference(Role.CONTROL if edge.startswith("^") else Role.INPUT, record, edges, slot))
            self._by_name[named_node(edge)][held[-1]] = None
        for entry in attrs["_class"].list.s if "_class" in attrs else ():
            if entry.startswith(_COLOCATION):
                held.append(_Colocation(Role.HINT, record, attrs, values.as_text(entry[len(_COLOCATION) :])))
                self._by_name[named_node(held[-1].text)][held[-1]] = None

    def discard(self, record: Record) -> None:
        for reference in self._by_owner.pop(record):
            self.forget(reference)

    def forget(self, reference: Reference) -> None:
        name = named_node(reference.text)
        if holders := self._by_name.get(name):
            holders.pop(reference, None)
            if not holders:
                del self._by_name[name]

    def write(self, reference: Reference, text: str) -> None:
        self.forget(reference)
        reference.write(text)
        if text:
            self._by_name[named_node(text)][reference] = None


class References:
    """The indexes of a model's scopes, each made on first use."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._indexes: dict[Body, Index] = {}
        self._collections: dict[str, _Collection] = {}

    def of(self, body: Body) -> Index:
        if body not in self._indexes:
            self._indexes[body] = Index(body, list(self._of_function(body) if body.function else self._of_main()))
        return self._indexes[body]

    def drop_collection(self, key: str) -> None:
        index = self.of(self._store.main)
        dropped = set(self._collections.pop(key).references)
        for reference in dropped:
            index.forget(reference)
        index.outer = [reference for reference in index.outer if reference not in dropped]
        del self._store.meta_graph.collection_def[key]

    def settle(self) -> None:
        """Write the collections' serialized items back."""
        for collection in self._collections.values():
            collection.settle()

    def _of_main(self) -> Iterator[Reference]:
        meta_graph = self._store.meta_graph
        for key, signature in sorted(meta_graph.signature_def.items()):
            for side, role, infos in (
                ("input", Role.ROOT, signature.inputs),
                ("output", Role.RESULT, signature.outputs),
            ):
                for name, info in sorted(infos.items()):
                    # The signatures that TensorFlow keeps for itself name ops, not tensors.
                    is_tensor = not key.startswith("__saved_model_")
                    for reference in _named_in(
                        info, role if is_tensor else Role.ROOT, f"{side} {name!r} of signature {key!r}"
                    ):
                        reference.info = info if is_tensor else None
                        yield reference
        yield from _named_in(meta_graph.saver_def, Role.ROOT, "the saver")
        for asset in meta_graph.asset_file_def:
            yield from _named_in(asset, Role.ROOT, f"asset {asset.filename!r}")
        for key, collection in sorted(meta_graph.collection_def.items()):
            self._collections[key] = _Collection(key, collection)
            yield from self._collections[key].references
        for saved in meta_graph.object_graph_def.nodes:
            if saved.HasField("constant"):
                yield Reference(Role.CAPTURE, "a constant of the object graph", saved.constant, "operation")

    def _of_function(self, body: Body) -> Iterator[Reference]:
        assert body.function is not None
        for key in sorted(body.function.ret):
            yield Reference(Role.RESULT, f"return {key!r} of {body}", body.function.ret, key)
        for key in sorted(body.function.control_ret):
            yield Reference(Role.ROOT, f"control return {key!r} of {body}", body.function.control_ret, key)
        for captured in self._captured.get(body.name, ()):
            yield Reference(Role.ROOT, "a captured tensor of the object graph", captured, "name")

    @cached_property
    def _captured(self) -> dict[str, list[Message]]:
        by_function: dict[str, list[Message]] = {}
        for saved in self._store.meta_graph.object_graph_def.nodes:
            if saved.HasField("captured_tensor"):
                by_function.setdefault(saved.captured_tensor.concrete_function, []).append(saved.captured_tensor)
        return by_function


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


def _named_in(message: Message, role: Role, where: str) -> Iterator[Reference]:
    for inner in inner_messages(message):
        for field in _NAME_FIELDS.get(inner.DESCRIPTOR.name, ()):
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
