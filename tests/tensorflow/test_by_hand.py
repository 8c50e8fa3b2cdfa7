"""Holds the hand-written stubs to the run time: their members, their parameters and their results."""

import ast
import functools
import importlib
import inspect
import re
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.python.framework import ops

from tests.support import tools
from tests.support.cases import witnessed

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
    "Tensor": {"__contains__", "_keras_mask"},  # Python falls back on __iter__, and Keras sets the other.
    # Python falls back on __getitem__, and the tensor on the left does the operation.
    "RaggedTensor": {"__iter__", "__rmatmul__"},
    "SparseTensor": {"__rmul__"},
    "Variable": {"backing_device"},  # The stub hides that of Tensor.
    "DatasetV2": {"_step"},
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
    body = CLASSES[name].body
    if isinstance(body[0], ast.If):
        # A reader shows mypy a `__new__` in place of its `__init__`.
        (new,), (init,) = (branch.body for branch in body)
        assert ast.unparse(new.args).replace("cls", "self") == ast.unparse(init.args)
        body = [init]
    for node in body:
        yield (node.target.id if isinstance(node, ast.AnnAssign) else node.name), node


def members(name):
    """The declarations of each member, inherited ones included."""
    found = {}
    for base in CLASSES[name].bases:
        if (base_name := ast.unparse(base).partition("[")[0].replace("Reader", "DatasetV2")) in CLASSES:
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
    real = members(name).keys() - NOT_AT_RUN_TIME.get(name, set())
    # Those with overloads are among the cases.
    operators = {
        member: nodes[0] for member in filter(pattern.fullmatch, real) if len(nodes := members(name)[member]) == 1
    }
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
