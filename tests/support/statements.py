"""What witnesses the stubs: the examples in the installed TensorFlow's docstrings, and calls of our own."""

import ast
import doctest
import inspect
import itertools
import json
import re
import sys
from pathlib import Path

from tests.support import public_api, tools, witness

# Examples there reach other machines, or change the process for good.
LEFT_OUT = ("compat", "experimental", "cluster_resolver", "config", "tpu", "test", "profiler")
REACHES_OUT = re.compile(r"(>>>|\.\.\.) .*(Resolver|MultiWorker|TPU|Server|(https?|gs|grpc)://)")
CALLS = tools.ROOT / "tests/tensorflow/calls.txt"


class Renamer(ast.NodeTransformer):
    """Gives a function or class a new name when its name is bound again, since mypy keeps to the first."""

    def __init__(self):
        self.names = {}

    def rename(self, statement):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            statement.name = self.names[statement.name] = self.names.get(statement.name, statement.name) + "_"
        elif isinstance(statement, ast.Assign):
            self.visit(statement.value)
            for target in statement.targets:
                self.names.pop(getattr(target, "id", None), None)
        return self.visit(statement)

    def visit_Name(self, node):
        node.id = self.names.get(node.id, node.id)
        return node


def docstring_examples():
    examples, seen = {}, set()
    for path, module in public_api.modules(skipping=LEFT_OUT).items():
        for name, value in sorted(public_api.members(module).items()):
            if not public_api.is_module(value):
                members = public_api.members(value) if inspect.isclass(value) else {}
                for suffix, documented in {
                    "": value,
                    **{f".{key}": getattr(value, key, None) for key in members},
                }.items():
                    text = inspect.getdoc(documented) or ""
                    if text not in seen and (statements := _statements(text)):
                        examples[f"{path}.{name}{suffix}"] = statements
                    seen.add(text)
    return examples


def _statements(docstring):
    if REACHES_OUT.search(docstring):
        return []
    # Some examples write and delete files in /tmp.
    docstring = docstring.replace("/tmp", str(Path.cwd()))
    try:
        sources = [example.source for example in doctest.DocTestParser().get_examples(docstring)]
        renamer = Renamer()
        return [ast.unparse(renamer.rename(statement)) for source in sources for statement in ast.parse(source).body]
    except (ValueError, SyntaxError):
        return []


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
    report = witness.examine(docstring_examples() | {"calls.txt": own_calls()}, Path("statements.py").absolute())
    Path(sys.argv[1]).write_text(json.dumps(report, indent=1))
