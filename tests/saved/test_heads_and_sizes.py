"""`outputs` and `input_shapes` of `Model.freeze`. The expected values come from serving the original."""

import numpy as np
import pytest
import tensorflow as tf

import tfinst
from tests.support import serving
from tests.support.models import v1
from tests.support.serving import KEY, assert_serves, export, holding, save_version_1
from tfinst import cli, nodes
from tfinst.errors import EditError, NotFoundError

X = tf.TensorSpec([None, 2], name="x")
FEEDS = {"x": np.float32([[1, -2], [0.5, 3]])}
KEPT, DROPPED = np.float32([[1, 2], [-3, 4]]), np.full([2, 2], 777, np.float32)


def narrowed(folder, feeds=FEEDS, loaders=(serving.in_version_1, serving.in_version_2), **options):
    """The frozen head `y`, which has nothing of the others: they use `Tanh` and the weights `DROPPED`."""
    frozen = tfinst.load(folder).freeze(outputs=["y"], **options)
    assert frozen.check() == [] and not frozen.find(nodes.TanhNode)
    assert np.float32(777).tobytes() not in frozen.graph_def.SerializeToString()
    frozen.save(folder.with_name("frozen"))
    expected = {"y": serving.in_version_1(folder, feeds)["y"]}
    feeds = {key: feeds[key] for key in frozen.signatures[KEY].inputs}
    assert_serves(folder.with_name("frozen"), feeds, expected, loaders=loaders, tolerance=1e-5)
    return frozen


def open_shapes(model):
    groups = (group for node in model.nodes() for group in node.named_outputs().values())
    outputs = (output for group in groups for output in (group if isinstance(group, list) else [group]))
    return [output for output in outputs if not output.shape.is_fully_defined()]


def side_by_side(x, a, b):
    return tf.tanh(x @ b), x @ a


def in_one_branch(x, a, b):
    return tf.cond(x[0, 0] > 0, lambda: side_by_side(x, a, b), lambda: (x + b, x))


def in_one_loop(x, a, b):
    def step(i, other, y, unused, scale):
        return i + 1, tf.tanh(other @ b) + y, y @ a * scale, unused + other, scale / 2

    return tf.while_loop(lambda i, *_: i < 3, step, (0, x, x, x, 1.0))[1:3]


def nested_and_compiled(x, a, b):
    compiled = tf.function(lambda y: in_one_loop(y, a, b), jit_compile=True, autograph=False)
    return tf.switch_case(tf.size(x) % 2, [lambda: compiled(x), lambda: (compiled(x)[1], x)])


def in_a_loop_in_a_loop(x, a, b):
    def step(i, other, y):
        inner = tf.function(lambda *both: (both[0] + 1, *in_one_loop(both[1], a, b)), autograph=False)(other, y)
        return i + 1, inner[0] + inner[1], inner[2]

    return tf.while_loop(lambda i, *_: i < 2, step, (0, x, x))[1:]


def through_one_identity(x, a, b):
    return tf.identity_n(side_by_side(x, a, b))


def with_a_check_of_the_other(x, a, b):
    other, y = side_by_side(x, a, b)
    tf.debugging.assert_less(other, 2.0)
    return tf.debugging.check_numerics(other, "other"), y


def with_a_write_by_the_other(x, a, b):
    return tf.tanh(b.assign_add(x)), x @ a


@pytest.mark.parametrize(
    "heads",
    [
        side_by_side,
        in_one_branch,
        in_one_loop,
        nested_and_compiled,
        in_a_loop_in_a_loop,
        through_one_identity,
        with_a_check_of_the_other,
        with_a_write_by_the_other,
    ],
)
def test_nothing_of_a_dropped_head_stays(heads, tmp_path):
    a, b = tf.Variable(KEPT), tf.Variable(DROPPED)
    folder = export(
        tmp_path / "model", lambda x: dict(zip(("other", "y"), heads(x, a, b), strict=True)), holding(a=a, b=b), x=X
    )
    frozen = narrowed(folder, input_shapes={"x": [2, None]})
    assert frozen.signatures[KEY].outputs["y"].shape == [2, 2] and open_shapes(frozen) == []


@pytest.mark.parametrize("use_resource", [False, True])
def test_heads_in_version_1_control_flow(use_resource, version_1_flow, tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [2, 2])
        a, b = (v1.Variable(value, use_resource=use_resource) for value in (KEPT, DROPPED))
        other, y = in_one_loop(x, a, b)
        # Only control edges tie these constants to their branches.
        sign, other = tf.cond(x[0, 0] > 0, lambda: (1.0, other), lambda: (-1.0, -other))
        with tf.control_dependencies([tf.debugging.assert_less(other, 1e9)]):
            y *= sign
        session.run(v1.global_variables_initializer())
        folder = save_version_1(tmp_path / "model", session, {"x": x}, {"y": y, "other": other})
    narrowed(folder, loaders=[serving.in_version_1])


def test_a_check_of_what_is_kept_still_runs(tmp_path):
    def checked(x, z):
        tf.debugging.assert_positive(z, "z is too small")
        tf.debugging.assert_positive(x[0, 0], "x is too small")
        tf.debugging.assert_less(tf.tanh(z), 2.0)
        return {"y": -x, "other": tf.tanh(z)}

    frozen = narrowed(export(tmp_path / "model", checked, x=X, z=[]), FEEDS | {"z": 1.0})
    assert list(frozen.signatures[KEY].inputs) == ["x"]
    for loader in (serving.in_version_1, serving.in_version_2):
        with pytest.raises(tf.errors.InvalidArgumentError, match="x is too small"):
            loader(tmp_path / "frozen", {"x": -FEEDS["x"]})


def test_a_write_that_a_kept_head_reads_stays(tmp_path):
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, -1.0)

    def remember(x):
        other = tf.reduce_sum(x)
        table.insert(np.int64(1), other)
        return {"other": other, "y": table.lookup(np.int64([1, 2]))}

    narrowed(export(tmp_path / "model", remember, holding(table=table), x=X))
    assert serving.in_version_1(tmp_path / "frozen", FEEDS)["y"].tolist() == [2.5, -1]


def test_composite_inputs_and_outputs(tmp_path):
    def rows(x, z):
        return {"other": z.with_values(tf.tanh(z.values)), "y": x.values, "z": x * 2}

    module = tf.Module()
    module.f = tf.function(rows, input_signature=[tf.RaggedTensorSpec([None, None])] * 2, autograph=False)
    tf.saved_model.save(module, tmp_path / "model", module.f)
    frozen = tfinst.load(tmp_path / "model").freeze(outputs=["z"])
    assert frozen.check() == [] and not frozen.find(nodes.TanhNode)
    frozen.save(tmp_path / "frozen")
    feeds = {"x": np.float32([1, 2, 3]), "x_1": np.int64([0, 1, 3])}
    assert serving.in_version_2(tmp_path / "frozen", feeds)["z"].to_list() == [[2], [4, 6]]


@pytest.mark.slow
def test_recurrent_layers_convert_to_tflite_with_built_in_ops(tmp_path):
    layers = tf.keras.layers
    tokens, word = (
        tf.keras.Input([None], dtype="int32", name="tokens"),
        tf.keras.Input([1], dtype="string", name="word"),
    )
    states = layers.LSTM(4, return_sequences=True)(layers.Embedding(9, 3)(tokens))
    words = layers.Embedding(3, 2, tf.keras.initializers.Constant(777))(layers.StringLookup(vocabulary=["a"])(word))
    model = tf.keras.Model([tokens, word], {"score": layers.Dense(2)(layers.GRU(3)(states)), "word": words})
    model.export(str(tmp_path / "model"))
    feeds = {"tokens": np.int32([[1, 2, 3, 4, 8]]), "word": np.array([[b"a"]], object)}
    expected = serving.in_version_1(tmp_path / "model", feeds)
    sizes = {key: feed.shape for key, feed in feeds.items()}
    for key, fed, loaders in (("score", "tokens", [serving.in_tflite]), ("word", "word", [])):
        frozen = tfinst.load(tmp_path / "model").freeze(outputs=[key], input_shapes=sizes)
        assert frozen.check() == [] and open_shapes(frozen) == []
        assert bool(frozen.functions) != bool(frozen.find(nodes.HashTableV2Node)) == (key == "word")
        frozen.save(tmp_path / key)
        loaders += [serving.in_version_1, serving.in_version_2]
        assert_serves(tmp_path / key, {fed: feeds[fed]}, {key: expected[key]}, loaders=loaders, tolerance=1e-5)


def test_a_loop_that_is_called_with_two_shapes(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None, None])], autograph=False)
    def sums(x):
        return tf.scan(tf.add, x)

    folder = export(tmp_path / "model", lambda x: {"y": sums(tf.transpose(sums(x)[:1]))}, x=[None, None])
    frozen = narrowed(folder, input_shapes={"x": [2, 2]})
    assert frozen.signatures[KEY].outputs["y"].shape == [2, 1] and open_shapes(frozen) == []


def test_a_list_keeps_only_what_holds_for_every_element(tmp_path):
    def grow(x):
        rows = tf.TensorArray(tf.float32, 1, dynamic_size=True)
        starts = tf.TensorArray(tf.float32, 2, infer_shape=False, element_shape=[None, 2])

        def step(i, rows, starts):
            return i + 1, rows.write(i, x[i]), starts.write(i, x[: i + 1])

        _, rows, starts = tf.while_loop(lambda i, *_: i < 2, step, (0, rows, starts))
        return {"y": tf.concat([rows.stack(), starts.read(0), starts.read(1)], 0)}

    frozen = narrowed(export(tmp_path / "model", grow, x=[None, None]), input_shapes={"x": [2, 2]})
    assert frozen.signatures[KEY].outputs["y"].shape.as_list() == [None, 2]


def test_more_branches_in_a_row_than_infer_shapes_follows(tmp_path):
    def chain(x):
        for _ in range(18):
            x = tf.cond(x[0, 0] > 0, lambda x=x: -x, lambda x=x: x + 1)
        return {"y": x}

    frozen = tfinst.load(export(tmp_path / "model", chain, x=X)).freeze(input_shapes={"x": [2, 2]})
    assert open_shapes(frozen) == []


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    def heads(x):
        return {"y": tf.matmul(x, KEPT, name="product"), "other": tf.tanh(x)}

    return export(tmp_path_factory.mktemp("product") / "model", heads, x=[None, None])


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"outputs": ["why"]}, NotFoundError, r"no output 'why'; it has \['other', 'y'\]"),
        ({"outputs": []}, EditError, "outputs is empty"),
        ({"input_shapes": {"ex": [1]}}, NotFoundError, r"no input 'ex'; it has \['x'\]"),
        ({"input_shapes": [1, 2]}, EditError, "must map keys to shapes"),
        ({"input_shapes": {"x": "1,2"}}, EditError, "the shape of input 'x' must be"),
        ({"input_shapes": {"x": [1]}}, EditError, r"placeholder 'serving_default_x' is \(None, None\)"),
        ({"input_shapes": {"x": [1, 3]}}, EditError, r"are 3 and 2 for '.*product' \(MatMul\)"),
    ],
)
def test_what_is_refused(product, options, error, cause):
    with pytest.raises(error, match=f"cannot freeze 'serving_default': .*{cause}"):
        tfinst.load(product).freeze(**options)


def test_the_command(product, tmp_path, capsys):
    def freeze(*flags):
        return cli.main(["freeze", str(product), str(tmp_path / "out"), "--overwrite", *flags])

    for shape, wanted in (("1,2", [1, 2]), ("?,2", [None, 2]), ("[3, ?]", [3, 2])):
        assert freeze("--output", "y", "--input-shape", f"x={shape}") == 0
        outputs = tf.saved_model.load(tmp_path / "out").signatures[KEY].structured_outputs
        assert {key: output.shape.as_list() for key, output in outputs.items()} == {"y": wanted}
    for flags, cause in (
        (["--output", "why"], "it has ['other', 'y']"),
        (["--input-shape", "1,2"], "such as tokens=1,128"),
        (["--input-shape", "x=1x2"], "such as tokens=1,128"),
    ):
        assert freeze(*flags) == 2 and cause in capsys.readouterr().err
