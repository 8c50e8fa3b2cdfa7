"""The overloads for ragged tensors, and the other classes that TensorFlow's registry dispatches on."""

import inspect
import typing
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from tfinst import _tensorflow
from tfinst.codegen.stubs.functions import Overload
from tfinst.codegen.stubs.hints import Hint, parse
from tfinst.codegen.stubs.surface import identity

# For each class: its hint, that of a later argument, and the result.
_KINDS = {
    "RaggedTensor": ("RaggedTensor", "RaggedLike", "RaggedTensor"),
    "SparseTensor": ("SparseTensor", "SparseLike", "SparseTensor"),
    "DynamicRaggedShape": ("tf.experimental.DynamicRaggedShape", "tf.experimental.DynamicRaggedShape", "Varies"),
    "LinearOperator": ("tf.linalg.LinearOperator", "tf.linalg.LinearOperator | TensorLike", "Varies"),
}


def overloads(function: Callable[..., object], dense: Overload, stated: Sequence[Overload]) -> Iterator[Overload]:
    """An overload of `stated` that names a class speaks for it."""
    named = {part for overload in stated for hint in overload.parameters.values() for part in hint.walk()}
    for kind, takes_list in _parameters(function).items():
        if kind in _KINDS:
            exact, either, result = map(parse, _KINDS[kind])
            if named.isdisjoint((exact, either)):
                yield from _for_kind(dense, takes_list, exact, either, result)


def _for_kind(
    dense: Overload, takes_list: Mapping[str, bool], exact: Hint, either: Hint, result: Hint
) -> Iterator[Overload]:
    """One overload for each parameter that can be the first of the kind, so that no call matches two."""
    names = [name for name in dense.parameters if name in takes_list]
    for position, name in enumerate(names):
        first = Hint("Sequence").of(either) if takes_list[name] else exact
        later = dict.fromkeys(names[position + 1 :], either)
        yield dense._replace(parameters={**dense.parameters, name: first, **later}, result=result)


def _parameters(function: Callable[..., object]) -> dict[str, dict[str, bool]]:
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
