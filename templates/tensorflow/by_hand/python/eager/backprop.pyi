from collections.abc import Mapping, Sequence
from contextlib import _GeneratorContextManager
from types import TracebackType
from typing import Literal, TypeAlias, overload

import tensorflow as tf
from tensorflow._types import BoolLike, Gradient, Gradients, MaybeNone, NamedFields, Varies
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.ops.variables import Variable
from typing_extensions import Self, TypeVar

_Key = TypeVar("_Key")
_Unconnected: TypeAlias = tf.UnconnectedGradients | Literal["none", "zero"] | str

class GradientTape:
    def __init__(self, persistent: BoolLike = False, watch_accessed_variables: BoolLike = True) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None, /
    ) -> None: ...
    def watch(self, tensor: object) -> None: ...
    def watched_variables(self) -> tuple[Variable, ...]: ...
    def stop_recording(self) -> _GeneratorContextManager[None]: ...
    def reset(self) -> None: ...
    @overload
    def gradient(
        self,
        target: object,
        sources: Tensor,
        output_gradients: object = None,
        unconnected_gradients: _Unconnected = ...,
    ) -> Gradient: ...
    @overload
    def gradient(
        self,
        target: object,
        sources: NamedFields[object],
        output_gradients: object = None,
        unconnected_gradients: _Unconnected = ...,
    ) -> Varies: ...
    @overload
    def gradient(  # type: ignore[overload-overlap]
        self,
        target: object,
        sources: tuple[Tensor, ...],
        output_gradients: object = None,
        unconnected_gradients: _Unconnected = ...,
    ) -> tuple[Gradient, ...]: ...
    @overload
    def gradient(
        self,
        target: object,
        sources: Sequence[Tensor],
        output_gradients: object = None,
        unconnected_gradients: _Unconnected = ...,
    ) -> Gradients: ...
    @overload
    def gradient(
        self,
        target: object,
        sources: Mapping[_Key, Tensor],
        output_gradients: object = None,
        unconnected_gradients: _Unconnected = ...,
    ) -> dict[_Key, Varies]: ...
    @overload
    def gradient(
        self,
        target: object,
        sources: object,
        output_gradients: object = None,
        unconnected_gradients: _Unconnected = ...,
    ) -> Varies: ...
    @overload
    def jacobian(
        self,
        target: Tensor,
        sources: Tensor,
        unconnected_gradients: _Unconnected = ...,
        parallel_iterations: int | None = None,
        experimental_use_pfor: BoolLike = True,
    ) -> Tensor | MaybeNone: ...
    @overload
    def jacobian(
        self,
        target: Tensor,
        sources: object,
        unconnected_gradients: _Unconnected = ...,
        parallel_iterations: int | None = None,
        experimental_use_pfor: BoolLike = True,
    ) -> Varies: ...
    def batch_jacobian(
        self,
        target: Tensor,
        source: Tensor,
        unconnected_gradients: _Unconnected = ...,
        parallel_iterations: int | None = None,
        experimental_use_pfor: BoolLike = True,
    ) -> Tensor: ...
