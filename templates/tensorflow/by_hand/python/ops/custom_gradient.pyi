from collections.abc import Callable, Iterable
from typing import overload, type_check_only

from tensorflow._types import Varies
from typing_extensions import ParamSpec, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")

@type_check_only
class _Decorator:
    def __call__(self, f: Callable[_P, tuple[_R, Callable[..., object]]]) -> Callable[_P, _R]: ...

@overload
def custom_gradient(f: Callable[_P, tuple[_R, Callable[..., object]]]) -> Callable[_P, _R]: ...
@overload
def custom_gradient(f: Callable[_P, Iterable[object]]) -> Callable[_P, Varies]: ...
@overload
def custom_gradient(f: None = None) -> _Decorator: ...
def recompute_grad(f: Callable[_P, _R]) -> Callable[_P, _R]: ...
def grad_pass_through(f: Callable[_P, _R]) -> Callable[_P, _R]: ...
