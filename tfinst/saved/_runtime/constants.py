"""Rewrites the nodes that use a variable, so that they take its value in place of its handle.

TensorFlow's own pass leaves a broken graph for a write, a gather inside a loop, or a function with two callers.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue, NameAttrList
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.types_pb2 import DataType
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfinst import _tensorflow
from tfinst.errors import EditError
from tfinst.saved._edit.operands import const_node
from tfinst.saved._graph import calls
from tfinst.saved._graph.op_types import CALLS, LOOPS
from tfinst.saved._graph.order import in_order
from tfinst.saved._graph.shapes import forget, listed
from tfinst.saved._graph.spelling import last_index, named_node, split
from tfinst.saved._graph.store import Body, Store

_PASSING = ("Identity", "Enter", "Exit", "Switch", "Merge", "NextIteration")
_RESOURCE_ATTRS = ("_read_only_resource_inputs", "_handle_dtypes", "_handle_shapes")


class Variable(NamedTuple):
    name: str
    dtype: "DataType.ValueType"
    is_ref: bool


def constant(name: str, value: object, dtype: int) -> NodeDef:
    return const_node(name, _tensorflow.make_tensor_proto(value, tf.as_dtype(dtype)))


def pass_by_value(graph: GraphDef, variables: Iterable[NodeDef]) -> None:
    """Raises `EditError` for a node that needs more than a variable's value. The variables' own nodes stay."""
    held = {
        (node.name, 0): Variable(node.name, node.attr["dtype"].type, node.op != "VarHandleOp") for node in variables
    }
    _Rewriter(graph).rewrite(None, held)


class _Rewriter:
    def __init__(self, graph: GraphDef) -> None:
        self._graph, self._store = graph, Store(graph, MetaGraphDef())
        self._copies: dict[object, tuple[str, dict[int, Variable]]] = {}

    def rewrite(self, function: FunctionDef | None, held: dict[tuple[str, int], Variable]) -> None:
        """`held` has the outputs that are handles, and gains those that pass one on."""
        for node in (record.proto for record in in_order(Body(self._store, function))):
            given = {slot: held[_key(edge)] for slot, edge in enumerate(node.input) if _key(edge) in held}
            op_def = _tensorflow.registered_op(node.op) if given else None
            if not (op_def and any(arg.is_ref for arg in op_def.input_arg[:1])):
                # Such an op takes a version 1 variable by value already.
                given = {slot: variable for slot, variable in given.items() if not variable.is_ref}
            if given:
                for name in _RESOURCE_ATTRS:
                    node.attr.pop(name, None)
                node.ClearField("experimental_type")
                for port, variable in self._node(node, given, function).items():
                    held[node.name, port] = variable
                    _forget_at(node.attr, port, "_output_shapes", "output_shapes")

    def _node(self, node: NodeDef, given: Mapping[int, Variable], function: FunctionDef | None) -> dict[int, Variable]:
        """Returns the outputs that were handles."""
        variable = next(iter(given.values()))
        dtype = AttrValue(type=variable.dtype)
        if (op := node.op.removeprefix("Ref")) in _PASSING:
            node.op = op
            node.attr["T"].CopyFrom(dtype)
            return dict.fromkeys(range(2 if op == "Switch" else 1), variable)
        if node.op == "IdentityN":
            _retype(node.attr["T"], given)
            return dict(given)
        if node.op in CALLS:
            return self._call(node, given)
        if node.op == "ReadVariableOp":
            _become(node, "Identity", T=dtype)
        elif node.op == "VariableShape":
            _become(node, "Shape", T=dtype, out_type=node.attr.get("out_type", AttrValue(type=DataType.DT_INT32)))
        elif node.op == "ResourceGatherNd":
            _become(node, "GatherNd", Tparams=dtype, Tindices=node.attr["Tindices"])
        elif node.op == "ResourceGather":
            self._gather(node, dtype, function)
        elif node.op in ("VarIsInitializedOp", "IsVariableInitialized"):
            node.input[0] = f"^{named_node(node.input[0])}"
            _become(node, "Const", **constant("", True, DataType.DT_BOOL).attr)
        else:
            where = f" in function {function.signature.name!r}" if function else ""
            raise EditError(
                f"{node.name!r} ({node.op}){where} writes the variable {variable.name!r}, or needs more than its value"
            )
        return {}

    def _gather(self, node: NodeDef, dtype: AttrValue, function: FunctionDef | None) -> None:
        batch_dims, port = node.attr["batch_dims"].i, ":output:0" if function else ""
        params = NodeDef(name=f"{node.name}/frozen_params", op="Identity", input=node.input[:1], attr={"T": dtype})
        axis = constant(f"{node.name}/frozen_axis", batch_dims, DataType.DT_INT32)
        # In a version 1 loop, this puts the constant in the loop's frame.
        axis.input.append(f"^{params.name}")
        (function.node_def if function else self._graph.node).extend([params, axis])
        node.input[:] = [params.name + port, node.input[1], axis.name + port, *node.input[2:]]
        types = {"Tparams": dtype, "Tindices": node.attr["Tindices"], "Taxis": axis.attr["dtype"]}
        _become(node, "GatherV2", batch_dims=AttrValue(i=batch_dims), **types)

    def _call(self, node: NodeDef, given: Mapping[int, Variable]) -> dict[int, Variable]:
        takes, gives = ("T", "T") if node.op in LOOPS else ("Tin", "Tout")
        arguments = {slot - calls.first_argument(node): variable for slot, variable in given.items()}
        results: dict[int, Variable] = {}
        for callee in calls.callees(node):
            results |= self._copy(callee, arguments)
        _retype(node.attr[takes], arguments)
        _retype(node.attr[gives], results)
        return results

    def _copy(self, callee: NameAttrList, arguments: Mapping[int, Variable]) -> dict[int, Variable]:
        """Calls a function that takes these arguments by value instead. Returns its results that were handles."""
        key = callee.name, *((position, variable.dtype) for position, variable in arguments.items())
        if key not in self._copies:
            function = calls.give_copy(callee, self._graph)
            results: dict[int, Variable] = {}
            self._copies[key] = callee.name, results
            inputs, outputs = function.signature.input_arg, function.signature.output_arg
            held = {(inputs[position].name, 0): variable for position, variable in arguments.items()}
            self.rewrite(function, held)
            returns = enumerate(_key(function.ret[arg.name]) for arg in outputs)
            results |= {position: held[output] for position, output in returns if output in held}
            for args, changed in ((inputs, arguments), (outputs, results)):
                for position, variable in changed.items():
                    args[position].type = variable.dtype
                    args[position].ClearField("handle_data")
                    args[position].ClearField("experimental_full_type")
            for position in arguments:
                _forget_at(function.attr, position, "_input_shapes")
                function.arg_attr.pop(position, None)
                function.resource_arg_unique_id.pop(position, None)
            _respell(function)
        callee.name, results = self._copies[key]
        return results


def _key(edge: str) -> tuple[str, int]:
    """The ops that pass a handle on have one output argument, so the last number of any spelling is the port."""
    return split(edge)[0], last_index(edge)


def _become(node: NodeDef, op: str, **attrs: AttrValue) -> None:
    notes = {name: value for name, value in node.attr.items() if name.startswith("_")}
    node.CopyFrom(NodeDef(name=node.name, op=op, input=node.input, device=node.device, attr=notes | attrs))


def _respell(function: FunctionDef) -> None:
    """A function's edges name the output's argument, which is `output` for all that a read becomes."""
    plain = {node.name for node in function.node_def if node.op in ("Identity", "Const")}

    def respelt(edge: str) -> str:
        name = split(edge)[0]
        return f"{name}:output:0" if name in plain else edge

    for node in function.node_def:
        node.input[:] = map(respelt, node.input)
    function.ret.update({key: respelt(edge) for key, edge in function.ret.items()})


def _retype(types: AttrValue, changed: Mapping[int, Variable]) -> None:
    for position, variable in changed.items():
        types.list.type[position] = variable.dtype


def _forget_at(attrs: Mapping[str, AttrValue], position: int, *names: str) -> None:
    for name in names:
        for shape in listed(attrs, name, position):
            forget(shape)
