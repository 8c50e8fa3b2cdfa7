"""Gathers the op definitions that `tfinst generate` renders: from libraries, modules, models and TensorFlow."""

import faulthandler
import importlib
import multiprocessing
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.op_def_pb2 import OpDef, OpList
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfinst import _tensorflow
from tfinst._binding import protos
from tfinst.errors import GenerateError, did_you_mean
from tfinst.schema import catalog


class Source(NamedTuple):
    label: str
    op_defs: list[OpDef]
    origin: str = "load the op library that defines it"


def narrowed(sources: list[Source], names: list[str]) -> list[Source]:
    """`--op` picks from the source that has the op, and takes any other from TensorFlow."""
    kept = []
    for source in sources:
        if not source.op_defs:
            raise GenerateError(f"{source.label} has no ops that are not built in or already loaded")
        kept.append(source._replace(op_defs=[op for op in source.op_defs if op.name in names] or source.op_defs))
    offered = {op.name for source in sources for op in source.op_defs}
    if missing := [name for name in names if name not in offered]:
        registered = {op.name: op for op in _tensorflow.registered_ops()}
        for name in missing:
            if name not in registered:
                raise GenerateError(f"there is no op {name!r}{did_you_mean(name, [*offered, *registered])}")
        kept.append(Source("TensorFlow", [registered[name] for name in missing], "install a TensorFlow that has it"))
    return kept


def merged(sources: list[Source]) -> list[OpDef]:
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


def of_libraries(paths: Iterable[Path]) -> Iterator[Source]:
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
            yield Source(str(path), op_defs, f"load {path.name} with tf.load_op_library")


def of_module(module: str) -> Source:
    before = {op.name for op in _tensorflow.registered_ops()}
    # As with `python -m`, a module in the current folder is found.
    sys.path.insert(0, "")
    try:
        importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise GenerateError(f"cannot import {module}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove("")
    added = [op for op in _tensorflow.registered_ops() if op.name not in before]
    return Source(f"module {module}", added, f"import {module}")


def of_model(label: str, root: GraphDef | MetaGraphDef | SavedModel, others: list[Source]) -> Source:
    """The ops that are not built in. One that the model does not define may come from the other sources."""
    given = {op.name: op for source in reversed(others) for op in source.op_defs}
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
            if name not in catalog.topics(catalog.BUILT_IN):
                op_def = own.get(name) or given.get(name) or _tensorflow.registered_op(name)
                if op_def is None:
                    raise GenerateError(
                        f"{label} uses {name!r} and does not define it: give its --library, --import or --op-list too"
                    )
                found[name] = op_def
    return Source(label, list(found.values()))
