import re

import pytest
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

import tfinst
from tests.support.graphs import FLOAT, INT, Traced, constant, graph_of, node
from tests.support.models import evaluate, v1

TYPES = AttrValue(list={"type": [1]})
# Each node is added to a graph of a float `a` and an int `i`.
FAULTS = {
    "missing node": (node("n", "Neg", "b", T=FLOAT), "input 'x' names the missing node 'b'"),
    "missing output": (node("n", "Neg", "a:1", T=FLOAT), "input 'x' names 'a:1', an output that 'a' does not have"),
    "missing control": (node("n", "NoOp", "^b"), "a control input names the missing node 'b'"),
    "too few": (node("n", "AddV2", "a", T=FLOAT), "has 1 data inputs, but AddV2 takes 2: 'x', 'y'"),
    "list too long": (node("n", "AddN", *"aaa", T=FLOAT, N=AttrValue(i=2)), "takes 2: 2 x 'inputs'"),
    "dtype": (node("n", "AddV2", "a", "i", T=FLOAT), "input 'y' must be float32, not int32"),
    "frozen ref": (node("n", "AssignSub", "a", "a", T=FLOAT), "input 'ref' needs a variable"),
    "missing attribute": (node("n", "Neg", "a"), "attribute 'T' is missing"),
    "attribute's kind": (node("n", "LeakyRelu", "a", alpha=AttrValue(i=1)), "'alpha' must be of kind float"),
    "dtype not allowed": (node("n", "Sigmoid", "i", T=INT), "attribute 'T' must be .*, not int32"),
    "enum": (node("n", "BiasAdd", "a", "a", T=FLOAT, data_format=AttrValue(s=b"HWC")), "'NHWC' or 'NCHW', not 'HWC'"),
    "duplicate": (constant("a", 2.0), "duplicate name"),
    "control first": (node("n", "Neg", "^i", "a", T=FLOAT), r"'\^i' stands before the data input 'x'"),
    "cycle": (node("n", "Neg", "n", T=FLOAT), "cycle that is no loop: 'n' -> 'n'"),
    "missing function": (
        node("n", "PartitionedCall", "a", Tin=TYPES, Tout=TYPES, f=AttrValue(func={"name": "g"})),
        "attribute 'f' names the missing function 'g'",
    ),
    "colocation": (node("n", "NoOp", _class=AttrValue(list={"s": [b"loc:@b"]})), "names the missing node 'b'"),
    "no definition": (node("n", "Mystery", "a"), "op 'Mystery' has no definition"),
    "removed op": (node("n", "TopK", "a", T=FLOAT, k=AttrValue(i=1)), "ended with GraphDef version 7"),
}


def only_problem(source):
    (problem,) = tfinst.load(source).check()
    return problem


@pytest.mark.parametrize(("faulty", "message"), FAULTS.values(), ids=FAULTS)
def test_what_tensorflow_refuses_is_one_problem(faulty, message):
    graph_def = graph_of(constant("a", [1.0]), constant("i", [1]), faulty)
    with pytest.raises((ValueError, tf.errors.OpError)):
        evaluate(graph_def, faulty.name)
    problem = only_problem(graph_def)
    assert (problem.scope, problem.node) == ("", faulty.name)
    assert re.search(message, problem.message), problem


def test_an_unknown_attribute():
    problem = only_problem(graph_of(constant("a", 1.0), node("n", "LeakyRelu", "a", alhpa=AttrValue(f=0.5))))
    assert str(problem) == "node 'n': attribute 'alhpa' is unknown to LeakyRelu"


def test_problems_in_a_function():
    graph_def = Traced("function", lambda x: tf.negative(tf.sin(x, "sin"), "neg"), x=[]).original
    function = graph_def.library.function[0]
    next(node for node in function.node_def if node.name == "neg").input[0] = "sin:z:0"
    (key,) = function.ret
    function.ret[key] = "gone:output:0"
    name = function.signature.name
    assert tfinst.load(graph_def).check() == [
        (name, "neg", "input 'x' names 'sin:z:0', an output that 'sin' does not have"),
        (name, "gone", f"return {key!r} of function {name!r} names the missing node 'gone'"),
    ]


def test_a_signature_that_names_nothing():
    signature = v1.saved_model.build_signature_def(outputs={"y": v1.TensorInfo(name="gone:0")})
    problem = only_problem(v1.MetaGraphDef(graph_def=graph_of(constant("a", 1.0)), signature_def={"s": signature}))
    assert problem == ("", "gone", "output 'y' of signature 's' names the missing node 'gone'")


def test_functional_control_flow_gradients_and_datasets_are_no_problem():
    variable = tf.Variable(2.0)

    @tf.function
    def train(x):
        with tf.GradientTape() as tape:
            for _ in tf.range(3):
                x = x * variable if x > 0 else tf.switch_case(tf.constant(0), [lambda: -x, lambda: x])  # noqa: B023
        variable.assign_sub(tape.gradient(x, variable))
        return tf.data.Dataset.range(3).map(lambda n: n + 1).reduce(x, lambda total, n: total + 1)

    assert tfinst.load(train.get_concrete_function(tf.TensorSpec([]))).check() == []
