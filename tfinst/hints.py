"""Types for annotations. Rendered packages import them too, so every name here stays."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
import tensorflow as tf

from tfinst._binding.values import FunctionRef as FunctionRef
from tfinst._raw_hints import Array as Array
from tfinst._raw_hints import ConcreteFunction as ConcreteFunction
from tfinst._raw_hints import DTypeLike as DTypeLike
from tfinst._raw_hints import FloatLike as FloatLike
from tfinst._raw_hints import IntLike as IntLike
from tfinst._raw_hints import Items as Items
from tfinst._raw_hints import RawBoolTensorLike as RawBoolTensorLike
from tfinst._raw_hints import RawFunctionLike as RawFunctionLike
from tfinst._raw_hints import RawIntTensorLike as RawIntTensorLike
from tfinst._raw_hints import RawNumberTensorLike as RawNumberTensorLike
from tfinst._raw_hints import RawStrTensorLike as RawStrTensorLike
from tfinst._raw_hints import RawTensorLike as RawTensorLike
from tfinst._raw_hints import ShapeLike as ShapeLike
from tfinst._raw_hints import TensorProto as TensorProto

Padding: TypeAlias = Literal["SAME", "VALID"]
"""The `padding` of every convolution and pooling."""
PaddingOrExplicit: TypeAlias = Literal["SAME", "VALID", "EXPLICIT"]
"""The `padding` of those that have `explicit_paddings`, such as `Conv2D` and `MaxPool`."""
DataFormat: TypeAlias = Literal["NHWC", "NCHW"]
"""The `data_format` of an op on images."""
DataFormat3D: TypeAlias = Literal["NDHWC", "NCDHW"]
"""The `data_format` of an op on volumes."""

FunctionLike: TypeAlias = FunctionRef | RawFunctionLike

# What a constant is made from: of any dtype, and of only bools, integers, numbers or strings.
Value: TypeAlias = complex | str | bytes | np.generic | Array | tf.TensorShape | Sequence["Value"]
BoolValue: TypeAlias = bool | np.bool_ | Array | Sequence["BoolValue"]
IntValue: TypeAlias = IntLike | Array | tf.TensorShape | Sequence["IntValue"]
NumberValue: TypeAlias = complex | np.number[Any] | Array | tf.TensorShape | Sequence["NumberValue"]
StrValue: TypeAlias = str | bytes | Array | Sequence["StrValue"]
ArrayLike: TypeAlias = Value | TensorProto

_Read = TypeVar("_Read", covariant=True)
_Given = TypeVar("_Given", contravariant=True)


class Editable(Protocol[_Read, _Given]):
    """In a node's stub, an attribute that reads as one type and may be given as another."""

    def __get__(self, attrs: object, owner: type | None = None, /) -> _Read: ...
    def __set__(self, attrs: object, value: _Given, /) -> None: ...
    def __delete__(self, attrs: object, /) -> None: ...
