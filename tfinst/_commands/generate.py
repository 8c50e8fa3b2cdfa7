"""`tfinst generate`: gathers definitions from the sources on the command line, and renders them."""

import faulthandler
import importlib
import multiprocessing
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.op_def_pb2 import OpDef, OpList
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfinst import _tensorflow
from tfinst._binding import protos
from tfinst._commands import terminal
from tfinst.codegen.package import generate
from tfinst.codegen.render import CUSTOM
from tfinst.errors import GenerateError, did_you_mean
from tfinst.saved import read_model, read_op_list
from tfinst.schema import catalog, describe


class _Source(NamedTuple):
    label: str
    op_defs: list[OpDef]
    origin: str = "load the op library that defines it"


def run(options: Namespace) -> int:
    with terminal.working("Generating"):
        sources = _narrowed(_sources(options), options.ops)
        if not sources:
            raise GenerateError("say where the ops are: --library, --import, --model, --op-list or --op")
        origin = describe.listed(dict.fromkeys(source.origin for source in sources), "and")
        op_defs = _merged(sources)
        stale = generate(op_defs, options.out, CUSTOM, origin=origin, docs=options.docs, check=options.check)
    if options.check and stale:
        for path in stale:
            print(terminal.printable(f"{path} is stale"))
        print("run the same command without --check")
        return 1
    state = f"{len(stale)} files changed" if stale else "up to date"
    print(terminal.printable(f"{options.out}: {terminal.counted(len(op_defs), 'op')}, {state}"))
    return 0


def _sources(options: Namespace) -> list[_Source]:
    sources = list(_of_libraries(map(Path, options.libraries))) if options.libraries else []
    for module in options.modules:
        sources.append(_Source(f"module {module}", _of_module(module), f"import {module}"))
    for path in map(Path, options.op_lists):
        sources.append(_Source(str(path), list(read_op_list(path).op)))
    given = {op.name: op for source in reversed(sources) for op in source.op_defs}
    return sources + [_Source(str(path), _of_model(path, given)) for path in map(Path, options.models)]


def _narrowed(sources: list[_Source], names: list[str]) -> list[_Source]:
    """`--op` picks from the source that has the op, and takes any other from TensorFlow."""
    narrowed = []
    for source in sources:
        if not source.op_defs:
            raise GenerateError(f"{source.label} has no ops that are not built in or already loaded")
        narrowed.append(source._replace(op_defs=[op for op in source.op_defs if op.name in names] or source.op_defs))
    offered = {op.name for source in sources for op in source.op_defs}
    if missing := [name for name in names if name not in offered]:
        registered = {op.name: op for op in _tensorflow.registered_ops()}
        for name in missing:
            if name not in registered:
                raise GenerateError(f"there is no op {name!r}{did_you_mean(name, [*offered, *registered])}")
        narrowed.append(
            _Source("TensorFlow", [registered[name] for name in missing], "install a TensorFlow that has it")
        )
    return narrowed


def _merged(sources: list[_Source]) -> list[OpDef]:
    """An op may come twice, as from a library and a model that uses it, if its arguments agree. The first counts."""
    first: dict[str, tuple[OpDef, str]] = {}
    for source in sources:
        for op_def in source.op_defs:
            kept, label = first.setdefault(op_def.name, (op_def, source.label))
            if kept is not op_def and not _agree(kept, op_def):
                raise GenerateError(f"{op_def.name!r} is defined in two ways, in {label} and in {source.label}")
    return [op_def for op_def, _ in first.values()]


def _agree(one: OpDef, other: OpDef) -> bool:
    try:
        return protos.from_op_def(one).matches(protos.from_op_def(other), "dtypes")
    except ValueError:
        return one == other


def _of_libraries(paths: Iterable[Path]) -> Iterator[_Source]:
    """Loads them in another process: a damaged one crashes the loader, and `--import` may bring the same ops again."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(1, context, initializer=faulthandler.disable) as pool:
        for path in paths:
            try:
                # Given a bare name, the loader would search the system's folders and not this one.
                op_defs = pool.submit(_tensorflow.load_library_ops, str(path.absolute())).result()
            except BrokenProcessPool:
                raise GenerateError(f"cannot load {path}: it crashed the loader, and may be cut short") from None
            except OSError as error:
                raise GenerateError(f"cannot load {path}: {str(error).removeprefix(f'{path.absolute()}: ')}") from error
            yield _Source(str(path), op_defs, f"load {path.name} with tf.load_op_library")


def _of_module(module: str) -> list[OpDef]:
    before = {op.name for op in _tensorflow.registered_ops()}
    # As with `python -m`, a module in the current folder is found.
    sys.path.insert(0, "")
    try:
        importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise GenerateError(f"cannot import {module}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove("")
    return [op for op in _tensorflow.registered_ops() if op.name not in before]


def _of_model(path: Path, given: Mapping[str, OpDef]) -> list[OpDef]:
    root = read_model(path)
    if isinstance(root, GraphDef):
        graphs = [(root, OpList())]
    else:
        meta_graphs = [root] if isinstance(root, MetaGraphDef) else root.meta_graphs
        graphs = [(meta.graph_def, meta.meta_info_def.stripped_op_list) for meta in meta_graphs]
    found = {}
    for graph, op_list in graphs:
        functions = {function.signature.name: function.node_def for function in graph.library.function}
        own = {op.name: op for op in op_list.op}
        used = {node.op for nodes in (graph.node, *functions.values()) for node in nodes}
        for name in sorted((used | own.keys()) - functions.keys()):
            if catalog.find_definition(name) is None:
                op_def = own.get(name) or given.get(name) or _tensorflow.registered_op(name)
                if op_def is None:
                    raise GenerateError(
                        f"{path} uses {name!r} and does not define it: give its --library, --import or --op-list too"
                    )
                found[name] = op_def
    return list(found.values())
