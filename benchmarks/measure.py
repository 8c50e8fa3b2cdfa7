"""Timing, and the row that reports it."""

import json
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Result(NamedTuple):
    work: str
    cost: float
    baseline: str
    baseline_cost: float
    aim: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.cost / self.baseline_cost
        aim = "" if self.aim is None else f"{self.aim:>7.3g}{'  MISSED' * (ratio > self.aim)}"
        cost, baseline_cost = (self._shown(value) for value in (self.cost, self.baseline_cost))
        return f"  {self.work:<48}{cost:>10}  {self.baseline:<42}{baseline_cost:>10}{ratio:>8.3f}{aim}"

    def _shown(self, value: float) -> str:
        if self.unit != "s":
            return f"{value:.1f} {self.unit}"
        scale, unit = next((pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "us")) if value * pair[0] >= 1), (1e9, "ns"))
        return f"{value * scale:.3g} {unit}"


def fastest(*runs: Callable[[], float], rounds: int) -> list[float]:
    """The least time of each. They take turns, so that a busy spell hits them all."""
    return [min(times) for times in zip(*([run() for run in runs] for _ in range(rounds)), strict=True)]


def statement(code: str, names: Mapping[str, object], number: int) -> Callable[[], float]:
    timer = timeit.Timer(code, globals=dict(names))
    return lambda: timer.timeit(number) / number


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_new_process(function: Callable[..., list[float]], *arguments: object) -> list[float]:
    """For what only a fresh interpreter shows: import times and peak memory."""
    call = (
        f"from {function.__module__} import {function.__name__} as f; import json; print(json.dumps(f(*{arguments})))"
    )
    output = subprocess.run([sys.executable, "-c", call], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    figures: list[float] = json.loads(output.splitlines()[-1])
    return figures


def megabytes(field: str) -> float:
    """From Linux: `VmRSS` is the memory now, and `VmHWM` its peak."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024
