"""The overloads of a function: from the table, its op's definition, its parameters' names and the dispatch registry."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tfinst._binding import protos
from tfinst.codegen.hints import input_kind
from tfinst.codegen.tensorflow_stubs import registries
from tfinst.codegen.tensorflow_stubs.table import Row
from tfinst.codegen.text import literal
from tfinst.schema import Arg, Attr, Op

UNKNOWN = "Unknown"
RAW_OPS = "_tfinst_raw_ops"
TYPED = (
    *("", "math", "math.special", "nn", "linalg", "image", "signal", "strings", "random", "sparse", "ragged"),
    *("bitwise", "debugging", "dtypes", "io", "io.gfile", "nest", "sets", "audio", "random.Generator"),
)
"""In these, a parameter or result that nothing else describes is a tensor. Elsewhere it is unknown."""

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
_BY_ATTR_KIND = {
    "bool": "BoolLike",
    "float": "FloatLike",
    # In eager mode, TensorFlow takes 2.0 for 2.
    "int": "FloatLike",
    "shape": "ShapeLike",
    "string": "str | bytes",
    "type": "DTypeLike",
}
# For each class that TensorFlow dispatches on: its hint, that of a later argument, and the result.
_KINDS = {
    "RaggedTensor": ("RaggedTensor", "RaggedLike", "RaggedTensor"),
    "SparseTensor": ("SparseTensor", "SparseLike", "SparseTensor"),
    "DynamicRaggedShape": ("tf.experimental.DynamicRaggedShape", "", "Varies"),
    "LinearOperator": ("tf.linalg.LinearOperator", "tf.linalg.LinearOperator | TensorLike", "Varies"),
}
_CHOICE = re.compile(r"(OneOf|AnyCase|Usually)(\[.*?\])")


class Overload(NamedTuple):
    parameters: Mapping[str, str]
    result: str


def overloads(
    function: Callable[..., object], signature: inspect.Signature, rows: Sequence[Row], is_typed: bool
) -> list[Overload]:
    op = _wrapped_op(function)
    parameters = dict.fromkeys(signature.parameters, UNKNOWN)
    if is_typed or op:
        parameters = {name: _by_rule(parameter) for name, parameter in signature.parameters.items()}
    if op:
        parameters |= _of_op(op, signature)
    for row in rows:
        if not row.result:
            parameters |= row.parameters
    found = [Overload(parameters | dict(row.parameters), row.result) for row in rows if row.result]
    found = found or [Overload(parameters, _result_of(op) if op else "Tensor" if is_typed else UNKNOWN)]
    if found[0].result == UNKNOWN and not is_typed:
        return found
    stated = " ".join(hint for overload in found for hint in overload.parameters.values())
    for kind, names in registries.dispatch_parameters(function).items():
        # A row that names the kind speaks for it.
        if kind in _KINDS and not re.search(rf"\b({_KINDS[kind][0]}|{kind.removesuffix('Tensor')}Like)\b", stated):
            found += _dispatched(parameters, names, *_KINDS[kind])
    return found


def choices(hint: str) -> tuple[tuple[str, ...], bool] | None:
    """The only strings that a parameter takes, and whether their case is ignored."""
    found = _CHOICE.search(hint)
    if found is None or found[1] == "Usually":
        return None
    return tuple(ast.literal_eval(found[2])), found[1] == "AnyCase"


def without_choices(hint: str) -> str:
    """Editors offer the literals, and a string that is not one still passes."""
    return _CHOICE.sub(r"Literal\2 | str | bytes | Tensor", hint)


def _by_rule(parameter: inspect.Parameter) -> str:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return UNKNOWN
    return _BY_NAME.get(parameter.name) or _BY_DEFAULT.get(type(parameter.default), "TensorLike")


def _wrapped_op(function: Callable[..., object]) -> Op | None:
    op_type = registries.wrapped_op_type(function)
    return protos.installed(op_type) if op_type else None


def _of_op(op: Op, signature: inspect.Signature) -> dict[str, str]:
    inputs = {name: _of_input(op, arg) for name, arg in zip(signature.parameters, op.inputs, strict=False)}
    return inputs | {attr.name: _of_attr(attr) for attr in op.parameters}


def _of_input(op: Op, arg: Arg) -> str:
    hint = "IntTensorLike" if input_kind(op, arg) == "Int" else "TensorLike"
    return f"Iterable[{hint}]" if arg.list_attr else hint


def _of_attr(attr: Attr) -> str:
    if attr.kind == "string" and attr.allowed:
        return f"OneOf[{', '.join(map(literal, attr.allowed))}]"
    hint = _BY_ATTR_KIND.get(attr.item_kind, UNKNOWN)
    return f"Iterable[{hint}]" if attr.is_list else hint


def _result_of(op: Op) -> str:
    if len(op.outputs) > 1:
        return f"{op.name}Output"
    if not op.outputs:
        return "Operation | MaybeNone"
    return "list[Tensor]" if op.outputs[0].list_attr else "Tensor"


def _dispatched(
    dense: Mapping[str, str], takes_list: Mapping[str, bool], exact: str, either: str, result: str
) -> Iterator[Overload]:
    """One overload for each parameter that can be the first of the kind, so that no call matches two."""
    names = [name for name in dense if name in takes_list]
    for position, name in enumerate(names):
        first = f"Sequence[{either}]" if takes_list[name] else exact
        later = dict.fromkeys(names[position + 1 :], either or exact)
        yield Overload({**dense, name: first, **later}, result)
