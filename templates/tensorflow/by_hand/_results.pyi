"""What TensorFlow's functions give, where no public class says it."""

from typing import Any, Protocol, TypeAlias, type_check_only

from google.protobuf.internal.containers import RepeatedScalarFieldContainer
from google.protobuf.message import Message
from tensorflow._api.v2.distribute import Strategy
from tensorflow._api.v2.linalg import LinearOperator
from tensorflow._types import DTypeLike, NumpyValue, Unknown, Varies
from tensorflow.python.framework.dtypes import DType
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.ops.variables import Variable
from typing_extensions import Self

class LoadStatus(Protocol):
    def assert_consumed(self) -> Self: ...
    def assert_existing_objects_matched(self) -> Self: ...
    def assert_nontrivial_match(self) -> Self: ...
    def expect_partial(self) -> Self: ...
    def initialize_or_restore(self, session: Unknown = None) -> None: ...
    def run_restore_ops(self, session: Unknown = None) -> None: ...

class CheckpointReader(Protocol):
    def debug_string(self) -> bytes: ...
    def get_tensor(self, tensor_str: str | bytes) -> NumpyValue: ...
    def get_variable_to_dtype_map(self) -> dict[str, DType]: ...
    def get_variable_to_shape_map(self) -> dict[str, list[int]]: ...
    def has_tensor(self, tensor_str: str | bytes) -> bool: ...

@type_check_only
class CheckpointState(Message):
    all_model_checkpoint_paths: RepeatedScalarFieldContainer[str]
    all_model_checkpoint_timestamps: RepeatedScalarFieldContainer[float]
    last_preserved_timestamp: float
    model_checkpoint_path: str

class FileStatistics(Protocol):
    is_directory: bool
    length: int
    mtime_nsec: int

class _SomeOperator(LinearOperator, Any): ...  # type: ignore[misc]
class _SomeStrategy(Strategy, Any): ...  # type: ignore[misc]

SomeOperator: TypeAlias = _SomeOperator | Varies
"""Its subclass follows from a value, so it has any member and fits a name that held another."""
SomeStrategy: TypeAlias = _SomeStrategy | Varies
"""Likewise."""
SomeVariable: TypeAlias = Variable | Varies
"""Programs for version 1 go on to give its name a tensor."""

class _Method(Protocol):
    def __call__(self, *args: Unknown, **kwargs: Unknown) -> NumpyTensor: ...

@type_check_only
class _NumpyTensor(Tensor):
    T: NumpyTensor
    data: Unknown
    size: Varies
    clip: _Method
    flatten: _Method
    max: _Method
    min: _Method
    ravel: _Method
    reshape: _Method
    transpose: _Method
    __abs__: _Method
    __add__: _Method
    __floordiv__: _Method
    __matmul__: _Method
    __mod__: _Method
    __mul__: _Method
    __neg__: _Method
    __pos__: _Method
    __pow__: _Method
    __radd__: _Method
    __rmul__: _Method
    __rsub__: _Method
    __rtruediv__: _Method
    __sub__: _Method
    __truediv__: _Method
    def __getitem__(self, key: Unknown, /) -> NumpyTensor: ...
    def astype(self, dtype: DTypeLike) -> NumpyTensor: ...
    def tolist(self) -> Varies: ...

NumpyTensor: TypeAlias = _NumpyTensor | Varies
"""A tensor, with the members that `experimental_enable_numpy_behavior` adds. Its name may be given any other tensor."""
