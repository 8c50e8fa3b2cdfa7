"""What lets a subclass of Keras's, in any version, be written as Keras allows."""

from collections.abc import Callable
from typing import Annotated, Any, Concatenate, ParamSpec, Protocol, TypeAlias, overload

from typing_extensions import TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result", covariant=True)
LayerInput = TypeVar("LayerInput", default=Any, contravariant=True)
LayerOutput = TypeVar("LayerOutput", default=Any, covariant=True)

def hook(method: Callable[..., _Result], /) -> Callable[..., _Result]:
    """An override may have any parameters, and a call any arguments."""

# Every function is one of these, so any may take its place.
class _Method(Protocol[_Parameters, _Result]):
    @overload
    def __get__(self, instance: None, owner: Any, /) -> Any: ...
    @overload
    def __get__(self, instance: object, owner: Any, /) -> Callable[_Parameters, _Result] | Callable[..., _Result]: ...

# jedi cannot see through the alias, and so shows the method as it is written.
_Overridable: TypeAlias = Annotated[_Method[_Parameters, _Result], None]

def overridable(method: Callable[Concatenate[Any, _Parameters], _Result], /) -> _Overridable[_Parameters, _Result]:
    """An override may have any parameters, but a call of this method is checked."""
