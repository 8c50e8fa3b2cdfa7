from collections.abc import Callable, Iterable
from typing import TypeAlias, overload

from tensorflow._types import BoolLike, DTypeLike, Varies
from tensorflow.python.framework.tensor import Tensor

_Decorator: TypeAlias = Callable[[Callable[..., object]], Callable[..., Varies]]

@overload
def eager_py_func(
    func: Callable[..., object], inp: Iterable[object], Tout: DTypeLike, name: str | None = None
) -> Tensor: ...
@overload
def eager_py_func(
    func: Callable[..., object], inp: Iterable[object], Tout: object = None, name: str | None = None
) -> Varies: ...
@overload
def eager_py_func(func: None = None, inp: None = None, Tout: object = None, name: str | None = None) -> _Decorator: ...
@overload
def numpy_function(
    func: Callable[..., object],
    inp: Iterable[object],
    Tout: DTypeLike,
    stateful: BoolLike = True,
    name: str | None = None,
) -> Tensor: ...
@overload
def numpy_function(
    func: Callable[..., object],
    inp: Iterable[object],
    Tout: object = None,
    stateful: BoolLike = True,
    name: str | None = None,
) -> Varies: ...
@overload
def numpy_function(
    func: None = None, inp: None = None, Tout: object = None, stateful: BoolLike = True, name: str | None = None
) -> _Decorator: ...
