from typing import Literal

import tensorflow as tf
from custom import nodes, ops
from typing_extensions import assert_type

import tfinst
from tfinst.saved import Model, Output


def using(x: tf.Tensor, graph: tf.Graph, model: Model) -> None:
    mix = ops.text_mix([x, x], [], in_=2, count=3, lambda_=False)
    assert_type(mix, ops.TextMixInst)
    assert_type(mix.parts, tfinst.InputList)
    assert_type(mix.pieces(), list[tf.Tensor])
    assert_type(mix.name_(), tf.Tensor)
    assert_type(mix.attrs.mode, Literal["fast", "exact"])
    assert_type(tfinst.find(graph, ops.ScaleInst), list[ops.ScaleInst])
    for scale in model.find(nodes.ScaleNode):
        assert_type(nodes.scale(scale.y(), factor=3).y(), Output)


def mistakes(x: tf.Tensor, scale: nodes.ScaleNode) -> None:
    print(ops.scale(x).attrs.factr)  # type: ignore[attr-defined]
    ops.text_mix([x], [], 2, count=1, mode="slow")  # type: ignore[arg-type]
    ops.text_mix([x], [], 2.5, count=1)  # type: ignore[arg-type]
    scale.attrs.factor = "2"  # type: ignore[assignment]
    print(nodes.ScaleInst)  # type: ignore[attr-defined]
