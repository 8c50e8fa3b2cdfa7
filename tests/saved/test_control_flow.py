"""Edits in and around loops and branches."""

import pytest
import tensorflow as tf

import tfinst
from tests.support.graphs import Traced
from tests.support.models import v1
from tfinst import nodes
from tfinst.nodes import MergeNode, MulNode, NextIterationNode, SwitchNode


def loop(x):
    return tf.while_loop(lambda n, _: n < 3, lambda n, x: (n + 1, x * 2), (0, x))[1]


def branch(x):
    return tf.cond(x > 0, lambda: x * 2, lambda: tf.constant(-7.0))


def test_functional_loops_and_branches(traced):
    case = traced(lambda x: branch(loop(x)), x=[])
    for mul in case.model.find(MulNode):
        mul.z().replace_uses(nodes.add_v2(mul.z(), 1).z())
    case.model.prune(keep=["result"])
    assert [case.run(x=1), case.run(x=-5)] == [31, -7]


def test_the_inputs_of_a_call_keep_their_number(traced):
    (call,) = traced(branch, x=[]).model.find(nodes.StatelessIfNode)
    with pytest.raises(tfinst.EditError, match="must stay 1 long, as it feeds a function"):
        call.input.set([])


def test_a_number_in_a_version_1_loop_is_tied_to_its_frame(version_1_flow):
    case = Traced("main", loop, x=[])
    (mul,) = case.model.find(MulNode)
    mul.y.set(3)
    mul.z().replace_uses(nodes.add_v2(mul.z(), 1).z())
    assert case.run(x=1) == 40


@pytest.mark.parametrize("compute", [loop, branch, lambda x: branch(loop(x))])
def test_a_node_after_each_switch_and_merge(version_1_flow, compute):
    case = Traced("main", compute, x=[])
    expected = [case.run(x=1), case.run(x=-1)]
    for found in case.model.find(SwitchNode, MergeNode):
        for old in found.named_outputs().values():
            if old.consumers() and old.dtype != tf.bool:
                old.replace_uses(nodes.add_v2(old, 0).z())
    assert [case.run(x=1), case.run(x=-1)] == expected


def test_a_control_edge_never_moves_to_the_switch(version_1_flow):
    case = Traced("main", branch, x=[])
    pivot = case.node("cond/switch_f")
    pivot.output().replace_uses(pivot.input)
    assert case.node("cond/Const").control_inputs == [pivot]
    assert [case.run(x=1), case.run(x=-1)] == [2, -7]


def test_a_back_edge_is_never_moved(version_1_flow):
    case = Traced("main", loop, x=[])
    for step in case.model.find(NextIterationNode):
        (use,) = step.output().consumers()
        step.output().replace_uses(nodes.identity(step.output()).output())
        assert use.producer(NextIterationNode) == step
    case.model.prune(keep=["result"])
    assert case.run(x=1) == 8


def test_an_edge_cannot_cross_a_frame(version_1_flow):
    case = Traced("main", loop, x=[])
    (mul,) = case.model.find(MulNode)
    outside = case.input("x")
    for edit in (mul.y.set, mul.z().replace_uses, lambda output: nodes.mul(mul.z(), output)):
        with pytest.raises(tfinst.EditError, match="loop frame"):
            edit(outside)
    assert case.model.graph_def == case.original


def test_serialized_contexts_follow_renames(graph, version_1_flow, tmp_path):
    tf.identity(branch(loop(v1.placeholder(tf.float32, [], "x"))), "y")
    model = tfinst.load(v1.train.export_meta_graph())
    assert model.collections == ["cond_context", "while_context"]
    for found in model.nodes():
        found.rename(f"new/{found.name}")
    model.save(tmp_path / "model.meta")
    with v1.Session(graph=tf.Graph()) as session:
        v1.train.import_meta_graph(str(tmp_path / "model.meta"))
        x, y = map(session.graph.get_tensor_by_name, ("new/x:0", "new/y:0"))
        # A gradient through a loop or a branch needs its context.
        assert session.run([y, *tf.gradients(y, x)], {x: 1}) == [16, 16]
