"""What lets one name hold each step of a pipeline, and what a step's function must take."""

from collections.abc import Callable, Sized
from typing import Any, Protocol, TypeAlias

from tensorflow.python.data.ops.dataset_ops import DatasetV2
from typing_extensions import Never, ParamSpec, TypeVar

_P = ParamSpec("_P")
_Q = ParamSpec("_Q")
_Element_co = TypeVar("_Element_co", covariant=True)
_Result_co = TypeVar("_Result_co", covariant=True)

# mypy alone fixes a name's type at its first assignment, and it alone reads the first branch.
if False:
    class _Members(Sized, Protocol):
        """A protocol passes only for those whose members it lists. Their types come from `DatasetV2`."""

        def __iter__(self) -> Any: ...
        def _step(self) -> Any: ...

    # As a protocol, it gives way when its name is bound again to a bare `DatasetV2`, which may have another element.
    class Dataset(DatasetV2[_Element_co], _Members, Protocol[_Element_co]): ...  # type: ignore[misc]

    # With Any in the union, `ds = ds.map(f).batch(2)` passes, and narrows `ds` to the new element.
    Pipeline: TypeAlias = Dataset[_Element_co] | Any
    # To a `DatasetV2[Any]`, `ds` would not narrow, and would keep its first element. `Never | Any` is read as Any.
    UnknownPipeline: TypeAlias = DatasetV2[Never] | Any

    class Reader(DatasetV2[_Element_co]):
        """Its subclasses show mypy a `__new__`. A name keeps this class when it is bound again to a bare dataset."""

        def __init__(self, *args: object, **kwargs: object) -> None: ...
        def _step(self) -> Callable[..., Callable[..., object]]: ...

else:
    Pipeline = DatasetV2  # type: ignore[misc]
    UnknownPipeline = DatasetV2[Any]  # type: ignore[misc]
    Reader = DatasetV2  # type: ignore[misc]

class Feeds(Protocol[_P, _Q]):
    """A dataset gives a step's function the arguments `_P`.

    It may take `_Q` instead, since people annotate the parameter for a tensor with what that holds, as in `path: str`.
    """

    def _step(self) -> Callable[_P, Callable[_Q, object]]: ...

class Step(Protocol[_P, _Result_co]):
    """Unlike a `Callable`, in mypy this takes a lambda that has defaults."""

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _Result_co: ...
