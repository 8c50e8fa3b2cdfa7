from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeAlias, overload

import tensorflow as tf
from tensorflow._types import (
    BoolLike,
    DTypeLike,
    IntLike,
    Leaf,
    PathLike,
    ShapeLike,
    Structure,
    TensorLike,
    Unknown,
    Varies,
)
from tensorflow.python.data.ops.iterator_ops import IteratorBase
from tensorflow.python.framework.tensor import Tensor
from typing_extensions import Self, TypeVar, TypeVarTuple, Unpack

_Element_co = TypeVar("_Element_co", covariant=True, default=Any)
_Parts = TypeVarTuple("_Parts")
_Result = TypeVar("_Result", bound=Structure)
_T = TypeVar("_T")
_U = TypeVar("_U")
_Path: TypeAlias = TensorLike | PathLike

class DatasetV2(Generic[_Element_co]):
    def __init__(self, variant_tensor: Tensor) -> None: ...
    @property
    def element_spec(self) -> Varies: ...
    @overload
    @staticmethod
    def from_tensors(tensors: Leaf, name: str | None = None) -> DatasetV2[Tensor]: ...
    @overload
    @staticmethod
    def from_tensors(tensors: tuple[Leaf, Leaf], name: str | None = None) -> DatasetV2[tuple[Tensor, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensors(tensors: Mapping[str, Leaf], name: str | None = None) -> DatasetV2[dict[str, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensors(tensors: object, name: str | None = None) -> DatasetV2: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: Leaf, name: str | None = None) -> DatasetV2[Tensor]: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: tuple[Leaf, Leaf], name: str | None = None) -> DatasetV2[tuple[Tensor, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: Mapping[str, Leaf], name: str | None = None) -> DatasetV2[dict[str, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: object, name: str | None = None) -> DatasetV2: ...
    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[object]],
        output_types: object = None,
        output_shapes: object = None,
        args: Iterable[TensorLike] | None = None,
        output_signature: object = None,
        name: str | None = None,
    ) -> DatasetV2: ...
    @staticmethod
    def range(*args: TensorLike, output_type: DTypeLike = ..., name: str | None = None) -> DatasetV2[Tensor]: ...
    @staticmethod
    def counter(
        start: TensorLike = 0, step: TensorLike = 1, dtype: DTypeLike = ..., name: str | None = None
    ) -> DatasetV2[Tensor]: ...
    @staticmethod
    def random(
        seed: IntLike | None = None, rerandomize_each_iteration: BoolLike | None = None, name: str | None = None
    ) -> DatasetV2[Tensor]: ...
    @staticmethod
    def list_files(
        file_pattern: _Path, shuffle: BoolLike | None = None, seed: IntLike | None = None, name: str | None = None
    ) -> DatasetV2[Tensor]: ...
    @staticmethod
    def load(
        path: _Path,
        element_spec: object = None,
        compression: str | None = None,
        reader_func: Callable[..., object] | None = None,
        wait: BoolLike = False,
    ) -> DatasetV2: ...
    @overload
    @staticmethod
    def zip(first: DatasetV2[_T], second: DatasetV2[_U], /, *, name: str | None = None) -> DatasetV2[tuple[_T, _U]]: ...
    @overload
    @staticmethod
    def zip(pair: tuple[DatasetV2[_T], DatasetV2[_U]], /, *, name: str | None = None) -> DatasetV2[tuple[_T, _U]]: ...
    @overload
    @staticmethod
    def zip(*args: object, datasets: object = None, name: str | None = None) -> DatasetV2: ...
    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[DatasetV2[_T]], choice_dataset: DatasetV2, stop_on_empty_dataset: BoolLike = True
    ) -> DatasetV2[_T]: ...
    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[DatasetV2[_T]],
        weights: TensorLike | DatasetV2 | None = None,
        seed: IntLike | None = None,
        stop_on_empty_dataset: BoolLike = False,
        rerandomize_each_iteration: BoolLike | None = None,
    ) -> DatasetV2[_T]: ...
    # A tuple is spread over the function's parameters. The last overload also lets `dataset = dataset.map(...)` pass.
    @overload
    def map(
        self: DatasetV2[tuple[Unpack[_Parts]]],
        map_func: Callable[[Unpack[_Parts]], _Result],
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        synchronous: BoolLike | None = None,
        use_unbounded_threadpool: BoolLike = False,
        name: str | None = None,
    ) -> DatasetV2[_Result]: ...
    @overload
    def map(
        self,
        map_func: Callable[[_Element_co], _Result],
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        synchronous: BoolLike | None = None,
        use_unbounded_threadpool: BoolLike = False,
        name: str | None = None,
    ) -> DatasetV2[_Result]: ...
    @overload
    def map(
        self,
        map_func: Callable[..., object],
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        synchronous: BoolLike | None = None,
        use_unbounded_threadpool: BoolLike = False,
        name: str | None = None,
    ) -> DatasetV2: ...
    def flat_map(self, map_func: Callable[..., DatasetV2], name: str | None = None) -> DatasetV2: ...
    def interleave(
        self,
        map_func: Callable[..., DatasetV2],
        cycle_length: IntLike | None = None,
        block_length: IntLike | None = None,
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        name: str | None = None,
    ) -> DatasetV2: ...
    def apply(self, transformation_func: Callable[[Self], DatasetV2]) -> DatasetV2: ...
    def scan(self, initial_state: object, scan_func: Callable[..., object], name: str | None = None) -> DatasetV2: ...
    @overload
    def reduce(self, initial_state: Leaf, reduce_func: Callable[..., object], name: str | None = None) -> Tensor: ...
    @overload
    def reduce(self, initial_state: object, reduce_func: Callable[..., object], name: str | None = None) -> Varies: ...
    def enumerate(self, start: IntLike = 0, name: str | None = None) -> DatasetV2[tuple[Tensor, _Element_co]]: ...
    def window(
        self,
        size: IntLike,
        shift: IntLike | None = None,
        stride: IntLike = 1,
        drop_remainder: BoolLike = False,
        name: str | None = None,
    ) -> DatasetV2: ...
    def group_by_window(
        self,
        key_func: Callable[..., object],
        reduce_func: Callable[..., DatasetV2],
        window_size: IntLike | None = None,
        window_size_func: Callable[..., object] | None = None,
        name: str | None = None,
    ) -> DatasetV2: ...
    def rejection_resample(
        self,
        class_func: Callable[..., object],
        target_dist: TensorLike,
        initial_dist: TensorLike | None = None,
        seed: IntLike | None = None,
        name: str | None = None,
    ) -> DatasetV2[tuple[Tensor, _Element_co]]: ...
    def batch(
        self,
        batch_size: IntLike,
        drop_remainder: BoolLike = False,
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        name: str | None = None,
    ) -> DatasetV2[_Element_co]: ...
    def padded_batch(
        self,
        batch_size: IntLike,
        padded_shapes: object = None,
        padding_values: object = None,
        drop_remainder: BoolLike = False,
        name: str | None = None,
    ) -> DatasetV2[_Element_co]: ...
    def ragged_batch(
        self,
        batch_size: IntLike,
        drop_remainder: BoolLike = False,
        row_splits_dtype: DTypeLike = ...,
        name: str | None = None,
    ) -> DatasetV2: ...
    def sparse_batch(
        self, batch_size: IntLike, row_shape: TensorLike | ShapeLike, name: str | None = None
    ) -> DatasetV2[tf.SparseTensor]: ...
    def bucket_by_sequence_length(
        self,
        element_length_func: Callable[..., object],
        bucket_boundaries: Iterable[IntLike],
        bucket_batch_sizes: Iterable[IntLike],
        padded_shapes: object = None,
        padding_values: object = None,
        pad_to_bucket_boundary: BoolLike = False,
        no_padding: BoolLike = False,
        drop_remainder: BoolLike = False,
        name: str | None = None,
    ) -> DatasetV2[_Element_co]: ...
    def rebatch(
        self, batch_size: TensorLike, drop_remainder: BoolLike = False, name: str | None = None
    ) -> DatasetV2[_Element_co]: ...
    def unbatch(self, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def filter(self, predicate: Callable[..., object], name: str | None = None) -> DatasetV2[_Element_co]: ...
    def take_while(self, predicate: Callable[..., object], name: str | None = None) -> DatasetV2[_Element_co]: ...
    def take(self, count: IntLike, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def skip(self, count: IntLike, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def repeat(self, count: IntLike | None = None, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def shard(self, num_shards: IntLike, index: IntLike, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def shuffle(
        self,
        buffer_size: IntLike,
        seed: IntLike | None = None,
        reshuffle_each_iteration: BoolLike | None = True,
        name: str | None = None,
    ) -> DatasetV2[_Element_co]: ...
    def unique(self, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def concatenate(self, dataset: DatasetV2, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def ignore_errors(self, log_warning: BoolLike = False, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def prefetch(self, buffer_size: IntLike | None, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def cache(self, filename: _Path = "", name: str | None = None) -> DatasetV2[_Element_co]: ...
    def snapshot(
        self,
        path: _Path,
        compression: str | None = "AUTO",
        reader_func: Callable[..., object] | None = None,
        shard_func: Callable[..., object] | None = None,
        name: str | None = None,
    ) -> DatasetV2[_Element_co]: ...
    def with_options(self, options: tf.data.Options, name: str | None = None) -> DatasetV2[_Element_co]: ...
    def options(self) -> tf.data.Options: ...
    def save(
        self,
        path: _Path,
        compression: str | None = None,
        shard_func: Callable[..., object] | None = None,
        checkpoint_args: Mapping[str, object] | None = None,
    ) -> None: ...
    def cardinality(self) -> Tensor: ...
    def fingerprint(self) -> Tensor: ...
    def get_single_element(self, name: str | None = None) -> _Element_co: ...
    def as_numpy_iterator(self) -> NumpyIterator: ...
    def __iter__(self) -> IteratorBase[_Element_co]: ...
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...

class NumpyIterator:
    def __init__(self, dataset: DatasetV2) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Varies: ...
    def next(self) -> Varies: ...
    def save(self) -> Tensor: ...
    def restore(self, state: Tensor) -> Unknown: ...
