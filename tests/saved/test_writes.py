"""A write takes effect or raises, copies are independent, and several threads may read."""

import copy
import gc
import inspect
import operator
import pickle
import random
import sys
import typing
from concurrent.futures import ThreadPoolExecutor

import pytest
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

import tfinst
from tests.support.graphs import FLOAT, Traced, constant, graph_of, names, node
from tests.support.models import evaluate
from tests.support.serving import export, results
from tfinst import nodes, saved

COPIES = {"deepcopy": copy.deepcopy, "copy": copy.copy, "pickle": lambda model: pickle.loads(pickle.dumps(model))}


def chain(size):
    links = (node(f"n{number}", "Identity", f"n{number - 1}", T=FLOAT) for number in range(1, size))
    return tfinst.load(graph_of(constant("n0", 1.0), *links))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    module = tf.Module()
    module.v = tf.Variable(3.0)
    return export(tmp_path_factory.mktemp("model"), lambda x: {"y": tf.nn.relu(x * module.v)}, module, x=[])


@pytest.mark.parametrize("make_copy", COPIES.values(), ids=COPIES)
def test_a_copy_is_independent(folder, tmp_path, make_copy):
    def negate(model):
        for relu in model.find(nodes.ReluNode):
            relu.activations().replace_uses(nodes.neg(relu.activations()).y())

    model = tfinst.load(folder)
    negate(model)
    other = make_copy(model)
    negate(other)
    for name, edited, wanted in (("first", model, -6), ("second", other, 6)):
        edited.save(tmp_path / name)
        assert results(tmp_path / name, x=2.0) == [{"y": wanted}] * 2


def test_views_are_copied_with_their_model(traced):
    case = traced(lambda x: tf.add_n([x, tf.negative(x, "neg")], "sum"), x=[])
    case.model.set_signature("s", {"x": case.model.main.output("x")}, {"y": case.model.main.output("result")})
    total = case.node("sum")
    views = (
        case.model,
        case.model.signatures["s"],
        total,
        total.inputs,
        total.inputs[1],
        case.node("neg").x,
        case.input("x"),
    )
    model, signature, total, inputs, second, only, x = copy.deepcopy(views)
    assert inputs == total.inputs and x.consumers() == [only, inputs[0]]
    second.set(x)
    assert evaluate(model.graph_def, signature.outputs["y"].name, {"x:0": 1}) == 2 and case.run(x=1) == 0


def test_no_attribute_takes_a_write_that_would_be_dropped(folder):
    model = tfinst.load(folder)
    relu = model.find(nodes.ReluNode)[0]
    signature = model.signatures["serving_default"]
    for view in (model, relu.scope, signature, relu, saved.Node(relu), relu.attrs, relu.features, relu.activations()):
        public = {name for name in dir(view) if not name.startswith("_")} - {"control_inputs", "control_returns"}
        for name in public | {"device", "op_type"}:
            with pytest.raises((AttributeError, tfinst.EditError)):
                setattr(view, name, "Tanh")
    with pytest.raises(tfinst.Error, match="set_device"):
        relu.device = "/cpu:0"


def test_no_mapping_takes_a_write(folder):
    model = tfinst.load(folder)
    relu = model.find(nodes.ReluNode)[0]
    signature = model.signatures["serving_default"]
    mappings = [model.functions, model.signatures, signature.inputs, signature.outputs]
    for mapping in (*mappings, relu.scope.arguments, relu.scope.returns):
        key = next(iter(mapping))
        for write in (
            operator.methodcaller("__setitem__", key, None),
            operator.methodcaller("__delitem__", key),
            operator.methodcaller("update", {key: None}),
            operator.methodcaller("pop", key),
            operator.methodcaller("clear"),
        ):
            with pytest.raises(tfinst.EditError, match="read-only"):
                write(mapping)
        assert copy.copy(mapping).pop(key) is mapping[key]


def test_written_output_shapes_stay():
    case = Traced("function", lambda x: tf.cond(x[0] > 0, lambda: x, lambda: -x), x=[None])
    (branch,) = case.model.find(nodes.StatelessIfNode)
    branch.attrs.output_shapes = [[2]]
    assert case.run(x=[1, 2]) == [1, 2] and branch.attrs.output_shapes == [[2]]
    given = {name: getattr(branch.attrs, name) for name in ("Tout", "then_branch", "else_branch", "output_shapes")}
    assert nodes.if_(branch.cond, branch.input, **given).attrs.output_shapes == [[2]]
    branch.input[0].set([1.0, 2.0, 3.0])
    assert branch.attrs.output_shapes[0].rank is None and case.run(x=[1]) == [1, 2, 3]


def test_threads_read_what_one_thread_reads():
    def edited():
        model = chain(600)
        for link in model.find(nodes.IdentityNode)[::2]:
            link.output().replace_uses(link.input)
            link.remove()
        return model

    def read(model):
        return model.graph_def, [names(use.node for use in link.output().consumers()) for link in model.nodes()]

    wanted, interval = read(edited()), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(3) as pool:
            for _ in range(5):
                assert list(pool.map(read, [edited()] * 3)) == [wanted] * 3
    finally:
        sys.setswitchinterval(interval)


def test_the_garbage_collector_is_left_alone(monkeypatch):
    for name in ("disable", "enable", "freeze", "set_threshold"):
        monkeypatch.delattr(gc, name)
    assert len(chain(3).find(nodes.IdentityNode)) == 2


READS = (
    lambda model: [link.input.source.name for link in model.find(nodes.IdentityNode)],
    lambda model: [sorted(names(use.node for use in link.output().consumers())) for link in model.nodes()],
    lambda model: [list(link.proto.input) for link in model.nodes()],
    lambda model: names(model.main.sinks()),
    lambda model: list(map(repr, model.nodes())),
    lambda model: model.graph_def,
)


@pytest.mark.parametrize("seed", range(24))
def test_edges_that_are_put_off_read_as_if_written_at_once(seed):
    """The edges of replaced nodes are written late. Reading a model's graph after each edit writes them at once."""
    chance, late, prompt = random.Random(seed), chain(12), chain(12)
    for old in range(10, 0, -1):
        new = old - 1 if chance.random() < 0.8 else chance.randrange(12)
        for model in (late, prompt):
            model.node(f"n{old}").output().replace_uses(model.node(f"n{new}").output())
        _ = prompt.graph_def
    read = READS[seed % len(READS)]
    assert read(late) == read(prompt) and late.check() == []


@pytest.mark.parametrize(
    "tensor",
    [
        {"dtype": "DT_VARIANT", "variant_val": [{"type_name": "tensorflow::TensorList"}]},
        {"dtype": "DT_RESOURCE", "resource_handle_val": [{"name": "v"}]},
        {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 2}]}, "tensor_content": b"abc"},
    ],
    ids=["variant", "resource", "damaged"],
)
def test_a_constant_with_no_array(tensor):
    value, dtype = AttrValue(tensor=tensor), AttrValue(type=tensor["dtype"])
    model = tfinst.load(graph_of(node("c", "Const", value=value, dtype=dtype), node("i", "Identity", "c", T=dtype)))
    assert model.node("i").input.constant() is None
    with pytest.raises(tfinst.Error, match="'value'"):
        _ = model.node("c").attrs.value


@pytest.mark.parametrize("name", saved.__all__)
def test_annotations_resolve(name):
    found = getattr(saved, name)
    members = [value for key, value in inspect.getmembers(found) if not key.startswith("_")]
    functions = [found, *(getattr(member, "fget", member) for member in members)]
    for function in filter(inspect.isfunction, functions):
        assert typing.get_type_hints(function).keys() == function.__annotations__.keys()
