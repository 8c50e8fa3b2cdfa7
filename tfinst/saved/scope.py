"""The main graph or one function, and the search that all parts of a model share."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import final, overload

from tensorflow.core.framework.function_pb2 import FunctionDef
from typing_extensions import Never, TypeVar

from tfinst import saved
from tfinst._binding.read_only import Named, Sealed
from tfinst.errors import NotFoundError, did_you_mean
from tfinst.saved._graph.spelling import named_node
from tfinst.saved._graph.store import Record
from tfinst.saved._site import Site
from tfinst.saved.edges import A, B, C, D, E, F, G, H, Output, output_at
from tfinst.saved.node import Node

# Nothing, unless the caller wants a `list[Node]`. Without it mypy would refuse that, since a list is invariant.
_Wanted = TypeVar("_Wanted", bound=Node, default=Never)


class Searchable(Sealed):
    """A part of a model that holds nodes."""

    def nodes(self) -> list[Node]:
        """Every node, in file order."""
        return self.find()

    @overload
    def find(self, a: type[A], /) -> list[A]: ...
    @overload
    def find(self, a: type[A], b: type[B], /) -> list[A | B]: ...
    @overload
    def find(self, a: type[A], b: type[B], c: type[C], /) -> list[A | B | C]: ...
    @overload
    def find(self, a: type[A], b: type[B], c: type[C], d: type[D], /) -> list[A | B | C | D]: ...
    @overload
    def find(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /
    ) -> list[A | B | C | D | E | _Wanted]: ...
    @overload
    def find(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], /
    ) -> list[A | B | C | D | E | F | _Wanted]: ...
    @overload
    def find(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], /
    ) -> list[A | B | C | D | E | F | G | _Wanted]: ...
    @overload
    def find(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], h: type[H], /
    ) -> list[A | B | C | D | E | F | G | H | _Wanted]: ...
    @overload
    def find(self, *classes: type[Node]) -> list[Node]: ...
    def find(self, *classes: type[Node]) -> list[Node]:  # type: ignore[misc]
        """The nodes of these classes, in file order. The list is new, so the graph can be edited in a loop over it."""
        return [node for site, records in self._contents() for node in site.select(records, classes)]

    def _contents(self) -> Iterator[tuple[Site, list[Record]]]:
        raise NotImplementedError


@final
class Scope(Searchable):
    """The main graph, or one function."""

    def __init__(self, site: Site) -> None:
        self._site, self._body = site, site.body

    @property
    def name(self) -> str:
        """The function's name; empty for the main graph."""
        return self._body.name

    @property
    def arguments(self) -> Mapping[str, Output]:
        """A function's arguments by name, in order."""
        return Named("argument", ((name, output_at(self._site, name, "an argument")) for name in self._body.arguments))

    @property
    def returns(self) -> Mapping[str, Output]:
        """The outputs that a function returns, by name, in order."""
        function = self._body.function
        edges = {arg.name: function.ret.get(arg.name, "") for arg in function.signature.output_arg} if function else {}
        return Named(
            "return", ((name, output_at(self._site, edge, f"return {name!r}")) for name, edge in edges.items())
        )

    @property
    def control_returns(self) -> list[Node]:
        """The nodes that a function runs for their effects, in a new list. Assign a list to change them."""
        return self._site.select(self._body.control_returns(), ())

    @control_returns.setter
    def control_returns(self, nodes: Iterable[Node]) -> None:
        what = f"cannot set the control returns of {self._body}"
        self._site.document.set_control_returns(self._body, [self._site.record(node, what) for node in nodes])

    @property
    def function_def(self) -> FunctionDef | None:
        """A copy of the function as it is now; None for the main graph."""
        self._site.document.settle()
        return copy.deepcopy(self._body.function)

    def output(self, name: str) -> Output:
        """The output that a data edge names here: `split:1`; in a function, `top:indices:0` or an argument."""
        return output_at(self._site, name, "an edge")

    def node(self, name: str) -> Node:
        """The node of this name. Raises `NotFoundError`, a KeyError, with the nearest names."""
        record = self._body.by_name.get(name)
        if record is None or record.is_argument:
            names = (record.proto.name for record in self._body.records())
            raise NotFoundError(f"{self._body} has no node {name!r}{did_you_mean(name, names)}")
        return self._site.node(record)

    def sinks(self) -> list[Node]:
        """The nodes that no other node waits for. In a frozen graph, these give the results."""
        self._site.document.catch_up(self._body)
        records = self._body.records()
        needed = {named_node(edge) for record in records for edge in record.inputs}
        return self._site.select([record for record in records if record.proto.name not in needed], ())

    def __reduce__(self) -> tuple[object, ...]:
        return _scope_of, (self._site.model, self.name)

    def __repr__(self) -> str:
        return f"<Scope: {self._body}>"

    def _contents(self) -> Iterator[tuple[Site, list[Record]]]:
        yield self._site, self._body.records()


def _scope_of(model: "saved.Model", name: str) -> Scope:
    return model.functions[name] if name else model.main
