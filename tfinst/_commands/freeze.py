"""`tfinst freeze`."""

import re
from argparse import Namespace

from tfinst._commands import terminal
from tfinst.errors import ArgumentError, SaveError
from tfinst.saved import load


def run(options: Namespace) -> int:
    with terminal.working(f"Freezing {options.model}"):
        shapes = dict(map(_keyed_shape, options.input_shapes or ()))
        model = load(options.model, tags=options.tags)
        frozen = model.freeze(options.signature, outputs=options.outputs, input_shapes=shapes)
        try:
            frozen.save(options.out, options.overwrite)
        except SaveError as error:
            raise SaveError(str(error).replace("pass overwrite=True", "pass --overwrite")) from error
    print(
        terminal.printable(
            f"{options.out}: signature {options.signature}, {terminal.counted(len(frozen.nodes()), 'node')}"
        )
    )
    return 0


def _keyed_shape(text: str) -> tuple[str, list[int | None]]:
    """`tokens=1,128`, or the shape as `tfinst show` prints it. A scalar has no sizes."""
    key, _, shape = text.rpartition("=")
    sizes = shape.strip(" []").replace(",", " ").split()
    if not key or not all(re.fullmatch(r"[0-9]{1,18}|-1|\?|None", size) for size in sizes):
        raise ArgumentError(f"--input-shape wants a key and sizes, such as tokens=1,128 or tokens=?,128, not {text!r}")
    return key, [int(size) if size.isdigit() else None for size in sizes]
