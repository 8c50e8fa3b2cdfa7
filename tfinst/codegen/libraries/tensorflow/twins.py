"""Types a function of version 1 by its namesake in version 2."""

import inspect
from collections.abc import Sequence

from tfinst.codegen.libraries.tensorflow import wrappers
from tfinst.codegen.stubs.functions import Definition, Overload, signature_of
from tfinst.codegen.stubs.hints import UNKNOWN
from tfinst.codegen.stubs.surface import Surface, identity


def of_version_1(surface: Surface) -> dict[int, Definition]:
    """By identity, for those that only version 1 has. A twin that is written by hand has nothing to lend."""
    twins = {}
    for path, module in surface.modules.items():
        if path.startswith("tf.compat.v1") and (later := surface.modules.get(path.replace(".compat.v1", "", 1))):
            for name, function in module.members.items():
                twin = later.members.get(name)
                are_generated = _is_generated(surface, function, in_version_1=True) and _is_generated(surface, twin)
                if are_generated and inspect.isfunction(twin) and not wrappers.wrapped_op(function):
                    twins[identity(function)] = Definition(name, twin, signature_of(twin))
    return twins


def overloads(signature: inspect.Signature, of_twin: Sequence[Overload]) -> list[Overload]:
    """Version 1 takes more, so only the parameters that choose between the overloads keep their types."""
    choosing = [name for name in of_twin[0].parameters if len({each.parameters[name] for each in of_twin}) > 1]
    anything = Overload(signature, dict.fromkeys(signature.parameters, UNKNOWN), UNKNOWN)
    if not choosing:
        return [anything._replace(result=of_twin[0].result)]
    if not signature.parameters.keys() >= set(choosing):
        return [anything]
    typed = (
        Overload(signature, {**anything.parameters, **{name: each.parameters[name] for name in choosing}}, each.result)
        for each in of_twin
    )
    return [*typed, anything]


def _is_generated(surface: Surface, value: object, *, in_version_1: bool = False) -> bool:
    home = surface.home(value)
    return home is not None and ".python." not in home.module and (".compat.v1" in home.module) == in_version_1
