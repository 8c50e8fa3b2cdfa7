"""`tf.keras`: the installed Keras, with stand-ins for mypy, which does not read an untyped package."""

import importlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tfinst.codegen.render import fill
from tfinst.codegen.stubs.library import Library
from tfinst.codegen.stubs.surface import dotted_name, is_module

ROOT = "tensorflow.keras"
_GENERIC = ("Layer", "Model", "Sequential")


class KerasModule(NamedTuple):
    name: str
    source: str
    submodules: list[str]
    members: Mapping[str, object]


def stubs(tensorflow: Library) -> dict[str, str]:
    found = list(modules())
    texts = {f"{module.name}.__init__": fill("keras/keras.pyi", module=module) for module in found}
    return texts | {"tensorflow._keras": fill("keras/keras_stand_ins.pyi", stand_ins=stand_ins(found))}


def modules(name: str = ROOT, module: object = None) -> Iterator[KerasModule]:
    module = module or importlib.import_module(ROOT)
    public = {key: value for key, value in sorted(vars(module).items()) if key == "__version__" or key[0] != "_"}
    submodules = [key for key, value in public.items() if is_module(value) and "keras" in dotted_name(value)]
    members = {key: value for key, value in public.items() if key not in submodules}
    yield KerasModule(name, dotted_name(module), submodules, members)
    for key in submodules:
        yield from modules(f"{name}.{key}", public[key])


def stand_ins(found: Sequence[KerasModule]) -> dict[str, str]:
    """The base of each class, and nothing for another name. Namesakes share one, since to mypy each fits anywhere."""
    bases = {name: "" for module in found for name in module.members}
    for module in found:
        for name, value in module.members.items():
            if inspect.isclass(value) and not bases[name]:
                bases[name] = next((cls.__name__ for cls in value.__mro__ if cls.__name__ in _GENERIC), "_Unread")
    return {name: base for name, base in sorted(bases.items()) if name not in _GENERIC}
