"""Types for annotations. Rendered packages import them too, so every name here stays."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
import tensorflow as tf

from tfinst._binding.values import FunctionRef
from tfinst._raw_hints import (
    Array,
    ConcreteFunction,
    DTypeLike,
    FloatLike,
    IntLike,
    Items,
    RawBoolTensorLike,
    RawFunctionLike,
    RawIntTensorLike,
    RawNumberTensorLike,
    RawStrTensorLike,
    RawTensorLike,
    ShapeLike,
    TensorProto,
)

__all__ = [
    "Array",
    "ArrayLike",
    "BoolValue",
    "ConcreteFunction",
    "DTypeLike",
    "DataFormat",
    "DataFormat3D",
    "Editable",
    "FloatLike",
    "FunctionLike",
    "FunctionRef",
    "IntLike",
    "IntValue",
    "Items",
    "NumberValue",
    "Padding",
    "PaddingOrExplicit",
    "RawBoolTensorLike",
    "RawFunctionLike",
    "RawIntTensorLike",
    "RawNumberTensorLike",
    "RawStrTensorLike",
    "RawTensorLike",
    "ShapeLike",
    "StrValue",
    "TensorProto",
    "Value",
]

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
