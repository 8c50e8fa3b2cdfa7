"""Small programs, each of which is both linted and run."""

import re
from pathlib import Path

import pytest
from tensorflow import keras

from tests.tensors import witness
from tfinst.lint import analyse, sources
from tfinst.lint.tensors import bindings

pytestmark = pytest.mark.slow
PRELUDE = """\
import numpy as np, tensorflow as tf
from copy import copy
from tensorflow import keras
from tensorflow.keras import layers
from tfinst import ops
opaque = copy(lambda value: value)
x, i, v = tf.ones([2, 3]), tf.constant([0, 1]), tf.Variable([[1.0], [2.0]])
pairs = tf.data.Dataset.from_tensor_slices((x, i))
model = keras.Sequential([keras.Input((3,)), layers.Dense(2)]); model.compile("sgd", "mse")
"""


def programs(name):
    _, *found = (Path(__file__).parent / name).read_text().split("\n\n")
    return pytest.mark.parametrize("text", [PRELUDE + text for text in found], ids=[text[:50] for text in found])


def linted(checker, text):
    source = sources.from_text(text)
    notes, unanswered = checker.follow(source)
    assert not unanswered
    return analyse(source, {}, notes).findings, bindings(notes, source)


@programs("mistakes.txt")
def test_a_mistake_is_found_where_it_raises(checker, text):
    mark = re.search(r"  # (dtype|shape|argument)(, in Keras 3)?$", text, re.MULTILINE)
    if mark[2] and not hasattr(keras, "ops"):
        pytest.skip("needs Keras 3")
    line = text.count("\n", 0, mark.start()) + 1
    findings, _ = linted(checker, text)
    assert [(found.line, found.code) for found in findings] == [(line, mark[1])]
    assert findings[0].message.isprintable()
    assert line in witness.failing_lines(witness.run(text, watch=False)[1])


@programs("working.txt")
def test_what_is_said_of_a_working_program_is_true(checker, text):
    findings, said = linted(checker, text)
    seen, error = witness.run(text)
    assert (findings, error) == ([], None)
    assert list(witness.wrong(said, seen)) == []
    known = {binding.name: binding for binding in said}
    for name in re.findall(r"\b(?:whole|ranked)_\w\b", text):
        dtype, shape = known[name].dtype, known[name].shape
        assert dtype and shape is not None and (name.startswith("ranked") or None not in shape), name
