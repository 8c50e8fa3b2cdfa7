"""Models are damaged at random. Whatever TensorFlow refuses to load, shapes aside, `check` must report."""

import contextlib
import copy
import os
import random
import re
from collections.abc import Mapping

import pytest
import tensorflow as tf
from google.protobuf.message import Message
from tensorflow.python.framework import function, function_def_to_graph

import tfinst
from tests.support import models
from tests.support.models import v1

pytestmark = pytest.mark.slow
# To explore, multiply the number of seeds.
ROUNDS = int(os.environ.get("TFINST_ROUNDS", "1"))
ABOUT_SHAPES = re.compile(
    r"\b((output_)?shapes?`? must|rank|dimensions?|scalars|shape_and_slices?|incompatible|inconsistent with)\b",
    re.IGNORECASE,
)
UNREAD = ("experimental_type", "experimental_debug_info", "debug_info", "handle_data")
TEXTS = ["", "a b", "_a", "é", "^", "gone", "Neg", "Merge", "NoOp", "_Arg", "/gpu:x", "/device:GPU", "/job:a", "cpu"]
NUMBERS = [-2, -1, 0, 1, 2, 3, 7, 9, 20, 21, 101, 99, 5000]


def plain_graph():
    with tf.Graph().as_default() as graph, tf.device("/cpu:0"):
        x = v1.placeholder(tf.float32, name="x")
        variable = v1.Variable([1.0, 2.0], use_resource=False)
        first, second = tf.split(x, 2)
        with tf.control_dependencies([variable.assign_add([1.0, 1.0])]), v1.colocate_with(x):
            y = tf.add_n([first, tf.nn.leaky_relu(second), tf.math.top_k(x).values])
        tf.identity_n([tf.concat([y, y], 0), tf.cast(y, tf.int32), tf.constant("text")])
    return graph.as_graph_def(add_shapes=True)


def old_control_flow():
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, name="x")
            v1.while_loop(lambda y: y < x, lambda y: v1.cond(y > x, lambda: -y, lambda: y + y), [x])
    finally:
        v1.enable_control_flow_v2()
    return graph.as_graph_def()


def library():
    @function.Defun(tf.float32, tf.float32)
    def gradient(x, grad):
        return -grad

    @function.Defun(tf.float32, grad_func=gradient)
    def old(x):
        return -x

    @function.Defun(tf.float32)
    def plain(x):
        return -x

    @tf.function(autograph=False)
    def inner(x, n):
        with tf.control_dependencies([tf.raw_ops.PrintV2(input="text")]):
            return tf.split(plain(x), 2)[1], tf.math.top_k(x).indices

    with tf.Graph().as_default() as graph:
        x, n = v1.placeholder(tf.float32, name="x"), v1.placeholder(tf.int32, name="n")
        y = tf.cond(n > 0, lambda: inner(x, n)[0], lambda: x)
        tf.while_loop(lambda z: z < x, lambda z: -z, [old(y)])
    return graph.as_graph_def()


def places(message):
    """Every message with each of its fields, but for shapes and what TensorFlow does not read."""
    for field in message.DESCRIPTOR.fields:
        if field.name in UNREAD or (field.message_type and field.message_type.name == "TensorShapeProto"):
            continue
        value = getattr(message, field.name)
        if isinstance(value, Message):
            inner = [value] if message.HasField(field.name) else []
        elif field.message_type:
            inner = [value[key] for key in sorted(value)] if isinstance(value, Mapping) else value
        else:
            inner = []
        if inner or (value and not isinstance(value, Message)) or field.name in ("device", "min_consumer"):
            yield message, field
        for item in inner:
            if isinstance(item, Message):
                yield from places(item)


def damage(root, rng):
    """Changes, drops or repeats one value anywhere in a proto, and says what it did."""
    by_field = {}
    for message, field in places(root):
        by_field.setdefault(field.full_name, []).append((message, field))
    # Rare fields get as many turns as common ones, half of the time.
    common = [place for found in by_field.values() for place in found]
    message, field = rng.choice(by_field[rng.choice(sorted(by_field))] if rng.random() < 0.5 else common)
    value = getattr(message, field.name)
    peers = [getattr(peer, field.name) for peer, _ in by_field[field.full_name]]

    def changed(old, others):
        if isinstance(old, bytes):
            return changed(old.decode("latin-1"), [other.decode("latin-1") for other in others]).encode("latin-1")
        if isinstance(old, str):
            respelt = [f"^{old}", f"{old}:0", f"{old}:1", old.rpartition(":")[0], old.partition(":")[0], old[1:]]
            return rng.choice(rng.choice([TEXTS, others, respelt]))
        return not old if isinstance(old, bool) else rng.choice(NUMBERS)

    if isinstance(value, Message):
        message.ClearField(field.name)
        new = None
    elif isinstance(value, str | bytes | int | float):
        new = changed(value, peers)
        setattr(message, field.name, new)
    else:
        key = rng.choice(sorted(value)) if isinstance(value, Mapping) else rng.randrange(len(value))
        others = [
            item for peer in peers for item in ([peer[k] for k in sorted(peer)] if isinstance(peer, Mapping) else peer)
        ]
        item, action = value[key], rng.choice(["drop", "add", "change"])
        new = copy.deepcopy(rng.choice(others)) if isinstance(item, Message) else changed(item, others)
        if action == "drop":
            del value[key]
        elif action == "add" and not isinstance(value, Mapping):
            value.append(new)
        elif isinstance(item, Message):
            item.CopyFrom(new)
        else:
            value[key] = new
        new = action, key, new
    return f"{field.full_name} of {getattr(message, 'name', '')!r}: {str(new)[:200]!r}"


def imports(graph_def):
    with models.imported(graph_def).as_default():
        for each in graph_def.library.function:
            try:
                function_def_to_graph.function_def_to_graph(copy.deepcopy(each))
            except KeyError as error:
                # Python refuses `split:output` and `argument:0`, which the run time takes.
                if not re.fullmatch(r"[\w/]+:\w+", error.args[0]):
                    raise


def missed(original, load, source, seeds, part=lambda root: root):
    """The damage that TensorFlow refuses and `check` passes."""
    load(source(original))
    assert tfinst.load(source(original)).check() == []
    found, refusals = [], 0
    for seed in range(seeds * ROUNDS):
        damaged = copy.deepcopy(original)
        what = damage(part(damaged), random.Random(seed))
        try:
            problems = tfinst.load(source(damaged)).check()
        except tfinst.LoadError:
            continue
        refusals += bool(problems)
        try:
            if not problems:
                load(source(damaged))
        except Exception as error:
            if not ABOUT_SHAPES.search(str(error)[:300]):
                found.append(f"seed {seed}, {what}: {error!r:.300}")
    assert refusals > seeds / 4
    return found


@pytest.mark.parametrize("make", [plain_graph, old_control_flow, library])
def test_graphs(make):
    assert missed(make(), imports, lambda graph_def: graph_def, 150) == []


def export_objects(folder):
    @tf.custom_gradient
    def double(x):
        return x + x, lambda grad: grad

    module = tf.Module()
    module.v = tf.Variable(2.0)
    module.c = tf.constant([1.0] * 200)
    module.asset = tf.saved_model.Asset(__file__)
    module.f = tf.function(lambda x: double(x) * module.v + module.c, [tf.TensorSpec(None)], autograph=False)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=True)
    tf.saved_model.save(module, folder, module.f, options)


def export_session(folder):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, name="x")
        y = v1.while_loop(lambda y: y < x, lambda y: y + y, [x * v1.Variable(2.0)])
        v1.add_to_collection("results", y)
        v1.add_to_collection(v1.GraphKeys.ASSET_FILEPATHS, tf.constant(__file__))
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder), {"x": x}, {"y": y})


@pytest.mark.parametrize("export", [export_objects, export_session])
def test_saved_models(export, tmp_path):
    folder = tmp_path / "model"
    export(folder)

    def written(saved_model):
        (folder / "saved_model.pb").write_bytes(saved_model.SerializeToString())
        return folder

    def loads(folder):
        # Loading runs the saver, and a kernel may refuse the values that it gets.
        with contextlib.suppress(tf.errors.InvalidArgumentError, tf.errors.DataLossError):
            tf.saved_model.load(folder)
            with models.served(folder):
                pass

    assert missed(models.read(folder), loads, written, 25, lambda root: root.meta_graphs[0].graph_def) == []
