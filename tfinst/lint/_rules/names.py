"""One name for each function of TensorFlow and Keras, however it was imported."""

import re
from functools import cache

from tfinst.lint._engine.values import Global, Object, Value, Via

_KERAS = re.compile(r"tf_keras\.|tensorflow\.keras\.|tensorflow\.(?=(initializers|losses|metrics|optimizers)\.)")


@cache
def public_name(name: str) -> str:
    """Such as `tensorflow.nn.relu` or `keras.layers.Dense`. Other libraries' names stay as they are."""
    name = name.replace("tensorflow.compat.v2.", "tensorflow.", 1)
    return f"keras.{name[found.end() :]}" if (found := _KERAS.match(name)) else name


def maker_of(value: Value | None) -> str:
    """The name of the library's function or class that was called to give it, or ""."""
    maker = value.source if isinstance(value, Object) and value.step is Via.CALL else None
    return public_name(maker.name) if isinstance(maker, Global) else ""


def short_name(name: str) -> str:
    """As people write it."""
    return re.sub(r"^builtins\.", "", name).replace("tensorflow.", "tf.", 1).replace("numpy.", "np.", 1)
