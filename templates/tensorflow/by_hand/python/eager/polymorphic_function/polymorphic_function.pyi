from collections.abc import Callable, Mapping, Sequence
from typing import overload, type_check_only

from tensorflow._types import BoolLike, Unknown
from tensorflow.python.types.core import PolymorphicFunction
from typing_extensions import ParamSpec, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")

@type_check_only
class _Decorator:
    def __call__(self, inner_function: Callable[_P, _R]) -> PolymorphicFunction[_P, _R]: ...

@overload
def function(
    func: Callable[_P, _R],
    input_signature: Sequence[object] | None = None,
    autograph: BoolLike = True,
    jit_compile: BoolLike | None = None,
    reduce_retracing: BoolLike = False,
    experimental_implements: Unknown = None,
    experimental_autograph_options: Unknown = None,
    experimental_attributes: Mapping[str, object] | None = None,
    experimental_relax_shapes: BoolLike | None = None,
    experimental_compile: BoolLike | None = None,
    experimental_follow_type_hints: BoolLike | None = None,
) -> PolymorphicFunction[_P, _R]: ...
@overload
def function(
    func: None = None,
    input_signature: Sequence[object] | None = None,
    autograph: BoolLike = True,
    jit_compile: BoolLike | None = None,
    reduce_retracing: BoolLike = False,
    experimental_implements: Unknown = None,
    experimental_autograph_options: Unknown = None,
    experimental_attributes: Mapping[str, object] | None = None,
    experimental_relax_shapes: BoolLike | None = None,
    experimental_compile: BoolLike | None = None,
    experimental_follow_type_hints: BoolLike | None = None,
) -> _Decorator: ...
