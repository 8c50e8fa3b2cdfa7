"""The faults of a graph's library of functions, and of the calls to them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.types_pb2 import DataType

from tfinst._binding import protos
from tfinst.saved._graph.calls import call_faults
from tfinst.saved._graph.store import Store

Fault: TypeAlias = tuple[str, str, str]
"""The scope, the node and the message of a `Problem`."""

PLAIN_DTYPES = frozenset(number for name, number in DataType.items() if number and not name.endswith("_REF"))


def faults(store: Store) -> Iterator[Fault]:
    for record in store.records():
        yield from ((record.body.name, record.proto.name, message) for message in call_faults(record.proto, store))
    for function in store.graph.library.function:
        yield from ((function.signature.name, "", message) for message in _of_function(function, store))
    yield from _of_gradients(store)


def cycle(needs: Mapping[str, Iterable[str]]) -> list[str]:
    """Names of which each needs the next, and the last is the first; empty if there are none."""
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _of_function(function: FunctionDef, store: Store) -> Iterator[str]:
    signature = function.signature
    if function != store.functions[signature.name].function:
        yield "duplicate name: another function has it"
    if protos.installed(signature.name):
        yield "duplicate name: an op has it"
    try:
        protos.from_op_def(signature)
    except ValueError as error:
        yield str(error)
    for kind, args in (("arguments", signature.input_arg), ("returns", signature.output_arg)):
        for name, count in Counter(arg.name for arg in args).items():
            if count > 1:
                yield f"duplicate name: {count} {kind} are called {name!r}"
    for name in signature.control_output:
        if name not in function.control_ret:
            yield f"control return {name!r} names nothing"
    shapes = function.attr.get("_input_shapes")
    if shapes and 0 < len(shapes.list.shape) < len(signature.input_arg):
        yield f"attribute '_input_shapes' has {len(shapes.list.shape)} shapes for {len(signature.input_arg)} arguments"


def _of_gradients(store: Store) -> Iterator[Fault]:
    gradients: dict[str, str] = {}
    for entry in store.graph.library.gradient:
        name, gradient = entry.function_name, entry.gradient_func
        for missing in sorted({name, gradient} - store.functions.keys()):
            yield "", "", f"the library's list of gradients names the missing function {missing!r}"
        if gradients.setdefault(name, gradient) != gradient:
            yield name, "", f"has two gradients, {gradients[name]!r} and {gradient!r}"
    if names := cycle({name: [gradient] for name, gradient in gradients.items()}):
        yield names[0], "", f"is its own gradient: {' -> '.join(map(repr, names))}"
