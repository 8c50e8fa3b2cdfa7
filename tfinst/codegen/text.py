"""Writes values and prose as Python source. All text from a definition passes through here, and stays text."""

import math
import textwrap
from collections.abc import Iterable

from tfinst.schema import Arg, Attr

WIDTH = 120


def literal(value: object) -> str:
    """An expression for plain data, an `Arg` or an `Attr`."""
    if isinstance(value, Arg | Attr):
        defaults = value._field_defaults
        fields = (
            f"{name}={literal(item)}" if name in defaults else literal(item)
            for name, item in value._asdict().items()
            if name not in defaults or item != defaults[name]
        )
        return f"{type(value).__name__}({', '.join(fields)})"
    if isinstance(value, tuple):
        return f"({literal(value[0])},)" if len(value) == 1 else f"({', '.join(map(literal, value))})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, str):
        return '"' + _escaped(value).replace('"', '\\"') + '"'
    if isinstance(value, bytes) and not (b'"' in value or b"'" in value):
        return repr(value).replace("'", '"')
    return repr(value)


def stub_default(value: object) -> str:
    """A parameter's default in a stub, where only short, simple literals belong."""
    text = literal(value)
    return text if len(text) <= 50 and 'float("' not in text else "..."


def docstring(text: str, indent: int) -> str:
    """A docstring literal, wrapped for a place `indent` columns in. The template indents the first line."""
    lines, width = [], WIDTH - indent - 6
    for line in text.strip().split("\n"):
        safe = _escaped(line.rstrip()).replace('"""', '\\"\\"\\"')
        if len(safe) <= width:
            lines.append(safe)
            continue
        hanging = " " * (len(safe) - len(safe.lstrip(" ")))
        # Breaking only at spaces never parts a backslash from what it escapes.
        lines += textwrap.wrap(
            safe,
            width,
            subsequent_indent=f"{hanging}    " if hanging else "",
            break_long_words=False,
            break_on_hyphens=False,
        )
    if len(lines) == 1 and not lines[0].endswith('"'):
        return f'"""{lines[0]}"""'
    return '"""' + textwrap.indent("\n".join([*lines, '"""']), " " * indent).lstrip(" ")


def filled(values: Iterable[object], indent: int) -> str:
    """Literals, each with its comma, as many to a line as fit. A long one has a line to itself."""
    lines: list[str] = []
    for item in (f"{literal(value)}," for value in values):
        if lines and indent + len(lines[-1]) + len(item) < WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return ("\n" + " " * indent).join(lines)


def _escaped(text: str) -> str:
    if text.isprintable():
        return text.replace("\\", "\\\\")
    return "".join(c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text)
