"""Fold each batch normalisation of a frozen graph into the convolution before it.

Usage: python fold_batch_norm.py MODEL OUT
"""

import sys

import numpy as np

import tfinst
from tfinst import nodes
from tfinst.nodes import (
    BiasAddNode,
    Conv2DNode,
    DepthwiseConv2dNativeNode,
    FusedBatchNormNode,
    FusedBatchNormV2Node,
    FusedBatchNormV3Node,
)
from tfinst.saved import Output


def folded(norm: FusedBatchNormNode | FusedBatchNormV2Node | FusedBatchNormV3Node) -> Output | None:
    """A new convolution and bias that compute what the normalisation does, if all their weights are constants."""
    bias_add = norm.x.producer(BiasAddNode)
    conv = (bias_add.value if bias_add else norm.x).producer(Conv2DNode, DepthwiseConv2dNativeNode)
    if conv is None or norm.attrs.is_training or norm.attrs.data_format != conv.attrs.data_format:
        return None
    kernel, bias = conv.filter.constant(), bias_add.bias.constant() if bias_add else 0
    scale, offset = norm.scale.constant(), norm.offset.constant()
    mean, variance = norm.mean.constant(), norm.variance.constant()
    if kernel is None or bias is None or scale is None or offset is None or mean is None or variance is None:
        return None

    factor = scale / np.sqrt(variance + norm.attrs.epsilon)
    *_, channels, multiplier = kernel.shape
    is_depthwise = isinstance(conv, DepthwiseConv2dNativeNode)
    # A new convolution, because other nodes may read the old one.
    scaled = (nodes.depthwise_conv2d_native if is_depthwise else nodes.conv2d)(
        conv.input,
        (kernel * (factor.reshape(channels, multiplier) if is_depthwise else factor)).astype(kernel.dtype),
        strides=conv.attrs.strides,
        padding=conv.attrs.padding,
        explicit_paddings=conv.attrs.explicit_paddings,
        data_format=conv.attrs.data_format,
        dilations=conv.attrs.dilations,
    )
    shift = ((bias - mean) * factor + offset).astype(kernel.dtype)
    return nodes.bias_add(scaled.output(), shift, data_format=conv.attrs.data_format).output()


def main(source: str, target: str) -> None:
    model = tfinst.load(source)
    results = [node.name for node in model.main.sinks()]
    for norm in model.find(FusedBatchNormNode, FusedBatchNormV2Node, FusedBatchNormV3Node):
        if (new := folded(norm)) and new.node:
            norm.y().replace_uses(new)
            # Callers fetch by name, so the new node takes over the old one's.
            name = norm.name
            norm.rename(f"{name}/unfolded")
            new.node.rename(name)
            print(f"folded {name}")
    model.prune(keep=results)
    model.save(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
