from collections.abc import Callable
from typing import overload

from tensorflow._types import Dense, ListOf, Structure, TensorLike, Varies
from typing_extensions import TypeVar

_True = TypeVar("_True", bound=Structure | ListOf[Dense])
_False = TypeVar("_False", bound=Structure | ListOf[Dense])

@overload
def cond_for_tf_v2(
    pred: TensorLike, true_fn: Callable[[], _True], false_fn: Callable[[], _False], name: str | None = None
) -> _True | _False: ...

# A Python value or a variable comes back as it is in eager mode, and as a tensor in a graph.
@overload
def cond_for_tf_v2(
    pred: TensorLike, true_fn: Callable[[], object], false_fn: Callable[[], object], name: str | None = None
) -> Varies: ...
