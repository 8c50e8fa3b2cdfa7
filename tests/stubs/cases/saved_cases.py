from pathlib import Path

import numpy as np
import tensorflow as tf
from typing_extensions import assert_type

import tfinst
from tfinst import nodes, ops
from tfinst.nodes import (
    AbsNode,
    ConcatV2Node,
    Conv2DNode,
    CosNode,
    FusedBatchNormNode,
    NegNode,
    ReluNode,
    SinNode,
    SplitNode,
)
from tfinst.saved import Input, InputList, Model, Node, Output, Problem, Scope


def reading(path: Path, split: SplitNode, concat: ConcatV2Node) -> None:
    model = tfinst.load(path, tags=["serve"])
    assert_type(model, Model)
    assert_type(model.find(ReluNode), list[ReluNode])
    assert_type(model.functions["f"].find(ReluNode, SplitNode), list[ReluNode | SplitNode])
    assert_type(model.signatures["serving_default"].outputs["y"], Output)
    assert_type(model.node("x"), Node)
    assert_type(model.main, Scope)
    assert_type(model.check(), list[Problem])
    assert_type(model.graph_def.node[0].name, str)
    assert_type(split.output(), list[Output])
    assert_type(split.output()[0].consumers(), list[Input])
    assert_type(split.value.source.dtype, tf.DType)
    assert_type(split.value.source.node, Node | None)
    assert_type(split.value.producer(Conv2DNode), Conv2DNode | None)
    assert_type(split.proto.op, str)
    assert_type(concat.values, InputList)
    assert_type(concat.values.sources, list[Output])


def searching(model: Model, split: SplitNode) -> None:
    assert_type(split.output()[0].consumers(ReluNode, SplitNode), list[ReluNode | SplitNode])
    assert_type(split.value.source.shape, tf.TensorShape)
    found = model.find(ReluNode, SplitNode, Conv2DNode, ConcatV2Node, AbsNode, CosNode, NegNode, SinNode)
    assert_type(found, list[ReluNode | SplitNode | Conv2DNode | ConcatV2Node | AbsNode | CosNode | NegNode | SinNode])


def as_their_base(model: Model) -> list[Node]:
    return model.find(ReluNode, SplitNode, Conv2DNode, ConcatV2Node, AbsNode)


def editing(relu: ReluNode, concat: ConcatV2Node, norm: FusedBatchNormNode) -> None:
    assert_type(nodes.relu6(relu.features, name="six"), nodes.Relu6Node)
    relu.activations().replace_uses(nodes.mul(relu.features.source, 2).z())
    relu.features.set(np.ones(3))
    relu.control_inputs = [nodes.no_op(scope=relu.scope)]
    relu.scope.control_returns = [relu]
    concat.values.set([*concat.values, relu.activations(), [1.0]])
    norm.attrs.epsilon = np.float32(1e-3)
    assert_type(norm.attrs.epsilon, float)
    assert_type(norm.attrs.is_training, bool)
    norm.attrs.epsilon += 1
    del norm.attrs.epsilon


def matching(node: Node) -> None:
    match node:
        case Conv2DNode(attrs=nodes.Conv2DAttrs(padding="SAME", strides=strides)):
            assert_type(strides, list[int])
            node.attrs.strides = (1, 2, 2, 1)
            assert_type(node.attrs.strides, list[int])
        case _:
            pass


def mistakes(relu: ReluNode, split: SplitNode, norm: FusedBatchNormNode, x: tf.Tensor, model: Model) -> None:
    print(relu.feature)  # type: ignore[attr-defined]
    print(split.output().dtype)  # type: ignore[attr-defined]
    norm.attrs.epsilon = "small"  # type: ignore[assignment]
    norm.attrs.data_format = "WHCN"  # type: ignore[assignment]
    split.attrs.num_split = 3  # type: ignore[misc]
    relu.op_type = "Tanh"  # type: ignore[misc]
    relu.features = split.value  # type: ignore[misc]
    relu.features.set(x)  # type: ignore[arg-type]
    relu.features.set(split)  # type: ignore[arg-type]
    relu.activations().replace_uses(x)  # type: ignore[arg-type]
    nodes.relu(x)  # type: ignore[arg-type]
    ops.relu(relu.activations())  # type: ignore[arg-type]
    ops.relu(relu.features)  # type: ignore[arg-type]
    model.find(ops.ReluInst)  # type: ignore[type-var]
