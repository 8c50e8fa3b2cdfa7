"""Finds operations in a graph and in the functions that it reaches."""

from collections.abc import Iterator
from typing import TypeAlias, TypeVar, overload

import tensorflow as tf

from tfinst import _tensorflow
from tfinst._binding import protos, values
from tfinst.errors import OpTypeError, not_a_graph
from tfinst.hints import ConcreteFunction
from tfinst.live.inst import Inst, matcher

_Source: TypeAlias = tf.Graph | ConcreteFunction
_A = TypeVar("_A", bound=Inst)
_B = TypeVar("_B", bound=Inst)
_C = TypeVar("_C", bound=Inst)
_D = TypeVar("_D", bound=Inst)


@overload
def find(source: _Source, a: type[_A], /) -> list[_A]: ...
@overload
def find(source: _Source, a: type[_A], b: type[_B], /) -> list[_A | _B]: ...
@overload
def find(source: _Source, a: type[_A], b: type[_B], c: type[_C], /) -> list[_A | _B | _C]: ...
@overload
def find(source: _Source, a: type[_A], b: type[_B], c: type[_C], d: type[_D], /) -> list[_A | _B | _C | _D]: ...
@overload
def find(source: _Source, /, *classes: type[Inst]) -> list[Inst]: ...
def find(source: _Source, /, *classes: type[Inst]) -> list[Inst]:  # type: ignore[misc]
    """The operations of these classes in a graph or concrete function, and in every function that it reaches.

    Each function body is searched once. The placeholders that stand for a function's arguments are left out.
    """
    graph = _tensorflow.graph_of(source)
    if graph is None:
        advice = ": call its own .find(...)" if type(source).__module__.startswith("tfinst.saved") else ""
        raise OpTypeError(f"wanted a tf.Graph or a concrete function, {not_a_graph(source)}{advice}")
    return [inst for inst in map(matcher(classes), _operations(graph)) if inst is not None]


def _operations(root: tf.Graph) -> Iterator[tf.Operation]:
    graphs = [root]
    seen = set()
    for graph in graphs:
        arguments = {tensor.op for tensor in getattr(graph, "inputs", ())}
        for op in graph.get_operations():
            if op not in arguments:
                yield op
            for name in _called(op):
                if name not in seen and (function := _tensorflow.find_function(name, (graph, *graphs))):
                    seen.add(name)
                    graphs.append(_tensorflow.function_body(function, root))


def _called(op: tf.Operation) -> list[str]:
    definition = protos.installed(op.type)
    if definition is None:
        # A function can be called by using its name as the op type.
        return [op.type]
    found = (_tensorflow.attr_value(op, attr.name) for attr in definition.function_attrs)
    return values.function_names(value for value in found if value is not None)
