"""What an edit may wire to an input: an output, or a value that becomes a constant."""

import contextlib
from typing import TypeAlias

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.tensor_pb2 import TensorProto

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.errors import brief
from tfinst.saved._graph.references import Index
from tfinst.saved._graph.store import Record, Source
from tfinst.schema import Attr

Operand: TypeAlias = Source | TensorProto


def dtype_of(source: Source, index: Index) -> tf.DType | None:
    """An output's dtype. For an op with no definition it is what a consumer expects, if any says."""
    if (dtype := source.dtype()) is not None:
        return dtype
    for use in index.uses(source):
        if isinstance(use.owner, Record) and (dtype := use.owner.expects(use.key)):
            return dtype
    return None


def as_constant(value: object, wanted: tf.DType | None, attr: Attr | None = None) -> TensorProto:
    """An array keeps its dtype. Numbers take the wanted one, or else the first that `attr` allows and that fits."""
    if _holds_live_tensor(value):
        raise TypeError(f"wanted an Output of this model or a value, got {brief(value)}")
    if isinstance(value, np.ndarray):
        return _tensorflow.make_tensor_proto(value)
    value = value.item() if isinstance(value, np.generic) else value
    if wanted is not None:
        return _tensorflow.make_tensor_proto(value, wanted.base_dtype)
    natural = _tensorflow.make_tensor_proto(value)
    if attr and not attr.allows(values.dtype_name(natural.dtype)):
        for name in sorted(attr.allowed, key=lambda name: (name != attr.default, name != "float32")):
            with contextlib.suppress(TypeError, ValueError):
                return _tensorflow.make_tensor_proto(value, values.as_dtype(name))
    return natural


def const_node(name: str, tensor: TensorProto) -> NodeDef:
    node = NodeDef(name=name, op="Const")
    node.attr["dtype"].type = tensor.dtype
    node.attr["value"].tensor.CopyFrom(tensor)
    return node


def _holds_live_tensor(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_live_tensor, value))
    return isinstance(value, tf.Tensor | tf.Variable)
