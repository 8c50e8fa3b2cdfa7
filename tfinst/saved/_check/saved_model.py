"""What the loaders of a SavedModel ask beyond an import: ops to start with, an object graph and plainer functions."""

import contextlib
from collections.abc import Iterator

import tensorflow as tf
from tensorflow.core.protobuf.saved_object_graph_pb2 import FunctionSpec, SavedObject
from tensorflow.core.protobuf.struct_pb2 import PairValue, StructuredValue

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.errors import Error, VersionError
from tfinst.saved._check import weights
from tfinst.saved._check.functions import PLAIN_DTYPES, Fault, cycle
from tfinst.saved._files.origin import Origin
from tfinst.saved._graph import reach, startup
from tfinst.saved._graph.op_types import PLAIN_CALLS
from tfinst.saved._graph.references import inner_messages
from tfinst.saved._graph.spelling import has_port, named_node, names_whole_list
from tfinst.saved._graph.store import Body, Store

_LOADER = "tf.saved_model.load"


def faults(store: Store, origin: Origin) -> Iterator[Fault]:
    yield from _of_calls(store)
    for body in store.functions.values():
        yield from _of_spellings(body)
        yield from _of_function_attrs(body)
    for messages in (_of_feeds(store), _of_startup(store), _of_objects(store), weights.faults(store, origin)):
        yield from (("", "", message) for message in messages)


def _of_calls(store: Store) -> Iterator[Fault]:
    """The loader builds each function after those that it calls and after their gradients."""
    for function in store.graph.library.function:
        kept = store.functions[function.signature.name].function
        if function is not kept and function == kept:
            yield function.signature.name, "", f"duplicate name: {_LOADER} refuses a function that is there twice"
    needs: dict[str, list[str]] = {}
    for body in store.functions.values():
        needed = needs[body.name] = []
        for record in body.records():
            needed += record.called()
            for gradient in () if record.proto.op in PLAIN_CALLS else record.gradients()[-1:]:
                needed.append(gradient)
                if gradient not in store.functions:
                    yield body.name, record.proto.name, f"its gradient is the missing function {gradient!r}"
    if names := cycle(needs):
        yield names[0], "", f"is recursive, which {_LOADER} refuses: {' -> '.join(map(repr, names))}"


def _of_spellings(body: Body) -> Iterator[Fault]:
    assert body.function is not None
    edges = [(record.proto.name, edge) for record in body.records() for edge in record.proto.input]
    for node, edge in edges + [(named_node(edge), edge) for edge in body.function.ret.values()]:
        name = named_node(edge)
        if names_whole_list(edge) and name in body.by_name:
            wanted = repr(name) if name in body.arguments else f"with an index, such as {f'{edge}:0'!r}"
            yield body.name, node, f"{_LOADER} reads {edge!r} only when it is spelt {wanted}"
    for record in body.records():
        for name, value in sorted(record.proto.attr.items()):
            if value.WhichOneof("value") in (None, "placeholder"):
                yield body.name, record.proto.name, f"{_LOADER} needs a value for attribute {name!r}"


def _of_function_attrs(body: Body) -> Iterator[Fault]:
    assert body.function is not None
    with contextlib.suppress(VersionError):
        allowed = _tensorflow.private("eager.polymorphic_function.attributes.MONOMORPHIC_FUNCTION_ALLOWLIST")
        for name in sorted(set(body.function.attr) - allowed):
            yield body.name, "", f"{_LOADER} refuses a function with the attribute {name!r}"


def _of_feeds(store: Store) -> Iterator[str]:
    meta_graph = store.meta_graph
    feeds = {f"asset {asset.filename!r}": asset.tensor_info.name for asset in startup.assets(meta_graph)}
    if meta_graph.HasField("saver_def"):
        feeds["the saver's file name"] = meta_graph.saver_def.filename_tensor_name
    for what, name in feeds.items():
        with contextlib.suppress(Error):
            if (dtype := store.main.resolve(name).dtype()) and dtype.base_dtype != tf.string:
                yield f"{what} is a path, but is fed to {name!r}, which is {dtype.name}"
    for key, signature in () if meta_graph.HasField("object_graph_def") else sorted(meta_graph.signature_def.items()):
        inputs = sorted(signature.inputs.items())
        feeds |= {f"input {name!r} of signature {key!r}": info.name for name, info in inputs if info.name}
    for what, name in feeds.items():
        if not has_port(name):
            yield f"{what} is fed to {name!r}, but a tensor's name ends with an index, such as ':0'"


def _of_startup(store: Store) -> Iterator[str]:
    """The loaders run the restore op and the init op, and feed them nothing but paths."""
    meta_graph, saver = store.meta_graph, store.meta_graph.saver_def
    if meta_graph.HasField("saver_def"):
        for what, name in (("restore op", saver.restore_op_name), ("save op", saver.save_tensor_name)):
            if not name:
                yield f"the saver names no {what}"
    yield from startup.faults(meta_graph)
    assets = [asset.tensor_info.name for asset in startup.assets(meta_graph)]
    for what, ops, paths in (
        ("restore op", [saver.restore_op_name], [saver.filename_tensor_name]),
        ("init op", startup.init_ops(meta_graph), assets),
    ):
        for name in reach.unfed(store.main, ops, paths, ["Placeholder"]):
            yield f"the {what} needs the placeholder {name!r}, which the loaders do not feed"


def _of_objects(store: Store) -> Iterator[str]:
    objects = store.meta_graph.object_graph_def
    count = len(objects.nodes)
    assets = len(store.meta_graph.asset_file_def)
    for number, saved in enumerate(objects.nodes):
        where = f"object {number} of the object graph"
        if not saved.WhichOneof("kind"):
            yield f"{where} is of no kind that this TensorFlow knows"
        if saved.HasField("asset") and not 0 <= saved.asset.asset_file_def_index < assets:
            yield f"{where} names the missing asset {saved.asset.asset_file_def_index}"
        if saved.HasField("variable") and saved.variable.dtype not in PLAIN_DTYPES:
            yield f"{where} is a variable of {values.dtype_name(saved.variable.dtype)}"
        if saved.HasField("constant") and not _holds_value(store, saved.constant.operation):
            yield f"{where} takes its value from {saved.constant.operation!r}, which is no constant"
        yield from (f"{where} names the missing object {other}" for other in _linked(saved) if not 0 <= other < count)
        if not all(_are_whole(spec.fullargspec, spec.input_signature) for spec in _specs(saved)):
            yield f"{where} lacks part of its Python signature"
        bare = [saved.bare_concrete_function.concrete_function_name] if saved.HasField("bare_concrete_function") else []
        for name in (*saved.function.concrete_functions, *bare):
            if name not in store.functions or name not in objects.concrete_functions:
                yield f"{where} names the missing function {name!r}"
    for name, function in sorted(objects.concrete_functions.items()):
        if name not in store.functions:
            yield f"the object graph describes the missing function {name!r}"
        if not _are_whole(function.canonicalized_input_signature, function.output_signature):
            yield f"function {name!r} lacks part of its Python signature"
        for other in function.bound_inputs:
            if not 0 <= other < count:
                yield f"function {name!r} captures the missing object {other}"
            elif objects.nodes[other].WhichOneof("kind") in ("function", "bare_concrete_function"):
                yield f"function {name!r} captures object {other}, which is no tensor"


def _specs(saved: SavedObject) -> Iterator[FunctionSpec]:
    if saved.HasField("function"):
        yield saved.function.function_spec
    elif saved.bare_concrete_function.HasField("function_spec"):
        yield saved.bare_concrete_function.function_spec


def _are_whole(*structures: StructuredValue) -> bool:
    inner = (message for structure in structures for message in inner_messages(structure))
    items = (message.value if isinstance(message, PairValue) else message for message in inner)
    return all(item.WhichOneof("kind") for item in items if isinstance(item, StructuredValue))


def _holds_value(store: Store, name: str) -> bool:
    record = store.main.by_name.get(name)
    return record is not None and "value" in record.proto.attr


def _linked(saved: SavedObject) -> Iterator[int]:
    yield from (child.node_id for child in (*saved.children, *saved.dependencies))
    for slot in saved.slot_variables:
        yield from (slot.original_variable_node_id, slot.slot_variable_node_id)
