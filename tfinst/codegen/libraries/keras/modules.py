"""Keras's public modules. It has two trees of them: its own, and `tf.keras`, which adds what is left of Keras 2."""

import inspect
from collections.abc import Iterator, Mapping
from importlib import import_module
from types import ModuleType

from tfinst.codegen.stubs.surface import Module, dotted_name, is_module

OF_TENSORFLOW = "tensorflow.keras"
TRAINER = "keras.trainer"
_PRIVATE = ("api", "protobuf", "src")


def package() -> ModuleType:
    """`keras`, or `tf_keras` under TF_USE_LEGACY_KERAS. This ends the laziness of `tf.keras`."""
    return import_module(dotted_name(import_module(OF_TENSORFLOW)).partition(".")[0])


def public() -> dict[str, Module]:
    """By path. The first that has a class declares it: `keras.layers` for `Layer`, and not `keras`."""
    root, *own = _walk("keras", package())
    found = (*sorted(own, key=_depth), root, *_trainer(), *_walk(OF_TENSORFLOW, import_module(OF_TENSORFLOW)))
    return {module.path: module for module in found}


def original(module: Module, modules: Mapping[str, Module]) -> Module:
    """Keras's own module of that name, if it has the same in it."""
    own = modules.get(module.path.removeprefix("tensorflow."), module)
    identities = [{name: id(value) for name, value in found.members.items()} for found in (module, own)]
    within = {name: original(modules[path], modules).path for name, path in module.submodules.items()}
    return own if identities[0] == identities[1] and within == own.submodules else module


def _trainer() -> Iterator[Module]:
    """The private base that has the prose of `fit` and its kin. Editors cannot follow `Model` to it in the source."""
    base = next(cls for cls in reversed(package().Model.__mro__) if "fit" in vars(cls))
    if base is not package().Model:
        yield Module(TRAINER, base.__module__, {base.__name__: base, "Trainer": base}, {})


def _walk(path: str, module: object) -> Iterator[Module]:
    found = {
        key: value
        for key, value in sorted(vars(module).items(), key=_own_names_first)
        if key == "__version__" or not (key.startswith("_") or key in _PRIVATE)
    }
    members = {key: value for key, value in found.items() if not is_module(value)}
    within = [key for key in found if key not in members and "keras." in dotted_name(found[key])]
    yield Module(path, dotted_name(module), members, {key: f"{path}.{key}" for key in within})
    for key in within:
        yield from _walk(f"{path}.{key}", found[key])


def _own_names_first(member: tuple[str, object]) -> tuple[bool, str]:
    """So that `MaxPool2D` is the alias, and `MaxPooling2D` the class."""
    key, value = member
    return inspect.isclass(value) and value.__name__ != key, key


def _depth(module: Module) -> int:
    return module.path.count(".")
