"""The public models: read, saved and edited, with plain TensorFlow as the judge."""

import re

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import function_def_to_graph

import tfinst
from tests.support import models, oracle
from tests.support.models import v1
from tfinst import nodes

pytestmark = pytest.mark.slow
# Beside those that TensorFlow cannot import, two have no weights and one is a function's body.
CANNOT_RUN = (*models.NOT_IMPORTABLE, "sentiment_graph_only", "taxi_train.meta", "test_axpy_launchop.pbtxt")
# Its own version string stops `import_meta_graph`.
CANNOT_RUN += ("session_bundle_export.meta",)


@models.each()
def test_an_untouched_model_saves_to_an_equal_proto(path, tmp_path):
    model = tfinst.load(path)
    for node in model.nodes():
        repr(node), repr(node.attrs)
    undefined = {problem.message for problem in model.check()}
    assert all("has no definition" in message or "needs weights" in message for message in undefined)
    assert bool(undefined) == (path.name in ("custom_opdef.pbtxt", "sentiment_graph_only"))
    model.save(tmp_path / path.name)
    assert models.read(tmp_path / path.name) == models.read(path)


@models.each(but=models.NOT_IMPORTABLE)
def test_every_node_agrees_with_its_imported_operation(path):
    model, graph_def = tfinst.load(path), models.meta_graph(path).graph_def
    graph = models.imported(graph_def)
    count = oracle.assert_scope_agrees(model.main, graph)
    for function in graph_def.library.function:
        with graph.as_default():
            body = function_def_to_graph.function_def_to_graph(function)
        count += oracle.assert_scope_agrees(model.functions[function.signature.name], body)
    assert count == len(graph_def.node) + sum(len(function.node_def) for function in graph_def.library.function)


def scramble(model):
    """Renames every node, and puts an Identity after every third output."""
    for number, node in enumerate(model.nodes()):
        node.rename(f"renamed_{number}/{node.name}")
    outputs = [output for node in model.nodes() for output in oracle.flat(node.named_outputs().values())]
    for output in outputs[::3]:
        is_ref = output.dtype != output.dtype.base_dtype
        output.replace_uses((nodes.ref_identity if is_ref else nodes.identity)(output).output())


def run_signatures(folder):
    results = {}
    with models.served(folder) as (session, meta_graph):
        for key, signature in sorted(meta_graph.signature_def.items()):
            if not key.startswith("__"):
                fed = [session.graph.get_tensor_by_name(info.name) for info in signature.inputs.values()]
                feeds = {tensor: models.sample(tensor.name, tensor.dtype.base_dtype, tensor.shape) for tensor in fed}
                results[key] = session.run({name: info.name for name, info in signature.outputs.items()}, feeds)
    # Without Keras 2, `tf.saved_model.load` fails on an optimiser's slots.
    if (saved := meta_graph.object_graph_def.nodes) and not any(item.slot_variables for item in saved):
        loaded = tf.saved_model.load(folder)
        for key, function in loaded.signatures.items():
            specs = function.structured_input_signature[1].items()
            found = function(**{name: tf.constant(models.sample(name, spec.dtype, spec.shape)) for name, spec in specs})
            results[f"version 2 {key}"] = {name: tensor.numpy() for name, tensor in found.items()}
    return results


def run_graph(path, checkpoint, ends, placeholders):
    """Runs the ends in order, since some initialise or train variables."""
    with v1.Session(graph=tf.Graph(), config=v1.ConfigProto(allow_soft_placement=True)) as session:
        meta_graph = models.meta_graph(path)
        for node in meta_graph.graph_def.node:
            if node.op == "RandomUniform":
                node.attr["seed"].i = 1
        if saver := v1.train.import_meta_graph(meta_graph, clear_devices=True):
            saver.restore(session, checkpoint)
        fed = [session.graph.get_tensor_by_name(f"{name}:0") for name in placeholders]
        feeds = {tensor: models.sample(tensor.name, tensor.dtype, tensor.shape) for tensor in fed}
        return [session.run([op, op.outputs], feeds) for op in map(session.graph.get_operation_by_name, ends)]


@models.each(but=CANNOT_RUN)
def test_renaming_inserting_and_pruning_keep_the_results(path, tmp_path):
    model, out = tfinst.load(path), tmp_path / path.name
    placeholders = model.main.find(nodes.PlaceholderNode)
    ends = [node for node in model.main.sinks() if not re.search("save|switch", node.name)]
    ends.sort(key=lambda node: not node.name.startswith("init"))

    def run(source):
        if model.signatures:
            return run_signatures(source)
        return run_graph(source, str(path.with_suffix("")), *([n.name for n in part] for part in (ends, placeholders)))

    before = run(path)
    scramble(model)
    model.prune(keep=() if model.signatures else ends + placeholders)
    model.save(out)
    assert tfinst.load(out).check() == []
    after = run(out)
    tf.nest.assert_same_structure(before, after)
    assert any(value is not None for value in tf.nest.flatten(before))
    for expected, found in zip(tf.nest.flatten(before), tf.nest.flatten(after), strict=True):
        if np.asarray(expected).dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)
        else:
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("name", CANNOT_RUN)
def test_models_that_cannot_run_get_no_new_problem(name, tmp_path):
    model = tfinst.load(models.named(name))
    known = len(model.check())
    scramble(model)
    model.prune(keep=model.main.sinks())
    model.save(tmp_path / name)
    assert len(tfinst.load(tmp_path / name).check()) == known
    if name.endswith(".meta") or name == "sentiment_graph_only":
        meta_graph = models.meta_graph(tmp_path / name)
        meta_graph.meta_info_def.ClearField("tensorflow_version")
        with tf.Graph().as_default():
            v1.train.import_meta_graph(meta_graph)
