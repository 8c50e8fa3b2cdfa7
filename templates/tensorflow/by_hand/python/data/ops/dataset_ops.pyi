from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeAlias, overload

import tensorflow as tf
from tensorflow._datasets import Feeds, Pipeline, Step, UnknownPipeline
from tensorflow._types import (
    BoolLike,
    Dense,
    DTypeLike,
    IntLike,
    Leaf,
    NamedFields,
    PathLike,
    ShapeLike,
    Structure,
    TensorLike,
    Unknown,
    Value,
    Varies,
)
from tensorflow.python.data.ops.iterator_ops import IteratorBase
from tensorflow.python.framework.tensor import Tensor
from typing_extensions import Never, ParamSpec, Self, TypeVar, TypeVarTuple, Unpack

_Element_co = TypeVar("_Element_co", covariant=True, default=Any)
_P = ParamSpec("_P")
_Q = ParamSpec("_Q")
_T = TypeVar("_T")
_U = TypeVar("_U")
_Rest = TypeVarTuple("_Rest")
_NotRagged: TypeAlias = Tensor | tf.SparseTensor | tuple[_NotRagged, ...] | Mapping[Any, _NotRagged]
_Path: TypeAlias = TensorLike | PathLike

# To mypy an array or an untyped function holds Any, which makes a choice of overloads ambiguous, unless each has a
# variable there. Then the first that fits wins, so `Never`, which only Any fits, comes first.
_Named = TypeVar("_Named", bound=NamedFields[Dense])
_Unsure = TypeVar(
    "_Unsure", bound=NamedFields[object] | tuple[Never, object] | tuple[object, Never] | Mapping[Any, Never]
)
_Leaf = TypeVar("_Leaf", bound=Leaf)
_Pair = TypeVar("_Pair", bound=tuple[Leaf, Leaf])
_Record = TypeVar("_Record", bound=Mapping[str, Leaf])
_Untyped = TypeVar("_Untyped", bound=Never)
_Result = TypeVar("_Result", bound=Structure)

class DatasetV2(Generic[_Element_co]):
    def __init__(self, variant_tensor: Tensor) -> None: ...
    @property
    def element_spec(self) -> Varies: ...
    @overload
    @staticmethod
    def from_tensors(tensors: _Named, name: str | None = None) -> Pipeline[_Named]: ...
    @overload
    @staticmethod
    def from_tensors(tensors: _Unsure, name: str | None = None) -> UnknownPipeline: ...
    @overload
    @staticmethod
    def from_tensors(tensors: _Leaf, name: str | None = None) -> Pipeline[Tensor]: ...
    @overload
    @staticmethod
    def from_tensors(tensors: _Pair, name: str | None = None) -> Pipeline[tuple[Tensor, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensors(tensors: _Record, name: str | None = None) -> Pipeline[dict[str, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensors(tensors: _T, name: str | None = None) -> UnknownPipeline: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: _Named, name: str | None = None) -> Pipeline[_Named]: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: _Unsure, name: str | None = None) -> UnknownPipeline: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: _Leaf, name: str | None = None) -> Pipeline[Tensor]: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: _Pair, name: str | None = None) -> Pipeline[tuple[Tensor, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: _Record, name: str | None = None) -> Pipeline[dict[str, Tensor]]: ...
    @overload
    @staticmethod
    def from_tensor_slices(tensors: _T, name: str | None = None) -> UnknownPipeline: ...
    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[object]],
        output_types: object = None,
        output_shapes: object = None,
        args: Iterable[TensorLike] | None = None,
        output_signature: object = None,
        name: str | None = None,
    ) -> UnknownPipeline: ...
    @staticmethod
    def range(*args: TensorLike, output_type: DTypeLike = ..., name: str | None = None) -> Pipeline[Tensor]: ...
    @staticmethod
    def counter(
        start: TensorLike = 0, step: TensorLike = 1, dtype: DTypeLike = ..., name: str | None = None
    ) -> Pipeline[Tensor]: ...
    @staticmethod
    def random(
        seed: IntLike | None = None, rerandomize_each_iteration: BoolLike | None = None, name: str | None = None
    ) -> Pipeline[Tensor]: ...
    @staticmethod
    def list_files(
        file_pattern: _Path, shuffle: BoolLike | None = None, seed: IntLike | None = None, name: str | None = None
    ) -> Pipeline[Tensor]: ...
    @staticmethod
    def load(
        path: _Path,
        element_spec: object = None,
        compression: str | None = None,
        reader_func: Callable[..., object] | None = None,
        wait: BoolLike = False,
    ) -> UnknownPipeline: ...
    @overload
    @staticmethod
    def zip(first: DatasetV2[_T], second: DatasetV2[_U], /, *, name: str | None = None) -> Pipeline[tuple[_T, _U]]: ...
    @overload
    @staticmethod
    def zip(named: NamedFields[object], /, *, name: str | None = None) -> UnknownPipeline: ...
    @overload
    @staticmethod
    def zip(pair: tuple[DatasetV2[_T], DatasetV2[_U]], /, *, name: str | None = None) -> Pipeline[tuple[_T, _U]]: ...
    @overload
    @staticmethod
    def zip(*args: object, datasets: object = None, name: str | None = None) -> UnknownPipeline: ...
    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[DatasetV2[_T]], choice_dataset: DatasetV2, stop_on_empty_dataset: BoolLike = True
    ) -> Pipeline[_T]: ...
    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[DatasetV2[_T]],
        weights: TensorLike | DatasetV2 | None = None,
        seed: IntLike | None = None,
        stop_on_empty_dataset: BoolLike = False,
        rerandomize_each_iteration: BoolLike | None = None,
    ) -> Pipeline[_T]: ...
    # For `Feeds`. A plain tuple is spread over the function's parameters. Only what is known of the element is checked.
    @overload
    def _step(self: DatasetV2[Never]) -> Callable[..., Callable[..., object]]: ...
    @overload
    def _step(self: DatasetV2[Tensor | Mapping[Any, object]]) -> Callable[[_Element_co], Callable[[Never], object]]: ...
    @overload
    def _step(
        self: DatasetV2[Value | NamedFields[object]],
    ) -> Callable[[_Element_co], Callable[[_Element_co], object]]: ...
    @overload
    def _step(self: DatasetV2[tuple[_T, _U]]) -> Callable[[_T, _U], Callable[[Never, Never], object]]: ...
    @overload
    def _step(
        self: DatasetV2[tuple[_T, Unpack[_Rest]]],
    ) -> Callable[[_T, Unpack[_Rest]], Callable[[_T, Unpack[_Rest]], object]]: ...
    @overload
    def _step(self) -> Callable[..., Callable[..., object]]: ...
    @overload
    def map(
        self: Feeds[_P, _Q],
        map_func: Step[_P, _Untyped] | Step[_Q, _Untyped],
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        synchronous: BoolLike | None = None,
        use_unbounded_threadpool: BoolLike = False,
        name: str | None = None,
    ) -> UnknownPipeline: ...
    @overload
    def map(
        self: Feeds[_P, _Q],
        map_func: Step[_P, _Result] | Step[_Q, _Result],
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        synchronous: BoolLike | None = None,
        use_unbounded_threadpool: BoolLike = False,
        name: str | None = None,
    ) -> Pipeline[_Result]: ...
    @overload
    def map(
        self: Feeds[_P, _Q],
        map_func: Step[_P, _T] | Step[_Q, _T],
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        synchronous: BoolLike | None = None,
        use_unbounded_threadpool: BoolLike = False,
        name: str | None = None,
    ) -> UnknownPipeline: ...
    def flat_map(
        self: Feeds[_P, _Q], map_func: Step[_P, DatasetV2] | Step[_Q, DatasetV2], name: str | None = None
    ) -> UnknownPipeline: ...
    def interleave(
        self: Feeds[_P, _Q],
        map_func: Step[_P, DatasetV2] | Step[_Q, DatasetV2],
        cycle_length: IntLike | None = None,
        block_length: IntLike | None = None,
        num_parallel_calls: IntLike | None = None,
        deterministic: BoolLike | None = None,
        name: str | None = None,
    ) -> UnknownPipeline: ...
    def apply(self, transformation_func: Callable[[Self], DatasetV2]) -> UnknownPipeline: ...
    def scan(
        self, initial_state: object, scan_func: Callable[..., object], name: str | None = None
    ) -> UnknownPipeline: ...
    @overload
    def reduce(self, initial_state: Leaf, reduce_func: Callable[..., object], name: str | None = None) -> Tensor: ...
    @overload
    def reduce(self, initial_state: object, reduce_func: Callable[..., object], name: str | None = None) -> Varies: ...
    def enumerate(self, start: IntLike = 0, name: str | None = None) -> Pipeline[tuple[Tensor, _Element_co]]: ...
    def window(
        self,
        size: IntLike,
        shift: IntLike | None = None,
        stride: IntLike = 1,
        drop_remainder: BoolLike = False,
        name: str | None = None,
    ) -> UnknownPipeline: ...
    def group_by_window(
        self,
        key_func: Callable[..., object],
        reduce_func: Callable[..., DatasetV2],
        window_size: IntLike | None = None,
        window_size_func: Callable[..., object] | None = None,
        name: str | None = None,
    ) -> UnknownPipeline: ...
    def rejection_resample(
        self,
        class_func: Callable[..., object],
        target_dist: TensorLike,
        initial_dist: TensorLike | None = None,
        seed: IntLike | None = None,
        name: str | None = None,
    ) -> Pipeline[tuple[Tensor, _Element_co]]: ...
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
    ) -> UnknownPipeline: ...
    def sparse_batch(
        self, batch_size: IntLike, row_shape: TensorLike | ShapeLike, name: str | None = None
    ) -> Pipeline[tf.SparseTensor]: ...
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
    # A row of a ragged tensor is dense or ragged, by its rank.
    @overload
    def unbatch(self: DatasetV2[_NotRagged], name: str | None = None) -> DatasetV2[_Element_co]: ...
    @overload
    def unbatch(self, name: str | None = None) -> UnknownPipeline: ...
    def filter(
        self: Feeds[_P, _Q], predicate: Step[_P, object] | Step[_Q, object], name: str | None = None
    ) -> DatasetV2[_Element_co]: ...
    def take_while(
        self: Feeds[_P, _Q], predicate: Step[_P, object] | Step[_Q, object], name: str | None = None
    ) -> DatasetV2[_Element_co]: ...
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
