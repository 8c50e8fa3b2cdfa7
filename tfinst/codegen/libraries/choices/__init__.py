"""The lint's table of the strings that parameters take. `probed` finds them by real calls; the stubs state the rest."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tfinst.codegen.libraries.choices import probed, trials
from tfinst.codegen.libraries.choices.probed import Choice, Strings
from tfinst.codegen.render import fill
from tfinst.codegen.stubs.render import Stubs
from tfinst.codegen.stubs.surface import is_definition


def render(stubs: Stubs) -> dict[Path, str]:
    numbers: dict[Strings, int] = {}
    parameters: dict[str, dict[str, tuple[int | None, int]]] = defaultdict(dict)
    for name, function, parameter, strings in sorted([*_stated(stubs), *probed.choices()], key=lambda row: row[0]):
        parameters[name][parameter] = _position(name, function, parameter), numbers.setdefault(strings, len(numbers))
    text = fill("tensorflow/choices.py", lists=list(map(tuple, numbers)), parameters=parameters)
    return {Path("tfinst", "_choices.py"): text}


def _position(name: str, function: probed.Function, parameter: str) -> int | None:
    """Where a call has it, if it need not be a keyword."""
    names = [each.name for each in trials.parameters(function) if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if name.startswith("keras."):
        # Keras 2 has another order after the first few, and in these three.
        names = [] if name.endswith((".Input", ".Loss", ".Metric")) else names[:4]
    return names.index(parameter) if parameter in names else None


def _stated(stubs: Stubs) -> Iterator[Choice]:
    """`OneOf` and `AnyCase` in the table of types, or from an op's definition."""
    surface = stubs.library.surface
    for module in surface.modules.values():
        if module.path.startswith(("tf.compat.v2", "tf.compat.v1.compat")):
            continue
        for name, function in module.members.items():
            home = surface.home(function) if is_definition(function) else None
            if not (callable(function) and home and (overloads := stubs.overloads.get(".".join(home)))):
                continue
            for parameter in overloads[0].signature.parameters:
                for hint in overloads[0].parameters[parameter].options:
                    if hint.head in ("OneOf", "AnyCase"):
                        names = tuple(map(str, hint.values))
                        strings = Strings("", names, f"(?i:{'|'.join(names)})" if hint.head == "AnyCase" else "")
                        yield Choice(f"tensorflow{module.path[2:]}.{name}", function, parameter, strings)
