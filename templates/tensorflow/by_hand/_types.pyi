"""What TensorFlow's functions take. Each alias is as wide as the run time, so that no call that runs is rejected."""

# jedi offers no members for `X | Any`, but does for `Union[X, Any]`.
# ruff: noqa: UP007

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import EllipsisType
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias, TypeVar, Union, overload
from typing import Any as Unknown
from typing import Any as Varies

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.python.framework.dtypes import DType
from tensorflow.python.framework.indexed_slices import IndexedSlices
from tensorflow.python.framework.sparse_tensor import SparseTensor
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.ops.ragged.ragged_tensor import RaggedTensor
from tensorflow.python.ops.tensor_array_ops import TensorArray

_T_co = TypeVar("_T_co", covariant=True)

# `Unknown` is a type that these stubs do not state yet. `Varies` follows from a value, so that no stub can state it.
# They are imported, since mypy gives an argument whose type is an alias of Any to the first overload, of whatever kind.
__all__ = ["Unknown", "Varies"]

AsGiven: TypeAlias = Any
"""A field that holds what it was given. Unlike `Varies`, it lets mypy choose an overload for its named tuple."""
MaybeNone: TypeAlias = Any
"""In `int | MaybeNone`: it can be None, but code that runs seldom checks."""

class _HasArray(Protocol):
    def __array__(self) -> object: ...

class _HasTensor(Protocol):
    def __tf_tensor__(self) -> object: ...

class ListOf(Protocol[_T_co]):
    """A list, but covariant. Unlike `Sequence`, it leaves out tuples, which TensorFlow often treats as structure."""

    def __iter__(self) -> Iterator[_T_co]: ...
    def reverse(self) -> None: ...

class NamedFields(Protocol[_T_co]):
    """A named tuple. TensorFlow keeps its class, and does not spread it over a function's parameters."""

    def __iter__(self) -> Iterator[_T_co]: ...
    def _asdict(self) -> object: ...

class Dense(Protocol):
    """A tensor that is no variable."""

    @property
    def backing_device(self) -> str: ...

class TensorOrSlices(Tensor):
    """A gradient is IndexedSlices where its source was only gathered from. Most code takes it for a tensor."""

    values: Tensor
    indices: Tensor
    dense_shape: Tensor

Gradient: TypeAlias = Union[TensorOrSlices, MaybeNone]

class _GradientList(list[Tensor | MaybeNone]):
    """Unlike a `list[Gradient]`, it passes for a `list[Tensor]` in pyright."""

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> Gradient: ...
    @overload
    def __getitem__(self, index: slice, /) -> Gradients: ...
    def __iter__(self) -> Iterator[Gradient]: ...

# With the class alone, mypy would refuse to bind the same name to a plain list later.
Gradients: TypeAlias = Union[_GradientList, Any]

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

class _ArrayOrScalar(Array, Any): ...  # type: ignore[misc]

NumpyValue: TypeAlias = Union[_ArrayOrScalar, Varies]
"""An array, or at rank 0 a NumPy scalar or `bytes`. Editors offer an array's members, and checkers allow any use."""

_Scalar: TypeAlias = complex | str | bytes | SupportsIndex
TensorLike: TypeAlias = Tensor | _Scalar | _HasArray | _HasTensor | IndexedSlices | Sequence[TensorLike]
NonScalar: TypeAlias = Tensor | _HasArray | _HasTensor | IndexedSlices | Sequence[TensorLike]
"""Not a Python number, which would be an axis in the wrong place."""
IntTensorLike: TypeAlias = Tensor | SupportsIndex | _HasArray | _HasTensor | Sequence[IntTensorLike]
RaggedLike: TypeAlias = RaggedTensor | TensorLike
SparseLike: TypeAlias = SparseTensor | TensorLike
Leaf: TypeAlias = Tensor | _Scalar | Array | np.generic | range | ListOf[TensorLike]
"""What `tf.data` turns into one tensor."""
Value: TypeAlias = Dense | RaggedTensor | SparseTensor | IndexedSlices | TensorArray | tf.experimental.ExtensionType
Structure: TypeAlias = Value | tuple[Structure, ...] | Mapping[Any, Structure]
"""What keeps its type when it passes through a graph, as a Python number or a variable does not."""

IntLike: TypeAlias = SupportsIndex
FloatLike: TypeAlias = SupportsFloat
BoolLike: TypeAlias = int | np.bool_ | Tensor
PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
DTypeLike: TypeAlias = DType | np.dtype[Any] | type | str | int
ShapeLike: TypeAlias = Iterable[IntLike | None] | TensorShapeProto | IntLike | None
"""A static shape, which may have unknown parts."""

_Index: TypeAlias = IntLike | slice | EllipsisType | _HasArray | ListOf[Any] | None
Subscript: TypeAlias = _Index | Sequence[_Index]
