"""Freeze a SavedModel from Keras 3, and fold each batch normalisation into the convolution before it.

Usage: python freeze_and_fold.py MODEL OUT

Keras 3 exports a normalisation as `x * scale + shift`, and works those two out from its weights on every call.
"""

import math
import sys
from collections.abc import Callable

import numpy as np

import tfinst
from tfinst import nodes
from tfinst.hints import Array
from tfinst.nodes import AddV2Node, Conv2DNode, DepthwiseConv2dNativeNode, MulNode, RsqrtNode, SubNode
from tfinst.saved import Input

ARITHMETIC: dict[str, Callable[[Array, Array], Array]] = {"AddV2": np.add, "Sub": np.subtract, "Mul": np.multiply}


def value(edge: Input) -> Array | None:
    """What feeds an input, if that is arithmetic on constants."""
    if root := edge.producer(RsqrtNode):
        x = value(root.x)
        return None if x is None else 1 / np.sqrt(x)
    if binary := edge.producer(AddV2Node, SubNode, MulNode):
        x = value(binary.x)
        y = None if x is None else value(binary.y)
        return None if x is None or y is None else ARITHMETIC[binary.op_type](x, y)
    return edge.constant()


def fold(add: AddV2Node) -> bool:
    mul = add.x.producer(MulNode)
    conv = mul.x.producer(Conv2DNode, DepthwiseConv2dNativeNode) if mul else None
    if not mul or not conv or conv.attrs.data_format != "NHWC":
        return False
    kernel, scale, shift = conv.filter.constant(), value(mul.y), value(add.y)
    # The kernel changes, so nothing else may read the convolution.
    if kernel is None or scale is None or shift is None or len(conv.output().consumers()) > 1:
        return False
    channels = kernel.shape[-2:] if isinstance(conv, DepthwiseConv2dNativeNode) else kernel.shape[-1:]
    if not scale.shape == shift.shape == (math.prod(channels),):
        return False
    conv.filter.set(kernel * scale.reshape(channels))
    mul.z().replace_uses(conv.output())
    add.z().replace_uses(nodes.bias_add(conv.output(), shift, name=f"{add.name}/folded").output())
    return True


def main(source: str, target: str) -> None:
    model = tfinst.load(source).freeze()
    count = sum(fold(add) for add in model.find(AddV2Node))
    model.prune()
    model.infer_shapes()
    model.save(target)
    print(f"folded {count} normalisations")


if __name__ == "__main__":
    main(*sys.argv[1:])
