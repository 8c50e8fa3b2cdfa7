"""How the cost of an edit grows with the graph."""

import gc
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import tfinst
from benchmarks import graphs
from benchmarks.measure import Result, fastest, seconds
from tfinst import nodes
from tfinst.nodes import LeakyReluNode

SWAPS = 2000


def results() -> Iterator[Result]:
    for form in graphs.FORMS:
        small, large = ([*map(min, zip(*(_costs(form, size) for _ in range(3)), strict=True))] for size in graphs.SIZES)
        works = ("the first edit, which indexes, per node", "a swap", "prune, per node", "save, per node")
        for work, cost, baseline in zip(works, large, small, strict=True):
            yield Result(
                f"{form}: {work}", cost, f"in {graphs.SIZES[0]:,} nodes, not {graphs.SIZES[1]:,}", baseline, 2.0
            )
    for work, run in (
        ("each output of a node, read and replaced", _each_output),
        ("a chain bypassed from its end", _chain),
    ):
        cost, baseline = fastest(partial(run, 1000), partial(run, 100), rounds=5)
        yield Result(work, cost, "for 100, not 1,000", baseline, 15.0)


def _each_output(size: int) -> float:
    outputs = tfinst.load(graphs.split(size)).find(nodes.SplitNode)[0].output()

    def work() -> None:
        for output in outputs:
            output.consumers()
            output.replace_uses(nodes.neg(output).y())

    return seconds(work)


def _chain(size: int) -> float:
    model = tfinst.load(graphs.large("deep", size))

    def work() -> None:
        for link in reversed(model.find(LeakyReluNode)[:-1]):
            link.activations().replace_uses(link.features)
        _ = model.graph_def

    return seconds(work)


def _costs(form: str, size: int) -> list[float]:
    model = tfinst.load(graphs.large(form, size))
    found = model.find(LeakyReluNode)
    first, *rest = random.Random(0).sample(found, SWAPS + 1)
    keep = [node.name for node in found[: size // 2]]
    gc.collect()
    with tempfile.TemporaryDirectory() as folder:
        return [
            seconds(lambda: _swap([first])) / size,
            seconds(lambda: _swap(rest)) / SWAPS,
            seconds(lambda: model.prune(keep)) / size,
            seconds(lambda: model.save(Path(folder, "graph.pb"))) / size,
        ]


def _swap(olds: list[LeakyReluNode]) -> None:
    for old in olds:
        name, new = old.name, nodes.relu6(old.features)
        old.activations().replace_uses(new.activations())
        old.remove()
        new.rename(name)
