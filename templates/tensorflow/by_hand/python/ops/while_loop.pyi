from collections.abc import Callable, Sequence
from typing import overload

from tensorflow._types import BoolLike, ListOf, NamedFields, Structure, TensorLike, Varies
from tensorflow.python.framework.tensor import Tensor
from typing_extensions import TypeVar, Unpack

_State = TypeVar("_State", bound=tuple[Structure, Structure, Unpack[tuple[Structure, ...]]])

# A graph gives the structure of `loop_vars`, and eager mode that of what the body returns.
@overload
def while_loop_v2(
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: NamedFields[object],
    shape_invariants: object = None,
    parallel_iterations: int = 10,
    back_prop: BoolLike = True,
    swap_memory: BoolLike = False,
    maximum_iterations: TensorLike | None = None,
    name: str | None = None,
) -> Varies: ...
@overload
def while_loop_v2(
    cond: Callable[..., object],
    body: Callable[..., tuple[object, ...]],
    loop_vars: _State,
    shape_invariants: object = None,
    parallel_iterations: int = 10,
    back_prop: BoolLike = True,
    swap_memory: BoolLike = False,
    maximum_iterations: TensorLike | None = None,
    name: str | None = None,
) -> _State: ...
@overload
def while_loop_v2(
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: ListOf[Tensor],
    shape_invariants: object = None,
    parallel_iterations: int = 10,
    back_prop: BoolLike = True,
    swap_memory: BoolLike = False,
    maximum_iterations: TensorLike | None = None,
    name: str | None = None,
) -> Sequence[Tensor]: ...
@overload
def while_loop_v2(
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: object,
    shape_invariants: object = None,
    parallel_iterations: int = 10,
    back_prop: BoolLike = True,
    swap_memory: BoolLike = False,
    maximum_iterations: TensorLike | None = None,
    name: str | None = None,
) -> Varies: ...
