"""Programs that go on with the results of `lookup`, `train`, `distribute`, `summary` and version 1."""

import tempfile

import tensorflow as tf
import tensorflow.compat.v1 as v1
import tensorflow.experimental.numpy as tnp
from typing_extensions import assert_type


def a_table_gives_the_kind_of_its_keys() -> None:
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1)
    assert_type(table.lookup(tf.constant(["a"])), tf.Tensor)
    assert_type(table.lookup(tf.ragged.constant([["a"]], ragged_rank=1)), tf.RaggedTensor)
    table.size().nump()  # type: ignore[attr-defined]


def features_of_a_fixed_length_are_dense() -> None:
    record = tf.train.Example().SerializeToString()
    assert_type(tf.io.parse_single_example(record, {"a": tf.io.FixedLenFeature([], tf.int64, 0)}), dict[str, tf.Tensor])
    mixed = {"a": tf.io.VarLenFeature(tf.string), "b": tf.io.FixedLenFeature([], tf.int64, 0)}
    parsed = tf.io.parse_single_example(record, mixed)
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1)
    assert len(table.lookup(parsed["a"]).indices) == 0
    parsed["a"] = tf.sparse.to_dense(parsed["a"])


def an_operator_that_came_from_anywhere_is_not_taken_for_a_tensor() -> None:
    operator = tf.linalg.LinearOperatorFullMatrix(tf.eye(2))
    assert_type(operator.solve(operator.solve(tf.eye(2))), tf.Tensor)
    operator.matmul(tf.linalg.LinearOperatorAdjoint(operator).operator).to_dense()
    operator.solve(tf.nest.flatten(tf.eye(2))[0]).numpy()
    operator = operator.adjoint()


def checkpoints_and_summaries() -> None:
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = tf.train.Checkpoint(step=tf.Variable(1))
        manager = tf.train.CheckpointManager(checkpoint, folder, max_to_keep=1)
        checkpoint.restore(manager.save()).expect_partial().assert_consumed()
        checkpoint.restore(manager.latest_checkpoint).expect_partials()  # type: ignore[attr-defined]
        assert_type(manager.checkpoints, list[str])
        with tf.summary.create_noop_writer().as_default(), tf.summary.record_if(False):
            assert_type(tf.summary.should_record_summaries(), tf.Tensor)


def a_misspelt_option_is_found() -> None:
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    options.autotune.enable = False  # type: ignore[attr-defined]


def one_name_holds_any_strategy_and_any_dataset() -> None:
    strategy = tf.distribute.OneDeviceStrategy("CPU:0")
    assert_type(strategy.num_replicas_in_sync, int)
    strategy = tf.distribute.get_strategy()
    dataset = tf.data.Dataset.range(2).batch(2)
    dataset = strategy.experimental_distribute_dataset(dataset)


def version_1() -> None:
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None])
        weights = v1.get_variable("weights", [1])
        weights.assgin([1.0])  # type: ignore[union-attr]
        weights = tf.abs(weights)
        total = v1.reduce_sum(x * weights, keep_dims=True)
        assert_type(total, tf.Tensor)
        session.run(v1.global_variables_initializer())
        assert session.run(total, {x: [1.0]}).shape == (1,)
        v1.data.Dataset.range(2).batch(2).make_one_shot_iterator()


def numpy_results_are_tensors() -> None:
    x = tnp.ones([2]) + 1
    x = tf.sqrt(x)
    tnp.sum(x).nump()  # type: ignore[union-attr]
