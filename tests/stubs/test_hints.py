"""The annotations of hand-written code, at run time."""

import inspect
import typing

import pytest
from tensorflow.python.framework import op_def_registry

import tfinst
from tfinst import hints, nodes, ops, saved

PUBLIC = {name: getattr(module, name) for module in (tfinst, saved) for name in module.__all__}
PUBLIC |= {"Inst's Input": tfinst.Input, "Inst's InputList": tfinst.InputList}
PUBLIC |= {made.__name__: made for made in (ops.SplitInst, ops.split, nodes.ConstNode, nodes.ConstAttrs, nodes.const)}


def functions():
    for name, thing in PUBLIC.items():
        members = inspect.getmembers(thing) if inspect.isclass(thing) else [("", thing)]
        for key, member in members:
            for part in (member.fget, member.fset) if isinstance(member, property) else (member,):
                if inspect.isfunction(part) and not key.startswith("_"):
                    yield f"{name}.{key}", part


def test_get_type_hints_resolves_every_public_function():
    resolved = {name: typing.get_type_hints(function) for name, function in functions()}
    assert resolved["load."]["return"] is saved.Model and resolved["wrap."]["return"] is tfinst.Inst
    assert saved.Output in typing.get_args(resolved["Input.set"]["value"])


@pytest.mark.parametrize(
    ("alias", "op_type", "name"),
    [
        (hints.Padding, "AvgPool", "padding"),
        (hints.PaddingOrExplicit, "Conv2D", "padding"),
        (hints.DataFormat, "Conv2D", "data_format"),
        (hints.DataFormat3D, "Conv3D", "data_format"),
    ],
)
def test_the_aliases_for_wrappers_hold_tensorflow_s_values(alias, op_type, name):
    (attr,) = (attr for attr in op_def_registry.get(op_type).attr if attr.name == name)
    assert [value.encode() for value in typing.get_args(alias)] == attr.allowed_values.list.s
