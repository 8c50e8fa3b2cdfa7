import pytest

from tests.support import tools

PROGRAM = """
import tensorflow as tf

class Pencil(tf.experimental.BatchableExtensionType):
    price: tf.Tensor
    length: tf.Tensor = 1.0

    def __init__(self, price: float) -> None:
        self.price = price * 2
        self.length = [1.0, 2.0]

class Plain:
    length: tf.Tensor = 1.0  # type: ignore[assignment]

    def __init__(self) -> None:
        self.length = 2.0  # type: ignore[assignment]

def misspelt() -> None:
    Pencil(1).price.shpae  # type: ignore[attr-defined]

assert isinstance(Pencil(1).price, tf.Tensor)
"""


@pytest.mark.slow
def test_fields_take_what_tensorflow_converts(tmp_path):
    exec(PROGRAM, {"__name__": __name__})
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "mypy.ini").write_text("[mypy]\nplugins = tfinst.mypy_plugin\n")
    tools.mypy("program.py", cwd=tmp_path, check=True)
