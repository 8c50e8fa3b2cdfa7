import numpy as np
import pytest
import tensorflow as tf

import tfinst
from tests.support.every_op import PINNED
from tfinst import ops, raw_ops

v1 = tf.compat.v1

CALLS = [
    ("AddV2", "add_v2", lambda: {"x": tf.constant([1.0], tf.float64), "y": 2}),
    ("AddV2", "add_v2", lambda: {"x": np.ones(2, np.float16), "y": (1, 2)}),
    ("AddV2", "add_v2", lambda: {"x": tf.constant(1.0), "y": np.float64(3)}),
    ("AddV2", "add_v2", lambda: {"x": v1.Variable(1.0, use_resource=True), "y": v1.Variable(2.0, use_resource=False)}),
    ("Reshape", "reshape", lambda: {"tensor": [[1.0, 2.0]], "shape": tf.TensorShape([2, 1])}),
    ("Reshape", "reshape", lambda: {"tensor": 1.0, "shape": []}),
    ("Reshape", "reshape", lambda: {"tensor": [b"a"], "shape": [tf.constant(1), 1]}),
    ("Reshape", "reshape", lambda: {"tensor": [True], "shape": np.array([1], np.int64)}),
    ("ConcatV2", "concat_v2", lambda: {"values": ([1], tf.constant([2.0]), np.ones(1)), "axis": np.int64(0)}),
    ("IdentityN", "identity_n", lambda: {"input": [1, 2.0, "three"]}),
    ("Range", "range", lambda: {"start": 0.0, "limit": 3, "delta": 1}),
    ("Cast", "cast", lambda: {"x": 2**40, "DstT": np.float32, "Truncate": None}),
    ("Placeholder", "placeholder", lambda: {"dtype": "int32", "shape": [None, np.int64(3)]}),
    ("Assign", "assign", lambda: {"ref": v1.Variable(1.0, use_resource=False), "value": 2}),
    ("OneHot", "one_hot", lambda: {"indices": [1], "depth": 3, "on_value": 1.0, "off_value": 0, "axis": np.int32(0)}),
]


@pytest.mark.parametrize(("op_type", "builder", "arguments"), CALLS)
def test_values_convert_and_scopes_apply_as_in_raw_ops(op_type, builder, arguments):
    graphs = []
    for function in (getattr(tf.raw_ops, op_type), getattr(ops, builder)):
        with tf.Graph().as_default() as graph:
            given = arguments()
            with tf.name_scope("outer"), tf.device("/CPU:1"), tf.control_dependencies([tf.no_op()]):
                function(**given, name="twice")
                function(**given, name="twice")
        graphs.append(graph.as_graph_def())
    assert graphs[0] == graphs[1]


def test_a_number_takes_the_dtype_of_a_later_tensor(graph):
    assert ops.add_v2(1, tf.constant(2.0, tf.float64)).attrs.T == tf.float64


def test_it_builds_into_the_graph_of_its_inputs(graph):
    with tf.Graph().as_default() as other:
        x = tf.constant(1.0)
    assert ops.add_v2(x, 1).op.graph is other


def test_handles_inside_a_list(graph):
    fill = ops.fill([2, 3], 1)
    assert [tensor.op.type for tensor in ops.fill([fill.value, 4], 0.0).dims.source.op.inputs] == ["Const", "Const"]


def test_an_op_with_no_outputs_or_an_empty_list_still_gives_its_instance(graph):
    assert ops.no_op().op.type == "NoOp"
    assert ops.unpack(np.ones([0, 2]), num=0).output() == []


def test_const_converts_its_value(graph):
    assert v1.Session().run(ops.const(value=[1, 2], dtype=tf.float64).output()).dtype == np.float64


def test_gradients_equal_those_through_raw_ops():
    kernel = tf.Variable(tf.random.stateless_normal([2, 2, 1, 2], [1, 2]))

    def with_builders(x):
        y = ops.conv2d(x, kernel, strides=(1, 1, 1, 1), padding="SAME").output()
        a, b = ops.split(3, y, num_split=2).output()
        return ops.sum(ops.concat_v2([ops.tanh(a).y(), ops.mul(b, 3).z()], 0).output(), [0, 1]).output()

    def with_raw_ops(x):
        y = tf.raw_ops.Conv2D(input=x, filter=kernel, strides=(1, 1, 1, 1), padding="SAME")
        a, b = tf.raw_ops.Split(axis=3, value=y, num_split=2)
        joined = tf.raw_ops.ConcatV2(values=[tf.raw_ops.Tanh(x=a), tf.raw_ops.Mul(x=b, y=3)], axis=0)
        return tf.raw_ops.Sum(input=joined, axis=[0, 1])

    @tf.function
    def gradients(model, x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = model(x)
        return tape.gradient(y, [x, kernel])

    x = tf.random.stateless_normal([1, 3, 3, 1], [3, 4])
    for found, expected in zip(gradients(with_builders, x), gradients(with_raw_ops, x), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_a_call_rebuilt_in_a_branch_brings_its_function():
    double = tf.function(lambda x: x * 2)
    branches = []

    @tf.function
    def outer(x):
        call = ops.PartitionedCallInst(double(x).op)

        def again():
            branches.append((v1.get_default_graph(), call.attrs.f.name))
            return ops.partitioned_call(call.args, Tout=call.attrs.Tout, f=call.attrs.f).output()[0]

        return tf.cond(x > 0, again, lambda: x)

    assert outer(tf.constant(4.0)) == 8
    graph, name = branches[0]
    assert name in [function.signature.name for function in graph.as_graph_def().library.function]


@pytest.fixture
def checked_numerics():
    tf.debugging.enable_check_numerics()
    yield
    tf.debugging.disable_check_numerics()


def test_op_callbacks_replace_the_outputs_as_in_raw_ops(checked_numerics):
    found = []
    for log in (lambda x: tf.raw_ops.Log(x=x), lambda x: ops.log(x).y()):
        with tf.Graph().as_default() as graph, tf.GradientTape() as tape:
            x = v1.placeholder(tf.float32, [])
            tape.watch(x)
            y = log(x)
            with v1.Session() as session:
                assert session.run(tape.gradient(y, x), {x: 4.0}) == 0.25
                with pytest.raises(tf.errors.InvalidArgumentError, match="Detected Infinity or NaN"):
                    session.run(y, {x: -1.0})
        found.append((y.name, [(op.name, op.type) for op in graph.get_operations()]))
    assert found[0] == found[1]


def test_eager_mode_says_what_to_do():
    with pytest.raises(tfinst.EagerModeError, match=r"Relu.*tf\.function.*tfinst\.raw_ops"):
        ops.relu(1.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.split(0, x), "Split needs 'num_split'"),
        (lambda x: ops.split(0, x, 2), "Split has 2 inputs, got 3: attributes go by keyword"),
        (lambda x: ops.split(0, x, num_splits=2), "Split takes no 'num_splits'; did you mean 'num_split'"),
        (lambda x: ops.split(0, x, value=x, num_split=2), "Split: 'value' is given twice"),
        (lambda x: ops.split(0, x, num_split=2, T=tf.float32), "Split takes no 'T': it follows from the inputs"),
        (lambda x: ops.split(0, x, num_split="2"), "Split: attribute 'num_split' must be an int, not '2'"),
        (lambda x: ops.split(0, x, num_split=2.5), "Split: attribute 'num_split' must be an int, not 2.5"),
        (lambda x: ops.split(0, x, num_split=0), "Split: attribute 'num_split' must be at least 1, not 0"),
        (lambda x: ops.split(0.5, x, num_split=2), "Split: input 'split_dim': Expected int32"),
        (lambda x: ops.split(x, x, num_split=2), "Split: input 'split_dim' must be int32, not float32"),
        (lambda x: ops.split(0, x, num_split=3), r"Split\(split_dim, value\).*evenly divisible"),
        (lambda x: ops.add_v2(x, tf.constant(1)), "AddV2: input 'y' must be float32, not int32, like 'x'"),
        (lambda x: ops.relu("text"), "Relu: input 'features' must be .*, not string"),
        (lambda x: ops.relu(None), "Relu: input 'features': "),
        (lambda x: ops.relu(ops.neg(x)), r"Relu: input 'features': .* is not a tensor: use \.y\(\)"),
        (lambda x: ops.add_n(x), "AddN: input 'inputs' must be a list of tensors"),
        (lambda x: ops.concat_v2([x], 0), "ConcatV2: the length of input 'values' must be at least 2, not 1"),
        (
            lambda x: ops.dynamic_stitch([0], [x, x]),
            "DynamicStitch: input 'data' must have the same length as 'indices'",
        ),
        (lambda x: ops.assign(x, x), "Assign: input 'ref' needs a variable"),
        (lambda x: ops.mirror_pad(x, [[0, 0]], mode="WRAP"), "'mode' must be 'REFLECT' or 'SYMMETRIC', not 'WRAP'"),
        (lambda x: ops.squeeze(x, squeeze_dims=0), "'squeeze_dims' must be a list, each item an int, not 0"),
        (lambda x: ops.neg(x, name="a b"), "Neg.*`a b` is not a valid"),
        (lambda x: ops.neg(1.0, name="a b"), "Neg.*'a b' is not a valid"),
    ],
)
def test_a_bad_argument_names_the_op_and_itself(graph, call, message):
    with pytest.raises(tfinst.ArgumentError, match=message):
        call(tf.ones([4]))


def test_a_removed_op_says_so(graph):
    with pytest.raises(tfinst.VersionError, match="BatchCholesky ended with GraphDef version 13"):
        ops.batch_cholesky(tf.eye(2))


def test_raw_ops_are_tensorflows_own():
    names = [name for name in dir(tf.raw_ops) if name[0] != "_"]
    assert all(getattr(raw_ops, name) is getattr(tf.raw_ops, name) for name in names)
    assert not PINNED or sorted(dir(raw_ops)) == sorted(names)
    with pytest.raises(AttributeError, match="did you mean 'Relu'"):
        _ = raw_ops.relu
