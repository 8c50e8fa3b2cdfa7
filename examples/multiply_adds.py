"""Count the multiply-adds that each layer of a SavedModel or a frozen graph spends on one example.

Usage: python multiply_adds.py MODEL
"""

import sys

import tfinst
from tfinst.nodes import Conv2DNode, DepthwiseConv2dNativeNode, MatMulNode
from tfinst.saved import Model


def multiply_adds(model: Model) -> dict[str, int | None]:
    """By the layer's node; None where a shape is unknown."""
    model.infer_shapes()
    counts: dict[str, int | None] = {}
    for layer in model.find(Conv2DNode, DepthwiseConv2dNativeNode, MatMulNode):
        if isinstance(layer, MatMulNode):
            counts[layer.name] = layer.b.source.shape.num_elements()
        else:
            # Each weight is used once at each position of the output.
            output = layer.output().shape
            positions = (output[1:3] if layer.attrs.data_format == "NHWC" else output[2:]).num_elements()
            weights = layer.filter.source.shape.num_elements()
            counts[layer.name] = None if positions is None or weights is None else positions * weights
    return counts


def main(source: str) -> None:
    model = tfinst.load(source)
    for name, count in multiply_adds(model.freeze() if model.signatures else model).items():
        print(f"{'unknown' if count is None else f'{count:,}':>15}  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
