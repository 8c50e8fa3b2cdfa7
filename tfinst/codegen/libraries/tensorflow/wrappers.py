"""The types of a function that TensorFlow generated from an op's definition."""

import inspect
from functools import cache

import tensorflow as tf

from tfinst._binding import protos
from tfinst.codegen.hints import input_kind
from tfinst.codegen.stubs.hints import Hint, literals, parse
from tfinst.schema import Arg, Attr, Op

_BY_ATTR_KIND = {
    "bool": "BoolLike",
    "float": "FloatLike",
    # In eager mode, TensorFlow takes 2.0 for 2.
    "int": "FloatLike",
    "shape": "ShapeLike",
    "string": "str | bytes",
    "type": "DTypeLike",
}


def wrapped_op(function: object) -> Op | None:
    op_type = _op_types().get((getattr(function, "__module__", ""), getattr(function, "__name__", "")))
    return protos.installed(op_type) if op_type else None


def parameters(op: Op, signature: inspect.Signature) -> dict[str, Hint]:
    inputs = {name: _of_input(op, arg) for name, arg in zip(signature.parameters, op.inputs, strict=False)}
    return inputs | {attr.name: _of_attr(attr) for attr in op.parameters}


def result(op: Op) -> Hint:
    if len(op.outputs) > 1:
        return Hint(f"{op.name}Output")
    if not op.outputs:
        return parse("Operation | MaybeNone")
    return parse("list[Tensor]" if op.outputs[0].list_attr else "Tensor")


@cache
def _op_types() -> dict[tuple[str, str], str]:
    return {(raw.__module__, raw.__name__): name for name, raw in vars(tf.raw_ops).items() if inspect.isfunction(raw)}


def _of_input(op: Op, arg: Arg) -> Hint:
    hint = Hint("IntTensorLike" if input_kind(op, arg) == "Int" else "TensorLike")
    return Hint("Iterable").of(hint) if arg.list_attr else hint


def _of_attr(attr: Attr) -> Hint:
    if attr.kind == "string" and attr.allowed:
        return literals(attr.allowed, "OneOf")
    hint = parse(_BY_ATTR_KIND.get(attr.item_kind, "Unknown"))
    return Hint("Iterable").of(hint) if attr.is_list else hint
