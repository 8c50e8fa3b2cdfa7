"""Runs a public program with no network, no plots and no long training, in a process of its own."""

import contextlib
import functools
import multiprocessing
import os
import signal
import sys
import tempfile
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from tensorflow import keras

from tests.tensors import witness

_CPU_SECONDS = 15
_REACHING_OUT = ("socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.system")
# As the docstrings of `load_data` give them: an image, a label, and the numbers of samples.
_DATASETS = {
    "mnist": ((28, 28), (), (60_000, 10_000)),
    "fashion_mnist": ((28, 28), (), (60_000, 10_000)),
    "cifar10": ((32, 32, 3), (1,), (50_000, 10_000)),
    "cifar100": ((32, 32, 3), (1,), (50_000, 10_000)),
}


class Outcome(NamedTuple):
    seen: dict[Any, Any]
    error: str
    """Empty if it ran to its end."""


def run_offline(text: str, watch: bool) -> Outcome:
    """It forks, so this process must not have run any op."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(_run, (text, watch))


def _run(text: str, watch: bool) -> Outcome:
    def refuse(event: str, _: object) -> None:
        if event in _REACHING_OUT:
            raise OSError("this run is offline")

    def stop(*_: object) -> None:
        raise TimeoutError

    sys.addaudithook(refuse)
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS, 1)
    sys.modules.update({name: mock.MagicMock() for name in ("matplotlib", "matplotlib.pyplot", "IPython.display")})
    for name, layout in _DATASETS.items():
        getattr(keras.datasets, name).load_data = functools.partial(_load_data, *layout)
    _shorten("fit", epochs=1, steps_per_epoch=1, validation_steps=1)
    _shorten("evaluate", steps=1)
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.chdir(folder)
        with contextlib.redirect_stdout(nowhere), contextlib.redirect_stderr(nowhere):
            seen, error = witness.run(text, watch=watch)
        signal.setitimer(signal.ITIMER_PROF, 0)
    return Outcome(dict(seen), repr(error) if error else "")


def _load_data(image: tuple[int, ...], label: tuple[int, ...], counts: tuple[int, int]) -> object:
    return tuple(
        (np.ones((n, *image), "uint8"), (np.arange(n) % 10).astype("uint8").reshape(n, *label)) for n in counts
    )


def _shorten(method: str, **limits: int) -> None:
    whole = getattr(keras.Model, method)

    def shortened(*arguments: object, **keywords: object) -> object:
        # Left to itself, the number of steps would set the size of a batch.
        return whole(*arguments, **({"batch_size": 32} if len(arguments) < 4 else {}) | keywords | limits)

    setattr(keras.Model, method, shortened)
