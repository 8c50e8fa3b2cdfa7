"""What lets one name hold each step of a pipeline, and what a step's function must take."""

from collections.abc import Callable, Sized
from typing import Any, Protocol, TypeAlias

from tensorflow._api.v2.data import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from tensorflow._api.v2.data.experimental import CsvDataset, RandomDataset, SqlDataset
from tensorflow.python.data.ops.dataset_ops import DatasetV2
from tensorflow.python.data.ops.iterator_ops import IteratorBase
from tensorflow.python.framework.tensor import Tensor
from typing_extensions import Never, ParamSpec, TypeVar

_P = ParamSpec("_P")
_Element = TypeVar("_Element")
_Result_co = TypeVar("_Result_co", covariant=True)

# mypy alone fixes a name's type at its first assignment, and it alone reads the first branch.
if False:
    # With Any in the union, `ds = ds.map(f).batch(2)` passes, and narrows `ds` to the new element.
    Pipeline: TypeAlias = DatasetV2[_Element] | Any
    # To a `DatasetV2[Any]`, `ds` would not narrow, and would keep its first element. `Never | Any` is read as Any.
    UnknownPipeline: TypeAlias = DatasetV2[Never] | Any

    # A constructor cannot give a union. These give a subclass that is also a protocol, which any dataset matches.
    class RecordReader(FixedLengthRecordDataset, TextLineDataset, TFRecordDataset, Sized, Protocol):  # type: ignore[misc]
        def __iter__(self) -> IteratorBase[Tensor] | Any: ...
        def _step(self) -> Callable[[Tensor], object] | Any: ...  # type: ignore[override]

    class RowReader(CsvDataset, RandomDataset, SqlDataset, Sized, Protocol):  # type: ignore[misc]
        def __iter__(self) -> IteratorBase: ...
        def _step(self) -> Callable[..., object]: ...

else:
    Pipeline = DatasetV2  # type: ignore[misc]
    UnknownPipeline = DatasetV2[Any]  # type: ignore[misc]
    RecordReader = Any  # type: ignore[misc]
    RowReader = Any  # type: ignore[misc]

class Feeds(Protocol[_P]):
    """A dataset that calls the function of a step with these arguments."""

    def _step(self) -> Callable[_P, object]: ...

class Step(Protocol[_P, _Result_co]):
    """Unlike a `Callable`, in mypy this takes a lambda that has defaults."""

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _Result_co: ...
