from typing import Any, Generic

from tensorflow._types import Varies
from tensorflow.python.framework.tensor import Tensor
from typing_extensions import TypeVar

_Value_co = TypeVar("_Value_co", covariant=True, default=Any)

class Optional(Generic[_Value_co]):
    @property
    def element_spec(self) -> Varies: ...
    def has_value(self, name: str | None = None) -> Tensor: ...
    def get_value(self, name: str | None = None) -> _Value_co: ...
    @staticmethod
    def empty(element_spec: object) -> Optional: ...
    @staticmethod
    def from_value(value: object) -> Optional: ...
