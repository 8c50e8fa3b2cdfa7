"""The five ops that mirror the Rust bindings, run on TensorFlow's own runtime."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tfinst
from tfinst import ops

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
CHANNEL = {"tensor_name": "t", "send_device": CPU, "recv_device": CPU, "send_device_incarnation": 1}
GROUP = {"group_size": 2, "group_key": 7, "instance_key": 7, "merge_op": "Add", "final_op": "Id", "subdiv_offsets": [0]}


def test_send_delivers_its_tensor_to_recv():
    @tf.function
    def relay(x):
        send = ops.SendInst(tf.raw_ops.Send(tensor=x, **CHANNEL))
        assert send.tensor.source is x
        assert (send.tensor.op, send.tensor.index, send.tensor.name) == (send.op, 0, "tensor")
        assert send.named_outputs() == {}
        with tf.control_dependencies([send]):
            return tf.raw_ops.Recv(tensor_type=send.attrs.T, **CHANNEL)

    assert relay(tf.constant([1.0, 2.0])).numpy().tolist() == [1.0, 2.0]


def test_collective_reduce_sums_over_two_devices():
    @tf.function
    def reduce(*parts):
        results = []
        for number, part in enumerate(parts):
            with tf.device(f"/CPU:{number}"):
                local = tf.identity(part)
                inst = ops.CollectiveReduceInst(tf.raw_ops.CollectiveReduce(input=local, **GROUP).op)
            assert inst.input().source is local
            results.append(inst.data())
        return results

    np.testing.assert_array_equal(reduce(tf.constant([1.0, 2.0]), tf.constant([10.0, 20.0])), [[11, 22], [11, 22]])


def test_gather_v2():
    @tf.function
    def gather(params):
        inst = ops.GatherV2Inst(tf.raw_ops.GatherV2(params=params, indices=[2, 0], axis=1).op)
        return inst.output(), inst.params.source, inst.indices.source, inst.axis.source

    assert [x.numpy().tolist() for x in gather(tf.constant([[1, 2, 3]]))] == [[[3, 1]], [[1, 2, 3]], [2, 0], 1]


def test_map_stage_is_read_back_by_map_unstage():
    shared = {"dtypes": [tf.float32, tf.int32], "shared_name": "stage"}

    @tf.function
    def stage(a, b):
        inst = ops.MapStageInst(tf.raw_ops.MapStage(key=5, indices=[0, 1], values=[a, b], **shared))
        assert [handle.index for handle in inst.values] == [2, 3]
        assert [id(tensor) for tensor in inst.values().sources] == [id(a), id(b)]
        with tf.control_dependencies([inst]):
            return tf.raw_ops.MapUnstage(key=inst.key.source, indices=inst.indices.source, **shared)

    assert [x.numpy() for x in stage(tf.constant(1.5), tf.constant(4))] == [1.5, 4]


def test_split():
    @tf.function
    def split(x):
        inst = ops.SplitInst(tf.raw_ops.Split(axis=0, value=x, num_split=2)[0].op)
        assert (inst.split_dim.index, inst.value.index, inst.attrs.num_split) == (0, 1, 2)
        return inst.output()

    assert [x.numpy().tolist() for x in split(tf.constant([1, 2, 3, 4]))] == [[1, 2], [3, 4]]


@pytest.fixture(params=["Send", "CollectiveReduce", "GatherV2", "MapStage", "Split"])
def op(request, graph):
    x = tf.constant([1.0, 2.0], name="x")
    tf.raw_ops.Send(tensor=x, **CHANNEL)
    tf.raw_ops.CollectiveReduce(input=x, **GROUP)
    tf.raw_ops.GatherV2(params=x, indices=0, axis=0)
    tf.raw_ops.MapStage(key=1, indices=[0], values=[x], dtypes=[tf.float32])
    tf.raw_ops.Split(axis=0, value=x, num_split=2)
    return graph.get_operation_by_name(request.param)


def test_copies_compares_prints_and_converts(op):
    inst = getattr(ops, f"{op.type}Inst")(op)
    assert inst.op is op
    assert copy.copy(inst).op is op
    assert len({inst, copy.copy(inst), tfinst.wrap(op), tfinst.Inst(op)}) == 1
    assert inst != tfinst.wrap(op.inputs[0].op)
    for part in [repr(op.name), "x:0", *(f"{arg.name}=" for arg in [*op.op_def.input_arg, *op.op_def.output_arg])]:
        assert part in repr(inst)
    assert op.graph.as_graph_element(inst) is op


def test_threads_read_one_instance(op):
    inst = tfinst.wrap(op)
    barrier = threading.Barrier(8)

    def read(_):
        barrier.wait()
        handles = [getattr(inst, arg.name) for arg in op.op_def.input_arg]
        return [x for h in handles for x in (h.sources if isinstance(h, tfinst.InputList) else [h.source])], repr(
            inst.attrs
        )

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(read, range(8)))
    assert {tuple(tensor.name for tensor in sources) for sources, _ in results} == {tuple(x.name for x in op.inputs)}
    assert len({attrs for _, attrs in results}) == 1
