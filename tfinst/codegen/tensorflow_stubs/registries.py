"""What TensorFlow's registries say of a function: the op that it wraps, and the classes that it dispatches on."""

import inspect
import typing
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

import tensorflow as tf

from tfinst import _tensorflow
from tfinst.codegen.tensorflow_stubs.surface import identity


def wrapped_op_type(function: Callable[..., object]) -> str:
    """Empty unless TensorFlow generated the function from an op's definition."""
    return _op_types().get((getattr(function, "__module__", ""), function.__name__), "")


@cache
def _op_types() -> dict[tuple[str, str], str]:
    return {(raw.__module__, raw.__name__): name for name, raw in vars(tf.raw_ops).items() if inspect.isfunction(raw)}


def dispatch_parameters(function: Callable[..., object]) -> dict[str, dict[str, bool]]:
    """By the name of a class: the parameters that may be one, and whether each is a list of them."""
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    for signature in _dispatch_signatures().get(identity(function), ()):
        for name, annotation in signature.items():
            for cls in _classes(annotation):
                found[cls.__name__][name] = typing.get_origin(annotation) is list
    for fallback in getattr(function, _tensorflow.private("util.dispatch.FALLBACK_DISPATCH_ATTR"), ()):
        first = next(iter(inspect.signature(function).parameters))
        if type(fallback).__name__ == "_UnaryMapValueDispatcher":
            found["SparseTensor"][first] = False
        for cls in vars(fallback).get("_types", ()):
            found[cls.__name__][first] = False
    return dict(sorted(found.items()))


@cache
def _dispatch_signatures() -> dict[int, list[dict[str, object]]]:
    registry = _tensorflow.private("util.dispatch._TYPE_BASED_DISPATCH_SIGNATURES")
    return {identity(function): list(chain(*targets.values())) for function, targets in registry.items() if targets}


def _classes(annotation: object) -> Iterator[type]:
    if isinstance(annotation, type):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _classes(argument)
