from collections.abc import Callable
from typing import overload

from tensorflow._types import ListOf, Structure, TensorLike, Varies
from tensorflow.python.framework.tensor import Tensor
from typing_extensions import TypeVar

_True = TypeVar("_True", bound=Structure | ListOf[Tensor])
_False = TypeVar("_False", bound=Structure | ListOf[Tensor])

@overload
def cond_for_tf_v2(
    pred: TensorLike, true_fn: Callable[[], _True], false_fn: Callable[[], _False], name: str | None = None
) -> _True | _False: ...

# A Python value comes back as it is in eager mode, and as a tensor in a graph.
@overload
def cond_for_tf_v2(
    pred: TensorLike, true_fn: Callable[[], object], false_fn: Callable[[], object], name: str | None = None
) -> Varies: ...
