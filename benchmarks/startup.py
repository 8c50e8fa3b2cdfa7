"""What importing one class adds to importing TensorFlow."""

import importlib
from collections.abc import Iterator

from benchmarks.measure import Result, in_new_process, megabytes, seconds


def results() -> Iterator[Result]:
    runs = [in_new_process(imports) for _ in range(3)]
    theirs, ours, their_memory, our_memory = map(min, zip(*runs, strict=True))
    yield Result("importing SplitInst", ours, "importing TensorFlow", theirs, 0.03)
    yield Result("its memory (aim: 10 MB)", our_memory, "importing TensorFlow", their_memory, 10 / their_memory, "MB")


def imports() -> list[float]:
    theirs = seconds(lambda: importlib.import_module("tensorflow"))
    memory = megabytes("VmRSS")
    ours = seconds(lambda: importlib.import_module("tfinst.ops").SplitInst)
    return [theirs, ours, memory, megabytes("VmRSS") - memory]
