"""The types that stubs name. Rendered packages import them, so a name here stays, and its type only widens."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import NameAttrList
from tensorflow.core.framework.tensor_pb2 import TensorProto as TensorProto
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.core.framework.types_pb2 import DataType

from tfinst._binding.values import FunctionRef as FunctionRef

if TYPE_CHECKING:
    from tensorflow.types.experimental import ConcreteFunction

# The dtype of an array is in the data, not in the definition.
Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

IntLike: TypeAlias = "int | np.integer[Any]"
FloatLike: TypeAlias = "float | np.floating[Any] | np.integer[Any]"
DTypeLike: TypeAlias = "tf.DType | np.dtype[Any] | type[np.generic | float | int | complex] | str | DataType.ValueType"
ShapeLike: TypeAlias = "tf.TensorShape | TensorShapeProto | Array | Sequence[IntLike | None] | None"
RawFunctionLike: TypeAlias = "NameAttrList | ConcreteFunction[..., object] | str | bytes"
FunctionLike: TypeAlias = "FunctionRef | RawFunctionLike"

# None is let into sequences because a static dimension, as in `[x.shape[0], -1]`, is typed `int | None`.
IntValue: TypeAlias = "IntLike | Array | tf.TensorShape | Sequence[IntValue | None]"
Value: TypeAlias = "int | float | complex | str | bytes | np.generic | Array | tf.TensorShape | Sequence[Value | None]"
ArrayLike: TypeAlias = "Value | TensorProto"

# What tf.raw_ops takes for an input.
RawIntTensorLike: TypeAlias = "tf.Tensor | IntValue | Sequence[RawIntTensorLike | None]"
RawTensorLike: TypeAlias = "tf.Tensor | tf.IndexedSlices | Value | Sequence[RawTensorLike | None]"
