"""`tfinst generate`."""

from argparse import Namespace
from pathlib import Path

from tfinst._commands import terminal
from tfinst.codegen.package import generate
from tfinst.codegen.render import CUSTOM
from tfinst.codegen.sources import Source, merged, narrowed, of_libraries, of_model, of_module
from tfinst.errors import GenerateError
from tfinst.saved import read_model, read_op_list
from tfinst.schema import describe


def run(options: Namespace) -> int:
    with terminal.working("Generating"):
        sources = narrowed(_sources(options), options.ops)
        if not sources:
            raise GenerateError("say where the ops are: --library, --import, --model, --op-list or --op")
        origin = describe.listed(dict.fromkeys(source.origin for source in sources), "and")
        op_defs = merged(sources)
        stale = generate(op_defs, options.out, CUSTOM, origin=origin, docs=options.docs, check=options.check)
    if options.check and stale:
        for path in stale:
            print(terminal.printable(f"{path} is stale"))
        print("run the same command without --check")
        return 1
    state = f"{len(stale)} files changed" if stale else "up to date"
    print(terminal.printable(f"{options.out}: {terminal.counted(len(op_defs), 'op')}, {state}"))
    return 0


def _sources(options: Namespace) -> list[Source]:
    sources = list(of_libraries(map(Path, options.libraries))) if options.libraries else []
    sources += map(of_module, options.modules)
    sources += (Source(path, list(read_op_list(path).op)) for path in options.op_lists)
    return sources + [of_model(path, read_model(path), sources) for path in options.models]
