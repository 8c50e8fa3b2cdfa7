import pytest
import tensorflow as tf

import tfinst
from tests.support.graphs import Traced, names
from tests.support.models import evaluate, served, v1
from tfinst import nodes


@pytest.mark.parametrize(
    "keep", [lambda y: ["y"], lambda y: ["y:0"], lambda y: "y", lambda y: [y], lambda y: iter([y.output()])]
)
def test_a_kept_name_stays(graph, keep):
    x = v1.placeholder(tf.float32, name="x")
    tf.identity(tf.negative(x, "neg"), "y"), tf.sin(x)
    model = tfinst.load(graph)
    model.prune(keep(model.node("y")))
    assert names(model.nodes()) == ["x", "neg", "y"]
    assert evaluate(model.graph_def, "y:0", {"x:0": 1}) == -1


@pytest.mark.parametrize(("keep", "message"), [((), "no signature"), (["reslt"], "did you mean 'result'")])
def test_pruning_needs_something_to_keep(keep, message):
    case = Traced("main", tf.sin, x=[])
    with pytest.raises(tfinst.EditError, match=message):
        case.model.prune(keep)
    assert case.model.graph_def == case.original


def test_the_functions_that_are_needed_stay(graph):
    x = v1.placeholder(tf.float32, [], "x")
    inner = tf.function(lambda x: (tf.cos(x), -x)[1])
    tf.identity(tf.function(lambda x: inner(x) * 2)(x), "y"), tf.function(tf.sin)(x)
    model = tfinst.load(graph)
    (sin,) = model.find(nodes.SinNode)
    model.prune(["y"])
    assert len(model.functions) == len(model.graph_def.library.function) == 2
    assert model.find(nodes.SinNode, nodes.CosNode) == []
    assert model.graph_def.versions == graph.graph_def_versions
    assert evaluate(model.graph_def, "y:0", {"x:0": 1}) == -2
    with pytest.raises(tfinst.EditError, match="was removed"):
        nodes.no_op(scope=sin.scope)


def test_variables_assets_tables_and_constants_of_a_saved_model(tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    module = tf.Module()
    module.scale, module.shift = tf.Variable(3.0), tf.constant([10.0] * 200)
    initializer = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1)
    module.table = tf.lookup.StaticHashTable(initializer, -1)
    module.f = tf.function(
        lambda word: {"y": tf.cast(module.table[word], tf.float32) * module.scale + module.shift},
        input_signature=[tf.TensorSpec([], tf.string, "word")],
    )
    tf.saved_model.save(module, tmp_path / "in", module.f)
    model = tfinst.load(tmp_path / "in")
    for number, found in enumerate(model.nodes()):
        found.rename(f"n{number}")
    (shift,) = (const for const in model.main.find(nodes.ConstNode) if const.attrs.value.shape == (200,))
    shift.output().replace_uses([20.0] * 200)
    model.prune()
    model.save(tmp_path / "out")
    assert shift not in model.nodes()

    loaded = tf.saved_model.load(tmp_path / "out")
    assert loaded.f(tf.constant("b"))["y"][0] == 23
    with served(tmp_path / "out") as (session, meta_graph):
        signature = meta_graph.signature_def["serving_default"]
        assert session.run(signature.outputs["y"].name, {signature.inputs["word"].name: "b"})[0] == 23


def test_a_custom_gradient_survives(tmp_path):
    @tf.custom_gradient
    def steep(x):
        return tf.identity(x), lambda grad: grad * 5

    module = tf.Module()
    module.f = tf.function(steep, input_signature=[tf.TensorSpec([])])
    tf.saved_model.save(module, tmp_path, module.f)
    model = tfinst.load(tmp_path)
    model.prune()
    model.save(tmp_path, overwrite=True)
    x = tf.Variable(1.0)
    loaded = tf.saved_model.load(tmp_path)
    with tf.GradientTape() as tape:
        y = loaded.f(x)
    assert tape.gradient(y, x) == 5


def test_a_dropped_collection_no_longer_keeps_its_nodes(graph):
    v1.add_to_collection("losses", tf.sin(tf.identity(1.0, "y"), "loss"))
    model = tfinst.load(v1.train.export_meta_graph())
    model.prune(["y"])
    with pytest.raises(tfinst.EditError, match="in use by collection 'losses'"):
        model.node("loss").remove()
    with pytest.raises(tfinst.EditError, match="did you mean 'losses'"):
        model.drop_collection("loses")
    model.drop_collection("losses")
    model.prune(["y"])
    assert model.collections == [] and model.find(nodes.SinNode) == []
