"""Typed, read-only views of a `tf.Operation`."""

from tfinst.live.inst import Input, InputList, Inst, wrap
from tfinst.live.search import consumers, find

__all__ = ["Input", "InputList", "Inst", "consumers", "find", "wrap"]
