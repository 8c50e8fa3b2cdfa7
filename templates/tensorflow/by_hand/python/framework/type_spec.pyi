from collections.abc import Sequence
from typing import Any, Generic

from tensorflow._types import Unknown, Varies
from tensorflow.python.types.trace import TraceType, _SerializableTraceType
from typing_extensions import Self, TypeVar

# Code that was checked with types-tensorflow names the kind of proto, as in `TypeSpec[Any]`.
_Proto = TypeVar("_Proto", default=Any)

class TypeSpec(_SerializableTraceType, Generic[_Proto]):
    @property
    def value_type(self) -> type[Varies]: ...
    def is_compatible_with(self, spec_or_value: object) -> bool: ...
    def most_specific_compatible_type(self, other: TypeSpec) -> Self: ...
    def most_specific_common_supertype(self, others: Sequence[TraceType]) -> Self | None: ...
    def cast(self, value: Varies, casting_context: Unknown) -> Varies: ...
