"""What each of Keras's own layers gives. `Layer.__call__` reads that from the result of `call`."""

import inspect
from collections.abc import Iterator
from typing import Any

from tfinst.codegen.libraries.keras import tensors
from tfinst.codegen.stubs.functions import Overload
from tfinst.codegen.stubs.hints import VARIES, Hint, Place

ONE, OUTPUT = Hint("BackendTensor"), Hint("LayerOutput")
# A layer that is made of one of these gives what that gives, and a cell gives its states too.
_WRAPPED = {"call_fn", "cells", "features", "filepath", "function", "layer", "layers", "module", "teacher"}


def result_of_call(cls: Any) -> Hint:
    if has_switches(cls):
        return OUTPUT
    is_plain = (
        _WRAPPED.isdisjoint(_constructor(cls).parameters) and "states" not in inspect.signature(cls.call).parameters
    )
    # With `Varies`, an override may declare any result.
    return ONE | VARIES if is_plain else VARIES


def has_switches(cls: type) -> bool:
    """Whether a flag of the constructor, such as `return_state`, changes the result. The class is then generic."""
    return cls.__name__ != "InputLayer" and bool(tensors.switches(_constructor(cls)))


def constructors(overload: Overload, cls: Place) -> Iterator[Overload]:
    plain = {**overload.parameters, **tensors.switches(overload.signature), "self": Hint(cls).of(ONE)}
    yield overload._replace(parameters=plain)
    yield overload._replace(parameters={**overload.parameters, "self": Hint(cls).of(Hint("OtherResult"))})


def _constructor(cls: type) -> inspect.Signature:
    return inspect.signature(inspect.getattr_static(cls, "__init__"))
