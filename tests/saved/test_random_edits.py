"""Random edits of a graph with lists, a branch, a function, colocations and a signature."""

import functools

import tensorflow as tf
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule
from tensorflow.python.framework import function_def_to_graph

import tfinst
from tests.support import models, oracle
from tests.support.models import v1
from tfinst import nodes

PICK = st.integers(0, 999)
NAMES = st.sampled_from(["a", "b", "x", "a/b", "Identity", "", "a:0", "^a"])


@functools.cache
def start():
    def compute(x):
        left, right = tf.split(x, 2)
        with tf.control_dependencies([tf.sin(x)]), v1.colocate_with(left):
            return tf.add_n([left, right, tf.cast(tf.raw_ops.Unique(x=left).idx, tf.float32)])

    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, name="x")
        off, on = tf.raw_ops.Switch(data=tf.function(compute)(compute(x)), pred=True)
        y = tf.raw_ops.Merge(inputs=[off, -on]).output
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
    return v1.MetaGraphDef(graph_def=graph.as_graph_def(add_shapes=True), signature_def={"s": signature})


def pick(items, number):
    return items[number % len(items)]


def outputs(scope):
    made = (output for node in scope.nodes() for output in oracle.flat(node.named_outputs().values()))
    return [*scope.arguments.values(), *made]


def indexes(model):
    return [
        (output.name, sorted((use.node.name, use.index) for use in output.consumers()))
        for scope in (model.main, *model.functions.values())
        for output in outputs(scope)
    ]


class Edits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.model = tfinst.load(start())

    def node(self, number):
        return pick(self.model.nodes(), number)

    def near(self, node, number):
        """An output of the node's scope. Vectors of unknown length always fit, and tfinst infers no shapes."""
        scalars = (nodes.ConstNode, nodes.MergeNode)
        return pick([output for output in outputs(node.scope) if not isinstance(output.node, scalars)], number)

    def attempt(self, edit, *arguments):
        before = self.model.graph_def
        try:
            edit(*arguments)
        except tfinst.EditError:
            assert self.model.graph_def == before
            return
        graph_def = self.model.graph_def
        assert self.model.check() == []
        assert indexes(self.model) == indexes(tfinst.load(graph_def))
        with models.imported(graph_def).as_default() as graph:
            oracle.assert_scope_agrees(self.model.main, graph)
            graph.get_tensor_by_name(self.model.signatures["s"].outputs["y"].name)
            for function in graph_def.library.function:
                function_def_to_graph.function_def_to_graph(function)

    @rule(number=PICK, name=NAMES)
    def rename(self, number, name):
        self.attempt(self.node(number).rename, name)

    @rule(number=PICK)
    def remove(self, number):
        self.attempt(self.node(number).remove)

    @rule(number=PICK)
    def bypass(self, number):
        found = self.model.find(nodes.IdentityNode, nodes.SinNode)
        self.attempt(self.model.bypass, pick(found, number) if found else self.node(number))

    @rule(number=PICK, controls=st.lists(PICK, max_size=2))
    def set_control_returns(self, number, controls):
        scope = self.node(number).scope
        self.attempt(setattr, scope, "control_returns", [pick(scope.nodes(), control) for control in controls])

    @rule(number=PICK, slot=PICK, source=PICK)
    def set_input(self, number, slot, source):
        node = self.node(number)
        if handles := [handle for handle in oracle.handles(node) if handle.name not in ("split_dim", "pred")]:
            self.attempt(pick(handles, slot).set, self.near(node, source))

    @rule(number=PICK, sources=st.lists(PICK, max_size=3))
    def set_list(self, number, sources):
        if found := self.model.find(nodes.AddNNode):
            node = pick(found, number)
            self.attempt(node.inputs.set, [self.near(node, source) for source in sources])

    @rule(number=PICK, controls=st.lists(PICK, max_size=2))
    def set_controls(self, number, controls):
        node = self.node(number)
        self.attempt(setattr, node, "control_inputs", [pick(node.scope.nodes(), control) for control in controls])

    @rule(number=PICK, old=PICK, new=PICK)
    def replace(self, number, old, new):
        node = self.node(number)
        self.attempt(self.near(node, old).replace_uses, self.near(node, new))

    @rule(number=PICK, old=PICK, other=PICK, name=st.none() | NAMES)
    def insert(self, number, old, other, name):
        node, made = self.node(number), []
        output = self.near(node, old)
        self.attempt(lambda: made.append(nodes.add_n([output, self.near(node, other)], name=name)))
        for new in made:
            self.attempt(output.replace_uses, new.sum())

    @rule(number=PICK)
    def prune(self, number):
        self.attempt(self.model.prune, self.model.nodes()[number % 3 :: 3])


TestEdits = Edits.TestCase
TestEdits.settings = settings(max_examples=20, stateful_step_count=25)
