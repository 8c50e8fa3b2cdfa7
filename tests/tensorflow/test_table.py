"""The table of types, and the strings that the plugin holds literals to."""

import ast
import importlib
import inspect

import numpy as np
import pytest
import tensorflow as tf

from tests.support import statements, tools
from tfinst._choices import CHOICES
from tfinst.codegen.stubs import table

pytestmark = pytest.mark.pinned
EVERY_CHOICE = {text for parameters in CHOICES.values() for accepted, _ in parameters.values() for text in accepted}
CANDIDATES = {variant for text in EVERY_CHOICE for variant in (text, text.lower(), text.upper())} | {"nonsense"}


def test_each_name_in_the_table_is_one_of_tensorflows():
    files = (tools.ROOT / "templates/tensorflow").glob("table*.txt")
    for row in table.rows("\n".join(file.read_text() for file in files)):
        for owner in map(eval, row.owners if isinstance(row, table.Row) else ()):
            names = [*dir(owner), *vars(owner)]
            unused = [
                pattern for pattern in row.patterns if not any(map(row._replace(patterns=[pattern]).covers, names))
            ]
            assert not unused, row
            if row.parameters:
                covered = [getattr(owner, name) for name in dir(owner) if row.covers(name) and name[:2] != "__"]
                taken = {key for value in covered if callable(value) for key in inspect.signature(value).parameters}
                assert not covered or row.parameters.keys() <= taken, row


def runs(statement, namespace):
    try:
        exec(compile(ast.fix_missing_locations(ast.Module([statement], [])), "call", "exec"), namespace)
    except Exception:
        return False
    return True


@pytest.mark.slow
def test_tensorflow_refuses_each_string_that_the_plugin_reports():
    places = (name.rpartition(".") for name in CHOICES)
    pending = {
        inspect.unwrap(getattr(importlib.import_module(module), name)): f"{module}.{name}" for module, _, name in places
    }
    namespace, accepted_too = {"np": np, "tf": tf}, []
    for statement in (ast.parse(text).body[0] for text in statements.own_calls()):
        last = statement.body[0] if isinstance(statement, ast.With) else statement
        if isinstance(last, ast.Assign):
            assert runs(statement, namespace)
        call = getattr(last, "value", None)
        if not (isinstance(call, ast.Call) and ast.unparse(call.func).startswith("tf.")):
            continue
        function = eval(ast.unparse(call.func), namespace) if "(" not in ast.unparse(call.func) else None
        if inspect.unwrap(function) not in pending or not runs(statement, namespace):
            continue
        name = pending.pop(inspect.unwrap(function))
        given = inspect.signature(function).bind(*call.args, **{key.arg: key.value for key in call.keywords}).arguments
        for parameter, (accepted, ignores_case) in CHOICES[name].items():
            for text in sorted(CANDIDATES):
                if (text.upper() if ignores_case else text) not in accepted:
                    call.args, call.keywords = (
                        [],
                        [ast.keyword(*item) for item in (given | {parameter: ast.Constant(text)}).items()],
                    )
                    if runs(statement, namespace):
                        accepted_too.append((name, parameter, text))
    assert accepted_too == []
    assert list(pending.values()) == [], "add a call to calls.txt"
