from collections.abc import Callable
from typing import Any, ClassVar, Literal, TypeAlias, overload, type_check_only

import tensorflow as tf
from tensorflow._types import (
    BoolLike,
    DTypeLike,
    IntLike,
    MaybeNone,
    NumpyValue,
    ShapeLike,
    Subscript,
    TensorLike,
    TensorOrSlices,
    Unknown,
    Varies,
)
from tensorflow.python.framework.indexed_slices import IndexedSlices
from tensorflow.python.framework.ops import Operation
from tensorflow.python.framework.tensor import Tensor

_Slices: TypeAlias = IndexedSlices | TensorOrSlices

@type_check_only
class _Slice(Tensor):
    def assign(self, val: TensorLike, name: str | None = None) -> Variable: ...

# Not a Tensor at run time, but taken wherever one is. It has the members of the class that `tf.Variable()` makes.
class Variable(Tensor):
    SaveSliceInfo: ClassVar[type[Unknown]]
    # It has none, which tells it from a tensor where that matters.
    backing_device: None  # type: ignore[assignment]
    def __init__(
        self,
        initial_value: TensorLike | Callable[[], TensorLike] | None = None,
        trainable: object = None,
        validate_shape: BoolLike = True,
        caching_device: str | Callable[[Operation], object] | None = None,
        name: str | None = None,
        variable_def: Unknown = None,
        dtype: DTypeLike | None = None,
        import_scope: str | None = None,
        constraint: Callable[[Tensor], TensorLike] | None = None,
        synchronization: tf.VariableSynchronization | int | None = ...,
        aggregation: tf.VariableAggregation | tf.compat.v1.VariableAggregation | int | None = ...,
        shape: ShapeLike = None,
        experimental_enable_variable_lifting: BoolLike | None = True,
    ) -> None: ...
    @staticmethod
    def from_proto(variable_def: Unknown, import_scope: str | None = None) -> Variable: ...
    def to_proto(self, export_scope: str | None = None) -> Unknown: ...
    @property
    def trainable(self) -> bool: ...
    @property
    def constraint(self) -> Callable[[Tensor], Tensor] | MaybeNone: ...
    @property
    def synchronization(self) -> tf.VariableSynchronization: ...
    @property
    def aggregation(self) -> tf.VariableAggregation: ...
    @property
    def initial_value(self) -> Tensor: ...
    @property
    def initializer(self) -> Operation | MaybeNone: ...
    @property
    def create(self) -> Operation: ...
    @property
    def handle(self) -> Tensor: ...
    def value(self) -> Tensor: ...
    def read_value(self) -> Tensor: ...
    def read_value_no_copy(self) -> Tensor: ...
    def initialized_value(self) -> Tensor: ...
    def is_initialized(self, name: str | None = None) -> Tensor: ...
    def sparse_read(self, indices: TensorLike, name: str | None = None) -> Tensor: ...
    def gather_nd(self, indices: TensorLike, name: str | None = None) -> Tensor: ...
    def count_up_to(self, limit: IntLike) -> Tensor: ...
    def eval(self, session: tf.compat.v1.Session | None = None) -> NumpyValue: ...  # type: ignore[override]
    def load(self, value: TensorLike, session: tf.compat.v1.Session | None = None) -> None: ...
    @overload
    def assign(
        self,
        value: TensorLike,
        use_locking: BoolLike | None = False,
        name: str | None = None,
        read_value: Literal[True] = True,
    ) -> Variable: ...
    @overload
    def assign(
        self,
        value: TensorLike,
        use_locking: BoolLike | None = False,
        name: str | None = None,
        read_value: BoolLike = True,
    ) -> Varies: ...
    @overload
    def assign_add(
        self,
        delta: TensorLike,
        use_locking: BoolLike | None = False,
        name: str | None = None,
        read_value: Literal[True] = True,
    ) -> Variable: ...
    @overload
    def assign_add(
        self,
        delta: TensorLike,
        use_locking: BoolLike | None = False,
        name: str | None = None,
        read_value: BoolLike = True,
    ) -> Varies: ...
    @overload
    def assign_sub(
        self,
        delta: TensorLike,
        use_locking: BoolLike | None = False,
        name: str | None = None,
        read_value: Literal[True] = True,
    ) -> Variable: ...
    @overload
    def assign_sub(
        self,
        delta: TensorLike,
        use_locking: BoolLike | None = False,
        name: str | None = None,
        read_value: BoolLike = True,
    ) -> Varies: ...
    def scatter_update(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def scatter_add(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def scatter_sub(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def scatter_mul(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def scatter_div(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def scatter_min(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def scatter_max(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def batch_scatter_update(
        self, sparse_delta: _Slices, use_locking: BoolLike = False, name: str | None = None
    ) -> Variable: ...
    def scatter_nd_update(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Variable: ...
    def scatter_nd_add(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Variable: ...
    def scatter_nd_sub(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Variable: ...
    def scatter_nd_min(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Variable: ...
    def scatter_nd_max(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Variable: ...
    # With `_Slice` alone, mypy would refuse to bind the same name to a plain tensor later.
    def __getitem__(self, key: Subscript, /) -> _Slice | Any: ...
