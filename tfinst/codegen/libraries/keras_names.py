"""The names by which Keras looks up activations, losses and the like."""

import importlib
from functools import cache

KINDS = {
    "activation": "activations",
    "constraint": "constraints",
    "initializer": "initializers",
    "loss": "losses",
    "metric": "metrics",
    "optimizer": "optimizers",
    "regularizer": "regularizers",
}
"""The module of each kind, whose `get` looks a name up."""
# `compile` picks what these stand for once it sees the labels.
_OF_COMPILE = {"loss": ("ce", "crossentropy"), "metric": ("acc", "accuracy")}


@cache
def names() -> dict[str, tuple[str, ...]]:
    """By kind, as `compile` and the layers take them. Keras 2 keeps no such tables, and gives next to nothing."""
    found = {}
    for kind, module in KINDS.items():
        table = getattr(importlib.import_module(f"keras.src.{module}"), "ALL_OBJECTS_DICT", {})
        found[kind] = tuple(sorted({*table, *_OF_COMPILE.get(kind, ())}))
    return found


def kind_of(parameter: str) -> str | None:
    """Such as `initializer` for `kernel_initializer`."""
    word = parameter if parameter.endswith("loss") else parameter.rpartition("_")[2]
    kind = "metric" if word == "metrics" else word
    return kind if kind in KINDS else None
