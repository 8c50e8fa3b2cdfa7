from collections.abc import Callable
from typing import overload

from tensorflow._types import BoolLike, Unknown
from typing_extensions import TypeVar

_Function = TypeVar("_Function", bound=Callable[..., object])

@overload
def do_not_convert(func: _Function) -> _Function: ...
@overload
def do_not_convert(func: None = None) -> Callable[[_Function], _Function]: ...
def to_graph(
    entity: _Function, recursive: BoolLike = True, experimental_optional_features: Unknown = None
) -> _Function: ...
