"""`tfinst check`."""

from argparse import Namespace

from tfinst._commands import terminal
from tfinst.saved import load


def run(options: Namespace) -> int:
    with terminal.working(f"Checking {options.model}"):
        problems = load(options.model, tags=options.tags).check()
    if options.json:
        terminal.print_json({"problems": [problem._asdict() for problem in problems]})
    else:
        for problem in problems:
            print(terminal.printable(str(problem)))
        print(f"{len(problems) or 'no'} problem{'s' * (len(problems) != 1)}")
    return int(bool(problems))
