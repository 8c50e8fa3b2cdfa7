"""Fixes the shapes of a frozen graph's inputs, and works out all that follow, those inside tensor lists included."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.types_pb2 import DT_FLOAT, DT_INT32
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef

from tfinst import _tensorflow
from tfinst.errors import EditError
from tfinst.saved._edit.document import Document
from tfinst.saved._graph import calls, shapes
from tfinst.saved._graph.op_types import CALLS, LOOPS
from tfinst.saved._graph.references import plain_tensors
from tfinst.saved._graph.store import Record, Source, Store
from tfinst.saved._runtime import inference

# For each op that puts elements into a list: the slot that they come in by, and how many dimensions count them.
_WRITERS = {
    "TensorListSetItem": (2, 0),
    "TensorListPushBack": (1, 0),
    "TensorListFromTensor": (0, 1),
    "TensorListScatter": (0, 1),
    "TensorListScatterV2": (0, 1),
    "TensorListScatterIntoExistingList": (1, 1),
}
_KEEP_LENGTH = {
    *("Identity", "TensorListReserve", "TensorListFromTensor", "TensorListSetItem"),
    *("TensorListGetItem", "TensorListGather", "TensorListStack", "TensorListLength", "TensorListElementShape"),
}
_KNOWN = {*_WRITERS, *_KEEP_LENGTH, "EmptyTensorList", "TensorListPopBack", "TensorListResize"}


def unshare(graph: GraphDef) -> None:
    """A function takes its shapes from its caller only if it has no other."""
    called = set()
    nodes = list(graph.node)
    functions = {function.signature.name: function for function in graph.library.function}
    for node in nodes:
        for callee in calls.callees(node) if node.op in CALLS else ():
            function = calls.give_copy(callee, graph) if callee.name in called else functions[callee.name]
            called.add(callee.name)
            nodes += function.node_def


def fix(document: Document, signature: SignatureDef, sizes: Mapping[str, tf.TensorShape]) -> None:
    """Leaves nodes for a new document to prune. An input that went with a dropped output needs no shape."""
    inputs = plain_tensors(signature.inputs)
    for key in filter(inputs.__contains__, sizes):
        fed, shape = document.store.main.resolve(inputs[key].name), sizes[key]
        declared = shapes.of(fed, document.references)
        # Tracing may have written a size that it knew into any constant.
        if not declared.is_compatible_with(shape):
            raise EditError(f"the shape {shape} does not fit input {key!r}: the placeholder {fed.record} is {declared}")
        fed.record.proto.attr["shape"].shape.CopyFrom(declared.merge_with(shape).as_proto())
    lists = [users for users in _lists(document.store) if all(user.proto.op in _KNOWN for user in users)]
    rulers = {user: _ruler(document, user) for users in lists for user in users if user.proto.op == "TensorListReserve"}
    lookups = [record for record in document.store.records() if record.proto.op.startswith("LookupTableFind")]
    is_news = True
    # What one loop puts into a list, the next one reads.
    while is_news:
        inference.infer(document, refines=True)
        is_news = False
        for lookup in lookups:
            is_news |= _fix_lookup(document, lookup)
        for users in lists:
            is_news |= _fix_elements(document, users) | _fix_length(document, users, rulers)


def _fix_lookup(document: Document, lookup: Record) -> bool:
    """A scalar is found for each key. Tracing says so with `set_shape`, as the op's own shape function may not."""
    _, keys, default, found = (shapes.of(each, document.references) for each in lookup.sources() + lookup.outputs())
    if default.rank != 0 or found.rank is None or not found.is_compatible_with(keys):
        return False
    lookup.proto.attr["_output_shapes"].list.shape[0].CopyFrom(found.merge_with(keys).as_proto())
    return not found.is_subtype_of(keys)


def _lists(store: Store) -> list[list[Record]]:
    """For each tensor list, or other variant, the nodes that make or use it, through any calls, branches and loops."""
    groups: dict[Source, list[Source]] = {}
    users: dict[Source, list[Record]] = {}
    for record in store.records():
        for link in _links(record):
            ends = [end for end in link if end.dtype() == tf.variant]
            for end in ends:
                group, other = (groups.setdefault(each, [each]) for each in (ends[0], end))
                if other is not group:
                    group += other
                    groups.update(dict.fromkeys(other, group))
            if ends and record.proto.op not in ("IdentityN", *CALLS):
                users.setdefault(ends[0], []).append(record)
    return [[user for end in group for user in users.get(end, ())] for key, group in groups.items() if key == group[0]]


def _links(record: Record) -> Iterator[Sequence[Source]]:
    """The tensors that may be one list, on account of this node."""
    inputs, outputs = record.sources(), record.outputs()
    if record.proto.op in ("IdentityN", *LOOPS):
        yield from zip(inputs, outputs, strict=True)
    elif record.proto.op not in CALLS:
        yield inputs + outputs
    for callee in calls.callees(record.proto) if record.proto.op in CALLS else ():
        body = record.body.store.functions[callee.name]
        arguments = [Source(argument, 0) for argument in body.arguments.values()]
        yield from zip(inputs[calls.first_argument(record.proto) :], arguments, strict=True)
        yield from zip(outputs, body.results(), strict=False)


def _ruler(document: Document, reserve: Record) -> Source:
    """A vector that is as long as the list. TensorFlow's shape inference tells a value only as a size."""
    wiring = document.editor(reserve.body).wiring
    source, integer = reserve.sources()[1], AttrValue(type=DT_INT32)
    for op, attrs in (("Pack", {"N": AttrValue(i=1)}), ("RandomUniform", {"dtype": AttrValue(type=DT_FLOAT)})):
        node = NodeDef(name=wiring.free_name("ruler"), op=op, input=[source.spelling()], attr={"T": integer, **attrs})
        source = Source(wiring.append(node), 0)
    return source


def _common(document: Document, parts: Sequence[tuple[Source, slice]]) -> list[int] | None:
    """The sizes that these parts of shapes all have, if they are known."""
    found = [shapes.of(source, document.references)[part] for source, part in parts] or [tf.TensorShape(None)]
    common = reduce(tf.TensorShape.most_specific_compatible_shape, found)
    return common.as_list() if common.is_fully_defined() else None


def _fix_elements(document: Document, users: Sequence[Record]) -> bool:
    writes = ((user, *_WRITERS[user.proto.op]) for user in users if user.proto.op in _WRITERS)
    shape = _common(document, [(user.sources()[slot], slice(skipped, None)) for user, slot, skipped in writes])
    is_news = False
    for user in users if shape is not None else ():
        for slot, old in enumerate(user.sources()):
            if user.argument(slot).name != "element_shape":
                continue
            tensor = _tensorflow.make_tensor_proto(shape, user.expects(slot))
            if old.record.proto.attr.get("value") != AttrValue(tensor=tensor):
                wiring = document.editor(user.body).wiring
                new = wiring.realize(tensor, f"{user.proto.name}/element_shape", old, ())
                wiring.point(wiring.index.held_by(user)[slot], new)
                is_news = True
    return is_news


def _fix_length(document: Document, users: Sequence[Record], rulers: Mapping[Record, Source]) -> bool:
    may_grow = (user.proto.attr.get("resize_if_index_out_of_bounds", AttrValue()).b for user in users)
    if any(may_grow) or any(user.proto.op not in _KEEP_LENGTH for user in users):
        return False
    makers = (user for user in users if user in rulers or user.proto.op == "TensorListFromTensor")
    length = _common(document, [(rulers.get(user) or user.sources()[0], slice(0, 1)) for user in makers])
    is_news = False
    for user in users:
        if length and user.proto.op == "TensorListStack" and user.proto.attr.get("num_elements", AttrValue(i=-1)).i < 0:
            user.proto.attr["num_elements"].i, is_news = length[0], True
    return is_news
