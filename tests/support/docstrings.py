"""The examples in a library's docstrings, as statements for `witness`."""

import ast
import doctest
import inspect
import re
from pathlib import Path

from tests.support import public_api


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


def examples(modules, left_out):
    """By public name. `modules` are by path, and an example in which the pattern `left_out` is found does not count."""
    found, seen = {}, set()
    for name, documented in _documented(modules):
        text = inspect.getdoc(documented) or ""
        if text not in seen and (statements := _statements(text)):
            seen.add(text)
            if not re.search(left_out, "\n".join(statements)):
                found[name] = statements
    return found


def _documented(modules):
    for path, module in modules.items():
        for name, value in sorted(public_api.members(module).items()):
            if not public_api.is_module(value):
                yield f"{path}.{name}", value
                for key in public_api.members(value) if inspect.isclass(value) else ():
                    yield f"{path}.{name}.{key}", getattr(value, key, None)


def _statements(docstring):
    # Some examples write and delete files in /tmp.
    docstring = docstring.replace("/tmp", str(Path.cwd()))
    try:
        sources = [example.source for example in doctest.DocTestParser().get_examples(docstring)]
        renamer = Renamer()
        return [ast.unparse(renamer.rename(statement)) for source in sources for statement in ast.parse(source).body]
    except (ValueError, SyntaxError):
        return []
