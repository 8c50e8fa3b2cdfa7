"""`tfinst freeze`."""

from argparse import Namespace

from tfinst._commands import terminal
from tfinst.errors import SaveError
from tfinst.saved import load


def run(options: Namespace) -> int:
    with terminal.working(f"Freezing {options.model}"):
        frozen = load(options.model, tags=options.tags).freeze(options.signature)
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
