"""Dtypes and shapes, for the commands and the plugin. TensorFlow is imported only by a worker process."""

from tfinst.lint._tensors.bindings import Binding, bindings
from tfinst.lint._tensors.checker import Checker, Followed

__all__ = ["Binding", "Checker", "Followed", "bindings"]
