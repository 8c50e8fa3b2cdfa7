"""Every use of a private TensorFlow name, and of a public one that types-tensorflow lacks."""

import contextlib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import Message
from tensorflow.core.framework.attr_value_pb2 import AttrValue, NameAttrList
from tensorflow.core.framework.op_def_pb2 import OpDef, OpList
from tensorflow.core.framework.tensor_pb2 import TensorProto

# An import statement would send users' type checkers through the whole of TensorFlow's source.
_autograph = import_module("tensorflow.python.autograph.core.config")
_backprop = import_module("tensorflow.python.eager.backprop")
_c_api = import_module("tensorflow.python.client.pywrap_tf_session")
_callbacks = import_module("tensorflow.python.framework.op_callbacks")
_execute = import_module("tensorflow.python.eager.execute")
_function_to_graph = import_module("tensorflow.python.framework.function_def_to_graph")
_ops = import_module("tensorflow.python.framework.ops")
_registry = import_module("tensorflow.python.framework.op_def_registry")

public: Any = tf
VERSION: str = public.__version__

# Inside a tf.function, AutoGraph would rewrite every tfinst function that is called, which takes seconds.
_autograph.CONVERSION_RULES = (_autograph.DoNotConvert("tfinst"), *_autograph.CONVERSION_RULES)  # type: ignore[attr-defined]


def hide_from_autograph(function: Callable[..., object]) -> None:
    """For a function that claims a module outside tfinst."""
    vars(function)["autograph_info__"] = None


# Definitions


def registered_op(op_type: str) -> OpDef | None:
    op_def: OpDef | None = _registry.get(op_type)
    return op_def


def registered_ops() -> list[OpDef]:
    return _take_op_list(_c_api.TF_GetAllOpList())


def load_library_ops(path: str) -> list[OpDef]:
    """Load an op library, and return the ops that it registers. Raises an OSError if it does not load."""
    try:
        handle = _c_api.TF_LoadLibrary(path)
    except public.errors.OpError as error:
        raise OSError(error.message) from error
    return list(OpList.FromString(_c_api.TF_GetOpList(handle)).op)


def _take_op_list(buffer: object) -> list[OpDef]:
    try:
        return list(OpList.FromString(_c_api.TF_GetBuffer(buffer)).op)
    finally:
        _c_api.TF_DeleteBuffer(buffer)


def test_op_types() -> set[str]:
    """The ops that exist only for TensorFlow's own tests."""
    wrappers = vars(import_module("tensorflow.python.framework.test_ops"))
    names = {name for name, wrapper in wrappers.items() if name[0].isupper() and inspect.isfunction(wrapper)}
    # The wrappers of two of them are spelled differently, and the third has none.
    return names | {"None", "Namespace>TestStringOutput", "ConstructionFails"}


def raw_op_fields(op_type: str) -> tuple[str, ...]:
    """The fields of the named tuple that a raw op with several outputs returns."""
    module = import_module(getattr(public.raw_ops, op_type).__module__)
    fields: tuple[str, ...] = getattr(module, f"_{op_type}Output")._fields
    return fields


def collection_message(key: str) -> type[Message] | None:
    """The proto that the items of a meta graph's collection are serialized from."""
    message: type[Message] | None = _ops.get_collection_proto_type(key)
    return message


# Values


def make_ndarray(proto: TensorProto) -> "np.ndarray[Any, np.dtype[Any]]":
    array: np.ndarray[Any, np.dtype[Any]] = public.make_ndarray(proto)
    return array


def make_tensor_proto(value: object, dtype: tf.DType | None = None) -> TensorProto:
    if isinstance(value, tf.TensorShape):
        value = value.as_list()
    proto: TensorProto = public.make_tensor_proto(value, dtype)
    if dtype is not None and proto.dtype != dtype.as_datatype_enum:
        raise TypeError(f"wanted {dtype.name}, got {tf.as_dtype(proto.dtype).name}")
    return proto


def function_attr(function: Any) -> NameAttrList:
    """How an attribute names a concrete function or a `Defun`."""
    if not hasattr(function, "add_to_graph"):
        raise TypeError
    proto: NameAttrList = getattr(function, "_as_name_attr_list", None) or NameAttrList(name=function.name)
    return proto


# Reading live graphs


class GraphElement:
    """Lets `Session.run` and `tf.control_dependencies` take an object for its `op`."""

    op: tf.Operation
    """The operation."""

    def _as_graph_element(self) -> tf.Operation:
        return self.op


class InputSlot:
    """The reading of an input, here so that it takes a single call."""

    __slots__ = ("_index", "_operation")
    _operation: Any
    _index: int

    @property
    def source(self) -> tf.Tensor:
        """The tensor that feeds this input."""
        try:
            # TensorFlow's own cache, which it sets to None whenever it rewires the operation.
            return self._operation._inputs_val[self._index]  # type: ignore[no-any-return]
        except (TypeError, AttributeError):
            pass
        return self._operation.inputs[self._index]  # type: ignore[no-any-return]


def attr_value(op: tf.Operation, name: str) -> AttrValue | None:
    """The proto behind `get_attr`, at half the cost; None if the operation has no such attribute."""
    buffer = _c_api.TF_NewBuffer()
    try:
        _c_api.TF_OperationGetAttrValueProto(op._c_op, name, buffer)
        return AttrValue.FromString(_c_api.TF_GetBuffer(buffer))
    except public.errors.InvalidArgumentError:
        return None
    finally:
        _c_api.TF_DeleteBuffer(buffer)


def is_tape_stand_in(op: object) -> bool:
    return isinstance(op, _backprop._MockOp)


def stand_in_attrs(op: Any) -> dict[str, object]:
    """The attributes of a tape's stand-in, as the caller of the op spelled them."""
    flat = op.attrs or ()
    return dict(zip(flat[::2], flat[1::2], strict=True))


def is_symbolic(value: object) -> bool:
    return isinstance(value, _ops.SymbolicTensor)


def graph_of(source: Any) -> tf.Graph | None:
    """A graph itself, or that of a concrete function; None for anything else."""
    graph = source.graph if isinstance(source, public.types.experimental.ConcreteFunction) else source
    return graph if isinstance(graph, tf.Graph) else None


def find_function(name: str, graphs: Iterable[Any]) -> Any:
    """The function of this name in the first of the graphs, or of the graphs around them, that has it."""
    for graph in graphs:
        while graph is not None:
            if function := graph._functions.get(name):
                return function
            graph = getattr(graph, "outer_graph", None)
    return None


def function_body(function: Any, library: tf.Graph) -> tf.Graph:
    """The graph of a function of `library`; the same graph every time."""
    is_traced = hasattr(type(function), "graph")
    # An imported function is only a proto. Its graph is kept on the function, so that the two die together.
    if not is_traced and "_tfinst_body" not in vars(function):
        with library.as_default():
            vars(function).setdefault("_tfinst_body", _function_to_graph.function_def_to_graph(function.definition))
    body: tf.Graph = function.graph if is_traced else function._tfinst_body
    return body


# Building


default_graph: Callable[[], tf.Graph] = _ops.get_default_graph


def graph_for(inputs: Iterable[object]) -> tf.Graph:
    graph: tf.Graph = _ops._get_graph_from_inputs(inputs)
    return graph


def need_no_other_ops(inputs: Sequence[Any], graph: Any) -> bool:
    """Whether an op takes these as they are, with no constant, capture or `Enter` to go in its name scope."""
    is_outside_flow = graph._control_flow_context is None
    return is_outside_flow and all(type(value) is _ops.SymbolicTensor and value.graph is graph for value in inputs)


def convert_to_tensor(value: object, name: str, dtype: tf.DType | None, hint: tf.DType | None, ref: bool) -> tf.Tensor:
    tensor: tf.Tensor = _ops.convert_to_tensor(value, dtype=dtype, name=name, as_ref=ref, preferred_dtype=hint)
    return tensor


def add_function(function: Any, graph: tf.Graph) -> None:
    if hasattr(function, "add_to_graph"):
        function.add_to_graph(graph)
    else:
        graph._add_function_recursive(function)


def create_op(
    graph: tf.Graph,
    op_type: str,
    name: str,
    inputs: list[tf.Tensor],
    attrs: Mapping[str, AttrValue],
    refs: Sequence[tf.Tensor],
) -> tf.Operation:
    """What `tf.raw_ops` does once its arguments are converted."""
    op_def = _registry.get(op_type)
    with _colocated(graph, refs) if refs else contextlib.nullcontext():
        op: tf.Operation = graph._create_op_internal(op_type, inputs, name=name, attrs=attrs, op_def=op_def)
    if _callbacks.should_invoke_op_callbacks():
        _callbacks.invoke_op_callbacks(
            op_type, tuple(op.inputs), attrs, tuple(op.outputs), op_name=op.name, graph=graph
        )
    if _execute.must_record_gradient() and op.outputs:
        flat_attrs = tuple(item for attr in op_def.attr for item in (attr.name, op.get_attr(attr.name)))
        _execute.record_gradient(op_type, op.inputs, flat_attrs, op.outputs[:])
    return op


def _colocated(graph: tf.Graph, tensors: Sequence[tf.Tensor]) -> contextlib.ExitStack:
    with contextlib.ExitStack() as stack:
        for tensor in tensors:
            stack.enter_context(graph.colocate_with(tensor))
        return stack.pop_all()
