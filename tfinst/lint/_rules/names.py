"""One name for each function of TensorFlow and Keras, however it was imported."""

import re
from functools import cache

_KERAS = re.compile(r"tf_keras\.|tensorflow\.keras\.|tensorflow\.(?=(initializers|losses|metrics|optimizers)\.)")


@cache
def public_name(name: str) -> str:
    """Such as `tensorflow.nn.relu` or `keras.layers.Dense`. Other libraries' names stay as they are."""
    name = name.replace("tensorflow.compat.v2.", "tensorflow.", 1)
    return f"keras.{name[found.end() :]}" if (found := _KERAS.match(name)) else name


def short_name(name: str) -> str:
    """As people write it."""
    return re.sub(r"^builtins\.", "", name).replace("tensorflow.", "tf.", 1).replace("numpy.", "np.", 1)
