"""Taking a node out from between others."""

import tensorflow as tf

import tfinst
from tests.support.graphs import Traced, names, refused
from tests.support.models import evaluate, v1
from tests.support.serving import export, results
from tfinst import nodes


def test_consumers_take_the_input_and_the_control_inputs(traced):
    def compute(x):
        size = tf.abs(x, "abs")
        with tf.control_dependencies([tf.sin(x, "before")]):
            first, second = tf.identity_n([size, x], "both")
        with tf.control_dependencies([first.op]):
            after = tf.cos(x, "after")
        return tf.subtract(first, second, "difference") + 0 * after

    case = traced(compute, add_shapes=True, x=[2])
    case.model.bypass(case.node("both"))
    assert case.node("difference").proto.input[-1] == "^before" and case.node("difference").z().shape == [2]
    assert set(names(case.node("after").control_inputs)) - {"x"} == {"abs", "before"}
    assert "both" not in names(case.scope.nodes()) and case.run(x=[-1, 1]) == [2, 0]


def test_checks_are_removed_and_effects_keep_their_order(tmp_path):
    def checked(folder, is_checked):
        module = tf.Module()
        module.v = tf.Variable(1.0)

        def compute(x):
            module.v.assign(x)
            if is_checked:
                tf.raw_ops.Assert(condition=tf.reduce_all(module.v > 0), data=[x])
            module.v.assign_add(1.0)
            y = tf.math.log(module.v + 1)
            module.v.assign(5.0)
            return {"y": tf.math.is_nan(tf.debugging.check_numerics(y, "y") if is_checked else y)}

        return export(tmp_path / folder, compute, module, x=[])

    model = tfinst.load(checked("checked", True))
    for check in model.find(nodes.AssertNode, nodes.CheckNumericsNode):
        model.bypass(check)
    model.prune()
    assert model.find(nodes.AssertNode, nodes.AllNode, nodes.GreaterNode) == [] and model.check() == []
    model.save(tmp_path / "edited")
    assert results(tmp_path / "edited", x=-9.0) == results(checked("fresh", False), x=-9.0)
    loaded = tf.saved_model.load(tmp_path / "edited")
    loaded.f(1.0)
    assert loaded.v == 5


def test_an_effect_that_only_the_node_waited_for_becomes_a_control_return():
    def compute(x):
        tf.raw_ops.Assert(condition=x > 0, data=[x], name="first")
        tf.raw_ops.Assert(condition=x > 1, data=[x], name="second")
        return x

    case = Traced("function", compute, x=[])
    case.scope.control_returns = [case.node("second")]
    case.node("NoOp").control_inputs = []
    case.model.bypass(case.node("second"))
    assert case.scope.control_returns == [case.node("first")]
    case.model.prune(["result"])
    assert case.run(x=0.5) == 0.5 and names(case.model.find(nodes.AssertNode)) == ["first"]


def test_what_cannot_be_bypassed(graph):
    x = v1.placeholder(tf.float32, name="x")
    _, on = tf.raw_ops.Switch(data=x, pred=v1.placeholder(tf.bool, name="p"))
    negative = tf.negative(x, "neg")
    with tf.control_dependencies([tf.identity(on, "pivot")]):
        y = tf.identity(negative, "y")
    v1.add_to_collection("kept", tf.identity(x, "kept"))
    meta_graph = v1.train.export_meta_graph()
    meta_graph.signature_def["s"].CopyFrom(v1.saved_model.predict_signature_def({"x": x}, {"y": y}))
    model = tfinst.load(meta_graph)
    for name, message in {
        "neg": "Neg does not pass its input on",
        "pivot": "would wait for a Switch",
        "y": "output 'y' of signature 's' cannot wait for its control input 'pivot'",
        "kept": "in use by collection 'kept'",
    }.items():
        with refused(model, message):
            model.bypass(model.node(name))
    with refused(model, "of another model"):
        model.bypass(tfinst.load(graph).node("kept"))
    model.node("y").control_inputs = []
    model.bypass(model.node("y"))
    assert evaluate(model.graph_def, model.signatures["s"].outputs["y"].name, {"x:0": 1, "p:0": True}) == -1
