"""A model's protos, indexed by name. The protos stay the only copy of the graph."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfinst._binding import values
from tfinst.errors import EditError, GraphError
from tfinst.saved._graph.arguments import UNDEFINED, Arguments
from tfinst.saved._graph.definitions import Definitions
from tfinst.saved._graph.spelling import as_index, control_names, data_edges, is_control, names_whole_list, split
from tfinst.schema import Arg, Attr, Op

Port: TypeAlias = int | str
"""An output's flat index. In a function, where that cannot be counted, it is the edge's own spelling, `y:0`."""

_ARGUMENT = Op("_Arg", outputs=(Arg("output", dtype_attr="T"),), attrs=(Attr("T", "type"),))


class Record(Arguments):
    """One node, or one argument of a function."""

    __slots__ = ("body", "is_removed")

    def __init__(self, proto: NodeDef, body: "Body") -> None:
        self.proto, self.body, self.is_removed = proto, body, False

    def __str__(self) -> str:
        return f"{self.proto.name!r}{f' in {self.body}' if self.body.function else ''}"

    @property
    def is_argument(self) -> bool:
        return self.body.arguments.get(self.proto.name) is self

    @property
    def position(self) -> int:
        """An argument's place among those of its function."""
        return list(self.body.arguments).index(self.proto.name)

    @property
    def definition(self) -> Op | None:
        return _ARGUMENT if self.is_argument else self.body.store.definitions.get(self.proto.op)

    @property
    def op(self) -> Op:
        return self.body.store.definitions.get(self.proto.op) or UNDEFINED

    @property
    def inputs(self) -> MutableSequence[str]:
        """The edges, one for each slot. In a function, the proto may name a whole list by one edge."""
        return self.body.spelled_out.get(self, self.proto.input) if self.body.function else self.proto.input

    @property
    def has_open_lists(self) -> bool:
        return self.body.has_open_lists

    @property
    def is_stateful(self) -> bool:
        return self.body.store.definitions.is_stateful(self.proto.op)

    def input_span(self, op: Op, position: int) -> range:
        return self.alive().spans(op, op.inputs[: position + 1])[position]

    def sources(self) -> list["Source"]:
        return list(map(self.body.resolve, data_edges(self.inputs)))

    def outputs(self) -> list["Source"]:
        return [Source(self, port) for span in self.spans(self.op, self.op.outputs) for port in span]

    def controls(self) -> list["Record"]:
        return list(filter(None, map(self.body.by_name.get, control_names(self.proto.input))))

    def alive(self) -> "Record":
        if self.is_removed:
            raise EditError(f"{self} was removed")
        return self

    def called(self) -> list[str]:
        """The functions of the model that this node calls or names."""
        names = [self.proto.op, *values.function_names(self.proto.attr.values())]
        return [name for name in names if name in self.body.store.functions]

    def gradients(self) -> list[str]:
        """The function of the node's custom gradient, if it has one."""
        registered = self.proto.attr.get("_gradient_op_type")
        if registered is None:
            return []
        entries = self.body.store.graph.library.registered_gradients
        return [entry.gradient_func for entry in entries if entry.registered_op_type.encode() == registered.s]


class Source(NamedTuple):
    """One output."""

    record: Record
    port: Port

    @property
    def name(self) -> str:
        return f"{self.record.proto.name}:{self.port}"

    def place(self) -> tuple[Op, Arg, int] | None:
        """The definition, the argument and the offset in it; None if the op has no definition."""
        op = self.record.definition
        if op is None or isinstance(self.port, str):
            return None
        if place := self.record.locate(op, op.outputs, self.port):
            return op, op.outputs[place[0]], place[1]
        raise GraphError(f"{self.record} has no output {self.port}")

    def dtype(self) -> tf.DType | None:
        place = self.place()
        return self.record.dtype(*place) if place else None

    def spelling(self) -> str:
        """How an edge in the node's own scope names this output."""
        name = self.record.proto.name
        if self.record.body.function and not self.record.is_argument and (place := self.place()):
            return f"{name}:{place[1].name}:{place[2]}"
        return f"{name}:{self.port}" if self.port else name


class _Edges(list[str]):
    """The proto keeps its own spelling until one of these is written."""

    def __init__(self, proto: NodeDef, edges: list[str]) -> None:
        super().__init__(edges)
        self._proto = proto

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        self._proto.input[:] = self


class Body:
    """The nodes of the main graph or of one function."""

    def __init__(self, store: "Store", function: FunctionDef | None) -> None:
        self.store, self.function = store, function
        self.name = function.signature.name if function else ""
        self._protos = function.node_def if function else store.graph.node
        self._records = [Record(proto, self) for proto in self._protos]
        self._removed = 0
        self.behind: set[Record] = set()
        """Unused nodes with an edge that is yet to be rewritten: see `Wiring.move`."""
        attrs = function.signature.attr if function else ()
        self.has_open_lists = any(attr.type in ("int", "list(type)") for attr in attrs)
        """Whether the function's caller may set the lengths of lists in it."""
        self.arguments = {
            arg.name: Record(NodeDef(name=arg.name, attr={"T": AttrValue(type=arg.type)} if arg.type else {}), self)
            for arg in (function.signature.input_arg if function else ())
        }
        # Of two nodes with one name, the first has it.
        self.by_name = {record.proto.name: record for record in reversed(self._records)} | self.arguments

    def __str__(self) -> str:
        return f"function {self.name!r}" if self.function else "the main graph"

    def records(self) -> list[Record]:
        """The nodes, in file order."""
        return [record for record in self._records if not record.is_removed]

    def control_returns(self) -> list[Record]:
        if self.function is None:
            return []
        names = (self.function.control_ret.get(key, "") for key in self.function.signature.control_output)
        return list(filter(None, map(self.by_name.get, names)))

    def set_control_returns(self, records: Iterable[Record]) -> None:
        assert self.function is not None
        names = list(dict.fromkeys(record.proto.name for record in records))
        self.function.signature.control_output[:] = names
        self.function.control_ret.clear()
        self.function.control_ret.update(zip(names, names, strict=True))

    def results(self) -> list[Source]:
        function = self.function
        return (
            [self.resolve(function.ret.get(arg.name, "")) for arg in function.signature.output_arg] if function else []
        )

    @cached_property
    def spelled_out(self) -> dict[Record, "_Edges"]:
        """The nodes that name a whole list, `split:output`, each with an edge for every item."""
        records = self.records() if self.function else ()
        found = {
            record: _Edges(record.proto, [item for edge in record.proto.input for item in self._items(edge)])
            for record in records
            if any(map(names_whole_list, record.proto.input))
        }
        # Of two threads that got here, the first one's lists count.
        return vars(self).setdefault("spelled_out", found)  # type: ignore[no-any-return]

    def _items(self, edge: str) -> list[str]:
        name, arg_name = split(edge)
        record = self.by_name.get(name)
        for arg in record.op.outputs if record else ():
            if record and arg.name == arg_name and arg.list_attr:
                with contextlib.suppress(GraphError):
                    return [f"{edge}:{offset}" for offset in range(record.length(arg, record.op))]
        return [edge]

    def resolve(self, edge: str) -> Source:
        """The output that a data edge names. The error completes a sentence about the edge's owner."""
        name, port = split(edge)
        record = self.by_name.get(name)
        if record is None:
            kind = "is the control input" if is_control(edge) else "names the missing node"
            raise GraphError(f"{kind} {name!r}")
        if not port and self.function is None:
            return Source(record, 0)
        op = record.definition
        if self.has_open_lists and port and (record.is_argument or any(map(record.is_open, record.op.outputs))):
            return Source(record, port)
        if self.function is None or record.is_argument:
            found = as_index(port)
            if found is not None and (op is None or record.locate(op, op.outputs, found)):
                return Source(record, found)
        elif op is None and port:
            return Source(record, port)
        elif op is not None:
            arg_name, offset = split(port)
            for arg, span in zip(op.outputs, record.spans(op, op.outputs), strict=True):
                if arg.name == arg_name and (index := as_index(offset)) is not None and index < len(span):
                    # A function may return a whole list.
                    if not offset and len(span) > 1:
                        return Source(record, port)
                    return Source(record, span[index])
        raise GraphError(f"names {edge!r}, an output that {name!r} does not have")

    def try_resolve(self, edge: str) -> Source | None:
        try:
            return self.resolve(edge)
        except GraphError:
            return None

    def append(self, proto: NodeDef) -> Record:
        self._protos.append(proto)
        record = self.by_name[proto.name] = Record(self._protos[-1], self)
        self._records.append(record)
        return record

    def rename(self, record: Record, name: str) -> None:
        self._forget(record)
        record.proto.name = name
        self.by_name[name] = record

    def discard(self, record: Record) -> None:
        """Deleting from a repeated field costs its whole length, so that waits for `compact`."""
        self._forget(record)
        record.is_removed = True
        self._removed += 1

    def compact(self) -> None:
        if self._removed:
            removed = {id(record.proto) for record in self._records if record.is_removed}
            delete_where(self._protos, lambda proto: id(proto) in removed)
            self._records, self._removed = self.records(), 0

    def _forget(self, record: Record) -> None:
        name = record.proto.name
        if self.by_name.get(name) is record:
            del self.by_name[name]
            # With fewer names than nodes there are duplicates, and one may now have this name to itself.
            if len(self.by_name) + 1 < len(self._records) - self._removed + len(self.arguments):
                for twin in reversed(self.records()):
                    if twin is not record and twin.proto.name == name:
                        self.by_name[name] = twin


class Store:
    """One graph with its functions, and the meta graph around it if there is one."""

    def __init__(self, graph: GraphDef, meta_graph: MetaGraphDef) -> None:
        self.graph, self.meta_graph = graph, meta_graph
        self.lock = threading.RLock()
        """For the work that is put off until a read, as several threads may read."""
        self.main = Body(self, None)
        self.functions = {function.signature.name: Body(self, function) for function in graph.library.function}
        self.definitions = Definitions(meta_graph.meta_info_def.stripped_op_list, self._signature)
        self._callers: dict[str, dict[Record, None]] | None = None

    def bodies(self) -> Iterator[Body]:
        yield self.main
        yield from self.functions.values()

    def records(self) -> Iterator[Record]:
        """The nodes of every scope."""
        return (record for body in self.bodies() for record in body.records())

    def callers(self, body: Body) -> list[Record]:
        if self._callers is None:
            self._callers = {}
            for record in self.records():
                self.note_call(record)
        return [
            record
            for record in self._callers.get(body.name, ())
            if not record.is_removed and body.name in record.called()
        ]

    def note_call(self, record: Record) -> None:
        if self._callers is not None:
            for name in record.called():
                self._callers.setdefault(name, {})[record] = None

    def reached(self, records: Iterable[Record]) -> set[Body]:
        """The functions that the nodes call, however indirectly."""
        found: set[Body] = set()
        pending = list(records)
        while pending:
            for body in {self.functions[name] for name in pending.pop().called()} - found:
                found.add(body)
                pending += body.records()
        return found

    def _signature(self, name: str) -> OpDef | None:
        body = self.functions.get(name)
        return body.function.signature if body and body.function else None


def delete_where(field: Any, is_doomed: Callable[[Any], bool]) -> None:
    """Deletes from a repeated field in one pass. Sorting moves messages without copying, so views of them hold."""
    if count := sum(map(is_doomed, field)):
        field.sort(key=is_doomed)
        del field[len(field) - count :]
