"""The Python names of ops, arguments and attributes. Users' code depends on these rules, so they never change."""

import keyword
import re
from typing import NamedTuple

from tfinst.schema.families import FAMILIES

RESERVED = frozenset(
    {
        "op",
        "op_type",
        "attrs",
        "name",
        "proto",
        "scope",
        "control_inputs",
        "rename",
        "remove",
        "named_inputs",
        "named_outputs",
    }
)
CLASS_SUFFIXES = {name: family.base for name, family in FAMILIES.items()}

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])")


class Exported(NamedTuple):
    attrs: str
    view: str
    builder: str


def exported(op_type: str, family: str) -> Exported:
    """An op's three names in `ops` or `nodes`."""
    stem = class_stem(op_type)
    return Exported(stem + "Attrs", stem + CLASS_SUFFIXES[family], builder_name(op_type))


def class_stem(op_type: str) -> str:
    """What comes before `Inst`, `Node` or `Attrs`."""
    stem = op_type.replace(">", "")
    if stem.startswith("_"):
        stem = stem.lstrip("_")
        return "Internal" + stem[:1].upper() + stem[1:]
    return stem


def builder_name(op_type: str) -> str:
    return attr_name(_WORD_START.sub("_", class_stem(op_type)).lower())


def argument_name(name: str) -> str:
    """An input or output, as a member and as a builder's parameter."""
    return name + "_" if name in RESERVED else attr_name(name)


def attr_name(name: str) -> str:
    """An attribute, as a member of `attrs`."""
    return name + "_" if keyword.iskeyword(name) else name


def attr_parameter(name: str) -> str:
    """An attribute, as a builder's parameter."""
    return name + "_" if name in ("name", "scope") else attr_name(name)
