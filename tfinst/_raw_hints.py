"""What `tf.raw_ops` takes. The stubs of the raw ops hold a copy, so this imports nothing of tfinst's."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import NameAttrList
from tensorflow.core.framework.tensor_pb2 import TensorProto as TensorProto
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.core.framework.types_pb2 import DataType

_Item = TypeVar("_Item", covariant=True)


class Items(Protocol[_Item]):
    """A sequence that is not text. To a checker, a `str` is a `Sequence` nested to any depth."""

    def __iter__(self) -> Iterator[_Item]: ...
    def __getitem__(self, index: int, /) -> _Item: ...
    def __contains__(self, value: object, /) -> bool: ...
    @property
    def count(self) -> object: ...


class FloatClass(Protocol):
    """The class `float`. A checker would take `int`, which is no dtype, for a `type[float]`."""

    def __call__(self) -> float: ...
    def fromhex(self, string: str, /) -> float: ...


if TYPE_CHECKING:
    from tensorflow.types.experimental import ConcreteFunction as _Generic

    ConcreteFunction: TypeAlias = _Generic[..., object]
else:
    ConcreteFunction = tf.types.experimental.ConcreteFunction

# The dtype of an array is in the data, not in the definition.
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# For attributes.
IntLike: TypeAlias = int | np.integer[Any]
FloatLike: TypeAlias = float | np.floating[Any] | np.integer[Any]
DTypeLike: TypeAlias = tf.DType | np.dtype[Any] | type[np.generic] | type[bool] | FloatClass | str | DataType.ValueType
ShapeLike: TypeAlias = tf.TensorShape | TensorShapeProto | Array | Sequence[IntLike | None] | None
RawFunctionLike: TypeAlias = NameAttrList | ConcreteFunction | str | bytes

# For inputs: of any dtype, and of only bools, integers, numbers or strings.
RawTensorLike: TypeAlias = (
    tf.Tensor
    | tf.IndexedSlices
    | complex
    | str
    | bytes
    | np.generic
    | Array
    | tf.TensorShape
    | Sequence["RawTensorLike"]
)
RawBoolTensorLike: TypeAlias = tf.Tensor | bool | np.bool_ | Array | Items["RawBoolTensorLike"]
RawIntTensorLike: TypeAlias = tf.Tensor | IntLike | Array | tf.TensorShape | Items["RawIntTensorLike"]
RawNumberTensorLike: TypeAlias = (
    tf.Tensor | tf.IndexedSlices | complex | np.number[Any] | Array | tf.TensorShape | Items["RawNumberTensorLike"]
)
RawStrTensorLike: TypeAlias = tf.Tensor | str | bytes | Array | Items["RawStrTensorLike"]
