"""Make an image classifier take one `uint8` image, and give its pooled features beside its scores.

Usage: python change_signature.py MODEL OUT
"""

import sys

import tensorflow as tf

import tfinst
from tfinst import nodes
from tfinst.nodes import MeanNode


def main(source: str, target: str) -> None:
    model = tfinst.load(source).freeze()
    signature = model.signatures["serving_default"]
    (floats,), (scores,) = signature.inputs.values(), signature.outputs.values()

    image = nodes.placeholder(dtype=tf.uint8, shape=[1, *floats.shape[1:]], name="image", scope=model.main).output()
    pixels = nodes.cast(image, DstT=tf.float32).y()
    floats.replace_uses(nodes.sub(nodes.real_div(pixels, 127.5).z(), 1).z())

    features = model.find(MeanNode)[-1].output()
    model.set_signature("serving_default", inputs={"image": image}, outputs={"scores": scores, "features": features})
    model.prune()
    model.infer_shapes()
    model.save(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
