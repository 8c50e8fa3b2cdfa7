"""Every public name and parameter of the running TensorFlow, against what mypy reads in the stubs."""

import inspect
import json
import subprocess
import sys

import pytest
import tensorflow as tf

from tests.support import public_api, tools
from tfinst.codegen.built_in import PINNED

pytestmark = pytest.mark.slow
KINDS = {"VAR_POSITIONAL": "ARG_STAR", "VAR_KEYWORD": "ARG_STAR2"}


@pytest.fixture(scope="module")
def modules():
    return public_api.modules()


@pytest.fixture(scope="module")
def symbols(modules, tmp_path_factory):
    """The committed stubs, or those that are rendered for another TensorFlow."""
    folder = tmp_path_factory.mktemp("stubs")
    if tf.__version__ != PINNED:
        tools.python("-m", "tfinst.codegen", "--out=rendered", cwd=folder, check=True)
    script = tools.ROOT / "tests/support/stub_symbols.py"
    command = [sys.executable, script]
    environment = {"PYTHONPATH": str(folder / "rendered")}
    output = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        input=json.dumps([*modules]),
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    )
    found = json.loads(output.stdout)
    return {how: {"tf" + path.removeprefix("tensorflow"): names for path, names in found[how].items()} for how in found}


def pairs(modules, symbols, kind):
    """Each generated function or class with its description. Hand-written ones have a test of their own."""
    for path, module in modules.items():
        for name, value in public_api.members(module).items():
            stub = symbols["reached"][path][name]
            if (
                not public_api.is_module(value)
                and kind(value)
                and ".python." not in stub.get("name", stub.get("class"))
            ):
                yield f"{path}.{name}", value, stub


def parameters(function):
    def kind(parameter):
        named = "NAMED" if parameter.kind is parameter.KEYWORD_ONLY else ""
        optional = "" if parameter.default is parameter.empty else "OPT"
        return KINDS.get(parameter.kind.name) or "ARG_" + ("_".join(filter(None, (named, optional))) or "POS")

    return [[name, kind(parameter)] for name, parameter in inspect.signature(function).parameters.items()]


@pytest.mark.parametrize("how", ["reached", "imported"])
def test_each_module_has_the_names_of_the_run_time(modules, symbols, how):
    assert len(modules) > 250
    for path, module in modules.items():
        stated = {name for name in symbols[how][path] if not name.startswith("_")}
        assert stated == public_api.members(module).keys(), path
        assert "__getattr__" not in symbols[how][path]


def test_functions_have_their_parameters(modules, symbols):
    functions = [pair for pair in pairs(modules, symbols, inspect.isfunction) if ".raw_ops." not in pair[0]]
    assert len(functions) > 3000
    for path, function, stub in functions:
        # The overload for `f(*tensors)` has only those that are required.
        whole = parameters(function)
        required = [parameter for parameter in whole if parameter[1] == "ARG_POS"]
        assert stub["signatures"][0] == whole and all(found in (whole, required) for found in stub["signatures"]), path


def test_classes_have_their_members(modules, symbols):
    classes = [
        pair
        for pair in pairs(modules, symbols, inspect.isclass)
        if "_pb2" not in pair[2]["class"] and pair[2]["class"].startswith("tensorflow")
    ]
    assert len(classes) > 700
    for path, cls, stub in classes:
        standard = [base for base in cls.__mro__ if base.__module__.partition(".")[0] in sys.stdlib_module_names]
        missing = {
            name
            for name in set(dir(cls)).difference(*map(vars, standard))
            if name[0] != "_" and name not in stub["members"]
        }
        assert not missing, path
        for name, value in vars(cls).items():
            if (
                inspect.isfunction(value)
                and (name[0] != "_" or name == "__init__")
                and not issubclass(cls, tf.data.Dataset | tf.Variable)
            ):
                assert [found[1:] for found in stub["members"][name]][:1] == [parameters(value)[1:]], f"{path}.{name}"


def test_only_checkpoints_take_any_member(modules, symbols):
    open_ended = [cls for _, cls, stub in pairs(modules, symbols, inspect.isclass) if "__getattr__" in stub["members"]]
    assert open_ended and all(
        issubclass(cls, tf.train.Checkpoint | tf.compat.v1.train.Checkpoint) for cls in open_ended
    )
    assert tf.train.Checkpoint(any_name=tf.Variable(3)).any_name.numpy() == 3
