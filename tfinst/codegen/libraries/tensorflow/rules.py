"""How TensorFlow's functions are typed: by their op's definition, their parameters' names and what they dispatch on."""

import inspect
from collections.abc import Mapping, Sequence

import tensorflow as tf
from google.protobuf.message import Message

from tfinst import _tensorflow
from tfinst.codegen.libraries import protos
from tfinst.codegen.libraries.tensorflow import dispatch, modules, twins, wrappers
from tfinst.codegen.stubs.functions import Definition, Overload
from tfinst.codegen.stubs.hints import UNKNOWN, VARIES, Hint, Place, parse
from tfinst.codegen.stubs.library import Library
from tfinst.codegen.stubs.surface import identity
from tfinst.codegen.stubs.table import Row

PINNED = "2.22.0"
RAW_OPS = "_tfinst_raw_ops"
_TYPED = (
    *("", "math", "math.special", "nn", "linalg", "image", "signal", "strings", "random", "sparse", "ragged"),
    *("bitwise", "debugging", "dtypes", "io", "io.gfile", "nest", "sets", "audio"),
)
"""In these, a parameter or result that nothing else describes is a tensor."""

_NAMES = {
    "str": "name",
    "DTypeLike": "dtype dtype_hint index_type out_idx out_type output_dtype output_type row_splits_dtype tensor_dtype",
    "IntTensorLike": "axes axis multiples num_segments paddings perm segment_ids",
    "SparseTensor": "sp_a sp_b sp_input",
    "Callable[..., Unknown]": "fn forward_window_fn func op window_fn",
    "tf.experimental.dtensor.Layout": "layout",
    "tf.random.Algorithm | TensorLike": "alg",
}
_BY_NAME = {name: hint for hint, names in _NAMES.items() for name in names.split()}
_BY_DEFAULT: Mapping[type, str] = {bool: "BoolLike", str: "str | bytes"}


class TensorFlow(Library):
    any_string = parse("str | bytes | Tensor")
    takes_none = (*Library.takes_none, Hint("ShapeLike"))

    def __init__(self) -> None:
        super().__init__("tensorflow", modules.public(), is_pinned=_tensorflow.VERSION == PINNED)
        typed = (self.surface.modules[f"tf.{path}".rstrip(".")] for path in _TYPED)
        self._typed = {identity(value) for module in typed for value in module.members.values()}
        self._twins = twins.of_version_1(self.surface)

    def foreign_home(self, value: object) -> Place | None:
        """Protos have stubs of their own, and so has numpy."""
        if not inspect.isclass(value):
            return None
        if issubclass(value, Message):
            return Place(protos.module_of(value.DESCRIPTOR.file), value.__name__)
        return Place("numpy", value.__name__) if value.__module__ == "numpy" else None

    def place(self, name: str) -> Place:
        if name.endswith("Output") and hasattr(tf.raw_ops, name.removesuffix("Output")):
            return Place(f"{RAW_OPS}._outputs", name)
        return super().place(name)

    def overloads(self, definition: Definition, rows: Sequence[Row]) -> list[Overload]:
        if not any(row.result for row in rows) and (twin := self._twins.get(identity(definition.function))):
            found = self._for_own_classes(twin, self.table.of(twin.function))
            found += dispatch.overloads(definition.function, found[0], found)
            return twins.overloads(definition.signature, found)
        found = self._for_own_classes(definition, rows)
        if set(found[0].parameters.values()) != {UNKNOWN}:
            found += dispatch.for_extension_types(definition.function, self._dense(definition, rows), found)
        return [*found, *dispatch.for_unpacking(found)] if len(found) > 1 else found

    def _dense(self, definition: Definition, rows: Sequence[Row]) -> Overload:
        return super().overloads(definition, [row for row in rows if not row.result])[0]

    def _for_own_classes(self, definition: Definition, rows: Sequence[Row]) -> list[Overload]:
        found, dense = super().overloads(definition, rows), self._dense(definition, rows)
        dispatched = list(dispatch.overloads(definition.function, dense, found))
        # With no types for its parameters, nothing tells a dense call from the others.
        if dispatched and set(found[0].parameters.values()) == {UNKNOWN}:
            return [dense._replace(result=VARIES if found[0].result == VARIES else UNKNOWN)]
        return found + dispatched

    def parameters(self, definition: Definition) -> dict[str, Hint]:
        op = wrappers.wrapped_op(definition.function)
        if not (op or self._is_typed(definition)):
            return super().parameters(definition)
        by_rule = {name: _by_rule(parameter) for name, parameter in definition.signature.parameters.items()}
        return by_rule | wrappers.parameters(op, definition.signature) if op else by_rule

    def result(self, definition: Definition) -> Hint:
        if op := wrappers.wrapped_op(definition.function):
            return wrappers.result(op)
        return Hint("Tensor") if self._is_typed(definition) else super().result(definition)

    def _is_typed(self, definition: Definition) -> bool:
        if definition.owner:
            return definition.owner is self.surface.find("tf.random.Generator") and definition.name[0] != "_"
        return identity(definition.function) in self._typed


def _by_rule(parameter: inspect.Parameter) -> Hint:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return UNKNOWN
    return parse(_BY_NAME.get(parameter.name) or _BY_DEFAULT.get(type(parameter.default), "TensorLike"))
