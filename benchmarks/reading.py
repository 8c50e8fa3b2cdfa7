"""Reading a saved graph, against importing it into TensorFlow."""

import gc
import itertools
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef

import tfinst
from benchmarks import graphs
from benchmarks.measure import Result, fastest, in_new_process, megabytes, seconds
from tfinst.nodes import LeakyReluNode

CONSTANTS, CONSTANT_BYTES = 50, 10_000_000


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.pb")
        for form, size in itertools.product(graphs.FORMS, graphs.SIZES):
            path.write_bytes(graphs.large(form, size).SerializeToString())
            cost, baseline = fastest(*(partial(_timed, work, path) for work in (read, imported)), rounds=3)
            yield Result(f"{size:,} nodes, {form}", cost, "import_graph_def", baseline, 0.15)
            (ours, _), (theirs, _) = (in_new_process(memory, work, str(path)) for work in ("read", "imported"))
            yield Result("  peak memory", ours, "import_graph_def", theirs, 1.0, "MB")
        path.write_bytes(_constants().SerializeToString())
        (peak, held), (parse_peak, parsed_size) = (
            in_new_process(memory, work, str(path)) for work in ("listed", "parsed")
        )
        yield Result("listing 500 MB of constants, peak memory", peak, "parsing the file", parse_peak, 1.05, "MB")
        yield Result("  memory held", held, "parsing the file", parsed_size, 1.05, "MB")


def read(path: Path) -> object:
    found = tfinst.load(path).find(LeakyReluNode)
    for node in found:
        _ = node.features.source, node.attrs.alpha
    return found


def listed(path: Path) -> object:
    return [(node, repr(node), repr(node.attrs)) for node in tfinst.load(path).nodes()]


def parsed(path: Path) -> GraphDef:
    return GraphDef.FromString(path.read_bytes())


def imported(path: Path) -> object:
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(parsed(path), name="")
    return graph


def memory(work: str, path: str) -> list[float]:
    """The peak, and what is held at the end."""
    start = megabytes("VmRSS")
    _held = globals()[work](Path(path))
    return [megabytes("VmHWM") - start, megabytes("VmRSS") - start]


def _timed(work: Callable[[Path], object], path: Path) -> float:
    gc.collect()
    held = []
    return seconds(lambda: held.append(work(path)))


def _constants() -> GraphDef:
    shape = {"dim": [{"size": CONSTANT_BYTES}]}
    tensor = {"dtype": "DT_UINT8", "tensor_shape": shape, "tensor_content": bytes(CONSTANT_BYTES)}
    attrs = {"dtype": {"type": "DT_UINT8"}, "value": {"tensor": tensor}}
    return GraphDef(node=[{"name": f"c{number}", "op": "Const", "attr": attrs} for number in range(CONSTANTS)])
