"""What witnesses Keras's stubs: its docstrings' examples, each op and layer on both kinds of tensor, `calls.txt`."""

import ast
import inspect
import json
import re
import sys
import textwrap
from pathlib import Path

import keras
import tensorflow as tf

from tests.support import docstrings, public_api, witness

# Examples with these reach a network or the disk, change the process for good, or train at length.
LEFT_OUT = (
    r"://|Remote|datasets|applications|get_file|distribut|/tmp|path|save|export|Checkpoint|Backup|TensorBoard"
    r"|\b(set_(?!weights|vocabulary)|enable_|disable_|clear_session)|jax|flax|torch|\.fit\(|quantize|bounding_boxes"
)
PRELUDE = """\
import keras
import numpy as np
import tensorflow as tf
from keras import Input, Layer, Model, Sequential, layers, ops
from tensorflow.keras import backend as K
"""
CALLS = Path(__file__).with_name("calls.txt")
KINDS = ("tf.ones({})", "keras.KerasTensor({})")
# For a required parameter of these names; any other takes the tensor.
ARGUMENTS = {
    "1": "axis axis2 axes destination factor filters height_factor kernel_size kth n pool_size rep repeats shift",
    "0": "axis1 source",
    "0.5": "beta default_value level max_val max_value min_value q rate scale stddev threshold x_max x_min",
    "2": "height width input_dim output_dim units num_bins num_classes num_heads key_dim k indices_or_sections "
    "output_size block_size num_samples max_number head_dim num_query_heads num_key_value_heads",
    "'float32'": "dtype",
    "'relu'": "activation",
    "(2, 2)": "shape newshape size",
    "[t, t]": "xs tensors",
}
BY_NAME = {name: text for text, names in ARGUMENTS.items() for name in names.split()}


def modules(path="keras", module=keras):
    found = {path: module}
    for name, value in public_api.members(module).items():
        if public_api.is_module(value) and name != "src":
            found |= modules(f"{path}.{name}", value)
    return found


def fenced_examples():
    found = {}
    for path, module in modules().items():
        for name, value in public_api.members(module).items():
            blocks = re.findall(r"```python\n(.*?)```", inspect.getdoc(value) or "", re.DOTALL)
            renamer = docstrings.Renamer()
            statements = [ast.unparse(renamer.rename(node)) for block in blocks for node in _parsed(block)]
            if statements and not re.search(LEFT_OUT, "\n".join(statements)) and statements not in found.values():
                found[f"{path}.{name} (fenced)"] = statements
    return found


def _parsed(block):
    try:
        return ast.parse(textwrap.dedent(block)).body
    except SyntaxError:
        return []


def call_of(path, value):
    parameters = inspect.signature(value.__init__ if inspect.isclass(value) else value).parameters.values()
    required = (p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD)
    return f"{path}({', '.join(BY_NAME.get(name, 't') for name in required if name != 'self')})"


def sweeps():
    """A call that fails counts for nothing, so each is tried on several tensors. `calls.txt` has the rest."""
    paths = ("keras.ops", "keras.ops.image", "keras.activations", "keras.losses", "keras.metrics")
    on_floats = [
        call_of(f"{path}.{name}", value)
        for path, module in {"K": tf.keras.backend, **{path: modules()[path] for path in paths}}.items()
        for name, value in public_api.members(module).items()
        if inspect.isfunction(value) and not name.startswith(("set_", "clear_", "get", "serialize", "deserialize"))
    ]
    tensors = {
        "(2, 2)": on_floats,
        "(2,), 'int32'": [call for call in on_floats if re.search("bitwise|shift|count|gcd|lcm|_hot|ldexp", call)],
        "(), 'int32'": [call for call in on_floats if re.search("bartlett|blackman|hamming|hanning|kaiser", call)],
        "(2,)": [call for call in on_floats if re.search("correlate|vander", call)],
    }
    prepared = [f"{path}.preprocess_input" for path, module in modules().items() if "preprocess_input" in vars(module)]
    tensors["(1, 1, 3)"] = [f"{path}({operand})" for path in prepared for operand in ("t", "np.ones((1, 1, 3))")]
    for name, value in public_api.members(tf.keras.layers).items():
        if inspect.isclass(value) and issubclass(value, keras.Layer) and value.__name__ == name:
            rank = int(found[1]) + 2 + ("LSTM" in name) if (found := re.search(r"(\d)D", name)) else 3
            operand = "[t, t]" if re.fullmatch(r"Add|Average|Concatenate|Dot|M..imum|Multiply|Subtract", name) else "t"
            call = f"{call_of(f'tf.keras.layers.{name}', value)}({operand})"
            tensors.setdefault(str((4,) * (rank - 1) + (3,)), []).append(call)
    return {
        f"{kind.format(shape)}": [f"t = {kind.format(shape)}", *calls]
        for shape, calls in tensors.items()
        for kind in KINDS
    }


def own_calls():
    found = {}
    for number, paragraph in enumerate(CALLS.read_text().split("\n\n")):
        lines = [line for line in paragraph.splitlines() if not line.startswith("#")]
        for kind in ("tf.ones", "keras.KerasTensor") if "KIND" in paragraph else ("",):
            found[f"calls.txt {number} {kind}"] = [line.replace("KIND", kind) for line in lines]
    return {name: lines for name, lines in found.items() if lines}


if __name__ == "__main__":
    examples = docstrings.examples(modules(), LEFT_OUT) | fenced_examples() | sweeps() | own_calls()
    report = witness.examine(
        examples, Path("statements.py").absolute(), prelude=PRELUDE, promising=r"keras(\.(?!_types).*)?"
    )
    Path(sys.argv[1]).write_text(json.dumps(report, indent=1))
