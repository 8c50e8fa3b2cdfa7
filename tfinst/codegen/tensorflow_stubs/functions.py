"""A function or method as the templates want it."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tfinst.codegen.tensorflow_stubs import hints
from tfinst.codegen.tensorflow_stubs.imports import Imports
from tfinst.codegen.text import stub_default

_STARS: dict[object, str] = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
_TAKE_NONE = (hints.UNKNOWN, "object", "ShapeLike")


class Function(NamedTuple):
    name: str
    decorators: Sequence[str]
    parameters: Sequence[str]
    result: str


def signature_of(function: Callable[..., object]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:
        # Functions written in C++ have none.
        return inspect.signature(lambda *args, **kwargs: None)


def declare(
    name: str,
    signature: inspect.Signature,
    overloads: Sequence[hints.Overload],
    spell: Imports,
    *,
    decorator: str = "",
    receiver: str = "",
) -> Iterator[Function]:
    """`receiver` is `self` or `cls`, which the signature lacks."""
    decorators = [spell(text) for text in ("overload" if len(overloads) > 1 else "", decorator) if text]
    for overload in overloads:
        parameters = [receiver, *_parameters(signature, overload, spell)]
        yield Function(name, decorators, list(filter(None, parameters)), spell(overload.result))


def _parameters(signature: inspect.Signature, overload: hints.Overload, spell: Imports) -> Iterator[str]:
    is_starred = False
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and not is_starred:
            yield "*"
        is_starred |= parameter.kind in (parameter.VAR_POSITIONAL, parameter.KEYWORD_ONLY)
        hint = hints.without_choices(overload.parameters[name])
        if parameter.default is parameter.empty:
            yield f"{_STARS.get(parameter.kind, '')}{name}: {spell(hint)}"
            continue
        # Nearly every optional parameter takes None, for its default or for false.
        is_flag = hint in ("Literal[True]", "Literal[False]")
        if not (is_flag or hint in _TAKE_NONE or hint.endswith("None")):
            hint += " | None"
        is_simple = not is_flag and type(parameter.default) in (bool, int, float, str, type(None))
        yield f"{name}: {spell(hint)} = {stub_default(parameter.default) if is_simple else '...'}"
