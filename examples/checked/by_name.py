"""By position and string, types cannot show a mistake about an op. By name, mypy sees it."""

from tfinst.ops import Conv2DInst, SplitInst


def mistakes(conv: Conv2DInst, split: SplitInst) -> None:
    print(conv.attrs.stridez)
    print(split.output().shape)
