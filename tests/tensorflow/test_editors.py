"""An editor completes all of TensorFlow, and shows the prose of the installed source."""

import inspect

import pytest
import tensorflow as tf  # noqa: F401 (for eval)

from tests.support.language_server import LanguageServer

pytestmark = [pytest.mark.slow, pytest.mark.pinned]
START = "import tensorflow as tf\n"
MODULES = ["tf", "tf.math", "tf.nn", "tf.linalg", "tf.image", "tf.raw_ops", "tf.compat.v1", "tf.keras.layers"]
DOCUMENTED = [
    *("tf.concat", "tf.math.reduce_sum", "tf.nn.conv2d", "tf.nn.relu", "tf.compat.v1.placeholder", "tf.function"),
    *("tf.GradientTape", "tf.data.Dataset.batch", "tf.linalg.LinearOperator.solve", "tf.keras.layers.Dense"),
]


class Pyright:
    def __init__(self, server):
        self._server = server

    def names(self, path):
        return self._server.completions(f"{START}{path}.", f"{path}.")

    def prose(self, path):
        return self._server.ask("hover", START + path, path[:-1])["contents"]["value"]


class Jedi:
    def __init__(self, folder):
        self._file = folder / "edited.py"

    def names(self, path):
        return {completion.name for completion in self._script(f"{path}.").complete()}

    def prose(self, path):
        return " ".join(found.docstring() for found in self._script(path).help())

    def _script(self, text):
        import jedi

        return jedi.Script(START + text, path=self._file)


@pytest.fixture(scope="module", params=["pyright", "jedi"])
def editor(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    if request.param == "jedi":
        yield Jedi(folder)
    else:
        with LanguageServer(folder) as server:
            yield Pyright(server)


@pytest.mark.parametrize("path", MODULES)
def test_every_name_completes(editor, path):
    wanted = {name for name in dir(eval(path)) if not name.startswith("_")}
    assert len(wanted) > 50
    assert wanted - editor.names(path) == set()


@pytest.mark.parametrize("path", DOCUMENTED)
def test_a_hover_shows_tensorflows_prose(editor, path):
    first_words = inspect.getdoc(eval(path)).split()[:3]
    assert " ".join(first_words) in editor.prose(path)
