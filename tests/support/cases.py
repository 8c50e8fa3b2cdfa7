"""Runs a file that the checkers are tested on, to show that what it tells them is true."""

import ast
import functools
import types
import typing
from collections.abc import Sequence

import pytest
import tensorflow as tf
from tensorflow.python.util import tf_should_use


def conforms(value, hint):
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is typing.Any:
        return True
    if hint is None:
        return value is None
    if origin in (typing.Union, types.UnionType):
        # In a union, Any stands for None.
        return any(value is None if part is typing.Any else conforms(value, part) for part in arguments)
    if isinstance(value, tf_should_use.ShouldUseWrapper):
        value = value._tf_should_use_wrapped_value
    if not isinstance(value, origin):
        return False
    if not arguments or origin not in (Sequence, tuple, list, set, dict, tf.data.Dataset):
        return True
    if origin is tuple and arguments[-1] is not ...:
        return len(value) == len(arguments) and all(map(conforms, value, arguments))
    if origin is dict:
        return all(conforms(item, tuple[arguments]) for item in value.items())
    if origin is tf.data.Dataset:
        return conforms(next(iter(value)), arguments[0])
    return all(conforms(item, arguments[0]) for item in value)


class Witness(ast.NodeTransformer):
    """Runs a file of cases. Each `assert_type` checks its value, and each planted mistake must raise."""

    def __init__(self, path):
        self.lines = path.read_text().splitlines()
        self.seen = set()
        self.asserting = False
        tree = ast.fix_missing_locations(self.visit(ast.parse(path.read_text())))
        self.names = {"__name__": path.stem, "_see": self.see, "_raises": functools.partial(pytest.raises, Exception)}
        exec(compile(tree, path, "exec"), self.names)
        self.names |= {"assert_type": self.assert_type, "__file__": str(path)}

    def assert_type(self, value, hint):
        assert conforms(value, hint), f"{value!r} is no {hint}"

    def see(self, owner, member):
        self.seen.add((owner if isinstance(owner, type) else type(owner), member))
        return owner

    def visit(self, node):
        if not isinstance(node, ast.Expr | ast.Assign | ast.For):
            return super().visit(node)
        if "# type: ignore" in self.lines[node.lineno - 1]:
            guard = ast.withitem(ast.Call(ast.Name("_raises", ast.Load()), [], []))
            return ast.copy_location(ast.With([guard], [node]), node)
        self.asserting = "assert_type" in ast.unparse(node)
        node = super().visit(node)
        self.asserting = False
        return node

    def visit_Attribute(self, node):
        self.generic_visit(node)
        if self.asserting:
            node.value = ast.Call(ast.Name("_see", ast.Load()), [node.value, ast.Constant(node.attr)], [])
        return node


@functools.cache
def witnessed(path):
    witness = Witness(path)
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef) and not node.decorator_list and not node.args.args:
            witness.names[node.name]()
    return witness.seen
