"""Makes one flat graph of a signature: Grappler inlines the calls, and a session gives the variables and tables."""

import copy
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.core.protobuf.config_pb2 import ConfigProto
from tensorflow.core.protobuf.device_properties_pb2 import DeviceProperties, NamedDevice
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef, SignatureDef, TensorInfo

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.errors import EditError, NotFoundError, brief
from tfinst.hints import Array
from tfinst.saved._edit.document import Document
from tfinst.saved._files.origin import Origin
from tfinst.saved._files.reading import MAX_BYTES
from tfinst.saved._graph import effects, reach, shapes
from tfinst.saved._graph.op_types import SWITCHES, TABLES, VARIABLES
from tfinst.saved._graph.order import in_order
from tfinst.saved._graph.references import Role, plain_tensors, tensor_names
from tfinst.saved._graph.spelling import control_names, data_edges, is_control, named_node
from tfinst.saved._graph.startup import INIT
from tfinst.saved._graph.store import Store
from tfinst.saved._runtime import constants, heads, sizing
from tfinst.saved._runtime.importing import refusals, require_libraries
from tfinst.saved._runtime.restoring import Setup, resource, with_saver
from tfinst.schema import Attr

_INIT_NODE = "init_frozen_tables"
_SHAPE = Attr("shape", "shape")


def freeze(
    document: Document, key: str, origin: Origin, outputs: Collection[str] | None, given: Mapping[str, Any]
) -> tuple[GraphDef, MetaGraphDef]:
    """The frozen graph, and a meta graph to go around it."""
    document.settle()
    what = f"cannot freeze {key!r}"
    sizes = _requested(document.store.meta_graph.signature_def[key], outputs, given, what)
    with refusals(what, document):
        whole, source = with_saver(document.store.graph, document.store.meta_graph, origin)
        frozen = MetaGraphDef(signature_def={key: source.signature_def[key]}, meta_info_def=source.meta_info_def)
        frozen.meta_info_def.ClearField("function_aliases")
        signature, setup = frozen.signature_def[key], Setup(source, origin)
        roots = [*tensor_names(signature.inputs), *tensor_names(signature.outputs), *setup.roots]
        flat = _inlined(whole, roots, tensor_names(signature.outputs), source.meta_info_def.stripped_default_attrs)
        setup.name_tables(flat)

        graph = copy.deepcopy(flat)
        _cut(Document(graph, frozen), signature.inputs)
        if outputs is not None:
            _pruned(graph, frozen)
            heads.keep(Document(graph, frozen), signature, outputs)
        variables, tables = _state(_pruned(graph, frozen), tensor_names(signature.inputs), setup.resources(flat))
        constants.pass_by_value(graph, variables)
        state = [*variables, *tables]
        contents = setup.read(_pruned(flat, None, [*setup.roots, *(node.name for node in state)]).graph, state)
        for node in variables:
            node.CopyFrom(constants.constant(node.name, contents.pop(node.name), node.attr["dtype"].type))
        _tidy(graph, {node.name for node in variables})
        if fills := [f"^{_fill(graph, table, *contents[table.name])}" for table in tables]:
            graph.node.add(name=_INIT_NODE, op="NoOp", input=fills)
            frozen.signature_def[INIT].outputs[INIT].name = _INIT_NODE
        _pruned(graph, frozen)
        if sizes:
            sizing.unshare(graph)
            sizing.fix(Document(graph, frozen), signature, sizes)
            _pruned(graph, frozen)
        return graph, frozen


def _requested(
    signature: SignatureDef, outputs: Collection[str] | None, given: Mapping[str, Any], what: str
) -> dict[str, tf.TensorShape]:
    """Refuses wrong keys and shapes before any work is done."""
    if not isinstance(given, Mapping):
        raise EditError(f"{what}: input_shapes must map keys to shapes, got {brief(given)}")
    if outputs is not None and not outputs:
        raise EditError(f"{what}: outputs is empty; it has {sorted(signature.outputs)}")
    for side, keys, known in (
        ("output", outputs or (), sorted(signature.outputs)),
        ("input", given, sorted(plain_tensors(signature.inputs))),
    ):
        for key in keys:
            if key not in known:
                raise NotFoundError(f"{what}: it has no {side} {brief(key)}; it has {known}")
    sizes = {}
    for key, shape in given.items():
        try:
            sizes[key] = tf.TensorShape(values.encode(_SHAPE, shape).shape)
        except ValueError as error:
            raise EditError(f"{what}: the shape of input {key!r} {error}") from None
    return sizes


def _pruned(graph: GraphDef, meta_graph: MetaGraphDef | None, keep: Iterable[str] = ()) -> Store:
    document = Document(graph, meta_graph)
    by_name, names = document.store.main.by_name, set(map(named_node, keep))
    if missing := names - by_name.keys():
        raise EditError(f"the signature or the loader needs the missing node {min(missing)!r}")
    document.prune([by_name[name] for name in names])
    document.settle()
    return document.store


def _inlined(source: GraphDef, roots: Collection[str], fetches: Collection[str], strip_defaults: bool) -> GraphDef:
    item = MetaGraphDef()
    item.graph_def.CopyFrom(source)
    # Grappler takes this collection as the nodes to keep.
    item.collection_def["train_op"].node_list.value.extend(roots)
    for function in item.graph_def.library.function:
        # Either would stop the inlining. The first offers other bodies for other devices.
        for name in ("api_implements", "_noinline"):
            function.attr.pop(name, None)
    store = _pruned(item.graph_def, None, roots)
    require_libraries(store)
    for node in item.graph_def.node:
        if node.op == "Placeholder":
            # Grappler wants a shape, and allocates a tensor of it.
            node.attr["shape"].CopyFrom(AttrValue(shape=TensorShapeProto()))

    config = ConfigProto()
    # For this executor, Grappler does not lower If and While to version 1 control flow.
    config.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
    options = config.graph_options.rewrite_options
    options.optimizers.append("function")
    # Grappler leaves a stateful call that no control edge waits for, lest its effects be lost. Random numbers are none.
    called = store.reached(reach.needed_by(store.main, fetches))
    if not any(effects.has_effect(record) and not record.called() for body in called for record in body.records()):
        options.function_optimization = options.AGGRESSIVE
    options.min_graph_nodes = options.meta_optimizer_timeout_ms = -1
    options.fail_on_optimizer_errors = True
    # The default cluster claims the machine's devices, and turns on the allocator's statistics.
    cpu = NamedDevice(name="/CPU:0", properties=DeviceProperties(type="CPU"))
    cluster = _tensorflow.private("grappler.cluster.Cluster")(devices=[cpu])
    optimize = _tensorflow.private("grappler.tf_optimizer.OptimizeGraph")
    graph: GraphDef = optimize(config, item, verbose=False, cluster=cluster, strip_default_attributes=strip_defaults)
    for function in graph.library.function:
        # Grappler marks the copies that it makes for the calls that stay. `tf.saved_model.load` refuses the mark.
        function.attr.pop("_GrapplerSpecializedFunc", None)
    # Grappler drops the main graph's saved shapes, and leaves empty colocations.
    originals = {node.name: node for node in source.node}
    for node in graph.node:
        original = originals.get(node.name, node)
        if original.op == "Placeholder":
            node.CopyFrom(original)
        elif "_output_shapes" in original.attr:
            node.attr["_output_shapes"].CopyFrom(original.attr["_output_shapes"])
        node.attr.pop("_class", None)
        node.ClearField("experimental_debug_info")
    return graph


def _cut(document: Document, inputs: Mapping[str, TensorInfo]) -> None:
    """A version 1 signature may feed any tensor. A placeholder takes its place, and its name if it can."""
    main = document.store.main
    for fed, info in {main.resolve(info.name): info for info in plain_tensors(inputs).values()}.items():
        node, dtype = fed.record.proto, fed.dtype()
        if node.op not in ("Placeholder", "PlaceholderWithDefault") and dtype:
            placeholder = NodeDef(name=node.name, op="Placeholder")
            placeholder.attr["dtype"].type = dtype.base_dtype.as_datatype_enum
            shape = shapes.of(fed, document.references)
            if info.HasField("tensor_shape"):
                shape = shape.most_specific_compatible_shape(tf.TensorShape(info.tensor_shape))
            placeholder.attr["shape"].shape.CopyFrom(shape.as_proto())
            if fed.record.locate(fed.record.op, fed.record.op.outputs, 1) is None:
                node.CopyFrom(placeholder)
                continue
            placeholder.name += f"/fed_{fed.port}"
            for reference in document.references.of(main).to(node.name):
                if reference.role in (Role.INPUT, Role.RESULT, Role.ROOT) and main.resolve(reference.text) == fed:
                    reference.write(f"{placeholder.name}:0")
            main.append(placeholder)


def _state(store: Store, feeds: Iterable[str], set_up: Collection[object]) -> tuple[list[NodeDef], list[NodeDef]]:
    """The variables, and the tables that the loader fills. Refuses what a frozen graph could not be given."""
    fed = set(map(named_node, feeds))
    variables, size = [], 0
    tables: dict[object, NodeDef] = {}
    for record in store.records():
        node = record.proto
        if record.body.function:
            if node.op in (*VARIABLES, *TABLES):
                raise EditError(f"{record} is a {node.op} in a function that cannot be inlined")
        elif node.op in VARIABLES:
            dtype, shape = tf.as_dtype(node.attr["dtype"].type), tf.TensorShape(node.attr["shape"].shape)
            if dtype == tf.variant:
                raise EditError(f"the variable {record} holds a variant, which a constant cannot")
            if (size := size + (shape.num_elements() or 0) * dtype.size) > MAX_BYTES:
                raise EditError(f"with the variable {record}, the graph would be over protobuf's limit of 2 GB")
            variables.append(node)
        elif node.op == "Placeholder" and node.name not in fed:
            raise EditError(f"its outputs need the placeholder {record}, which is none of its inputs")
        elif resource(node) in set_up and node.op in TABLES:
            tables.setdefault(resource(node), node)
        elif resource(node) in set_up and store.definitions.is_stateful(node.op):
            raise EditError(f"{record} ({node.op}) is set up by the loader, and only variables and tables come along")
    return variables, list(tables.values())


def _tidy(graph: GraphDef, variables: Collection[str]) -> None:
    """Drops the wiring of calls and reads. Its control edges would keep old weights alive through any later edit."""
    has_branches = any(node.op in SWITCHES for node in graph.node)
    # The first are always there, in no branch or loop. The second only had to come before a variable's next write.
    given: set[str] = set()
    gathers: set[str] = set()
    passed: dict[str, str] = {}
    for node in (record.proto for record in in_order(Store(graph, MetaGraphDef()).main)):
        needless = (given, gathers if node.op == "NoOp" and not has_branches else ())
        awaited = (name for name in control_names(node.input) if not any(name in each for each in needless))
        data = (passed.get(named_node(edge), edge) for edge in data_edges(node.input))
        edges = node.input[:] = [*data, *(f"^{name}" for name in awaited)]
        reads = bool(edges) and edges[0] in variables and not is_control(edges[-1])
        if node.op in ("Const", "Placeholder", "NoOp", "Identity") and given.issuperset(map(named_node, edges)):
            given.add(node.name)
        if node.op == "Identity" and len(edges) == 1 and (reads or node.name.startswith("Func/")):
            passed[node.name] = edges[0]
        elif reads and node.op in ("GatherV2", "GatherNd", "Shape"):
            gathers.add(node.name)


def _fill(graph: GraphDef, table: NodeDef, keys: Array, values: Array) -> str:
    """Adds a node that puts the entries into a table, and returns its name."""
    if "Dense" not in table.op:
        # The same model should give the same file. A dense table's order is its buckets'.
        order = np.argsort(keys)
        keys, values = keys[order], values[order]
    types = {"Tin": table.attr["key_dtype"], "Tout": table.attr["value_dtype"]}
    edges = [table.name]
    for part, array, dtype in zip(("keys", "values"), (keys, values), types.values(), strict=True):
        edges.append(f"{table.name}/frozen_{part}")
        graph.node.append(constants.constant(edges[-1], array, dtype.type))
        if array.ndim > 1:
            # The import's shape function wants vectors, though its kernel does not.
            attrs = {"dtype": dtype, "shape": AttrValue(shape=TensorShapeProto(unknown_rank=True))}
            graph.node.add(name=f"{edges[-1]}/any_shape", op="PlaceholderWithDefault", input=edges[-1:], attr=attrs)
            edges[-1] += "/any_shape"
    op = "LookupTableImportV2" if table.op.endswith("V2") else "LookupTableImport"
    return graph.node.add(name=f"{table.name}/frozen_import", op=op, input=edges, attr=types).name
