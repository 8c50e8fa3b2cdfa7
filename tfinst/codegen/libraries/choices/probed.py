"""The dtypes that TensorFlow and Keras take, and Keras's other strings. A parameter counts if it refuses nonsense."""

import contextlib
import inspect
import io
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, reduce
from typing import Any, NamedTuple

import tensorflow as tf

from tfinst.codegen.libraries import keras_names
from tfinst.codegen.libraries.choices import trials
from tfinst.codegen.stubs.surface import is_definition

Function = Callable[..., Any]

# Nothing in these reads a file or the network when it is called with one of the parameters below.
_TENSORFLOW = ("", "compat.v1", "dtypes", "image", "io", "linalg", "math", "ragged", "random", "sparse", "strings")
_KERAS = ("", "initializers", "layers", "losses", "metrics", "models")
# What these take besides dtypes depends on the back end.
_KERAS_OPS = ("ops", "random")
_DTYPES = ("dtype", "out_type", "output_type", "out_idx", "type_value")
_ONE_OF_A_FEW = (
    *("average", "class_aggregation", "curve", "data_format", "distribution", "fill_mode", "interpolation"),
    *("merge_mode", "mode", "output_mode", "padding", "reduction", "score_mode", "split", "standardize"),
)
_OF_LOADERS = ("color_mode", "interpolation", "label_mode")
# Each layer takes these through its `**kwargs`.
_OF_ANY_LAYER = ("dtype", "activity_regularizer")

# What no list shows: aliases, other cases, and what Keras 2, another back end or other arguments allow.
_ALSO = {
    "activation": "ELU|(Leaky|P|Thresholded)?ReLU|Softmax",
    "constraint": "(maxnorm|nonneg|unitnorm|RadialConstraint|radial_constraint)",
    "curve": "(?i:pr|prgain|roc)",
    "data_format": "|(?i:channels_(first|last))",
    "distribution": "(?i:((un)?truncated_)?normal|uniform)",
    "dtype": (
        r"|.*\W.*|[a-zA-Z]\d*|.*_ref|.*_from_.*|_infer|(float[468]_|u?int[124]).*"
        r"|u?(byte|short|int[cp0_]?|long|longlong)|c?(half|single|double|float|longdouble|longfloat)_?"
        r"|(bool|bytes|str|string|unicode|object|void|(single|long)?complex)[_08]?|float128|complex256|(datetime|timedelta)64"
    ),
    "fill_mode": "constant|mirror|nearest|reflect|wrap",
    "initializer": r"\w+V2|\w+_v2",
    "interpolation": "(?i:area|bicubic|bilinear|gaussian|lanczos[35]|mitchellcubic|nearest)",
    "loss": "(?i:ce|crossentropy)|huber_loss|kullback_leibler_divergence|log_?cosh",
    "metric": "(?i:acc|accuracy|ce|crossentropy)|cosine_(proximity|similarity)|log_?cosh|kullback_leibler_divergence"
    "|MeanRelativeError|MeanTensor|Reduce|PyMetric|SumOverBatchSize",
    "mode": "(?i:fan_(in|out|avg))",
    "optimizer": "(?i:(experimental)?(ada(delta|factor|grad|m|max|mw)|ftrl|nadam|rmsprop|sgd)"
    "|lossscaleoptimizer(v[13])?)",
    "output_mode": "binary|count|int|multi_hot|one_hot|tf[-_]idf",
    "padding": "(?i:causal|same|valid)",
    "reduction": "auto",
    "regularizer": "|l1_l2",
}


class Strings(NamedTuple):
    kind: str
    """What a long list names, such as `dtype` or `loss`. Empty for a short one."""
    names: tuple[str, ...]
    also: str
    """A pattern of the others that may be taken."""


class Choice(NamedTuple):
    name: str
    function: Function
    parameter: str
    strings: Strings


def choices() -> Iterator[Choice]:
    for name, function in _public("tensorflow", tf, _TENSORFLOW):
        for parameter in _DTYPES:
            if trial(name, function, parameter, "float32" if parameter == "dtype" else "int64"):
                yield Choice(name, function, parameter, _of_kind("dtype"))
    policy = tf.keras.mixed_precision.set_global_policy
    yield Choice("keras.mixed_precision.set_global_policy", policy, "policy", _of_kind("dtype"))
    for name, function in _public("keras", tf.keras, _KERAS_OPS):
        if trial(name, function, "dtype", "float32"):
            yield Choice(name, function, "dtype", _of_kind("dtype"))
    yield from _of_keras()
    yield from _of_keras_s_methods()
    yield from _of_loaders()


def trial(name: str, function: Function, parameter: str, good: object) -> trials.Trial | None:
    return _trial(function, parameter, good, name.startswith("tensorflow.compat.v1."))


@cache
def _trial(function: Function, parameter: str, good: object, is_version_1: bool) -> trials.Trial | None:
    if parameter not in _parameters(function):
        return None
    samples = {"layer": tf.keras.layers.LSTM(1)} if parameter == "merge_mode" else {}
    with tf.Graph().as_default() if is_version_1 else contextlib.nullcontext():
        return trials.find(function, parameter, good, **samples)


def _of_keras() -> Iterator[Choice]:
    found = list(_public("keras", tf.keras, _KERAS))
    words: dict[str, set[str]] = defaultdict(set)
    for _, function in found:
        for parameter in _ONE_OF_A_FEW:
            words[parameter] |= _quoted(function, parameter)
    for name, function in found:
        for parameter, default in _parameters(function).items():
            if kind := "dtype" if parameter == "dtype" else keras_names.kind_of(parameter):
                if trial(name, function, parameter, "linear" if kind == "activation" else default):
                    yield Choice(name, function, parameter, _of_kind(kind))
            elif parameter in _ONE_OF_A_FEW and (call := trial(name, function, parameter, default)):
                taken = tuple(filter(call.takes, sorted(words[parameter])))
                if taken:
                    yield Choice(name, function, parameter, Strings("", taken, _ALSO.get(parameter, "")))


def _of_loaders() -> list[Choice]:
    found = []
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        # Binary labels need two classes.
        for name in ("a/1.png", "a/1.txt", "b/1.png", "b/1.txt"):
            tf.io.write_file(f"{folder}/{name}", "")
        for name, function in _public("keras", tf.keras, ("preprocessing", "utils")):
            for parameter in (
                _OF_LOADERS if name.endswith(("image_dataset_from_directory", "text_dataset_from_directory")) else ()
            ):
                default = _parameters(function).get(parameter)
                if default and (call := trials.find(function, parameter, default, directory=folder)):
                    taken = tuple(filter(call.takes, sorted(_quoted(function, parameter))))
                    found.append(Choice(name, function, parameter, Strings("", taken, _ALSO.get(parameter, ""))))
    return found


def _of_keras_s_methods() -> Iterator[Choice]:
    """`compile` leaves most of its names to `fit`, so these rows are the tests' to hold."""
    methods = {
        "keras.Model.compile": tf.keras.Model.compile,
        "keras.Layer.add_weight": tf.keras.layers.Layer.add_weight,
    }
    for name, method in methods.items():
        for parameter in _parameters(method):
            if kind := "dtype" if parameter == "dtype" else keras_names.kind_of(parameter):
                yield Choice(name, method, parameter, _of_kind(kind))
    for kind, module in keras_names.KINDS.items():
        yield Choice(f"keras.{module}.get", getattr(tf.keras, module).get, "identifier", _of_kind(kind))


@cache
def _of_kind(kind: str) -> Strings:
    dtypes = (name for name, value in vars(tf.dtypes).items() if isinstance(value, tf.DType))
    return Strings(
        kind,
        (*sorted(dtypes), "float", "mixed_bfloat16", "mixed_float16") if kind == "dtype" else keras_names.names()[kind],
        _ALSO[kind],
    )


def _public(package: str, root: object, modules: tuple[str, ...]) -> Iterator[tuple[str, Function]]:
    for path in modules:
        # Keras 2 lacks some.
        module = reduce(lambda owner, name: getattr(owner, name, None), filter(None, path.split(".")), root)
        for name in dir(module):
            if not name.startswith("_") and is_definition(value := vars(module).get(name)) and callable(value):
                yield ".".join(filter(None, (package, path, name))), value


@cache
def _parameters(function: Function) -> dict[str, object]:
    """With their defaults."""
    found = {each.name: each.default for each in trials.parameters(function)}
    is_layer = inspect.isclass(function) and issubclass(function, tf.keras.layers.Layer)
    return dict.fromkeys(_OF_ANY_LAYER if is_layer else ()) | found


def _quoted(function: Function, parameter: str) -> set[str]:
    """The words that its entry in the docstring quotes."""
    entry = re.search(rf"^( *){parameter}:(.*(\n\1 +.*)*)", function.__doc__ or "", re.MULTILINE)
    return set(re.findall(r"""["'`]([A-Za-z][\w-]*)["']""", entry[2])) if entry else set()
