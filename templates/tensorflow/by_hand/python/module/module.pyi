from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import tensorflow as tf
from tensorflow._types import Varies
from tensorflow.python.ops.variables import Variable
from typing_extensions import TypeVar

_Method = TypeVar("_Method", bound=Callable[..., object])

class Module:
    _TF_MODULE_IGNORED_PROPERTIES: ClassVar[frozenset[str]]
    def __init__(self, name: str | None = None) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def name_scope(self) -> tf.name_scope: ...
    @property
    def variables(self) -> tuple[Variable, ...]: ...
    @property
    def trainable_variables(self) -> tuple[Variable, ...]: ...
    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]: ...
    @property
    def submodules(self) -> tuple[Module, ...]: ...
    @classmethod
    def with_name_scope(cls, method: _Method) -> _Method: ...
    # For subclasses, whose own properties collect values with it.
    def _flatten(
        self,
        recursive: bool = True,
        predicate: Callable[[Any], object] | None = None,
        attribute_traversal_key: Callable[[str], Any] | None = None,
        with_path: bool = False,
        expand_composites: bool = False,
    ) -> Iterator[Varies]: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
