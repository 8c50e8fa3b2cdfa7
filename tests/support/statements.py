"""What witnesses the stubs: the examples in the installed TensorFlow's docstrings, and calls of our own."""

import ast
import inspect
import itertools
import json
import os
import re
import sys
from pathlib import Path

from tests.support import docstrings, public_api, tools, witness
from tfinst.codegen.libraries.tensorflow.rules import TensorFlow

# Examples that reach other machines, that hide the devices from later ones, that take seconds, and that test NumPy.
LEFT_OUT = r"Resolver|MultiWorker|TPU|Server|(https?|gs|grpc)://|set_visible_devices|sync_devices|memoryview"
CALLS = tools.ROOT / "tests/tensorflow"


def own_calls(files="calls.txt"):
    calls = [call for line in _lines(files) for variant in _alternatives(line) for call in _for_each_function(variant)]
    return [found for call in calls for found in (call, *_in_version_1(call))]


def _lines(files):
    """An indented line is a statement of its own, within the last `with` above it."""
    within = ""
    for line in (line for file in sorted(CALLS.glob(files)) for line in file.read_text().splitlines()):
        if line.startswith(" "):
            yield f"{within} {line.strip()}"
        elif line.endswith(":") and line.startswith("with "):
            within = line
        elif line and not line.startswith("#"):
            yield line


def _in_version_1(call):
    """The same call of the function's twin."""
    if found := re.match(r"(with [^:]*: )?tf((?:\.\w+)*)\.(\w+)\(", call):
        old, new = (getattr(MODULES.get(root + found[2]), found[3], None) for root in ("tf.compat.v1", "tf"))
        if inspect.isfunction(old) and old is not new:
            yield call.replace("tf.", "tf.compat.v1.", 1)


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


def _is_read_from_source(library, promise):
    """What the generator reads from a body or an annotation is held to the calls that there are, and needs none."""
    path = promise.partition(" -> ")[0].replace("._api.v2", "").replace("tensorflow", "tf", 1)
    parent, _, name = path.rpartition(".")
    owner = None if parent in library.surface.modules else library.surface.find(parent)
    function = inspect.getattr_static(owner, name) if owner else library.surface.find(path)
    return library.results_of(name, function, owner) == [library.results.of(name, function, owner)]


MODULES = public_api.modules()

if __name__ == "__main__":
    library = TensorFlow()
    # Ours come first: some examples register dispatch for good.
    examples = {"calls": own_calls("calls*.txt")} | docstrings.examples(MODULES, LEFT_OUT)
    report = witness.examine(examples, Path("statements.py").absolute(), promising=r"tensorflow(\._api\..*)?")
    report["unwitnessed"] = [each for each in report["unwitnessed"] if not _is_read_from_source(library, each)]
    Path(sys.argv[1]).write_text(json.dumps(report, indent=1))
    # On a normal exit, a destructor of something that the examples left can wait minutes for its thread.
    os._exit(0)
