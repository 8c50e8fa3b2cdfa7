from typing import Any, Literal, TypeAlias

import numpy as np
import tensorflow as tf
from typing_extensions import assert_type

import tfinst
from tfinst import ops
from tfinst.ops import AddInst, AddV2Inst, Conv2DAttrs, Conv2DInst, MapStageInst, MulInst, SendInst, SplitInst, SubInst


def reading(op: tf.Operation, graph: tf.Graph) -> None:
    split = SplitInst(op)
    assert_type(split.output(), list[tf.Tensor])
    assert_type(split.op, tf.Operation)
    assert_type(split.value, tfinst.Input)
    assert_type(split.value(), tfinst.Input)
    assert_type(split.value.source, tf.Tensor)
    assert_type(split.value.index, int)
    assert_type(split.attrs.num_split, int)
    assert_type(SplitInst.op_type, str)
    assert_type(split.named_inputs(), dict[str, tfinst.Input | tfinst.InputList])
    assert_type(split.named_outputs(), dict[str, tf.Tensor | list[tf.Tensor]])
    assert_type(MapStageInst(op).values.sources, list[tf.Tensor])
    assert_type(MapStageInst(op).values[0], tfinst.Input)
    assert_type(Conv2DInst(op).attrs.padding, Literal["SAME", "VALID", "EXPLICIT"])
    assert_type(split.value.producer(Conv2DInst), Conv2DInst | None)
    assert_type(split.value.producer(AddInst, AddV2Inst), AddInst | AddV2Inst | None)
    assert_type(tfinst.wrap(op), tfinst.Inst)
    assert_type(tfinst.find(graph, Conv2DInst), list[Conv2DInst])
    assert_type(tfinst.find(graph, AddInst, AddV2Inst, MulInst, SubInst), list[AddInst | AddV2Inst | MulInst | SubInst])
    assert_type(tfinst.consumers(split.value.source, MulInst), list[MulInst])
    assert_type(tfinst.consumers(split.value.source, MulInst, SubInst), list[MulInst | SubInst])
    assert_type(tfinst.consumers(split.value.source), list[tfinst.Inst])
    assert_type(split.value.constant(), np.ndarray[Any, np.dtype[Any]] | None)


Eight: TypeAlias = AddInst | AddV2Inst | Conv2DInst | MapStageInst | MulInst | SendInst | SplitInst | SubInst


def searching(x: tf.Tensor, graph: tf.Graph, handle: tfinst.Input, some: list[type[tfinst.Inst]]) -> None:
    eight = (AddInst, AddV2Inst, Conv2DInst, MapStageInst, MulInst, SendInst, SplitInst, SubInst)
    assert_type(tfinst.find(graph, *eight), list[Eight])
    assert_type(tfinst.consumers(x, *eight), list[Eight])
    assert_type(handle.producer(*eight), Eight | None)
    assert_type(tfinst.find(graph, *eight, ops.NegInst), list[tfinst.Inst])
    assert_type(tfinst.find(graph, *some), list[tfinst.Inst])
    declared: list[MulInst | SubInst] = tfinst.find(graph, MulInst, SubInst)
    for inst in sorted(tfinst.find(graph, MulInst, SubInst), key=id):
        assert_type(inst, MulInst | SubInst)
    print(declared)
    for five in sorted(tfinst.find(graph, AddInst, AddV2Inst, MulInst, SubInst, SendInst), key=id):
        assert_type(five, AddInst | AddV2Inst | MulInst | SubInst | SendInst)


def as_their_base(graph: tf.Graph, few: bool) -> list[tfinst.Inst]:
    if few:
        return tfinst.find(graph, AddInst, AddV2Inst, Conv2DInst, MapStageInst, MulInst)
    return tfinst.find(graph, AddInst, AddV2Inst, Conv2DInst, MapStageInst, MulInst, SendInst, SplitInst, SubInst)


def as_their_union(graph: tf.Graph) -> list[Eight]:
    return tfinst.find(graph, AddInst, AddV2Inst, Conv2DInst, MapStageInst, MulInst, SendInst, SplitInst, SubInst)


def matching(op: tf.Operation) -> None:
    match tfinst.wrap(op):
        case Conv2DInst(attrs=Conv2DAttrs(padding="SAME", strides=strides)):
            assert_type(strides, list[int])
        case _:
            pass


def mistakes_in_reading(op: tf.Operation, x: tf.Tensor) -> tf.Tensor:
    conv = Conv2DInst(op)
    print(SendInst(op).tensr)  # type: ignore[attr-defined]
    print(conv.split_dim)  # type: ignore[attr-defined]
    print(conv.attrs.stridez)  # type: ignore[attr-defined]
    print(SplitInst(op).output().shape)  # type: ignore[attr-defined]
    print(conv.attrs.strides + 1)  # type: ignore[operator]
    print(SplitInst(x))  # type: ignore[arg-type]
    print(ops.SplitInsst)  # type: ignore[attr-defined]
    print(tfinst.fnid)  # type: ignore[attr-defined]
    conv.attrs.strides = [1]  # type: ignore[misc]
    conv.op = op  # type: ignore[misc]
    tf.gather(conv.input, x)  # type: ignore[call-overload]
    return conv.input  # type: ignore[return-value]


def building(x: tf.Tensor, variable: tf.Variable, conv: Conv2DInst, stage: MapStageInst) -> None:
    assert_type(ops.split(split_dim=0, value=x, num_split=2, name="halves"), SplitInst)
    assert_type(ops.no_op(), ops.NoOpInst)
    ops.add_v2(variable, np.ones(3))
    ops.add_v2(1, [[1.0, 2.0], (3, 4)])
    ops.add_v2(np.float32(1), [x, x])
    ops.reshape(x, x.shape)
    ops.reshape(x, (x.shape[0], -1))
    ops.squeeze(x, squeeze_dims=range(1))
    ops.gather_v2(x, [[0], [1]], np.int64(0), batch_dims=np.int64(0))
    ops.concat_v2((x, conv.input), 0)
    ops.add_n(stage.values)
    ops.cast(x, DstT=np.float32)
    ops.cast(x, DstT="float32")
    ops.placeholder(dtype=tf.float32, shape=[None, 3])
    ops.placeholder(dtype=conv.attrs.T, shape=x.shape)
    ops.string_join(["a", b"b"], separator=" ")
    ops.leaky_relu(x, alpha=1)
    ops.conv2d(conv.input, conv.filter, strides=conv.attrs.strides, padding=conv.attrs.padding)
    ops.conv2d(x, x, strides=(1, 1, 1, 1), padding=b"SAME")


def mistakes_in_building(x: tf.Tensor) -> None:
    ops.split(0, x)  # type: ignore[call-arg]
    ops.relu(x, nmae="relu")  # type: ignore[call-arg]
    ops.leaky_relu(x, 0.1)  # type: ignore[call-arg]
    ops.split(0, x, num_split="2")  # type: ignore[arg-type]
    ops.conv2d(x, x, strides=[1], padding="same")  # type: ignore[arg-type]
    ops.relu(x, T=tf.float32)  # type: ignore[call-arg]
    ops.add_n([x], N=1)  # type: ignore[call-arg]
    ops.add_n(x)  # type: ignore[arg-type]
    ops.gather_v2(x, [0], 0.5)  # type: ignore[arg-type]
    ops.relu(ops.relu(x))  # type: ignore[arg-type]
    ops.logical_not(1.5)  # type: ignore[arg-type]
    ops.relu("text")  # type: ignore[arg-type]
