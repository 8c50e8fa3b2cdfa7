"""What the commands need of the terminal."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

_LONGEST = 200
_FORMAT = 1
"""The version of the JSON. Keys may be added under one version; none is removed or changes its meaning."""


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def print_json(data: Mapping[str, object]) -> None:
    print(json.dumps({"format": _FORMAT, **data}, indent=2, allow_nan=False))


def printable(text: str) -> str:
    """Text from a file on one line, with no character that a terminal would act on."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


@contextlib.contextmanager
def working(label: str) -> Iterator[None]:
    """Hides TensorFlow's log, which its C++ writes straight to descriptor 2, and shows a spinner on a terminal."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.stderr.flush()
    with contextlib.ExitStack() as stack:
        screen = stack.enter_context(os.fdopen(os.dup(2), "w", errors="replace"))
        stack.callback(os.dup2, screen.fileno(), 2)
        stack.callback(sys.stderr.flush)
        os.dup2(stack.enter_context(Path(os.devnull).open("w")).fileno(), 2)
        if screen.isatty():
            from rich.console import Console
            from rich.live import Live
            from rich.spinner import Spinner
            from rich.text import Text

            spinner = Spinner("line", Text(printable(label)))
            console = Console(file=screen)
            stack.enter_context(
                Live(spinner, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
            )
        yield
