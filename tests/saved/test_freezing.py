"""`Model.freeze`. The expected values come from serving the model before it is frozen."""

import functools
import shutil

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import function

import tfinst
from tests.support import models, serving
from tests.support.graphs import FLOAT, graph_of, node
from tests.support.models import v1
from tests.support.serving import KEY, assert_serves, export, holding, save_version_1
from tfinst import nodes
from tfinst.errors import EditError, NotFoundError
from tfinst.nodes import ConstNode, GatherV2Node, MatMulNode, ReluNode

X = tf.TensorSpec([None, 2], name="x")
FEEDS = {"x": np.float32([[1, -2], [0.5, 3]])}
WEIGHTS = np.float32([[1, 2], [-3, 4]])
STATE = {"VarHandleOp", "VariableV2", "ReadVariableOp", "RestoreV2"}


def op_types(model):
    return [node.op_type for node in model.nodes()]


def by_name(model):
    return {node.name: node for node in model.graph_def.node}


def frozen_alike(folder, feeds=FEEDS, key=KEY, **options):
    frozen = tfinst.load(folder).freeze(key)
    assert frozen.check() == [] and not STATE.intersection(op_types(frozen))
    frozen.save(folder.with_name("frozen"))
    assert_serves(folder.with_name("frozen"), feeds, serving.in_version_1(folder, feeds, key), key, **options)
    return frozen


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    w = tf.Variable(WEIGHTS, name="w")
    layer = tf.function(lambda x: tf.nn.relu(x @ w), experimental_attributes={"_noinline": True})
    return export(tmp_path_factory.mktemp("dense") / "model", lambda x: {"y": layer(layer(x))}, holding(w=w), x=X)


def test_one_flat_graph_with_the_same_signature(dense):
    frozen = frozen_alike(dense)
    assert not frozen.functions and list(frozen.signatures) == [KEY]
    assert [product.b.producer(ConstNode).name for product in frozen.find(MatMulNode)] == ["w", "w"]
    assert not any(node.control_inputs for node in frozen.nodes())
    before, after = models.meta_graph(dense), models.meta_graph(dense.with_name("frozen"))
    assert after.signature_def[KEY] == before.signature_def[KEY] and not after.HasField("object_graph_def")
    assert by_name(frozen.freeze()) == by_name(frozen)


def test_edits_are_included_and_the_model_is_as_it_was(dense, tmp_path):
    model = tfinst.load(dense)
    for relu in model.find(ReluNode):
        relu.activations().replace_uses(nodes.tanh(relu.features).y())
    before = model.graph_def
    model.freeze().save(tmp_path / "frozen")
    assert model.graph_def == before
    assert_serves(tmp_path / "frozen", FEEDS, {"y": np.tanh(np.tanh(FEEDS["x"] @ WEIGHTS) @ WEIGHTS)})


def test_a_function_that_an_edit_made_stateful_is_inlined(tmp_path):
    inner = tf.function(tf.nn.relu)
    model = tfinst.load(export(tmp_path / "model", lambda x: {"y": inner(x), "z": inner(x)}, x=[8]))
    for relu in model.find(ReluNode):
        relu.activations().replace_uses(nodes.random_uniform([8], dtype=tf.float32, scope=relu.scope).output())
    frozen = model.freeze()
    assert frozen.check() == [] and not frozen.functions
    frozen.save(tmp_path / "frozen")
    assert all(side["y"] != side["z"] for side in serving.results(tmp_path / "frozen", x=[1.0] * 8))


def test_a_call_whose_effect_nothing_waits_for(tmp_path):
    @tf.function(autograph=False)
    def checked(x, limit):
        tf.Assert(tf.reduce_max(x) < limit, ["too large"])
        return -x

    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, X.shape)
        save_version_1(tmp_path / "model", session, {"x": x}, {"y": checked(x, tf.constant(9.0)) * 2})
    frozen_alike(tmp_path / "model")
    with pytest.raises(tf.errors.InvalidArgumentError, match="too large"):
        serving.in_version_1(tmp_path / "frozen", {"x": [[10, 0]]})


def test_the_caller_s_graph_and_scopes_play_no_part(dense, graph, capfd):
    expected = tfinst.load(dense).freeze().graph_def
    with tf.name_scope("outer"), tf.device("/job:elsewhere"):
        assert tfinst.load(dense).freeze().graph_def == expected
    assert graph.get_operations() == [] and capfd.readouterr() == ("", "")


def in_branches(x, w, ids):
    chosen = tf.cond(x[0, 0] > 0, lambda: x @ w, lambda: x - w)
    return tf.switch_case(ids[1], [lambda: chosen, lambda: chosen + tf.gather(w, ids)])


def in_loops(x, w, ids):
    inner = tf.function(lambda y: tf.while_loop(lambda z: z[0, 0] < w[0, 1], lambda z: [z + tf.abs(w)], [y])[0])
    return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, inner(y) * tf.gather(w, ids)), (0, x))[1]


def in_every_read(x, w, ids):
    shape = tf.cast(tf.raw_ops.VariableShape(input=w.handle), tf.float32)
    rows = tf.raw_ops.ResourceGather(resource=w.handle, indices=ids[:, None], dtype=w.dtype, batch_dims=1)
    return x * shape + rows + w.gather_nd([ids]) + tf.cast(w.is_initialized(), tf.float32)


def in_a_compiled_function(x, w, ids):
    compiled = tf.function(lambda y: y @ w + tf.gather(w, ids), jit_compile=True)
    return compiled(compiled(x))


def through_a_returned_handle(x, w, ids):
    handle = tf.cond(x[0, 0] > 0, lambda: tf.identity(w.handle), lambda: tf.identity(w.handle))
    return x @ tf.raw_ops.ReadVariableOp(resource=tf.identity_n([x, handle])[1], dtype=w.dtype)


@pytest.mark.parametrize(
    "compute",
    [in_branches, in_loops, in_every_read, in_a_compiled_function, through_a_returned_handle],
)
def test_a_variable_is_followed(compute, tmp_path):
    w = tf.Variable(WEIGHTS)
    frozen = frozen_alike(
        export(tmp_path / "model", lambda x: {"y": compute(x, w, tf.constant([0, 1]))}, holding(w=w), x=X)
    )
    assert "Switch" not in op_types(frozen)
    frozen.infer_shapes()


def test_an_embedding_that_is_replaced_can_be_pruned(tmp_path):
    w = tf.Variable(WEIGHTS, name="w")
    frozen = frozen_alike(export(tmp_path / "model", lambda x: {"y": x + tf.gather(w, [1, 0])}, holding(w=w), x=X))
    frozen.find(GatherV2Node)[0].output().replace_uses(WEIGHTS)
    frozen.prune()
    assert "w" not in by_name(frozen)


def test_values_of_every_kind(tmp_path):
    values = {
        "text": [b"a", b"\xff\0"],
        "word": b"one",
        "half": tf.constant([1.5], tf.bfloat16),
        "flag": True,
        "none": np.zeros([0, 3]),
        "number": np.complex64(1j),
    }
    state = {name: tf.Variable(value, shape=tf.TensorShape(None)) for name, value in values.items()}
    frozen_alike(
        export(tmp_path / "model", lambda x: {name: v.read_value() for name, v in state.items()}, holding(**state), x=X)
    )


def test_an_assertion_still_runs(tmp_path):
    w = tf.Variable(0.0)

    def checked(x):
        tf.debugging.assert_greater(x[0, 0], w, "too small")
        return {"y": x}

    frozen_alike(export(tmp_path / "model", checked, holding(w=w), x=X))
    for loader in (serving.in_version_1, serving.in_version_2):
        with pytest.raises(tf.errors.InvalidArgumentError, match="too small"):
            loader(tmp_path / "frozen", {"x": -FEEDS["x"]})


def test_tables_come_along_without_their_files(tmp_path):
    (tmp_path / "words").write_text("a\nb\nc\n")
    lookup, lines = tf.lookup, tf.lookup.TextFileIndex
    words = lookup.TextFileInitializer(
        str(tmp_path / "words"), tf.string, lines.WHOLE_LINE, tf.int64, lines.LINE_NUMBER
    )
    tables = {
        "from_file": lookup.StaticHashTable(words, -1),
        "buckets": lookup.StaticVocabularyTable(lookup.KeyValueTensorInitializer(["c"], np.int64([0])), 3),
        "mutable": lookup.experimental.MutableHashTable(tf.string, tf.int64, -1),
        "dense": lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", initial_num_buckets=8),
    }
    tables["rows"] = lookup.experimental.MutableHashTable(tf.string, tf.int64, [0, 0])
    tables["rows"].insert(["c"], np.int64([[1, 2]]))
    for name in ("mutable", "dense"):
        tables[name].insert(["b", "z"], np.int64([7, 8]))

    def look_up(x):
        return tf.cond(tf.size(x) > 0, *[lambda: {name: table.lookup(x) for name, table in tables.items()}] * 2)

    folder = export(tmp_path / "model", look_up, holding(**tables), x=tf.TensorSpec([None], tf.string, "x"))
    feeds = {"x": np.array([b"c", b"b", b"z"], object)}
    frozen = frozen_alike(folder, feeds)
    expected = serving.in_version_2(folder, feeds)
    shutil.rmtree(folder)
    frozen.freeze().save(tmp_path / "again")
    assert_serves(tmp_path / "again", feeds, expected)
    assert [path.name for path in (tmp_path / "again").rglob("*") if path.is_file()] == ["saved_model.pb"]


def test_ragged_and_sparse_results(tmp_path):
    w = tf.Variable(WEIGHTS)

    def composite(x):
        return {"ragged": tf.RaggedTensor.from_tensor(x @ w, [1, 2]), "sparse": tf.sparse.from_dense(x * w)}

    tfinst.load(export(tmp_path / "model", composite, holding(w=w), x=X)).freeze().save(tmp_path / "frozen")
    found = tf.saved_model.load(tmp_path / "frozen").signatures[KEY](x=tf.constant(FEEDS["x"]))
    assert found["ragged"].to_list() == composite(FEEDS["x"])["ragged"].to_list()
    np.testing.assert_array_equal(tf.sparse.to_dense(found["sparse"]), FEEDS["x"] * WEIGHTS)


@pytest.mark.parametrize("use_resource", [False, True])
def test_version_1_control_flow_tables_and_local_variables(use_resource, version_1_flow, tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [2, 2])
        with tf.device("/cpu:0"):
            w = v1.Variable(WEIGHTS, use_resource=use_resource)
        local = v1.Variable(3.0, collections=[v1.GraphKeys.LOCAL_VARIABLES], use_resource=use_resource)
        table = tf.raw_ops.HashTable(key_dtype=tf.int64, value_dtype=tf.float32)
        fill = tf.raw_ops.InitializeTable(table_handle=table, keys=np.int64([1]), values=[5.0])
        y = tf.cond(x[0, 0] > 0, lambda: x @ w, lambda: x + local)
        y = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y * tf.gather(w, i) + local), (0, y))[1]
        y += tf.raw_ops.LookupTableFind(table_handle=table, keys=np.int64([1, 2]), default_value=0.0)
        session.run(w.initializer)
        folder = save_version_1(
            tmp_path / "model", session, {"x": x}, {"y": y}, main_op=tf.group(local.initializer, fill)
        )
    # `tf.saved_model.load` takes no table of this kind, frozen or not.
    frozen_alike(folder, loaders=[serving.in_version_1])


def test_a_table_with_no_init_op_and_an_old_function(tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        x, w = v1.placeholder(tf.int64, [1]), v1.Variable(2.0)
        table = v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(np.int64([1]), [5.0]), 0.0)
        scale = function.Defun(tf.float32, tf.resource, func_name="Scale", noinline=True)(
            lambda y, handle: y * tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)
        )
        y = scale(table.lookup(x), w.handle)
        session.run(w.initializer)
        save_version_1(tmp_path / "model", session, {"x": x}, {"y": y})
    tfinst.load(tmp_path / "model").freeze().save(tmp_path / "frozen")
    feeds = {"x": np.int64([1])}
    assert_serves(tmp_path / "frozen", feeds, serving.in_version_2(tmp_path / "model", feeds))


@pytest.mark.parametrize("sharing", [{"shared_name": "words"}, {"use_node_name_sharing": True, "name": "words"}])
def test_a_table_that_nodes_share_by_name(sharing, tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.int64, [2])
        table = functools.partial(tf.raw_ops.MutableHashTableV2, key_dtype=tf.int64, value_dtype=tf.float32)
        fill = tf.raw_ops.LookupTableInsertV2(table_handle=table(**sharing), keys=np.int64([1]), values=[5.0])
        handles = {key: table(shared_name="words", container=box) for key, box in (("y", ""), ("z", ""), ("no", "b"))}
        found = {
            key: tf.raw_ops.LookupTableFindV2(table_handle=handle, keys=x, default_value=-1.0)
            for key, handle in handles.items()
        }
        save_version_1(tmp_path / "model", session, {"x": x}, found, main_op=fill)
    feeds = {"x": np.int64([1, 2])}
    frozen_alike(tmp_path / "model", feeds, loaders=[serving.in_version_1])
    assert serving.in_version_1(tmp_path / "frozen", feeds)["z"].tolist() == [5, -1]


def test_anonymous_tables(tmp_path):
    lookup, anonymous = tf.lookup, {"experimental_is_anonymous": True}
    tables = {
        "static": lookup.StaticHashTable(lookup.KeyValueTensorInitializer(["a"], np.int64([3])), -1, **anonymous),
        "mutable": lookup.experimental.MutableHashTable(tf.string, tf.int64, -1, **anonymous),
        "rows": lookup.experimental.MutableHashTable(tf.string, tf.int64, [0, 0], **anonymous),
        "dense": lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", 8, **anonymous),
    }
    for name, value in (("mutable", 4), ("rows", [5, 6]), ("dense", 7)):
        tables[name].insert(["b"], np.int64([value]))

    def look_up(x):
        return {name: table.lookup(x) for name, table in tables.items()}

    folder = export(tmp_path / "model", look_up, holding(**tables), x=tf.TensorSpec([None], tf.string, "x"))
    tfinst.load(folder).freeze().save(tmp_path / "frozen")
    feeds = {"x": np.array([b"a", b"b"], object)}
    assert_serves(tmp_path / "frozen", feeds, look_up(tf.constant(feeds["x"])))


@pytest.mark.parametrize("use_resource", [False, True])
def test_the_saver_and_the_init_op_that_the_loaders_make(use_resource, tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, X.shape)
        w = v1.get_variable("w", [2, 2], use_resource=use_resource, partitioner=v1.fixed_size_partitioner(2))
        local = v1.Variable(3.0, collections=[v1.GraphKeys.LOCAL_VARIABLES], use_resource=use_resource)
        session.run(v1.global_variables_initializer())
        expected = {"y": FEEDS["x"] @ session.run(tf.convert_to_tensor(w)) + 3}
        folder = save_version_1(tmp_path / "model", session, {"x": x}, {"y": x @ w + local})
    proto = models.read(folder)
    proto.meta_graphs[0].ClearField("saver_def")
    (folder / "saved_model.pb").write_bytes(proto.SerializeToString())
    tfinst.load(folder).freeze().save(tmp_path / "frozen")
    assert_serves(tmp_path / "frozen", FEEDS, expected)


def test_a_fed_tensor_keeps_the_shape_that_was_declared(tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        records = v1.placeholder(tf.string, [None], "records")
        x = tf.identity(tf.io.parse_example(records, {"x": tf.io.FixedLenFeature([1], tf.float32)})["x"], "x")
        folder = save_version_1(tmp_path / "model", session, {"x": x}, {"y": x * 2})
    model = tfinst.load(folder)
    parsed = model.node("x").input.source
    parsed.replace_uses(nodes.identity(parsed).output())
    assert tf.TensorShape(model.signatures[KEY].proto.inputs["x"].tensor_shape).as_list() == [None, 1]
    assert model.freeze().find(nodes.PlaceholderNode)[0].attrs.shape.as_list() == [None, 1]
    model.node("records").attrs.shape = [3]
    model.infer_shapes()
    assert tf.TensorShape(model.signatures[KEY].proto.inputs["x"].tensor_shape).as_list() == [None, 1]
    assert model.freeze().find(nodes.PlaceholderNode)[0].attrs.shape.as_list() == [None, 1]


def test_inner_tensors_as_inputs(tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        first, second = tf.split(v1.placeholder(tf.float32, [4, 2]), 2)
        doubled = first * 2
        y = doubled - second + v1.placeholder_with_default(v1.Variable(1.0), [])
        session.run(v1.global_variables_initializer())
        folder = save_version_1(tmp_path / "model", session, {"x": doubled, "z": second}, {"y": y, "same": second})
    frozen = frozen_alike(folder, FEEDS | {"z": WEIGHTS})
    assert frozen.signatures[KEY].inputs["x"].name == doubled.name and "Split" not in op_types(frozen)
    assert [each.attrs.shape for each in frozen.find(nodes.PlaceholderNode)] == [doubled.shape, second.shape]


def test_a_frozen_graph_with_a_signature():
    model = tfinst.load(graph_of(node("x", "Placeholder", dtype=FLOAT), node("y", "Neg", "x", T=FLOAT)))
    with pytest.raises(NotFoundError, match=r"no signature.*set_signature"):
        model.freeze()
    model.set_signature("negate", inputs={"x": model.node("x").output()}, outputs={"y": model.node("y").y()})
    with pytest.raises(NotFoundError, match="'negate'"):
        model.freeze()
    assert by_name(model.freeze("negate")) == by_name(model)


# Refusals


@pytest.mark.parametrize("place", ["signature", "loop"])
def test_a_write_is_refused(place, tmp_path):
    count = tf.Variable(0.0, name="count")

    def counted(x):
        count.assign_add(1.0, name="bump")
        return x

    def looped(x):
        return tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, counted(y)), (0, x))[1]

    model = tfinst.load(
        export(tmp_path / "model", counted if place == "signature" else looped, holding(count=count), x=X)
    )
    with pytest.raises(EditError, match=r"bump' \(AssignAddVariableOp\).* writes the variable 'count'"):
        model.freeze()


def test_an_asset_that_is_read_when_serving_is_refused(tmp_path):
    (tmp_path / "text").write_text("words")
    asset = tf.saved_model.Asset(tmp_path / "text")
    model = tfinst.load(export(tmp_path / "model", lambda x: tf.io.read_file(asset), holding(asset=asset), x=X))
    with pytest.raises(EditError, match=r"the variable '\w+' holds the path of an asset"):
        model.freeze()


def a_queue():
    queue = tf.queue.FIFOQueue(1, tf.float32, name="it")
    return queue.dequeue(), queue.enqueue(1.0)


def a_variable(dtype, shape):
    handle = tf.raw_ops.VarHandleOp(dtype=dtype, shape=shape, shared_name="it", name="it")
    return tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype), None


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (a_queue, r"'it' \(FIFOQueueV2\) is set up by the loader"),
        (lambda: (v1.placeholder(tf.float32, name="it"), None), "the placeholder 'it', which is none of its inputs"),
        (lambda: a_variable(tf.variant, []), "'it' holds a variant"),
        (lambda: a_variable(tf.float32, [2**29]), "'it', the graph would be over protobuf's limit of 2 GB"),
        (lambda: a_variable(tf.float32, []), "'it' has no value"),
    ],
)
def test_what_cannot_come_along(build, cause, tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        y, init = build()
        save_version_1(tmp_path / "model", session, {"x": v1.placeholder(tf.float32)}, {"y": y}, main_op=init)
    with pytest.raises(EditError, match=f"cannot freeze 'serving_default': .*{cause}"):
        tfinst.load(tmp_path / "model").freeze()


def test_an_op_with_no_library(dense):
    proto = models.read(dense)
    bodies = proto.meta_graphs[0].graph_def.library.function
    next(node for body in bodies for node in body.node_def if node.op == "Relu").op = "Secret"
    with pytest.raises(EditError, match=r"'Relu' in function .* is a 'Secret'.*load its library"):
        tfinst.load(proto).freeze()


def test_a_broken_graph(dense):
    proto = models.read(dense)
    del next(node for node in proto.meta_graphs[0].graph_def.node if node.name == "w").attr["dtype"]
    with pytest.raises(EditError, match=r"node 'w': .*'dtype'"):
        tfinst.load(proto).freeze()


def test_an_object_graph_with_no_saver(dense, tmp_path):
    proto = models.read(dense)
    proto.meta_graphs[0].ClearField("saver_def")
    (shutil.copytree(dense, tmp_path / "model") / "saved_model.pb").write_bytes(proto.SerializeToString())
    with pytest.raises(EditError, match="'w' has no value: the model names no saver"):
        tfinst.load(tmp_path / "model").freeze()


def test_weights_that_are_missing_or_changed(dense, tmp_path):
    with pytest.raises(EditError, match="'w' has no value: the model has no checkpoint"):
        tfinst.load(models.read(dense)).freeze()
    model = tfinst.load(shutil.copytree(dense, tmp_path / "model"))
    data = next((tmp_path / "model" / "variables").glob("*.data-*"))
    data.write_bytes(bytes(data.stat().st_size))
    with pytest.raises(EditError, match="has changed since the model was loaded"):
        model.freeze()
    with pytest.raises(EditError, match=r"cannot freeze .*[Cc]hecksum"):
        tfinst.load(tmp_path / "model").freeze()


REFUSED = {
    "sentiment_graph_only": {KEY: "no checkpoint"},
    "adult_rf": {KEY: "load its library"},
    "regression_savedmodel": {"train": "writes the variable"},
    "counter": dict.fromkeys(["incr_counter", "incr_counter_by", "reset_counter"], "writes the variable 'counter'"),
}
# `tf.saved_model.load` cannot serve these as they come, either.
ONLY_VERSION_1 = ("model_types_test", "half_plus_three")


@pytest.mark.slow
@models.each()
def test_every_signature_of_the_public_models(path, tmp_path):
    model = tfinst.load(path)
    if path.name not in models.NOT_IMPORTABLE:
        model.infer_shapes()
        models.imported(model.graph_def)
    for number, (key, signature) in enumerate(model.signatures.items()):
        if cause := REFUSED.get(path.name, {}).get(key):
            with pytest.raises(EditError, match=cause):
                model.freeze(key)
            continue
        model.freeze(key).save(tmp_path / str(number))
        feeds = {name: models.sample(x.name, x.dtype, x.shape) for name, x in signature.inputs.items()}
        loaders = [serving.in_version_1, *([] if path.name in ONLY_VERSION_1 else [serving.in_version_2])]
        expected = serving.in_version_1(path, feeds, key)
        assert_serves(tmp_path / str(number), feeds, expected, key, loaders, 1e-5)
        head = max(expected)
        narrow = model.freeze(key, outputs=[head], input_shapes={name: feed.shape for name, feed in feeds.items()})
        narrow.save(tmp_path / f"{number}_narrow")
        feeds = {name: feeds[name] for name in narrow.signatures[key].inputs}
        assert_serves(tmp_path / f"{number}_narrow", feeds, {head: expected[head]}, key, loaders[:1], 1e-5)
