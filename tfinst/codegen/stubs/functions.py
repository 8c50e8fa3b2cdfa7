"""A function or method: as a library is asked about it, and as the templates want it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfinst.codegen.stubs.hints import Hint, literals
from tfinst.codegen.text import stub_default

_STARS: dict[object, str] = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
_FLAGS = (literals([True]), literals([False]))


class Definition(NamedTuple):
    """`signature` has no `self` or `cls`. `owner` is the class that is being declared, which may inherit `function`."""

    name: str
    function: Any
    signature: inspect.Signature
    owner: type | None = None


class Overload(NamedTuple):
    """`parameters` has a hint for each name in `signature`, and may have one for `self`.

    `decorator` names one of the library's own, for a function that has no other overload.
    """

    signature: inspect.Signature
    parameters: Mapping[str, Hint]
    result: Hint
    decorator: str = ""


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


def annotated(overload: Overload, receiver: str, shown: Callable[..., Hint]) -> inspect.Signature:
    """With hints for annotations. `receiver` is `self`, `cls` or nothing."""
    parameters = []
    for name, parameter in overload.signature.parameters.items():
        hint, is_optional = overload.parameters[name], parameter.default is not parameter.empty
        if is_optional and hint in _FLAGS:
            parameters.append(parameter.replace(annotation=hint, default=...))
        else:
            parameters.append(parameter.replace(annotation=shown(hint, is_optional=is_optional)))
    if receiver:
        kind = min([inspect.Parameter.POSITIONAL_OR_KEYWORD, *(parameter.kind for parameter in parameters)])
        annotation = overload.parameters.get(receiver, inspect.Parameter.empty)
        parameters.insert(0, inspect.Parameter(receiver, kind, annotation=annotation))
    return inspect.Signature(parameters, return_annotation=overload.result)


def declare(
    name: str, signatures: Sequence[inspect.Signature], spell: Callable[[Hint], str], *others: str
) -> Iterator[Function]:
    decorators = [spell(Hint(text)) for text in ("overload" if len(signatures) > 1 else "", *others) if text]
    for signature in signatures:
        yield Function(name, decorators, _parameters(signature, spell), spell(signature.return_annotation))


def _parameters(signature: inspect.Signature, spell: Callable[[Hint], str]) -> list[str]:
    texts = [_parameter(parameter, spell) for parameter in signature.parameters.values()]
    kinds = [parameter.kind for parameter in signature.parameters.values()]
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        texts.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    if inspect.Parameter.POSITIONAL_ONLY in kinds:
        texts.insert(kinds.count(inspect.Parameter.POSITIONAL_ONLY), "/")
    return texts


def _parameter(parameter: inspect.Parameter, spell: Callable[[Hint], str]) -> str:
    text = _STARS.get(parameter.kind, "") + parameter.name
    if parameter.annotation is not parameter.empty:
        text += f": {spell(parameter.annotation)}"
    if parameter.default is parameter.empty:
        return text
    is_simple = type(parameter.default) in (bool, int, float, str, type(None))
    return f"{text} = {stub_default(parameter.default) if is_simple else '...'}"
