"""What TensorFlow's functions take. Each alias is as wide as the run time, so that no call that runs is rejected."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import EllipsisType
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.python.framework.dtypes import DType
from tensorflow.python.framework.indexed_slices import IndexedSlices
from tensorflow.python.framework.sparse_tensor import SparseTensor
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.ops.ragged.ragged_tensor import RaggedTensor
from tensorflow.python.ops.tensor_array_ops import TensorArray

_T_co = TypeVar("_T_co", covariant=True)

Unknown: TypeAlias = Any
"""A type that these stubs do not state yet."""
Varies: TypeAlias = Any
"""A type that follows from a value, such as a dtype or an attribute's name, so that no stub can state it."""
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

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

class _ArrayOrScalar(Array, Any): ...  # type: ignore[misc]

NumpyValue: TypeAlias = _ArrayOrScalar | Varies
"""An array, or at rank 0 a NumPy scalar or `bytes`. Editors offer an array's members, and checkers allow any use."""

_Scalar: TypeAlias = complex | str | bytes | SupportsIndex
TensorLike: TypeAlias = Tensor | _Scalar | _HasArray | _HasTensor | IndexedSlices | Sequence[TensorLike]
IntTensorLike: TypeAlias = Tensor | SupportsIndex | _HasArray | _HasTensor | Sequence[IntTensorLike]
RaggedLike: TypeAlias = RaggedTensor | TensorLike
SparseLike: TypeAlias = SparseTensor | TensorLike
Leaf: TypeAlias = Tensor | _Scalar | Array | np.generic | range | ListOf[TensorLike]
"""What `tf.data` turns into one tensor."""
Structure: TypeAlias = (
    Tensor | RaggedTensor | SparseTensor | IndexedSlices | TensorArray | tuple[Structure, ...] | Mapping[Any, Structure]
)
"""What keeps its type when it passes through a graph, as a Python number does not."""

IntLike: TypeAlias = SupportsIndex
FloatLike: TypeAlias = SupportsFloat
BoolLike: TypeAlias = int | np.bool_ | Tensor
PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
DTypeLike: TypeAlias = DType | np.dtype[Any] | type | str | int
ShapeLike: TypeAlias = Iterable[IntLike | None] | TensorShapeProto | IntLike | None
"""A static shape, which may have unknown parts."""

_Index: TypeAlias = IntLike | slice | EllipsisType | _HasArray | ListOf[Any] | None
Subscript: TypeAlias = _Index | Sequence[_Index]
