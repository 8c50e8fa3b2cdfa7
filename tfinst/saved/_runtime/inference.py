"""Has TensorFlow work out a model's shapes, in one import of a graph that holds the functions' bodies too."""

import contextlib
import re
from collections.abc import Iterator
from functools import reduce
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.types_pb2 import DT_INT32, DT_INT64, DT_RESOURCE
from tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo

from tfinst.errors import EditError
from tfinst.saved._edit.document import Document
from tfinst.saved._graph.op_types import CALLS, LOOPS, PLACEHOLDERS, PLAIN_CALLS
from tfinst.saved._graph.references import plain_tensors, signatures_of
from tfinst.saved._graph.shapes import forget, is_resource, of_argument
from tfinst.saved._graph.shapes import of as shape_of
from tfinst.saved._graph.spelling import data_edges, names_whole_list
from tfinst.saved._graph.store import Body, Record, Source, Store
from tfinst.saved._runtime.importing import require_libraries

_Shapes: TypeAlias = list[tf.TensorShape]

_SAVED = "_output_shapes"
# TensorFlow does not look into a branch or a loop, so each one in a row of them takes another import.
_MOST_IMPORTS = 16
_NODE = re.compile(r"'\{\{node (\S+)\}\} = (\w+)\[.*?' with", re.DOTALL)


def infer(document: Document, refines: bool = False) -> None:
    """`refines` is for saved shapes that are all still true, but say less than is known now."""
    document.settle()
    store = document.store
    require_libraries(store)
    try:
        # Saved shapes are the only trace of `set_shape`, so they count unless they contradict the graph.
        probe = _Probe(document, trusts_saved=True, refines=refines)
    except EditError:
        probe = _Probe(document, trusts_saved=False, refines=refines)
    infos = list(_inferred_infos(store))
    found = [probe.shape(store.main.resolve(info.name)) for info in infos]
    for info, shape in zip(infos, found, strict=True):
        saved = tf.TensorShape(info.tensor_shape if info.HasField("tensor_shape") else None)
        info.tensor_shape.CopyFrom(_refined(shape, saved).as_proto())
    for record, shapes in probe.shapes.items():
        if record.is_argument:
            _store_argument(record, shapes)
        elif shapes:
            record.proto.attr[_SAVED].CopyFrom(_listed(shapes))
            if _states_results(record.proto):
                record.proto.attr["output_shapes"].CopyFrom(_listed(shapes))
    for body, results in probe.results.items():
        if traced := store.meta_graph.object_graph_def.concrete_functions.get(body.name):
            # The specs after a composite one cannot be matched to results by their position.
            for spec, result in zip(_leading_specs(traced.output_signature), results, strict=False):
                if spec is None:
                    break
                spec.shape.CopyFrom(probe.shape(result).as_proto())
    document.shapes.reset()


def _inferred_infos(store: Store) -> Iterator[TensorInfo]:
    """A feed replaces a tensor inside the graph, so what computes that says nothing of what clients may feed."""
    for signature in signatures_of(store.meta_graph).values():
        yield from (info for info in plain_tensors(signature.outputs).values() if info.name)
        for info in plain_tensors(signature.inputs).values():
            if info.name and store.main.resolve(info.name).record.proto.op in PLACEHOLDERS:
                yield info


class _Probe:
    """The main graph, and beside it the body of each function whose shapes are wanted."""

    def __init__(self, document: Document, trusts_saved: bool, refines: bool) -> None:
        store = self._store = document.store
        self._references, self._trusts_saved = document.references, trusts_saved
        self._refines, self._redoes_all = refines, refines or not trusts_saved
        self._graph = GraphDef(versions=store.graph.versions)
        self._nodes: dict[Record, NodeDef] = {}
        self._prefixes: dict[Body, str] = {}
        self._variables: dict[bytes, NodeDef] = {}
        self.shapes: dict[Record, _Shapes] = {}
        self.results: dict[Body, list[Source]] = {}
        self._add(store.main, None)
        # Callers go first, so that they bring their own functions.
        for body in sorted(filter(self._is_wanted, store.functions.values()), key=self._has_one_caller):
            self._add(body, None)
        # TensorFlow looks into a plain call, which is wasted where all is known, as for the saver's.
        calls = [record for record, node in self._nodes.items() if node.op in store.functions or _is_open_call(node)]
        self._graph.library.function.extend(body.function for body in store.reached(calls) if body.function)
        self._import()
        self._certain = self.shapes
        self._entries: dict[Record, _Shapes] = {}
        with contextlib.suppress(EditError):
            if self._settles(guesses=True) or not self._entries:
                return
        # A wrong guess may show as a conflict, or be unproved when the imports run out.
        self._settles(guesses=False)

    def shape(self, source: Source) -> tf.TensorShape:
        return self.shapes[source.record][int(source.port)]

    def _add(self, body: Body, caller: Record | None) -> None:
        """A function's arguments come from its caller if it has no other, and are otherwise as it declares them."""
        function = body.function
        if body in self._prefixes or (function and not _is_plain(body)):
            return
        prefix = self._prefixes[body] = f"tfinst.{len(self._prefixes)}/" if function else ""
        for argument in body.arguments.values():
            self._nodes[argument] = self._argument(argument, caller)
        for record in body.records():
            node = self._nodes[record] = self._graph.node.add()
            node.CopyFrom(_stand_in(record.proto))
            node.device = ""
            node.attr.pop("_class", None)
            if not self._trusts_saved:
                node.attr.pop(_SAVED, None)
                for shape in node.attr["output_shapes"].list.shape if _states_results(node) else ():
                    forget(shape)
            if function:
                node.name = prefix + node.name
                node.input[:] = [self._edge(body.resolve(edge)) for edge in data_edges(node.input)]
        if function:
            self.results[body] = body.results()
        for record in body.records():
            if record.proto.op in CALLS:
                for callee in map(self._store.functions.__getitem__, record.called()):
                    if callee not in self._prefixes and (record.proto.op not in PLAIN_CALLS or self._is_wanted(callee)):
                        self._add(callee, record if self._has_one_caller(callee) else None)

    def _is_wanted(self, body: Body) -> bool:
        return self._redoes_all or any(_SAVED not in each.proto.attr and each.op.outputs for each in body.records())

    def _has_one_caller(self, body: Body) -> bool:
        for_python = self._store.meta_graph.object_graph_def.concrete_functions
        return body.name not in for_python and len(self._store.callers(body)) == 1

    def _argument(self, argument: Record, caller: Record | None) -> NodeDef:
        function: Any = argument.body.function
        position = argument.position
        arg = function.signature.input_arg[position]
        name = self._prefixes[argument.body] + arg.name
        if arg.type == DT_RESOURCE and len(arg.handle_data) == 1 and not caller:
            # Most arguments are variables, and one node can stand for all of a kind.
            (data,) = arg.handle_data
            if (kind := data.SerializeToString()) not in self._variables:
                attrs = {"dtype": AttrValue(type=data.dtype), "shape": AttrValue(shape=data.shape)}
                self._variables[kind] = self._graph.node.add(name=name, op="VarHandleOp", attr=attrs)
            return self._variables[kind]
        node = self._graph.node.add(name=name, op="Identity" if caller else "Placeholder")
        node.attr["T" if caller else "dtype"].type = arg.type
        if caller:
            node.input.append(self._edge(self._given(caller, position - len(argument.body.arguments))))
        if arg.type != DT_RESOURCE and (self._trusts_saved or not caller):
            node.attr[_SAVED].CopyFrom(_listed([shape_of(Source(argument, 0), self._references)]))
        return node

    def _given(self, caller: Record, from_end: int) -> Source:
        """What feeds an argument. The loop's own output has the shape that holds on every turn."""
        slot = caller.data_count() + from_end
        if caller.proto.op in LOOPS:
            body = self._store.functions[caller.proto.attr["body"].func.name]
            record = body.results()[slot].record
            # An argument that comes back as it went in keeps its value, and a variable's dtype and shape.
            for _ in body.by_name:
                if record.proto.op != "Identity":
                    break
                record = body.resolve(record.proto.input[0]).record
            if record is not list(body.arguments.values())[slot]:
                return Source(caller, slot)
        return caller.body.resolve(caller.proto.input[slot])

    def _edge(self, source: Source) -> str:
        record, port = source
        name = self._nodes[record].name if record.is_argument else self._prefixes[record.body] + record.proto.name
        return f"{name}:{port}"

    def _import(self) -> None:
        with tf.Graph().as_default() as graph:
            try:
                tf.import_graph_def(self._graph, name="")
            except ValueError as error:
                raise EditError(self._in_own_names(str(error))) from None
        found = {op.name: [output.shape for output in op.outputs] for op in graph.get_operations()}
        self.shapes = {record: found[node.name] for record, node in self._nodes.items()}

    def _in_own_names(self, message: str) -> str:
        places = [body for body, prefix in self._prefixes.items() if prefix and prefix in message]
        if found := _NODE.search(message):
            message = _NODE.sub(r"'\1' (\2) with", message)
            if not places and found[1] not in self._store.main.by_name:
                # From inside a call, TensorFlow does not say which function.
                places = [body for body in self._prefixes if found[1] in body.by_name]
        message = " ".join(re.sub(r"tfinst\.\d+/", "", message).split())
        return f"in {' or '.join(map(str, places))}, {message}" if places else message

    def _settles(self, guesses: bool) -> bool:
        """Tells the calls what their functions return, and imports again, until that is no news."""
        self.shapes = self._certain
        told = {record: self._certain[record] for record in self._nodes if record.proto.op in CALLS}
        loops = [call for call in told if call.proto.op in LOOPS]
        for _ in range(_MOST_IMPORTS - 1 + self._refines * 3 * len(told)):
            news = {call: self._returned(call) for call in told if call.proto.op not in LOOPS}
            if told | news == told and guesses:
                news = self._guesses(loops)
            # A guess is judged once the branches and loops inside its own loop have caught up with it.
            if told | news == told:
                news = {loop: self._returned(loop, self._entry(loop)) for loop in loops}
            if told | news == told:
                return True
            told |= news
            for call, shapes in told.items():
                self._nodes[call].attr[_SAVED].CopyFrom(_listed(shapes))
            self._import()
        return False

    def _returned(self, call: Record, *others: _Shapes) -> _Shapes:
        """What the results of a call's functions have in common, with each other and with `others`."""
        names = [call.proto.attr["body"].func.name] if call.proto.op in LOOPS else call.called()
        bodies = [self._store.functions.get(name) for name in names]
        if not bodies or not all(body in self.results for body in bodies):
            return self._certain[call]
        options = [*others, *([self.shape(result) for result in self.results[body]] for body in bodies if body)]
        common = (reduce(tf.TensorShape.most_specific_compatible_shape, each) for each in zip(*options, strict=True))
        return list(map(_refined, self._certain[call], common))

    def _entry(self, loop: Record) -> _Shapes:
        return list(map(self.shape, loop.sources()))

    def _guesses(self, loops: list[Record]) -> dict[Record, _Shapes]:
        """That an edited loop keeps the shapes that enter it. Later rounds widen what the body changes."""
        entries = {loop: self._entry(loop) for loop in loops if _SAVED not in loop.proto.attr or self._redoes_all}
        fresh = {loop: entry for loop, entry in entries.items() if self._entries.get(loop) != entry}
        self._entries |= fresh
        return {loop: list(map(_refined, self._certain[loop], entry)) for loop, entry in fresh.items()}


def _refined(known: tf.TensorShape, more: tf.TensorShape) -> tf.TensorShape:
    return known.merge_with(more) if known.is_compatible_with(more) else known


def _store_argument(argument: Record, shapes: _Shapes) -> None:
    function: Any = argument.body.function
    if not is_resource(argument):
        function.arg_attr[argument.position].attr[_SAVED].CopyFrom(_listed(shapes))
    for shape in of_argument(argument):
        shape.CopyFrom(shapes[0].as_proto())


def _states_results(node: NodeDef) -> bool:
    return node.op in CALLS and "output_shapes" in node.attr


def _is_open_call(node: NodeDef) -> bool:
    saved = node.attr.get(_SAVED) if node.op in PLAIN_CALLS else AttrValue()
    return saved is None or not all(tf.TensorShape(shape).is_fully_defined() for shape in saved.list.shape)


def _is_plain(body: Body) -> bool:
    """A hand-written function may have attributes of its own, or an edge for a whole list. No graph can."""
    function: Any = body.function
    edges = (*function.ret.values(), *(edge for record in body.records() for edge in record.proto.input))
    return not function.signature.attr and not any(map(names_whole_list, edges))


def _stand_in(node: NodeDef) -> NodeDef:
    """A placeholder for weights, which no shape depends on and which would be copied several times."""
    tensor = node.attr["value"].tensor if node.op == "Const" and "value" in node.attr else None
    if tensor is None or len(tensor.tensor_shape.dim) < 2 or tensor.dtype in (DT_INT32, DT_INT64):
        return node
    attrs = {"dtype": AttrValue(type=tensor.dtype), "shape": AttrValue(shape=tensor.tensor_shape)}
    return NodeDef(name=node.name, op="Placeholder", attr=attrs)


def _listed(shapes: _Shapes) -> AttrValue:
    return AttrValue(list=AttrValue.ListValue(shape=[shape.as_proto() for shape in shapes]))


def _leading_specs(value: Any) -> Iterator[Any]:
    """The tensors of a traced function's result, in the order of `tf.nest.flatten`; None for a composite one."""
    kind = value.WhichOneof("kind")
    if kind in ("tensor_spec_value", "type_spec_value"):
        yield value.tensor_spec_value if kind == "tensor_spec_value" else None
    items = [item for _, item in sorted(value.dict_value.fields.items())]
    items += [*value.list_value.values, *value.tuple_value.values]
    for item in items + [pair.value for pair in value.named_tuple_value.values]:
        yield from _leading_specs(item)
