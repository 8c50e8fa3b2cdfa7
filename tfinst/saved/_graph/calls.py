"""The functions that a node names, and whether they fit it."""

from collections.abc import Iterator, Sequence

from tensorflow.core.framework.attr_value_pb2 import NameAttrList
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpDef

from tfinst._binding import values
from tfinst.saved._graph.op_types import STATEFUL_FORM
from tfinst.saved._graph.store import Store

# For each attribute that names functions, the attributes that hold the dtypes of their arguments and their returns.
_DTYPE_ATTRS = {
    "StatefulPartitionedCall": {"f": ("Tin", "Tout")},
    "If": {"then_branch": ("Tin", "Tout"), "else_branch": ("Tin", "Tout")},
    "Case": {"branches": ("Tin", "Tout")},
    "While": {"cond": ("T", ""), "body": ("T", "T")},
    "For": {"body": ("", "T")},
}


def callees(node: NodeDef) -> list[NameAttrList]:
    """Where a call, a branch or a loop names its functions."""
    named = (value for _, value in sorted(node.attr.items()))
    return [callee for value in named for callee in ([value.func] if value.HasField("func") else value.list.func)]


def first_argument(node: NodeDef) -> int:
    """The slot of the first input that goes to the functions. A branch's own comes before it."""
    return int(STATEFUL_FORM.get(node.op, node.op) in ("If", "Case"))


def give_copy(callee: NameAttrList, graph: GraphDef) -> FunctionDef:
    """Has a node call a copy of its function, which is its own to change."""
    functions = graph.library.function
    functions.append(next(function for function in functions if function.signature.name == callee.name))
    taken = {function.signature.name for function in functions}
    names = (f"{callee.name}_frozen_{number}" for number in range(len(functions)))
    callee.name = functions[-1].signature.name = next(name for name in names if name not in taken)
    return functions[-1]


def call_faults(proto: NodeDef, store: Store) -> Iterator[str]:
    """Why the functions that a node names are missing, or do not fit it."""
    attrs = proto.attr
    for name, value in sorted(attrs.items()):
        for function in () if name.startswith("_") else values.function_names([value]):
            if function not in store.functions and store.definitions.get(function) is None:
                yield f"attribute {name!r} names the missing function {function!r}"
    for name, dtype_attrs in _DTYPE_ATTRS.get(STATEFUL_FORM.get(proto.op, proto.op), {}).items():
        named = attrs.get(name)
        for callee in () if named is None else [named.func] if named.HasField("func") else named.list.func:
            if not callee.name or (callee.name not in store.functions and store.definitions.get(callee.name)):
                yield f"attribute {name!r} names no function"
            elif (body := store.functions.get(callee.name)) and body.function:
                signature = body.function.signature
                sides = zip(("takes", "returns"), (signature.input_arg, signature.output_arg), dtype_attrs, strict=True)
                for verb, args, dtype_attr in sides:
                    if dtype_attr in attrs and (fault := _mismatch(args, attrs[dtype_attr].list.type)):
                        yield f"function {callee.name!r} {verb} {fault} as attribute {dtype_attr!r} says"
                if name == "cond" and len(signature.output_arg) != 1:
                    yield f"function {callee.name!r} returns {len(signature.output_arg)} tensors, not one condition"


def _mismatch(args: Sequence[OpDef.ArgDef], dtypes: Sequence[int]) -> str:
    if any(arg.number_attr or arg.type_list_attr for arg in args):
        return ""
    if len(args) != len(dtypes):
        return f"{len(args)} {'tensor' if len(args) == 1 else 'tensors'}, not {len(dtypes)}"
    for arg, dtype in zip(args, dtypes, strict=True):
        if arg.type and arg.type != dtype:
            return f"{arg.name!r} as {values.dtype_name(arg.type)}, not {values.dtype_name(dtype)}"
    return ""
