"""Finds operations in a graph and in the functions that it reaches."""

from collections.abc import Iterator
from typing import TypeAlias, overload

import tensorflow as tf
from typing_extensions import Never, TypeVar

from tfinst import _tensorflow
from tfinst._binding import protos, values
from tfinst.errors import OpTypeError, brief, not_a_graph
from tfinst.hints import ConcreteFunction
from tfinst.live.inst import A, B, C, D, E, F, G, H, Inst, matcher

_Source: TypeAlias = tf.Graph | ConcreteFunction
# Nothing, unless the caller wants a `list[Inst]`. Without it mypy would refuse that, since a list is invariant.
_Wanted = TypeVar("_Wanted", bound=Inst, default=Never)


@overload
def find(source: _Source, a: type[A], /) -> list[A]: ...
@overload
def find(source: _Source, a: type[A], b: type[B], /) -> list[A | B]: ...
@overload
def find(source: _Source, a: type[A], b: type[B], c: type[C], /) -> list[A | B | C]: ...
@overload
def find(source: _Source, a: type[A], b: type[B], c: type[C], d: type[D], /) -> list[A | B | C | D]: ...
@overload
def find(
    source: _Source, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /
) -> list[A | B | C | D | E | _Wanted]: ...
@overload
def find(
    source: _Source, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], /
) -> list[A | B | C | D | E | F | _Wanted]: ...
@overload
def find(
    source: _Source, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], /
) -> list[A | B | C | D | E | F | G | _Wanted]: ...
@overload
def find(
    source: _Source, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], h: type[H], /
) -> list[A | B | C | D | E | F | G | H | _Wanted]: ...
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


@overload
def consumers(tensor: tf.Tensor, a: type[A], /) -> list[A]: ...
@overload
def consumers(tensor: tf.Tensor, a: type[A], b: type[B], /) -> list[A | B]: ...
@overload
def consumers(tensor: tf.Tensor, a: type[A], b: type[B], c: type[C], /) -> list[A | B | C]: ...
@overload
def consumers(tensor: tf.Tensor, a: type[A], b: type[B], c: type[C], d: type[D], /) -> list[A | B | C | D]: ...
@overload
def consumers(
    tensor: tf.Tensor, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /
) -> list[A | B | C | D | E]: ...
@overload
def consumers(
    tensor: tf.Tensor, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], /
) -> list[A | B | C | D | E | F]: ...
@overload
def consumers(
    tensor: tf.Tensor, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], /
) -> list[A | B | C | D | E | F | G]: ...
@overload
def consumers(
    tensor: tf.Tensor, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], h: type[H], /
) -> list[A | B | C | D | E | F | G | H]: ...
@overload
def consumers(tensor: tf.Tensor, /, *classes: type[Inst]) -> list[Inst]: ...
def consumers(tensor: tf.Tensor, /, *classes: type[Inst]) -> list[Inst]:  # type: ignore[misc]
    """The operations of these classes that a tensor feeds, each once, oldest first. An eager tensor has none."""
    match = matcher(classes)
    if not isinstance(tensor, tf.Tensor):
        raise OpTypeError(f"wanted a tensor, such as an output or an input's .source, got {brief(tensor)}")
    fed = set(tensor.consumers()) if tf.is_symbolic_tensor(tensor) else set()
    in_order = sorted(fed, key=lambda op: _tensorflow.member(op, "_id"))
    return [inst for inst in map(match, in_order) if inst is not None]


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
