from collections.abc import Callable, Iterable

from tensorflow._types import ShapeLike, Unknown, Varies
from tensorflow.python.framework.dtypes import DType
from tensorflow.python.framework.ops import Graph, Operation
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.framework.tensor_shape import TensorShape
from tensorflow.python.framework.type_spec import TypeSpec
from tensorflow.python.ops.variables import Variable

class FuncGraph(Graph):
    name: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    control_outputs: list[Operation]
    structured_input_signature: Varies
    structured_outputs: Varies
    is_control_flow_graph: bool
    outer_graph: Graph
    variables: tuple[Variable, ...]
    def __init__(
        self,
        name: str,
        collections: Unknown = None,
        capture_by_value: bool | None = None,
        structured_input_signature: object = None,
        structured_outputs: object = None,
    ) -> None: ...
    @property
    def captures(self) -> list[tuple[Tensor, Tensor]]: ...
    @property
    def external_captures(self) -> list[Tensor]: ...
    @property
    def internal_captures(self) -> list[Tensor]: ...
    @property
    def deferred_external_captures(self) -> list[Unknown]: ...
    @property
    def deferred_internal_captures(self) -> list[Unknown]: ...
    @property
    def function_captures(self) -> Unknown: ...
    @property
    def variable_captures(self) -> tuple[Variable, ...]: ...
    @property
    def trainable_variables(self) -> tuple[Variable, ...]: ...
    @property
    def output_shapes(self) -> list[TensorShape]: ...
    @property
    def output_types(self) -> list[DType]: ...
    @property
    def saveable(self) -> bool: ...
    @property
    def saving_errors(self) -> set[str]: ...
    def capture(self, tensor: Tensor, name: str | None = None, shape: ShapeLike = None) -> Tensor: ...
    def capture_call_time_value(
        self,
        closure: Callable[[], object],
        spec: object,
        key: object = None,
        default_value: object = None,
        placeholder: object = None,
    ) -> Varies: ...
    def add_capture(self, tensor: Tensor, placeholder: Tensor) -> None: ...
    def replace_capture(self, tensor: Tensor, placeholder: Tensor) -> None: ...
    def replace_capture_with_deferred_capture(
        self,
        tensor: Tensor,
        closure: Callable[[], object],
        spec: TypeSpec,
        placeholder: Tensor,
        default_value: object = None,
    ) -> None: ...
    def mark_as_unsaveable(self, error_message: str | Iterable[str]) -> None: ...
    def watch_variable(self, v: Variable) -> None: ...
