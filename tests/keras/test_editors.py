"""An editor shows Keras's own prose, its parameters and the names that it knows."""

import inspect

import keras
import pytest
import tensorflow as tf  # noqa: F401 (for eval)

from tests.support.language_server import LanguageServer

pytestmark = [pytest.mark.slow, pytest.mark.pinned]
START = "import keras\nimport tensorflow as tf\nmodel = keras.Sequential()\n"
DOCUMENTED = ["keras.layers.Dense", "keras.ops.sum", "model.compile", "keras.callbacks.Callback().on_epoch_end"]


def first_words(path):
    return " ".join(inspect.getdoc(eval(path, {**globals(), "model": keras.Sequential()})).split()[:3])


def test_pyright(tmp_path):
    with LanguageServer(tmp_path) as server:
        for path in [*DOCUMENTED, "model.fit", "model.predict"]:
            assert first_words(path) in server.ask("hover", START + path, path[:-1])["contents"]["value"]
        for start, end, name in [
            ('tf.keras.layers.Dense(1, activation="', '")', "gelu"),
            ('keras.layers.Conv2D(1, 1, bias_initializer="', '")', "he_normal"),
            ('model.compile(optimizer="', '")', "adamw"),
            ('model.compile(loss="', '")', "mse"),
            ('model.compile(metrics=["', '"])', "accuracy"),
        ]:
            assert f'"{name}"' in server.completions(START + start + end, start)


def test_jedi(tmp_path):
    import jedi

    def script(text):
        return jedi.Script(START + text, path=tmp_path / "edited.py")

    for path in DOCUMENTED:
        assert first_words(path) in " ".join(found.docstring() for found in script(path).help())
    for text, name in [
        ("model.compile(", "optimizer="),
        ("keras.layers.Dense(1, ", "trainable="),
        ("keras.layers.Dense(1)(keras.Input((1,))).", "ragged"),
        ("keras.layers.Dense(1)(tf.ones([1, 1])).", "numpy"),
        ("keras.models.load_model('a').", "predict"),
        ("model.fit().", "history"),
        ("model.layers[0].", "trainable"),
    ]:
        assert name in {completion.name for completion in script(text).complete()}, text
