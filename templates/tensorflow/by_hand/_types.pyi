"""What TensorFlow's functions take. Each alias is as wide as the run time, so that no call that runs is rejected."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.python.framework.dtypes import DType
from tensorflow.python.framework.indexed_slices import IndexedSlices
from tensorflow.python.framework.sparse_tensor import SparseTensor
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.framework.tensor_shape import TensorShape
from tensorflow.python.ops.ragged.ragged_tensor import RaggedTensor

Unknown: TypeAlias = Any
"""A type that these stubs do not state yet."""
MaybeNone: TypeAlias = Any
"""In `int | MaybeNone`: it can be None, but code that runs seldom checks."""

class _HasArray(Protocol):
    def __array__(self) -> Any: ...

class _HasTensor(Protocol):
    def __tf_tensor__(self) -> Tensor: ...

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
TensorLike: TypeAlias = (
    Tensor | complex | str | bytes | _HasArray | _HasTensor | IndexedSlices | TensorShape | Sequence[TensorLike]
)
RaggedLike: TypeAlias = RaggedTensor | TensorLike
SparseLike: TypeAlias = SparseTensor | TensorLike

IntLike: TypeAlias = SupportsIndex
FloatLike: TypeAlias = SupportsFloat
BoolLike: TypeAlias = int | np.bool_ | Tensor
DTypeLike: TypeAlias = DType | np.dtype[Any] | type | str | int
ShapeLike: TypeAlias = TensorShape | TensorShapeProto | IntLike | Iterable[IntLike | None] | None
"""A static shape, which may have unknown parts."""
