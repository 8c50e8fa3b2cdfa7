"""Edits of edges, names and attributes. Each result is run by TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

import tfinst
from tests.support.graphs import FLOAT, Traced, constant, graph_of, names, node, refused
from tests.support.models import evaluate, v1
from tfinst import nodes


def chain(x):
    return tf.square(tf.negative(tf.abs(x, "abs"), "neg"), "square")


def test_an_output_keeps_its_port(traced):
    case = traced(lambda x: tf.negative(tf.split(x, 2, name="split")[1], "neg"), x=[2])
    case.node("split").rename("halves")
    second = case.node("neg").x.source
    second.replace_uses(nodes.identity(second).output())
    case.node("neg").x.set(nodes.identity(case.node("neg").x).output())
    assert case.run(x=[1, 2]) == [-2]


def test_a_list_grows_past_a_control_input(traced):
    def compute(a):
        with tf.control_dependencies([tf.negative(a, "c")]):
            return tf.raw_ops.AddN(inputs=[a, a], name="sum")

    case = traced(compute, a=[])
    total = case.node("sum")
    total.inputs.set([case.input("a")] * 3)
    assert total.proto.input == ["a", "a", "a", "^c"] and total.attrs.N == 3
    assert case.run(a=1) == 3


def test_handles_follow_their_argument(traced):
    case = traced(lambda a: tf.concat([a, a, a], 0, name="concat"), a=[1])
    concat = case.node("concat")
    axis, values, last = concat.axis, concat.values, concat.values[2]
    values.set([[5], case.input("a")])
    concat.rename("joined")
    assert (axis.index, axis.constant(), len(values), axis.node.name) == (2, 0, 2, "joined")
    assert case.run(a=[1]) == [5, 1]
    with refused(case.model, "no longer has an item 2"):
        last.set([1.0])


def test_a_type_list_follows_its_inputs():
    model = tfinst.load(graph_of(constant("yes", True)))
    check = nodes.assert_(model.node("yes").output(), [1.5])
    check.data.set(["text", 2])
    assert check.attrs.T == [tf.string, tf.int32]
    assert evaluate(model.graph_def, check.name) is None


def test_a_list_that_another_argument_shares_keeps_its_length(traced):
    case = traced(lambda x: tf.dynamic_stitch([[0], [1]], [x, x], name="stitch"), x=[1])
    with refused(case.model, "input 'data' of 'stitch'.* must stay 2 long, as it shares attribute 'N' with 'indices'"):
        case.node("stitch").data.set([[1.0]])
    case.node("stitch").data.set([[7.0], case.input("x")])
    assert case.run(x=[1]) == [7, 1]


def test_insertion_leaves_the_new_nodes_ancestors_alone(traced):
    case = traced(chain, x=[])
    old = case.node("neg").y()
    old.replace_uses(nodes.add_v2(nodes.mul(old, 10).z(), old).z())
    assert case.run(x=1) == 121


def test_replacing_what_a_function_takes_and_returns():
    case = Traced("function", chain, x=[])
    (result,) = case.scope.returns.values()
    for old in (case.input("x"), result):
        old.replace_uses(nodes.add_v2(old, 1).z())
    assert case.run(x=2) == 10


def test_swapping_an_op_under_its_name(traced):
    case = traced(chain, x=[])
    old = case.node("square")
    new = nodes.mul(old.x, 3)
    old.y().replace_uses(new.z())
    old.remove()
    new.rename("square")
    assert case.node("square") == new and case.run(x=2) == -6


def test_control_edges_stay_on_the_old_node(traced):
    def compute(x):
        return tf.negative(tf.abs(x, "abs"), "neg")

    case = traced(compute, x=[])
    case.node("neg").control_inputs = [case.node("abs")]
    case.node("abs").y().replace_uses(4.0)
    assert names(case.node("neg").control_inputs) == ["abs"]
    with refused(case.model, "cannot remove 'abs'.* in use by a control input of 'neg'"):
        case.node("abs").remove()
    case.node("neg").control_inputs = []
    case.node("abs").remove()
    assert case.run(x=1) == -4


REFUSALS = {
    "dtype": (lambda n: n("neg").x.set(np.array(1, np.int64)), "input 'x' of 'neg'.* must be float32, not int64"),
    "value": (lambda n: n("neg").x.set("text"), "input 'x' of 'neg'.* cannot be that value"),
    "live tensor": (lambda n: n("neg").x.set(tf.constant(1.0)), "wanted an Output of this model"),
    "node for output": (lambda n: n("neg").x.set(n("abs")), r"is a node, not an output: use \.y\(\)"),
    "cycle": (lambda n: n("abs").x.set(n("square").y()), "input 'x' of 'abs'.* would make a cycle"),
    "own output": (lambda n: n("abs").x.set(n("abs").y()), "would make a cycle"),
    "control cycle": (lambda n: setattr(n("abs"), "control_inputs", [n("square")]), "would make a cycle"),
    "taken name": (lambda n: n("abs").rename("neg"), "the name 'neg' is taken"),
    "input's name": (lambda n: n("abs").rename("x"), "the name 'x' is taken"),
    "invalid name": (lambda n: n("abs").rename("a:0"), "'a:0' is no valid name"),
    "in use": (lambda n: n("abs").remove(), "cannot remove 'abs'.* in use by input 'x' of 'neg'"),
    "replacement's dtype": (lambda n: n("abs").y().replace_uses(np.array(1)), "must be float32, not int"),
    "dtype attribute": (lambda n: setattr(n("abs").attrs, "T", tf.int32), "'T' of 'abs'.* fixes a length or a dtype"),
    "builder's name": (lambda n: nodes.mul(n("abs").y(), 2, name="neg"), "the name 'neg' is taken"),
    "builder's attribute": (lambda n: nodes.bias_add(n("abs").y(), [1], data_format="X"), "'data_format' must be"),
    "builder's dtype": (lambda n: nodes.add_n([1, n("abs").y(), np.array(1)]), "input 'inputs' must be float32"),
    "plain for ref": (lambda n: nodes.assign(n("abs").y(), 1), "input 'ref' needs a variable"),
    "no scope": (lambda n: nodes.neg(1.0), "pass scope="),
    "no function": (lambda n: nodes.partitioned_call([n("abs").y()], Tout=[], f="g"), "has no function 'g'"),
}


@pytest.mark.parametrize(("edit", "message"), REFUSALS.values(), ids=REFUSALS)
def test_a_refused_edit_leaves_nothing_behind(traced, edit, message):
    case = traced(chain, x=[])
    with refused(case.model, message):
        edit(case.node)


def test_nodes_that_are_removed_or_from_elsewhere():
    case, other = Traced("function", chain, x=[]), Traced("function", chain, x=[])
    x = case.node("neg").x
    gone = nodes.sin(x)
    output, handle = gone.y(), gone.x
    gone.remove()
    for use in (lambda: x.set(output), lambda: handle.source, lambda: gone.rename("a"), gone.remove, output.consumers):
        with refused(case.model, "'Sin' .*was removed"):
            use()
    with refused(case.model, "is of another model"):
        x.set(other.node("abs").y())
    with refused(case.model, "'x' is in the main graph, another scope than function"):
        x.set(case.model.node("x").output())


def test_assigning_attributes(traced):
    case = traced(lambda x: tf.nn.leaky_relu(x * tf.constant(1.0, name="c"), name="leaky"), x=[])
    leaky = case.node("leaky")
    leaky.attrs.alpha = 0.5
    case.node("c").attrs.value = 4
    assert case.run(x=-1) == -2
    with refused(case.model, "'leaky'.* attribute 'alpha' must be a float, not 'big'"):
        leaky.attrs.alpha = "big"
    with pytest.raises(AttributeError):
        leaky.attrs.alhpa = 1
    with pytest.raises(AttributeError, match=r"use \.features\.set"):
        leaky.features = 1


def test_builders_convert_numbers_and_leave_defaults_out():
    model = tfinst.load(graph_of(constant("a", np.eye(2))))
    product = nodes.mat_mul([[1, 2]], model.node("a").output(), transpose_a=False, transpose_b=True, name="p")
    assert sorted(product.proto.attr) == ["T", "transpose_b"]
    assert nodes.const(value=3, dtype=tf.int64, scope=model.main).attrs.value.dtype == np.int64
    np.testing.assert_array_equal(evaluate(model.graph_def, "p:0"), np.array([[1.0, 2.0]]), strict=True)


def test_a_colocation_follows_a_rename_and_goes_with_its_node(traced):
    def compute(x):
        with v1.colocate_with(tf.constant(1.0, name="a")):
            return tf.negative(x, "neg")

    case = traced(compute, x=[])
    case.node("a").rename("b")
    assert case.node("neg").proto.attr["_class"].list.s == [b"loc:@b"] and case.run(x=1) == -1
    case.model.prune(keep=["result"])
    assert "b" not in names(case.scope.nodes())
    assert "_class" not in case.node("neg").proto.attr and case.run(x=1) == -1


def test_a_control_return_follows_a_rename():
    def compute(x):
        tf.raw_ops.Assert(condition=x > 0, data=[x], name="positive")
        return x

    case = Traced("function", compute, x=[])
    case.node("NoOp").control_inputs = []
    with refused(case.model, "in use by control return"):
        case.node("positive").remove()
    case.node("positive").rename("guard")
    case.model.prune(keep=["result"])
    assert case.run(x=1) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="guard"):
        case.run(x=-1)


def test_an_op_with_no_definition_survives_edits_around_it():
    mystery = node("m", "Mystery", "a", "^b", mode=AttrValue(s=b"x"))
    model = tfinst.load(graph_of(constant("a", 1.0), constant("b", 2), mystery, node("n", "Neg", "m:2", T=FLOAT)))
    model.node("m").rename("m2")
    model.node("b").rename("b2")
    for old in (model.node("a").output(), model.node("n").x.source):
        old.replace_uses(nodes.identity(old, name=f"after_{old.node.name}").output())
    model.prune(keep=["n"])
    assert model.node("m2").proto == node("m2", "Mystery", "after_a", "^b2", mode=AttrValue(s=b"x"))
    assert model.node("after_m2").proto == node("after_m2", "Identity", "m2:2", T=FLOAT)


def test_a_broken_graph_can_be_repaired():
    loop = node("p", "Neg", "q", T=FLOAT), node("q", "Neg", "p", T=FLOAT)
    model = tfinst.load(graph_of(constant("a", 2.0), constant("a", 3.0), *loop, node("n", "Mul", "gone", "q", T=FLOAT)))
    assert len(model.check()) == 3
    second = model.nodes()[1]
    second.rename("b")
    model.node("p").x.set(model.node("a").output())
    model.node("n").x.set(second.output())
    assert model.check() == [] and evaluate(model.graph_def, "n:0") == 6


def test_deleting_attributes(traced):
    case = traced(
        lambda x: tf.shape(tf.reduce_sum(x, 0, keepdims=True, name="sum"), tf.int64), x=[None], add_shapes=True
    )
    total = case.node("sum")
    total.proto.attr["stray"].i = 1
    del total.attrs.stray, total.attrs.keep_dims, total.attrs.keep_dims, total.attrs.Tidx
    assert set(total.proto.attr) == {"T"} and total.output().shape != [1]
    with refused(case.model, "attribute 'T' of 'sum'.* has no default"):
        del total.attrs.T
    with pytest.raises(AttributeError, match="did you mean 'keep_dims'"):
        del total.attrs.keepdims
    case = traced(lambda x: tf.raw_ops.Shape(input=x, out_type=tf.int64, name="shape"), x=None)
    with refused(case.model, "fixes a length or a dtype"):
        del case.node("shape").attrs.out_type


def test_setting_a_device(traced):
    case = traced(chain, x=[])
    case.model.set_device(case.node("neg"), "/device:GPU:7")
    with pytest.raises(tf.errors.InvalidArgumentError, match="GPU:7"):
        case.run(x=2)
    with refused(case.model, "'neg'.*'/gpu:one' is no device name"):
        case.model.set_device(case.node("neg"), "/gpu:one")
    case.model.set_device(case.node("neg"), None)
    assert case.run(x=2) == 4


def test_a_whole_list_is_one_edge():
    def compute(x):
        return tf.concat(tf.split(x, 3, name="s"), 0, name="c")

    original = Traced("function", compute, x=[3]).original
    (concat,) = (proto for proto in original.library.function[0].node_def if proto.name == "c")
    concat.input[:3] = ["s:output"]
    model = tfinst.load(original)
    (split,), (joined,) = model.find(nodes.SplitNode), model.find(nodes.ConcatV2Node)
    assert joined.values.sources == split.output() and joined.axis.constant() == 0
    assert split.output()[2].consumers() == [joined.values[2]] and model.graph_def == original
    split.output()[1].replace_uses([7.0])
    split.rename("parts")
    assert evaluate(model.graph_def, "result:0", {"x:0": [1, 2, 3]}).tolist() == [1, 7, 3]


def test_a_functions_caller_may_set_a_length():
    count = AttrValue(placeholder="N")
    body = [
        constant("axis", 0),
        node("s", "Split", "axis:output:0", "x", T=FLOAT, num_split=count),
        node("sum", "AddN", "s:output", T=FLOAT, N=count),
    ]
    signature = {"name": "Fold", "attr": [{"name": "N", "type": "int"}]}
    signature |= {"input_arg": [{"name": "x", "type": 1}], "output_arg": [{"name": "y", "type": 1}]}
    graph_def = graph_of(constant("c", [1.0, 2.0]), node("y", "Fold", "c", N=AttrValue(i=2)))
    graph_def.library.function.add(signature=signature, node_def=body, ret={"y": "sum:sum:0"})
    model = tfinst.load(graph_def)
    (total,) = model.find(nodes.AddNNode)
    (whole,) = total.inputs.sources
    assert whole.node.name == "s" and whole.consumers(nodes.AddNNode, nodes.NegNode) == [total]
    with refused(model, "its caller sets the lengths"):
        total.inputs.set([1.0])
    whole.node.rename("parts")
    assert evaluate(model.graph_def, "y:0").tolist() == [3]


@pytest.mark.parametrize(
    ("dtype", "fits", "too_much"),
    [(tf.uint8, 255, 256), (tf.uint64, 0, -1), (tf.int32, [1, -(2**31)], [1, 2**31]), (tf.float16, -np.inf, 1e6)],
)
def test_a_value_that_does_not_fit_its_dtype(dtype, fits, too_much):
    model = tfinst.load(graph_of(node("start", "NoOp")))
    const = nodes.const(value=fits, dtype=dtype, scope=model.main)
    add = nodes.add_v2(const.output(), fits)
    for edit in (
        add.y.set,
        const.output().replace_uses,
        lambda value: nodes.add_v2(add.z(), value),
        lambda value: setattr(const.attrs, "value", value),
        lambda value: nodes.const(value=value, dtype=dtype, scope=model.main),
    ):
        with refused(model, f"does not fit {dtype.name}"):
            edit(too_much)
    assert add.y.constant().tolist() == fits
