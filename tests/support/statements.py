"""What witnesses the stubs: the examples in the installed TensorFlow's docstrings, and calls of our own."""

import ast
import inspect
import itertools
import json
import re
import sys
from pathlib import Path

from tests.support import docstrings, public_api, tools, witness

# Examples there reach other machines, or change the process for good.
LEFT_OUT = ("compat", "experimental", "cluster_resolver", "config", "tpu", "test", "profiler")
REACHES_OUT = r"Resolver|MultiWorker|TPU|Server|(https?|gs|grpc)://"
CALLS = tools.ROOT / "tests/tensorflow/calls.txt"


def own_calls():
    lines = (line for line in CALLS.read_text().splitlines() if line and not line.startswith("#"))
    return [call for line in lines for variant in _alternatives(line) for call in _for_each_function(variant)]


def _alternatives(line):
    parts = re.split(r"<(.*?)>", line)
    choices = (part.split("|") if position % 2 else [part] for position, part in enumerate(parts))
    return map("".join, itertools.product(*choices))


def _for_each_function(line):
    path, star, rest = line.partition(".*(")
    if not star:
        return [line]
    count = len(ast.parse(f"f({rest}", mode="eval").body.args)
    members = sorted(public_api.members(MODULES[path]).items())
    return [f"{path}.{name}({rest}" for name, value in members if inspect.isfunction(value) and _needs(value) == count]


def _needs(function):
    return sum(parameter.default is parameter.empty for parameter in inspect.signature(function).parameters.values())


MODULES = public_api.modules(skipping=("compat",))

if __name__ == "__main__":
    examples = docstrings.examples(public_api.modules(skipping=LEFT_OUT), REACHES_OUT) | {"calls.txt": own_calls()}
    report = witness.examine(examples, Path("statements.py").absolute(), promising=r"tensorflow(\._api\..*)?")
    Path(sys.argv[1]).write_text(json.dumps(report, indent=1))
