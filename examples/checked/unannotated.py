"""Five mistakes for `tfinst lint`, in code with no annotations. Each would show only when its line runs, or never."""

import tensorflow as tf


@tf.RegisterGradient("TruncateMod")
def remainder_gradient(op, grad):
    return [grad]


def describe(graph):
    for op in graph.get_operations():
        if op.type == "Conv2D":
            print(op.get_attr("stride"), op.inputs[2])
            if op.get_attr("padding") == "SAME":
                print("padded")
        elif op.type == "Maxpool":
            print("pooled")
