"""Serves TensorFlow's own raw op functions to `tfinst.raw_ops`."""

from collections.abc import Callable, Sequence

from tfinst import _tensorflow
from tfinst.schema.catalog import missing_name


def exports(module: str, names: Sequence[str]) -> tuple[list[str], Callable[[str], object], Callable[[], list[str]]]:
    """`__all__`, `__getattr__` and `__dir__`: those of the names that the installed TensorFlow has."""
    functions = vars(_tensorflow.public.raw_ops)
    present = [name for name in names if name in functions]

    def load(name: str) -> object:
        if name in functions and not name.startswith("_"):
            return functions[name]
        raise missing_name(f"{module} of TensorFlow {_tensorflow.VERSION}", name, present)

    return present, load, lambda: list(present)
