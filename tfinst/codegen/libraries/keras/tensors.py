"""A `KerasTensor` in gives one out, and a `tf.Tensor` a `tf.Tensor`. Anything else gives the back end's tensor.

A rule or the table says so with two markers: `Operand` for such a parameter, and `Same` for such a result.
"""

import inspect
from collections.abc import Iterator

from tfinst.codegen.stubs.functions import Overload
from tfinst.codegen.stubs.hints import UNKNOWN, VARIES, Hint, literals, parse

OPERAND, SAME = Hint("Operand"), Hint("Same")
_FIRST = "x x1 y_true inputs images image1 volumes patches a array condition data logits query target tensor variable"
_LATER = "x1 x2 y y_pred b fill_value indices kernel output updates values"
_SEVERAL = ("xs",)
# For each kind: what an operand must be, what the others may be, and the result.
_KINDS = (("TensorFlowTensor", Hint("TensorLike"), "Tensor"), ("keras.KerasTensor", UNKNOWN, "keras.KerasTensor"))
# pyright would take the first overload for a `list[Any]`.
_UNTYPED = ("Unannotated", UNKNOWN, "Varies")


def operands(signature: inspect.Signature) -> dict[str, Hint]:
    """Of a function that works on tensors, by their names."""
    first, *later = signature.parameters or [""]
    if first in _SEVERAL:
        return {first: parse("Sequence[Operand]")}
    found = [first, *(name for name in later if name in _LATER.split())]
    return dict.fromkeys(found, OPERAND) if first in _FIRST.split() else {}


def switches(signature: inspect.Signature) -> dict[str, Hint]:
    """The flags that must be off for a result to be one dense tensor."""
    found = (name for name in signature.parameters if name in ("sparse", "ragged", "retstep") or _adds_result(name))
    return dict.fromkeys(found, literals([False]))


def _adds_result(name: str) -> bool:
    return name.startswith("return_") and name != "return_sequences"


def by_kind(overload: Overload) -> Iterator[Overload]:
    """Of two operands either may decide, and of more only the first."""
    names = [name for name in overload.signature.parameters if OPERAND in overload.parameters[name].walk()]
    if SAME in overload.result.walk():
        is_list = any(overload.parameters[name] != OPERAND for name in names)
        for kind, other, result in (_UNTYPED, *_KINDS) if is_list else _KINDS:
            for name in names if len(names) == 2 else names[:1]:
                decisive = _replaced(overload.parameters[name], OPERAND, Hint(kind))
                hints = {**overload.parameters, **dict.fromkeys(names, other), **switches(overload.signature)}
                typed = _replaced(overload.result, SAME, Hint(result))
                yield overload._replace(parameters=hints | {name: decisive}, result=typed)
    parameters = {**overload.parameters, **dict.fromkeys(names, UNKNOWN)}
    yield overload._replace(parameters=parameters, result=_replaced(overload.result, SAME, VARIES))


def _replaced(hint: Hint, marker: Hint, by: Hint) -> Hint:
    return hint.map(lambda part: by if part == marker else part)
