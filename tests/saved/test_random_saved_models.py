"""Seeded edits of a SavedModel with variables, nested calls, a custom gradient, a ragged result and XLA.

The program has places, each of which applies a list of steps. An edit changes a list, both in the saved model and in
the code, which is then traced afresh.
"""

import os
import random

import numpy as np
import pytest
import tensorflow as tf

import tfinst
from tests.support.serving import export, gradient, results
from tfinst import nodes

SEEDS = range(int(os.environ.get("TFINST_SEEDS", "2")))
PLACES = ("start", "outer", "inner", "branch", "loop", "captured", "compiled", "cluster", "ragged")
# Elsewhere two tensors must have the same shape.
MAY_WIDEN = ("start", "outer", "inner", "compiled", "cluster", "ragged")
STEPS = {
    "Identity": (tf.raw_ops.Identity, nodes.identity, "input", {}),
    "Sin": (tf.raw_ops.Sin, nodes.sin, "x", {}),
    "Tanh": (tf.raw_ops.Tanh, nodes.tanh, "x", {}),
    "LeakyRelu": (tf.raw_ops.LeakyRelu, nodes.leaky_relu, "features", {"alpha": 0.5}),
    "AddV2": (tf.raw_ops.AddV2, nodes.add_v2, "x", {"y": -0.5}),
    "Tile": (tf.raw_ops.Tile, nodes.tile, "input", {"multiples": [2]}),
}
X = [0.5, -1.5]


def save(folder, steps):
    def at(place, x):
        for name, op_type in steps[place]:
            trace, _, argument, others = STEPS[op_type]
            x = trace(**{argument: x}, **others, name=name)
        return x

    def size(x):
        """It is folded from a saved shape, if there is one."""
        return tf.cast(tf.raw_ops.Size(input=x), tf.float32)

    module = tf.Module()
    module.scale, module.calls = tf.Variable(1.5), tf.Variable(0.0)

    @tf.custom_gradient
    def steep(x):
        k = at("captured", x)
        return k * x, lambda g: g * k * size(k)

    @tf.function(autograph=False)
    def inner(x):
        module.calls.assign_add(1.0)
        return at("inner", x) * module.scale

    outer = tf.function(lambda x: steep(inner(at("outer", x))), autograph=False)
    compiled = tf.function(lambda x: at("compiled", x) / size(x), autograph=False, jit_compile=True)

    # TensorFlow takes no gradient through a cluster, so this part is a function of its own.
    module.front = tf.function(lambda x: {"y": compiled(outer(at("start", x)))}, autograph=False)

    def compute(x):
        x = module.front(x)["y"]
        z = tf.cond(size(x) > 0, lambda: at("branch", x) / size(x), lambda: x)
        _, z = tf.while_loop(lambda n, _: n < 2, lambda n, z: (n + 1, at("loop", z)), (0, z))
        (z,) = tf.xla.experimental.compile(lambda z: at("cluster", z) * 2, [z])
        ragged = tf.RaggedTensor.from_row_splits(tf.expand_dims(at("ragged", z), 0), [0, 1], validate=False)
        return {"y": x, "ragged": ragged, "size": size(z), "calls": module.calls.read_value()}

    return export(folder, compute, module, x=[2])


def edit(model, steps, chance, name):
    place = chance.choice(PLACES)
    position = chance.randrange(len(steps[place]))
    old_name, old_type = steps[place][position]
    op_type = chance.choice([op_type for op_type in STEPS if op_type != "Tile" or place in MAY_WIDEN])
    _, build, _, others = STEPS[op_type]
    kind = chance.choice(["insert", "swap", "rewire", "bypass" if old_type == "Identity" else "rename"])
    for old in [node for node in model.nodes() if node.name.rpartition("/")[2] == old_name]:
        handle, (output,) = next(iter(old.named_inputs().values())), old.named_outputs().values()
        if kind == "rename":
            old.rename(name)
            continue
        source = output if kind == "insert" else handle
        (new,) = build(source, **others, name=name).named_outputs().values()
        if kind == "rewire":
            handle.set(new)
        else:
            output.replace_uses(new)
        if kind == "swap":
            old.remove()
        if kind == "bypass":
            model.bypass(old)
    new_step, old_step = (name, op_type), (old_name, old_type)
    lists = {"insert": [old_step, new_step], "rewire": [new_step, old_step], "rename": [(name, old_type)]}
    steps[place][position : position + 1] = lists.get(kind, [new_step])


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    steps = {place: [(f"{place}_step", "LeakyRelu"), (f"{place}_end", "Identity")] for place in PLACES}
    return save(tmp_path_factory.mktemp("model"), steps), steps


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_edits_compute_what_a_fresh_trace_does(start, tmp_path, seed):
    chance, model = random.Random(seed), tfinst.load(start[0])
    steps = {place: list(found) for place, found in start[1].items()}
    for number in range(3 if seed % 2 else 20):
        edit(model, steps, chance, f"edit{number}")
        if chance.random() < 0.2:
            model.prune()
    assert model.check() == []
    edited, fresh = tmp_path / "edited", save(tmp_path / "fresh", steps)
    model.save(edited)
    for found, wanted in zip(results(edited, x=X), results(fresh, x=X), strict=True):
        for key in wanted:
            assert np.shape(found[key]) == np.shape(wanted[key])
            np.testing.assert_allclose(found[key], wanted[key], rtol=1e-4)
    np.testing.assert_allclose(gradient(edited, X, "front"), gradient(fresh, X, "front"), rtol=1e-4)
