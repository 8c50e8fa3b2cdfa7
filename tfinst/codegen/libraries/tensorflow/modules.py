"""TensorFlow's public modules."""

import pkgutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import tensorflow as tf

from tfinst.codegen.stubs.surface import Module, dotted_name, identity, is_module

API = "tensorflow._api.v2"
_PUBLIC_DUNDERS = ("__version__", "__git_version__", "__compiler_version__", "__internal__", "__operators__")


def public() -> list[Module]:
    """The best homes first."""
    return sorted(_walk(), key=_preference)


def original(module: Module, modules: Mapping[str, Module]) -> Module:
    """The first module with the same members: `compat.v2.nn` is `nn`."""
    return next(other for other in modules.values() if _are_alike(module, other, modules))


def of_keras(module: Module) -> dict[str, str]:
    """The full name of each module of Keras that this one has."""
    lazy = [name for name, value in module.members.items() if type(value).__name__ == "KerasLazyLoader"]
    # Version 1's `layers` and `rnn_cell` are not in Keras 3.
    return {
        name: "tensorflow.keras" if name == "keras" else f"tensorflow.keras.{name}"
        for name in lazy
        if name not in ("layers", "rnn_cell")
    }


def private_packages() -> Iterator[str]:
    """TensorFlow's real folders, and the private ones within those that share a name with a public module."""
    for found in pkgutil.iter_modules([str(Path(tf.__file__).parent)]):
        yield f"tensorflow.{found.name}"
        if found.name in ("lite", "distribute"):
            within = pkgutil.iter_modules([str(Path(tf.__file__).with_name(found.name))])
            yield from (f"tensorflow.{found.name}.{inner.name}" for inner in within if inner.ispkg)


def _walk() -> Iterator[Module]:
    pending: list[tuple[str, str, object]] = [("tf", "tensorflow", tf)]
    seen = set()
    for path, real_name, module in pending:
        members, submodules = {}, {}
        for name, value in sorted(vars(module).items()):
            if name.startswith("_") and name not in _PUBLIC_DUNDERS:
                continue
            if is_module(value) and not name.startswith("_") and (source := dotted_name(value)).startswith(API):
                submodules[name] = "tf" + source.removeprefix(API)
                if source not in seen:
                    seen.add(source)
                    pending.append((submodules[name], source, value))
            else:
                members[name] = value
        yield Module(path, real_name, members, submodules)


def _preference(module: Module) -> tuple[int, bool, bool, int, str]:
    parts = module.path.split(".")
    return parts.count("compat"), "v1" in parts, "experimental" in parts, len(parts), module.path


def _are_alike(one: Module, other: Module, modules: Mapping[str, Module]) -> bool:
    if one.members.keys() != other.members.keys() or one.submodules.keys() != other.submodules.keys():
        return False
    if not all(
        identity(value) == identity(other.members[name]) or is_module(value) for name, value in one.members.items()
    ):
        return False
    # The tree of `compat` modules is endless.
    differing = [(path, other.submodules[name]) for name, path in one.submodules.items() if name != "compat"]
    return all(a == b or _are_alike(modules[a], modules[b], modules) for a, b in differing)
