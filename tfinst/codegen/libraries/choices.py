"""The table of the only strings that parameters take."""

from collections import defaultdict
from pathlib import Path

from tfinst.codegen.render import fill
from tfinst.codegen.stubs.render import Stubs


def render(stubs: Stubs) -> dict[Path, str]:
    choices: dict[str, dict[str, tuple[tuple[object, ...], bool]]] = defaultdict(dict)
    for function, (first, *_) in stubs.overloads.items():
        for name in first.signature.parameters:
            for hint in first.parameters[name].options:
                if hint.head in ("OneOf", "AnyCase"):
                    choices[function][name] = hint.values, hint.head == "AnyCase"
    return {Path("tfinst", "_choices.py"): fill("tensorflow/choices.py", choices=choices)}
