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
    "LinearOperator": ("tf.linalg.LinearOperator", "tf.linalg.LinearOperator | TensorLike", "Varies"),
}
# Users register their own extension types, of which `DynamicRaggedShape` is TensorFlow's.
_EXTENSION = ("tf.experimental.ExtensionType", "tf.experimental.ExtensionType | RaggedLike", "Varies")
_TENSORS = (Hint("TensorLike"), Hint("IntTensorLike"))


def overloads(function: Callable[..., object], dense: Overload, stated: Sequence[Overload]) -> Iterator[Overload]:
    """An overload of `stated` that names a class speaks for it."""
    for kind, takes_list in _parameters(function).items():
        if kind in _KINDS:
            yield from _for_kind(_KINDS[kind], takes_list, dense, stated)


def for_extension_types(
    function: Callable[..., object], dense: Overload, stated: Sequence[Overload]
) -> Iterator[Overload]:
    """They go where TensorFlow dispatches on any class. Elsewhere an overload would make Any arguments give Any."""
    takes_list = {name: is_list for found in _parameters(function).values() for name, is_list in found.items()}
    return _for_kind(_EXTENSION, takes_list, dense, stated)


def for_unpacking(stated: Sequence[Overload]) -> Iterator[Overload]:
    """In `tf.complex(*parts)`, checkers hold the parts to the optional parameters too. This overload has none."""
    for overload in stated:
        required = [each for each in overload.signature.parameters.values() if each.default is each.empty]
        are_tensors = all(overload.parameters[each.name] in _TENSORS for each in required)
        if are_tensors and 1 < len(required) < len(overload.signature.parameters):
            yield overload._replace(signature=inspect.Signature(required))


def _for_kind(
    kind: Sequence[str], takes_list: Mapping[str, bool], dense: Overload, stated: Sequence[Overload]
) -> Iterator[Overload]:
    """One overload for each parameter that can be the first of the kind, so that no call matches two."""
    exact, either, result = map(parse, kind)
    if any(part in (exact, either) for each in stated for hint in each.parameters.values() for part in hint.walk()):
        return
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
