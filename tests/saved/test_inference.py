"""`Model.infer_shapes`. The expected shapes come from tracing the edited code afresh."""

from collections import Counter

import numpy as np
import pytest
import tensorflow as tf

import tfinst
from tests.support import serving
from tests.support.graphs import FLOAT, graph_of, node
from tests.support.models import evaluate, v1
from tests.support.serving import KEY, export, holding
from tfinst import nodes
from tfinst.errors import EditError
from tfinst.nodes import MatMulNode, PlaceholderNode, ReluNode, TanhNode


def flow(x):
    x = tf.function(lambda y: tf.concat([y, y], 1))(x)
    for _ in range(2):
        x = tf.cond(x[0, 0] > 0, lambda x=x: tf.nn.relu(x), lambda x=x: -x)
    step = lambda i, y: (i + 1, tf.cond(i > 0, lambda: y * x, lambda: y))  # noqa: E731
    for _ in range(2):
        x = tf.while_loop(lambda i, _: i < 2, step, (0, x))[1]
    return tf.transpose(x)


def graph_def(compute, shape):
    with tf.Graph().as_default() as graph:
        tf.identity(compute(v1.placeholder(tf.float32, shape, "x")), "y")
    return graph.as_graph_def(add_shapes=True)


def shapes(model):
    """Of every float output, by the node's name: a function's own name differs between traces."""
    outputs = (output for node in model.nodes() for output in node.named_outputs().values())
    flat = (item for output in outputs for item in (output if isinstance(output, list) else [output]))
    return sorted((output.name, str(output.shape)) for output in flat if output.dtype == tf.float32)


@pytest.mark.parametrize(("old", "new"), [([None, 3], [1, 3]), ([1, 3], [None, 3]), ([2, 2], [5, 7])])
def test_calls_branches_and_loops_after_an_input_changes(old, new):
    model = tfinst.load(graph_def(flow, old))
    for shape in (new, old):
        PlaceholderNode(model.node("x")).attrs.shape = shape
        assert model.node("y").output().shape.rank is None
        model.infer_shapes()
        # TensorFlow saves no shape for a node that it renamed.
        expected = [pair for pair in shapes(tfinst.load(graph_def(flow, shape))) if pair[1] != "<unknown>"]
        assert not Counter(expected) - Counter(shapes(model)) and "<unknown>" not in dict(shapes(model)).values()


def test_a_loop_keeps_only_what_holds_on_every_turn():
    def grow(x):
        invariants = (tf.TensorShape([]), tf.TensorShape([None, 3]))
        return tf.while_loop(
            lambda i, _: i < 2, lambda i, y: (i + 1, tf.concat([y, tf.tanh(x)], 0)), (0, x), invariants
        )[1]

    model = tfinst.load(graph_def(grow, [None, 3]))
    PlaceholderNode(model.node("x")).attrs.shape = [2, 3]
    model.infer_shapes()
    assert model.node("y").output().shape == [None, 3]
    assert model.find(TanhNode)[0].y().shape == [2, 3]
    assert evaluate(model.graph_def, "y:0", {"x:0": np.ones([2, 3])}).shape == (6, 3)


def test_a_loop_s_first_shape_is_no_conflict_with_what_follows():
    def grow(x):
        invariants = (tf.TensorShape([]), tf.TensorShape([None, 3]))
        rows = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, tf.concat([y, x], 0)), (0, x), invariants)[1]
        return tf.ones([1, 6]) @ rows

    model = tfinst.load(graph_def(grow, [None, 3]))
    PlaceholderNode(model.node("x")).attrs.shape = [2, 3]
    model.infer_shapes()
    found = evaluate(model.graph_def, "y:0", {"x:0": np.ones([2, 3])})
    assert model.node("y").output().shape.is_compatible_with(found.shape) and found.tolist() == [[6, 6, 6]]


def test_a_function_with_two_callers_takes_the_shape_of_neither():
    def twice(x):
        shared = tf.function(tf.tanh, input_signature=[tf.TensorSpec([None, None])])
        return tf.concat([shared(x), shared(x[:1])], 0)

    model = tfinst.load(graph_def(twice, [None, 3]))
    PlaceholderNode(model.node("x")).attrs.shape = [2, 3]
    model.infer_shapes()
    assert model.node("y").output().shape == [3, 3]
    assert model.find(TanhNode)[0].y().shape.is_compatible_with([7, 7])


def test_an_edited_function_of_a_saved_model(tmp_path):
    w = tf.Variable(np.ones([2, 3], np.float32))
    spec = tf.TensorSpec([None, 2], name="x")
    model = tfinst.load(
        export(tmp_path / "model", lambda x: {"y": tf.nn.relu(x @ w) + 1, "a": x}, holding(w=w), x=spec)
    )
    (relu,) = model.find(ReluNode)
    doubled = nodes.concat_v2([relu.features, relu.features], 1)
    relu.activations().replace_uses(doubled.output())
    assert model.signatures[KEY].outputs["y"].shape.rank is None
    model.infer_shapes()
    assert doubled.output().shape == model.signatures[KEY].outputs["y"].shape == [None, 6]
    model.save(tmp_path / "wider")
    specs = tf.saved_model.load(tmp_path / "wider").signatures[KEY].structured_outputs
    assert {key: spec.shape for key, spec in specs.items()} == {"y": [None, 6], "a": [None, 2]}
    feeds = {"x": np.ones([4, 2], np.float32)}
    serving.assert_serves(tmp_path / "wider", feeds, {"y": np.full([4, 6], 3.0), "a": feeds["x"]})


def test_what_set_shape_said_is_kept_unless_it_is_wrong():
    def hinted(x):
        y = tf.numpy_function(np.negative, [x], tf.float32)
        y.set_shape([4, 2])
        return tf.transpose(y)

    model = tfinst.load(graph_def(hinted, None))
    model.infer_shapes()
    assert model.node("y").output().shape == [2, 4]

    stale = graph_def(flow, [1, 4])
    stale.node[0].attr["shape"].shape.dim[0].size = 3
    model = tfinst.load(stale)
    model.infer_shapes()
    assert model.node("y").output().shape == [8, 3]


def test_a_conflict_names_the_node_and_changes_nothing(traced):
    case = traced(lambda x: tf.matmul(tf.nn.relu(x), tf.ones([2, 3]), name="product"), add_shapes=True, x=[None, 2])
    MatMulNode(case.node("product")).b.set(np.ones([50, 30], np.float32))
    before = case.model.graph_def
    with pytest.raises(EditError, match=r"cannot infer the shapes: .*are 2 and 50 for 'product' \(MatMul\)") as error:
        case.model.infer_shapes()
    assert case.scope.name in str(error.value) and case.model.graph_def == before


@pytest.mark.parametrize(
    ("broken", "cause"),
    [(node("y", "Secret", "x"), "'y' is a 'Secret'.*library"), (node("y", "Neg", "gone", T=FLOAT), "'y'.*'gone'")],
)
def test_a_graph_that_tensorflow_cannot_import(broken, cause):
    with pytest.raises(EditError, match=cause):
        tfinst.load(graph_of(node("x", "Placeholder", dtype=FLOAT), broken)).infer_shapes()
