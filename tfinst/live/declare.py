"""All that a generated `ops` module uses. Users commit such modules, so every name here stays."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tfinst._binding.builders import make_builder
from tfinst._binding.members import Attrs, Member
from tfinst.hints import RawIntTensorLike, RawTensorLike
from tfinst.live.building import build
from tfinst.live.inst import Input, InputList, Inst

__all__ = ["Attrs", "Input", "InputList", "Inst", "IntTensorLike", "Member", "TensorLike", "builder"]

TensorLike: TypeAlias = "Input | RawTensorLike | Sequence[TensorLike | None]"
IntTensorLike: TypeAlias = "Input | RawIntTensorLike | Sequence[IntTensorLike | None]"


def builder(cls: type[Inst]) -> Callable[..., Inst]:
    return make_builder(cls, build)
