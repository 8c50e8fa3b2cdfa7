"""Holds the hand-written stubs to the run time: their members, their parameters and their results."""

import ast
import functools
import importlib
import inspect
import re
import types
import typing
from collections.abc import Sequence
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.python.framework import ops
from tensorflow.python.util import tf_should_use

from tests.support import tools

BY_HAND = tools.ROOT / "templates/tensorflow/by_hand"
CASES = sorted(Path(__file__).with_name("cases").glob("*.py"))
DECLARED = [
    (".".join(("tensorflow", *path.relative_to(BY_HAND).with_suffix("").parts)), node)
    for path in sorted(BY_HAND.glob("python/**/*.pyi"))
    for node in ast.parse(path.read_text()).body
    if isinstance(node, ast.ClassDef | ast.FunctionDef)
]
CLASSES = {node.name: node for _, node in DECLARED if isinstance(node, ast.ClassDef)}
PUBLIC_CLASSES = [name for name in CLASSES if not name.startswith("_")]
MODULES = {node.name: module for module, node in DECLARED if not node.name.startswith("_")}

LOGIC = "r?(and|or|xor)|invert"
ARITHMETIC = "r?(add|sub|mul|truediv|floordiv|mod|divmod|pow|matmul|lshift|rshift)|lt|le|gt|ge|eq|ne|abs|neg|pos"
PROTOCOLS = "round|int|float|complex|index|call|get|getitem|setitem|len|iter|next|enter|exit|array"
NOT_AT_RUN_TIME = {
    "Tensor": {"__contains__"},  # Python falls back on __iter__.
    "RaggedTensor": {"__iter__"},  # Python falls back on __getitem__.
    "TensorArray": {"mark_used"},  # It is on the wrapper that `write` returns.
}
NOT_WITNESSED = {
    "Tensor.gpu",  # It needs a GPU.
    "Variable.initialized_value",  # It raises, on every kind of variable but one that has no public name.
    "TensorArray.grad",  # It needs version 1 control flow.
    "DatasetV2.fingerprint",  # TensorFlow 2.15 lacks it.
    "PolymorphicFunction.experimental_get_compiler_ir",  # It needs XLA, which takes seconds.
    # TensorFlow calls these itself, with objects that have no public name.
    "PolymorphicFunction.get_initialization_function",
    "ConcreteFunction.from_func_graph",
    "TraceType.most_specific_common_supertype",
}


def runtime(name):
    return getattr(importlib.import_module(MODULES[name]), name)


@functools.cache
def holders(name):
    """What has the members that a stub lists: the class, or the instances that users get for it."""
    compiled = tf.function(lambda: tf.constant(1))
    concrete = compiled.get_concrete_function()
    return {
        "Tensor": [ops.EagerTensor, ops.SymbolicTensor],
        "Variable": [type(tf.Variable(1))],
        "FuncGraph": [concrete.graph],
        "PolymorphicFunction": [compiled],
        "ConcreteFunction": [concrete],
        "IteratorBase": [type(iter(tf.data.Dataset.range(1)))],
    }.get(name, [runtime(name)])


def own_members(name):
    for node in CLASSES[name].body:
        yield (node.target.id if isinstance(node, ast.AnnAssign) else node.name), node


def members(name):
    """The declarations of each member, inherited ones included."""
    found = {}
    for base in CLASSES[name].bases:
        if (base_name := ast.unparse(base).partition("[")[0]) in CLASSES:
            found |= members(base_name)
    own = list(own_members(name))
    return found | {member: [node for other, node in own if other == member] for member, _ in own}


def is_property(node):
    return isinstance(node, ast.AnnAssign) or "property" in map(ast.unparse, node.decorator_list)


@pytest.mark.parametrize("name", MODULES)
def test_each_stub_is_at_the_path_where_editors_find_the_prose(name):
    assert (runtime(name).__module__, runtime(name).__name__) == (MODULES[name], name)


@pytest.mark.pinned
@pytest.mark.parametrize("name", PUBLIC_CLASSES)
def test_members_agree(name):
    real = {member for holder in holders(name) for member in dir(holder)}
    absent = {member for member, _ in own_members(name) if not any(hasattr(each, member) for each in holders(name))}
    assert absent == NOT_AT_RUN_TIME.get(name, set())
    public = {member for member in real if re.fullmatch(f"[^_].*|__({LOGIC}|{ARITHMETIC}|{PROTOCOLS})__", member)}
    of_object = {member for member in dir(object) if getattr(runtime(name), member) is getattr(object, member)}
    assert public - of_object - members(name).keys() == set()


def assert_same_parameters(overloads, function, *, bound=False):
    real = list(inspect.signature(function).parameters.values())[bound:]
    for overload in overloads:
        stub = overload.args
        if stub.vararg or stub.posonlyargs:
            continue
        names = [argument.arg for argument in stub.args + stub.kwonlyargs][bound:]
        assert names == [parameter.name for parameter in real], overload.name
        defaults = dict(zip(reversed(stub.args), reversed(stub.defaults), strict=False))
        defaults |= dict(zip(stub.kwonlyargs, stub.kw_defaults, strict=True))
        for argument, parameter in zip((stub.args + stub.kwonlyargs)[bound:], real, strict=True):
            where = f"{overload.name}({parameter.name})"
            if argument in defaults:
                assert parameter.default is not parameter.empty, where
                assert ast.literal_eval(defaults[argument]) in (..., parameter.default), where
            elif len(overloads) == 1:
                assert parameter.default is parameter.empty, where


@pytest.mark.pinned
@pytest.mark.parametrize("name", [name for name in MODULES if name not in CLASSES])
def test_parameters_of_functions_agree(name):
    assert_same_parameters([node for _, node in DECLARED if node.name == name], runtime(name))


@pytest.mark.pinned
@pytest.mark.parametrize("name", PUBLIC_CLASSES)
def test_parameters_of_methods_agree(name):
    for member, nodes in members(name).items():
        holder = next((each for each in (runtime(name), *holders(name)) if hasattr(each, member)), None)
        if holder is None or (member.startswith("__") and member != "__init__"):
            continue
        real = inspect.getattr_static(holder, member, None)
        function = getattr(real, "__func__", real)
        if is_property(nodes[0]):
            assert not inspect.isfunction(function), member
        elif inspect.isfunction(function):
            decorators = set(map(ast.unparse, nodes[0].decorator_list)) - {"overload"}
            assert decorators == {type(real).__name__} - {"function"}, member
            assert_same_parameters(nodes, function, bound=not isinstance(real, staticmethod))
        else:
            assert callable(function), member


@pytest.mark.parametrize("name", ["Tensor", "Variable", "RaggedTensor", "SparseTensor"])
def test_operators_give_what_the_stubs_say(name):
    make = {"RaggedTensor": tf.ragged.constant, "SparseTensor": tf.sparse.from_dense, "Variable": tf.Variable}
    pattern = re.compile(f"__({LOGIC}|{ARITHMETIC})__")
    operators = {member: nodes[0] for member, nodes in members(name).items() if pattern.fullmatch(member)}
    assert operators
    for member, node in operators.items():
        value = [[True]] if re.fullmatch(f"__({LOGIC})__", member) else [[2.0]]
        operands = [value] * (len(node.args.posonlyargs) - 1)
        result = getattr(make.get(name, tf.constant)(value), member)(*operands)
        assert isinstance(result, runtime(ast.unparse(node.returns))), member


@pytest.mark.pinned
def test_round_gives_a_tensor():
    """On TensorFlow 2.15 it raises, unless NumPy's behaviour is switched on."""
    assert isinstance(round(tf.constant(1.5)), tf.Tensor)


def conforms(value, hint):
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is typing.Any:
        return True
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
        self.names["assert_type"] = self.assert_type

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
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            witness.names[node.name]()
    return witness.seen


@pytest.mark.slow
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_cases_run_as_the_checkers_say(path):
    assert witnessed(path)


@pytest.mark.slow
def test_every_typed_result_is_witnessed():
    seen = {
        f"{name}.{member}"
        for path in CASES
        for owner, member in witnessed(path)
        for name in PUBLIC_CLASSES
        if issubclass(owner, runtime(name))
    }
    untyped = re.compile(r"None|Unknown|Varies|NumpyValue|ClassVar\[.*|\w+ContextManager\[.*")
    typed = {
        f"{name}.{member}"
        for name in PUBLIC_CLASSES
        for member, node in own_members(name)
        if not member.startswith("_")
        and not untyped.fullmatch(ast.unparse(node.annotation if isinstance(node, ast.AnnAssign) else node.returns))
    }
    assert typed - seen <= NOT_WITNESSED
