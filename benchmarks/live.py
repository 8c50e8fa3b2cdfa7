"""Reading and building live operations, against the code that it replaces."""

from collections.abc import Callable, Iterator
from functools import partial

import tensorflow as tf

import tfinst
from benchmarks.measure import Result, fastest, seconds, statement
from tfinst import ops

READS = (
    ("an output", "gather.output()", "gather_op.outputs[0]", 1.0),
    ("an input's source", "gather.axis.source", "gather_op.inputs[2]", 1.0),
    ("an int attribute", "gather.attrs.batch_dims", "gather_op.get_attr('batch_dims')", 1.0),
    ("a list attribute", "conv.attrs.strides", "conv_op.get_attr('strides')", 1.0),
    ("a list argument", "concat.values.sources", "concat_op.inputs[: concat_op.get_attr('N')]", 0.1),
    ("wrapping", "GatherV2Inst(gather_op)", "gather_op.inputs[2]", None),
    ("wrap()", "wrap(gather_op)", "gather_op.inputs[2]", None),
    ("wrapping and a first output", "GatherV2Inst(gather_op).output()", "gather_op.outputs[0]", None),
    ("wrapping and a first input", "GatherV2Inst(gather_op).axis.source", "gather_op.inputs[2]", None),
    (
        "wrapping and a first attribute",
        "GatherV2Inst(gather_op).attrs.batch_dims",
        "gather_op.get_attr('batch_dims')",
        None,
    ),
)
BUILDS = (
    ("AddV2", ops.add_v2, lambda x: {"x": x, "y": x}),
    ("Conv2D", ops.conv2d, lambda x: {"input": x, "filter": x, "strides": [1, 1, 1, 1], "padding": "SAME"}),
    ("AddN", ops.add_n, lambda x: {"inputs": [x, x, x]}),
    ("Mul", ops.mul, lambda x: {"x": x, "y": 2.0}),
)
OPS_BUILT = 300


def results() -> Iterator[Result]:
    with tf.Graph().as_default():
        x = tf.raw_ops.Placeholder(dtype=tf.float32)
        instances = {
            "gather": ops.gather_v2(x, [0], 0),
            "conv": ops.conv2d(x, x, strides=[1, 1, 1, 1], padding="SAME"),
            "concat": ops.concat_v2([x, x, x], 0),
        }
    names = {**instances, **{f"{name}_op": inst.op for name, inst in instances.items()}}
    names |= {"GatherV2Inst": ops.GatherV2Inst, "wrap": tfinst.wrap}
    for work, ours, theirs, aim in READS:
        cost, baseline = fastest(statement(ours, names, 2000), statement(theirs, names, 2000), rounds=25)
        yield Result(
            work, cost, theirs.replace("gather_", "").replace("conv_", "").replace("concat_", ""), baseline, aim
        )
    for op_type, builder, arguments in BUILDS:
        runs = (partial(_building, function, arguments) for function in (builder, getattr(tf.raw_ops, op_type)))
        cost, baseline = fastest(*runs, rounds=15)
        # For a number, both sides pay for TensorFlow's making of a constant.
        work, aim = (f"{op_type} and its constant", 1.0) if op_type == "Mul" else (op_type, 0.6)
        yield Result(f"building {work}", cost, f"tf.raw_ops.{op_type}", baseline, aim)


def _building(function: Callable[..., object], arguments: Callable[[object], dict[str, object]]) -> float:
    with tf.Graph().as_default():
        given = arguments(tf.raw_ops.Placeholder(dtype=tf.float32))
        return seconds(lambda: [function(**given) for _ in range(OPS_BUILT)]) / OPS_BUILT
