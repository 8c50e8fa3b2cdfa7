"""All that a generated `ops` module uses. Users commit such modules, so every name here stays."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tfinst import hints
from tfinst._binding import classes
from tfinst._binding.builders import make_builder
from tfinst._binding.members import Attrs, Member
from tfinst.live.building import build
from tfinst.live.inst import Input, InputList, Inst

__all__ = [
    "Attrs",
    "BoolTensorLike",
    "Input",
    "InputList",
    "Inst",
    "IntTensorLike",
    "Member",
    "NumberTensorLike",
    "StrTensorLike",
    "TensorLike",
    "builder",
    "exports",
]

TensorLike: TypeAlias = Input | hints.RawTensorLike | Sequence["TensorLike"]
BoolTensorLike: TypeAlias = Input | hints.RawBoolTensorLike | hints.Items["BoolTensorLike"]
IntTensorLike: TypeAlias = Input | hints.RawIntTensorLike | hints.Items["IntTensorLike"]
NumberTensorLike: TypeAlias = Input | hints.RawNumberTensorLike | hints.Items["NumberTensorLike"]
StrTensorLike: TypeAlias = Input | hints.RawStrTensorLike | hints.Items["StrTensorLike"]


def builder(cls: type[Inst]) -> Callable[..., Inst]:
    return make_builder(cls, build)


def exports(module: str) -> classes.Exports:
    return classes.exports(module, Inst, builder)
