"""Serves TensorFlow's own raw op functions to `tfinst.raw_ops`."""

from collections.abc import Iterable

import tensorflow as tf

from tfinst import _lazy, _tensorflow


def exports(module: str, names: Iterable[str] | None = None) -> _lazy.Exports:
    """The raw ops that the installed TensorFlow has: all, or those of these names."""
    functions = vars(tf.raw_ops)
    present = {name: functions[name] for name in names or functions if name in functions and not name.startswith("_")}
    return _lazy.exports(module, present, present.get, label=f"{module} of TensorFlow {_tensorflow.VERSION}")
