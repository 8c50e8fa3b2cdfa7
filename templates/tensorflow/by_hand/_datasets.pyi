"""What lets one name hold each step of a pipeline, and what a step's function must take."""

from collections.abc import Callable, Sized
from typing import Any, Protocol, TypeAlias, Union

import tensorflow as tf
from tensorflow._api.v2.data.experimental import CsvDataset, RandomDataset, SqlDataset
from tensorflow.python.data.ops.dataset_ops import DatasetV2
from typing_extensions import Never, ParamSpec, TypeVar

_P = ParamSpec("_P")
_Element = TypeVar("_Element")
_Result_co = TypeVar("_Result_co", covariant=True)

# mypy alone fixes a name's type at its first assignment, and it alone reads the first branch.
if False:
    # With this in the union, `ds = ds.map(f).batch(2)` passes, and narrows `ds` to the new element.
    _LaterStep: TypeAlias = Any
    # To Any, `ds` would not narrow: it would keep its first element. The element is read as `Never | Any`, so as Any.
    _UnknownElement: TypeAlias = Never

    # A constructor cannot give a union. These give a subclass that is also a protocol, which any dataset matches.
    class _RecordReader(  # type: ignore[misc]
        tf.data.FixedLengthRecordDataset, tf.data.TextLineDataset, tf.data.TFRecordDataset, Sized, Protocol
    ):
        def __iter__(self) -> tf.data.Iterator[tf.Tensor] | Any: ...
        def _step(self) -> Callable[[tf.Tensor], object] | Any: ...  # type: ignore[override]

    class _RowReader(CsvDataset, RandomDataset, SqlDataset, Sized, Protocol):  # type: ignore[misc]
        def __iter__(self) -> tf.data.Iterator: ...
        def _step(self) -> Callable[..., object]: ...

else:
    _LaterStep: TypeAlias = Never  # type: ignore[no-redef]
    _UnknownElement: TypeAlias = Any  # type: ignore[no-redef]
    _RecordReader: TypeAlias = Any  # type: ignore[no-redef]
    _RowReader: TypeAlias = Any  # type: ignore[no-redef]

Pipeline: TypeAlias = Union[DatasetV2[_Element], _LaterStep]  # noqa: UP007 (jedi does not follow `|` here)
"""The result of whatever makes a dataset, or changes its element."""
UnknownPipeline: TypeAlias = Pipeline[_UnknownElement]
RecordReader: TypeAlias = _RecordReader
RowReader: TypeAlias = _RowReader

class Feeds(Protocol[_P]):
    """A dataset that calls the function of a step with these arguments."""

    def _step(self) -> Callable[_P, object]: ...

class Step(Protocol[_P, _Result_co]):
    """Unlike a `Callable`, in mypy this takes a lambda that has defaults."""

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _Result_co: ...
