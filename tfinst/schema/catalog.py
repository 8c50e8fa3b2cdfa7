"""The lazy way from an op type or a name to generated code, for the built-in ops and rendered packages alike."""

import importlib
import opcode
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from tfinst.errors import Error, NoSuchAttributeError, NoSuchImportError, VersionError, did_you_mean
from tfinst.schema import naming
from tfinst.schema.definition import Op

FORMAT = 1
"""The version of rendered packages. Every later tfinst must import packages of every earlier format."""

_BUILT_IN = "tfinst"
_topics: dict[str, dict[str, str]] = {}
_origins: dict[str, str] = {}


def register(module: str, *, format: int, topics: Mapping[str, Iterable[str]], origin: str = "") -> None:
    """Make a rendered package known. `origin` says how to get its ops into TensorFlow."""
    package = module.rpartition(".")[0]
    if format > FORMAT:
        raise VersionError(f"{package} has format {format} and this tfinst reads up to {FORMAT}: upgrade tfinst")
    _topics[package] = {op_type: topic for topic, op_types in topics.items() for op_type in op_types}
    _origins[package] = origin
    find_class.cache_clear()
    find_definition.cache_clear()


@cache
def find_class(op_type: str, family: str) -> type | None:
    """The generated class of an op type in `ops` or `nodes`."""
    if place := _place(op_type, family):
        found: type = getattr(
            importlib.import_module(place), naming.class_stem(op_type) + naming.CLASS_SUFFIXES[family]
        )
        return found
    return None


@cache
def find_definition(op_type: str) -> Op | None:
    """The definition that an op's generated classes carry. This does not import TensorFlow."""
    if place := _place(op_type, "_definitions"):
        found: Op = importlib.import_module(place).DEFINITIONS[op_type]
        return found
    return None


def op_types() -> list[str]:
    """The ops that have generated classes, those of imported packages too. This loads no definition."""
    importlib.import_module(f"{_BUILT_IN}._definitions")
    return [op_type for topics in _topics.values() for op_type in topics]


def origin(cls: type) -> str:
    """How to register the op of a generated class with TensorFlow; empty if TensorFlow itself should have it."""
    return _origins.get(cls.__module__.rsplit(".", 2)[0], "")


def _place(op_type: str, subpackage: str) -> str | None:
    importlib.import_module(f"{_BUILT_IN}._definitions")
    # The built-in classes come first, so that importing a package never changes what `wrap` gives for them.
    for package in (_BUILT_IN, *reversed(_topics)):
        if topic := _topics[package].get(op_type):
            return f"{package}.{subpackage}.{topic}"
    return None


def exports(
    package: str, topics: Mapping[str, Iterable[str]]
) -> tuple[list[str], Callable[[str], object], Callable[[], list[str]]]:
    """`__all__`, `__getattr__` and `__dir__` for a package that loads each of its modules on first use."""
    topic_of = {name: topic for topic, names in topics.items() for name in names}

    def load(name: str) -> object:
        if name in topic_of:
            found = getattr(importlib.import_module(f"{package}.{topic_of[name]}"), name)
            setattr(sys.modules[package], name, found)
            return found
        raise missing_name(package, name, topic_of)

    return list(topic_of), load, lambda: list(topic_of)


def missing_name(module: str, name: str, known: Iterable[str]) -> Error:
    """The error for a module's `__getattr__` to raise."""
    if name.startswith("_"):
        return NoSuchAttributeError(f"{module} has no {name!r}")
    # `from module import name` would swap an AttributeError, and its advice, for Python's own message.
    asker = sys._getframe(2)
    is_import = asker.f_code.co_code[asker.f_lasti] == opcode.opmap["IMPORT_FROM"]
    kind = NoSuchImportError if is_import else NoSuchAttributeError
    return kind(f"{module} has no {name!r}{did_you_mean(name, known)}")
