import re
import shutil

import pytest
import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.saved_model.nested_structure_coder import NotEncodableError

import tfinst
from tests.support import models, serving
from tests.support.graphs import FLOAT, INT, Traced, constant, graph_of, node
from tests.support.models import evaluate, v1

TYPES = AttrValue(list={"type": [1]})


ASSET_URL = "type.googleapis.com/tensorflow.AssetFileDef"
INIT = "__saved_model_init_op"


def const(**tensor):
    return node("n", "Const", dtype=FLOAT, value=AttrValue(tensor=tensor))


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
    "space in a name": (node("a b", "NoOp"), "'a b' is no valid name"),
    "reserved name": (node("_n", "NoOp"), "'_n' is no valid name"),
    "device": (v1.NodeDef(name="n", op="NoOp", device="/gpu:first"), "'/gpu:first' is no device name"),
    "constant's dtype": (const(dtype="DT_INT32"), "attribute 'value' must be float32, not int32"),
    "constant's size": (const(dtype="DT_FLOAT", tensor_content=b"12"), "a tensor of 2 bytes, which is no float32"),
    "no dtype": (node("n", "Placeholder", dtype=AttrValue(type=0)), "attribute 'dtype' cannot be dtype 0"),
    "ref dtype": (node("n", "Placeholder", dtype=AttrValue(type=101)), "attribute 'dtype' cannot be float32_ref"),
    "saved shapes": (node("n", "Neg", "a", T=FLOAT, _output_shapes=AttrValue(list={})), "0 shapes for 1 outputs"),
    "colocation's kind": (node("n", "NoOp", _class=AttrValue(i=1)), "attribute '_class' must be of kind"),
    "removed op": (node("n", "TopK", "a", T=FLOAT, k=AttrValue(i=1)), "ended with GraphDef version 7"),
}


def only_problem(source):
    (problem,) = tfinst.load(source).check()
    return problem


@pytest.mark.parametrize(("faulty", "message"), FAULTS.values(), ids=FAULTS)
def test_what_tensorflow_refuses_is_one_problem(faulty, message):
    graph_def = graph_of(constant("a", [1.0]), constant("i", [1]), faulty)
    with pytest.raises((ValueError, TypeError, tf.errors.OpError)):
        evaluate(graph_def, faulty.name)
    problem = only_problem(graph_def)
    assert (problem.scope, problem.node) == ("", faulty.name)
    assert re.search(message, problem.message), problem


def add_twin(graph_def, function, call):
    graph_def.library.function.append(function)
    graph_def.library.function[-1].node_def[0].op = "Abs"


def name_as_an_op(graph_def, function, call):
    function.signature.name = call.attr["f"].func.name = "Sin"


def feed_an_int(graph_def, function, call):
    graph_def.node.append(constant("i", 1))
    call.input[0], call.attr["Tin"].list.type[0] = "i", INT.type


def loop_with_no_start(graph_def, function, call):
    merge = node("merge", "Merge", "next", T=FLOAT, N=AttrValue(i=1))
    graph_def.node.extend([merge, node("next", "NextIteration", "merge", T=FLOAT)])


def read_as_an_int(graph_def, function, call):
    variable = node("v", "VarHandleOp", dtype=FLOAT, shape=AttrValue(shape={}))
    graph_def.node.extend([variable, node("read", "ReadVariableOp", "v", dtype=INT)])


# Each changes a graph that calls one function.
GRAPH_FAULTS = {
    "min_consumer is 100000": lambda graph_def, *_: setattr(graph_def.versions, "min_consumer", 100_000),
    "among the graph's bad_consumers": lambda graph_def, *_: graph_def.versions.bad_consumers.append(
        tf.version.GRAPH_DEF_VERSION
    ),
    "duplicate name: another function": add_twin,
    "duplicate name: an op": name_as_an_op,
    "takes 'x' as float32, not int32 as attribute 'Tin' says": feed_an_int,
    "takes 1 tensor, not 0": lambda _, __, call: (call.input.pop(), call.attr["Tin"].list.type.pop()),
    "attribute 'f' names no function": lambda _, __, call: call.attr["f"].func.ClearField("name"),
    "gradients names the missing function 'g'": lambda graph_def, function, _: graph_def.library.gradient.add(
        function_name=function.signature.name, gradient_func="g"
    ),
    "is its own gradient": lambda graph_def, function, _: graph_def.library.gradient.add(
        function_name=function.signature.name, gradient_func=function.signature.name
    ),
    "waits for 'next', the next iteration": loop_with_no_start,
    "must be float32, as the variable 'v' is": read_as_an_int,
}


@pytest.mark.parametrize(("message", "damage"), GRAPH_FAULTS.items(), ids=GRAPH_FAULTS)
def test_faults_of_the_whole_graph_and_its_library(message, damage):
    graph_def = Traced("function", lambda x: -x, x=[]).original
    damage(graph_def, graph_def.library.function[0], graph_def.node[1])
    with pytest.raises((ValueError, tf.errors.OpError)):
        evaluate(graph_def, "result:0", {"x:0": 1.0})
    assert message in str(only_problem(graph_def))


def test_a_function_that_is_there_twice_alike_is_no_problem():
    graph_def = Traced("function", lambda x: -x, x=[]).original
    graph_def.library.function.append(graph_def.library.function[0])
    assert evaluate(graph_def, "result:0", {"x:0": 1.0}) == -1 and tfinst.load(graph_def).check() == []


def test_the_installed_definition_counts_and_not_the_models_own():
    meta_graph = v1.MetaGraphDef(graph_def=graph_of(constant("a", 1.0), node("n", "Neg", "a", "a", T=FLOAT)))
    args = [{"name": name, "type_attr": "T"} for name in "xyz"]
    meta_graph.meta_info_def.stripped_op_list.op.add(
        name="Neg", input_arg=args[:2], output_arg=args[2:], attr=[{"name": "T", "type": "type"}]
    )
    with pytest.raises(ValueError), tf.Graph().as_default():
        v1.train.import_meta_graph(meta_graph)
    assert "is (x, y) -> (z) in this model, but (x) -> (y) in TensorFlow" in only_problem(meta_graph).message


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    (folder / "words.txt").write_text("word")
    module = tf.Module()
    module.v = tf.Variable(3.0)
    module.table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(str(folder / "words.txt"), tf.string, -2, tf.int64, -1), 0
    )
    module.f = tf.function(
        lambda x: tf.multiply(tf.sin(x, "sin"), module.v, "mul"), [tf.TensorSpec([])], autograph=False
    )
    tf.saved_model.save(module, folder / "model", module.f)
    return folder / "model"


def in_graph(change):
    def damage(folder):
        saved_model = models.read(folder)
        meta_graph = saved_model.meta_graphs[0]
        library = meta_graph.graph_def.library
        change(meta_graph, next(each for each in library.function if each.node_def[0].name == "sin"))
        (folder / "saved_model.pb").write_bytes(saved_model.SerializeToString())

    return damage


def spell_short(meta_graph, function):
    next(each for each in function.node_def if each.name == "mul").input[0] = "sin:y"


def recur(meta_graph, function):
    function.node_def[0].attr["_again"].func.name = function.signature.name


def the_function(meta_graph):
    return next(saved.function for saved in meta_graph.object_graph_def.nodes if saved.HasField("function"))


def clear_an_argument_list(meta_graph, _):
    bare = next(saved for saved in meta_graph.object_graph_def.nodes if saved.HasField("bare_concrete_function"))
    bare.bare_concrete_function.function_spec.fullargspec.named_tuple_value.values[0].ClearField("value")


def set_field(message_of, field, value):
    return in_graph(lambda meta_graph, _: setattr(message_of(meta_graph), field, value))


def saver(meta_graph):
    return meta_graph.saver_def


def init_op(meta_graph):
    return meta_graph.signature_def[INIT].outputs[INIT]


def variable_s_link(meta_graph):
    return next(child for child in meta_graph.object_graph_def.nodes[0].children if child.local_name == "v")


def other_checkpoint(folder):
    tf.train.Checkpoint(w=tf.Variable(1.0)).write(str(folder / "variables" / "variables"))


SAVED_MODEL_FAULTS = {
    "needs weights, but .* has no variables/variables.index": lambda folder: shutil.rmtree(folder / "variables"),
    "index is missing, damaged": lambda folder: (folder / "variables" / "variables.index").write_text("version 1"),
    r"variables.data-\* is missing": lambda folder: next(folder.glob("variables/*.data*")).unlink(),
    "the saver restores 'v/.*does not hold": other_checkpoint,
    "needs an asset, but .* has no assets/words.txt": lambda folder: shutil.rmtree(folder / "assets"),
    "reads 'sin:y' only when it is spelt with an index": in_graph(spell_short),
    "is recursive": in_graph(recur),
    "there twice": in_graph(lambda meta_graph, function: meta_graph.graph_def.library.function.append(function)),
    "names the missing object 99": in_graph(
        lambda meta_graph, _: meta_graph.object_graph_def.nodes[0].children.add(node_id=99, local_name="gone")
    ),
    "captures the missing object 99": in_graph(
        lambda meta_graph, function: meta_graph.object_graph_def.concrete_functions[
            function.signature.name
        ].bound_inputs.append(99)
    ),
    "the saver names no save op": set_field(saver, "save_tensor_name", ""),
    "the restore op needs the placeholder": set_field(saver, "restore_op_name", "serving_default_x"),
    "the init op needs the placeholder": set_field(init_op, "name", "serving_default_x"),
    "names no init op": set_field(init_op, "name", ""),
    "names for the variable .* lead to nothing": set_field(variable_s_link, "local_name", "other"),
    "object .* lacks part of its Python signature": in_graph(
        lambda meta_graph, _: the_function(meta_graph).ClearField("function_spec")
    ),
    "object graph lacks part of its Python signature": in_graph(clear_an_argument_list),
    "function .* lacks part of its Python signature": in_graph(
        lambda meta_graph, function: meta_graph.object_graph_def.concrete_functions[function.signature.name].ClearField(
            "output_signature"
        )
    ),
    "refuses a function with the attribute '_other'": in_graph(
        lambda _, function: function.attr["_other"].CopyFrom(FLOAT)
    ),
    "the saver names no restore op": in_graph(lambda meta_graph, _: meta_graph.saver_def.ClearField("restore_op_name")),
}


@pytest.mark.parametrize(("message", "damage"), SAVED_MODEL_FAULTS.items(), ids=SAVED_MODEL_FAULTS)
def test_what_a_saved_models_loaders_refuse(exported, message, damage, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "model")
    assert tfinst.load(folder).check() == []
    damage(folder)
    with pytest.raises((ValueError, LookupError, AssertionError, tf.errors.OpError, OSError, NotEncodableError)):
        tf.saved_model.load(folder)
        with models.served(folder):
            pass
    assert re.search(message, str(only_problem(folder)))


def feed_an_asset_to_a_float(collections):
    collections["legacy_init_op"].node_list.value.append("y")
    collections["saved_model_assets"].any_list.value.add().Pack(AssetFileDef(filename="a", tensor_info={"name": "y:0"}))


@pytest.mark.parametrize(
    ("message", "damage"),
    [
        (
            "is no AssetFileDef",
            lambda found: found["saved_model_assets"].any_list.value.add(type_url=ASSET_URL, value=b"\xff"),
        ),
        ("is a path, but is fed to 'y:0', which is float32", feed_an_asset_to_a_float),
        ("must name one init op, not 2", lambda found: found["legacy_init_op"].node_list.value.extend(["y", "y"])),
    ],
)
def test_a_version_1_model_s_collections(message, damage, tmp_path):
    saved_model = SavedModel(
        meta_graphs=[{"graph_def": graph_of(constant("y", 1.0)), "meta_info_def": {"tags": ["serve"]}}]
    )
    assert tfinst.load(saved_model).check() == []
    damage(saved_model.meta_graphs[0].collection_def)
    (tmp_path / "saved_model.pb").write_bytes(saved_model.SerializeToString())
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets" / "a").touch()
    with pytest.raises((RuntimeError, ValueError, DecodeError)), models.served(tmp_path):
        pass
    assert message in str(only_problem(tmp_path))


def test_a_signature_on_a_graph_that_is_not_frozen(graph, tmp_path):
    v1.Variable(2.0, name="v").read_value()
    model = tfinst.load(graph)
    model.set_signature("serving_default", outputs={"y": model.main.output("Identity")})
    model.save(tmp_path / "model")
    with pytest.raises(tf.errors.FailedPreconditionError):
        serving.in_version_1(tmp_path / "model", {})
    assert model.check() == [only_problem(tmp_path / "model")]
    assert "needs the variable 'v', but the model has no checkpoint" in model.check()[0].message


def test_a_model_that_lacks_the_weights_it_was_loaded_with(exported, tmp_path):
    messages = [problem.message for problem in tfinst.load(models.read(exported)).check()]
    assert (
        "the model needs weights, but it was loaded from no folder, so it has no variables/variables.index" in messages
    )
    model = tfinst.load(shutil.copytree(exported, tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    (problem,) = model.check()
    assert str(problem).endswith("has gone since the model was loaded")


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
