"""Real calls with made-up arguments, which show what strings a function takes."""

import inspect
import logging
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

NONSENSE = "nonsense"

_SAMPLES: dict[str, object] = {
    **dict.fromkeys(["shape", "size", "target_shape", "dense_shape", "dims"], (2, 2)),
    **dict.fromkeys(["factor", "rate", "stddev", "height_factor", "width_factor", "thresholds"], 0.5),
    **dict.fromkeys(["string_tensor", "input_bytes", "name"], "1234"),
    "input_shape": (2,),
    "initial_value": np.ones((2, 2), "float32"),
}
# For the other required parameters, each of these in turn.
_FILLERS = (2, np.ones((2, 2), "float32"), np.ones((2, 2, 2, 2), "float32"))


class Trial:
    """Calls of one function that differ in one argument."""

    def __init__(self, function: Callable[..., Any], parameter: str, arguments: Mapping[str, object]) -> None:
        self._function, self._parameter, self._arguments = function, parameter, arguments

    def takes(self, value: object) -> bool:
        logging.disable(logging.WARNING)  # Of what is deprecated.
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._function(**{**self._arguments, self._parameter: value})
        except Exception:
            return False
        finally:
            logging.disable(logging.NOTSET)
        return True


def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Without `self`. A class's own signature may be that of its metaclass."""
    try:
        signature = inspect.signature(vars(function).get("__init__", function))
    except ValueError:  # A class that is built in.
        return []
    return [each for each in signature.parameters.values() if each.name != "self"]


def find(function: Callable[..., Any], parameter: str, good: object, **samples: object) -> Trial | None:
    """A call that runs with `good` and raises with nonsense, if there is one. A layer may wait until it is used."""
    required = list(filter(_is_required, parameters(function)))
    for filler in _FILLERS:
        arguments = {each.name: (_SAMPLES | samples).get(each.name, filler) for each in required}
        trial = Trial(function, parameter, arguments)
        if not trial.takes(good):
            continue
        if not trial.takes(NONSENSE):
            return trial
        for rank in (4, 3, 5) if hasattr(function, "compute_output_shape") else ():
            trial = Trial(_and_used(function, rank), parameter, arguments)
            if trial.takes(good):
                return None if trial.takes(NONSENSE) else trial
        break
    return None


def _is_required(parameter: inspect.Parameter) -> bool:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    return parameter.default is parameter.empty or parameter.name in ("shape", "initial_value")


def _and_used(layer: Callable[..., Any], rank: int) -> Callable[..., object]:
    return lambda **arguments: layer(**arguments)(np.ones((2,) * rank, "float32"))
