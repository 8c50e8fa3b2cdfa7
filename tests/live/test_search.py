from collections import Counter

import pytest
import tensorflow as tf

import tfinst
from tests.support import every_op, models
from tfinst import nodes
from tfinst.ops import CosInst, NegInst, PlaceholderInst, SinInst, TanhInst


@pytest.fixture(scope="module")
def traced():
    inner = tf.function(lambda x: tf.tanh(x))

    @tf.function
    def outer(x):
        x = tf.cond(x > 0, lambda: tf.sin(inner(x)), lambda: inner(x))
        x = tf.while_loop(lambda v: v < 1, lambda v: [tf.cos(v) + v], [x])[0]
        return tf.switch_case(tf.cast(x, tf.int32), [lambda: -x, lambda: inner(x)])

    return outer.get_concrete_function(tf.TensorSpec([]))


@pytest.mark.parametrize("form", ["function", "graph", "imported"])
def test_each_body_is_searched_once(traced, form):
    source = {"function": traced, "graph": traced.graph, "imported": models.imported(traced.graph.as_graph_def())}[form]
    found = tfinst.find(source, TanhInst, SinInst, CosInst, NegInst)
    assert sorted(inst.op.type for inst in found) == ["Cos", "Neg", "Sin", "Tanh"]
    assert found == tfinst.find(source, TanhInst, SinInst, CosInst, NegInst)
    # Once imported, the outermost argument is an ordinary placeholder.
    assert len(tfinst.find(source, PlaceholderInst)) == (form == "imported")


def test_a_function_called_by_its_name_is_searched(graph):
    from tensorflow.python.framework.function import Defun

    Defun(tf.float32, func_name="Sine")(lambda x: tf.sin(x))(1.0)
    assert [inst.op_type for inst in tfinst.find(graph, SinInst)] == ["Sin"]
    assert len([inst for inst in tfinst.find(graph) if type(inst) is tfinst.Inst]) == 1


def test_consumers(graph):
    x = tf.constant(1.0)
    fed = [function(x).op for function in [tf.sin, lambda x: x * x, tf.cos] * 30]
    assert [inst.op for inst in tfinst.consumers(x)] == fed
    assert [inst.op for inst in tfinst.consumers(x, CosInst, SinInst)] == [op for op in fed if op.type != "Mul"]
    with pytest.raises(tfinst.OpTypeError, match=r"wanted a tensor.*\.source, got <Input"):
        tfinst.consumers(SinInst(fed[0]).x)


def test_an_eager_tensor_has_no_consumers():
    assert tfinst.consumers(tf.constant(1.0)) == []


def test_wrong_arguments(traced):
    with pytest.raises(tfinst.OpTypeError, match="get_concrete_function"):
        tfinst.find(tf.function(lambda: 1), NegInst)
    with pytest.raises(tfinst.OpTypeError, match=r"got a Model: call its own \.find"):
        tfinst.find(tfinst.load(traced), NegInst)
    for wrong in ("Neg", nodes.NegNode):
        with pytest.raises(tfinst.OpTypeError, match=rf"wanted classes from tfinst\.ops, got {wrong!r}"):
            tfinst.find(traced, wrong)


def reachable_op_types(graph_def):
    functions = {function.signature.name: function for function in graph_def.library.function}
    found = list(graph_def.node)
    for node in found:
        named = [f.name for value in node.attr.values() for f in [value.func, *value.list.func]]
        for name in [node.op, *named]:
            if name in functions:
                found.extend(functions.pop(name).node_def)
    return Counter(node.op for node in found)


@pytest.mark.slow
@models.each(but=models.NOT_IMPORTABLE)
def test_public_models(path):
    graph_def = models.meta_graph(path).graph_def
    found = tfinst.find(models.imported(graph_def), tfinst.Inst)
    assert Counter(inst.op.type for inst in found) == reachable_op_types(graph_def)
    for inst in found:
        assert inst == tfinst.wrap(inst.op)
        handles = [
            h for value in inst.named_inputs().values() for h in ([value] if isinstance(value, tfinst.Input) else value)
        ]
        assert [handle.source.name for handle in handles] == [tensor.name for tensor in inst.op.inputs]
        every_op.assert_same_attrs(inst.attrs, inst.op)
