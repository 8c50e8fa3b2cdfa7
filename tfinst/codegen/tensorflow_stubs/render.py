"""The text of every file of `tensorflow-stubs`."""

import importlib
import pkgutil
import symtable
from collections.abc import Iterator, Mapping
from pathlib import Path

import tensorflow as tf

from tfinst.codegen.render import HEADER, TEMPLATES, fill
from tfinst.codegen.tensorflow_stubs import keras, protos, table
from tfinst.codegen.tensorflow_stubs.declarations import Declarer
from tfinst.codegen.tensorflow_stubs.hints import RAW_OPS
from tfinst.codegen.tensorflow_stubs.surface import (
    API,
    Module,
    Place,
    Surface,
    identity,
    is_definition,
    is_module,
    real_name,
)

CHOICES = Path("tfinst", "_choices.py")
_SOURCES = TEMPLATES / "tensorflow"
_BY_HAND = _SOURCES / "by_hand"


def render(folder: Path) -> dict[Path, str]:
    """The stubs, within `folder`, and the plugin's table of the strings that parameters take."""
    by_hand = {
        ".".join(("tensorflow", *path.relative_to(_BY_HAND).with_suffix("").parts)): path.read_text("utf-8")
        for path in sorted(_BY_HAND.rglob("*.pyi"))
    }
    surface = Surface(by_hand)
    declarer = Declarer(surface, table.rows((_SOURCES / "table.txt").read_text("utf-8")))
    keras_modules = list(keras.modules())
    packages = dict(_public(surface, declarer))
    packages |= {module.name: fill("tensorflow/keras.pyi", module=module) for module in keras_modules}
    modules = {name: f"{HEADER}\n{text}" for name, text in protos.stubs(surface.proto_modules()).items()}
    modules |= {name: _with_other_names(name, text, surface) for name, text in by_hand.items()}
    modules["tensorflow._keras"] = fill("tensorflow/keras_stand_ins.pyi", stand_ins=keras.stand_ins(keras_modules))
    parents = {name.rsplit(".", depth)[0] for name in modules for depth in range(1, name.count("."))}
    packages = dict.fromkeys(parents | set(_private_packages()), fill("tensorflow/private.pyi")) | packages
    packages |= dict.fromkeys(("tensorflow._api", API), HEADER + "\n")
    files = {folder.joinpath(*name.split(".")[1:], "__init__.pyi"): text for name, text in packages.items()}
    files |= {folder.joinpath(*name.split(".")[1:]).with_suffix(".pyi"): text for name, text in modules.items()}
    return files | {CHOICES: fill("tensorflow/choices.py", choices=declarer.choices)}


def _public(surface: Surface, declarer: Declarer) -> Iterator[tuple[str, str]]:
    """A module that only mirrors another gets no stub at its real path, which spares checkers from reading it."""
    stands_at = {path: real_name(_original(module, surface).path) for path, module in surface.modules.items()}
    for path, module in surface.modules.items():
        if path:
            yield f"tensorflow.{path}", fill("tensorflow/forward.pyi", target=stands_at[path])
        if stands_at[path] != module.real_name:
            continue
        if path == "raw_ops":
            yield module.real_name, fill("tensorflow/forward.pyi", target=RAW_OPS)
            continue
        submodules = {name: stands_at[target] for name, target in module.submodules.items()} | _keras_names(module)
        imported = {name: Place(*target.rsplit(".", 1)) for name, target in submodules.items()}
        members = {name: value for name, value in module.members.items() if name not in imported}
        body, imports = declarer.module(module, members, imported)
        names = sorted({*members, *imported})
        yield module.real_name, fill("tensorflow/module.pyi", body=body, imports=imports.clauses(), names=names)


def _original(module: Module, surface: Surface) -> Module:
    """The first module with the same members: `compat.v2.nn` is `nn`."""
    return next(other for other in surface.modules.values() if _are_alike(module, other, surface))


def _are_alike(one: Module, other: Module, surface: Surface) -> bool:
    if one.members.keys() != other.members.keys() or one.submodules.keys() != other.submodules.keys():
        return False
    if not all(
        identity(value) == identity(other.members[name]) or is_module(value) for name, value in one.members.items()
    ):
        return False
    # The tree of `compat` modules is endless.
    differing = [(path, other.submodules[name]) for name, path in one.submodules.items() if name != "compat"]
    return all(a == b or _are_alike(surface.modules[a], surface.modules[b], surface) for a, b in differing)


def _keras_names(module: Module) -> dict[str, str]:
    lazy = [name for name, value in module.members.items() if type(value).__name__ == "KerasLazyLoader"]
    # Version 1's `layers` and `rnn_cell` are not in Keras 3.
    return {
        name: keras.ROOT if name == "keras" else f"{keras.ROOT}.{name}"
        for name in lazy
        if name not in ("layers", "rnn_cell")
    }


def _private_packages() -> Iterator[str]:
    """TensorFlow's real folders, and the private ones within those that share a name with a public module."""
    for found in pkgutil.iter_modules([str(Path(tf.__file__).parent)]):
        yield f"tensorflow.{found.name}"
        if found.name in ("lite", "distribute"):
            within = pkgutil.iter_modules([str(Path(tf.__file__).with_name(found.name))])
            yield from (f"tensorflow.{found.name}.{inner.name}" for inner in within if inner.ispkg)


def _with_other_names(name: str, text: str, surface: Surface) -> str:
    """A stub hides its source from a checker, so a private module must get back the names that it does not state."""
    if not name.startswith("tensorflow.python."):
        return f"{HEADER}\n{text}"
    stated = {symbol.get_name() for symbol in symtable.symtable(text, name, "exec").get_symbols() if symbol.is_local()}
    members: Mapping[str, object] = vars(importlib.import_module(name))
    others = {
        key: surface.home(value)
        for key, value in sorted(members.items())
        if is_definition(value) and value.__module__ == name and key[0] != "_" and key not in stated
    }
    return fill("tensorflow/by_hand.pyi", text=text, others=others)
