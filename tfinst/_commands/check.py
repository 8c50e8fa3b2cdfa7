"""`tfinst check`."""

from argparse import Namespace

from tfinst._commands import terminal
from tfinst.saved import load


def run(options: Namespace) -> int:
    with terminal.working(f"Checking {options.model}"):
        model = load(options.model, tags=options.tags)
        problems, unregistered = model.check(), model.unregistered_ops()
    if options.json:
        libraries = {"unregistered_ops": unregistered} if unregistered else {}
        terminal.print_json({"problems": [problem._asdict() for problem in problems], **libraries})
    else:
        for problem in problems:
            print(terminal.printable(str(problem)))
        if unregistered:
            print(terminal.printable(f"note: TensorFlow needs an op library for {', '.join(unregistered)}"))
        print(terminal.counted(len(problems), "problem") if problems else "no problems")
    return int(bool(problems))
