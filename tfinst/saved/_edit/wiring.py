"""Changes the protos of one scope, and keeps its index, ranks and shapes in step. Nothing here checks, or fails."""

from collections import Counter
from collections.abc import Sequence

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.node_def_pb2 import NodeDef

from tfinst.saved._edit.operands import Operand, const_node
from tfinst.saved._graph import clusters
from tfinst.saved._graph.frames import Frames
from tfinst.saved._graph.op_types import SWITCHES
from tfinst.saved._graph.order import Order
from tfinst.saved._graph.references import Index, Reference, References, Role
from tfinst.saved._graph.shapes import SavedShapes
from tfinst.saved._graph.spelling import NODE_NAME
from tfinst.saved._graph.store import Body, Record, Source


class Wiring:
    def __init__(self, body: Body, references: References, shapes: SavedShapes) -> None:
        self._body, self._references, self._shapes = body, references, shapes
        self.index = references.of(body)
        self.order = Order(body, self.index)
        self.frames = Frames(body)
        self._suffixes: Counter[str] = Counter()
        self._replaced: set[Record] = set()
        # Edges that are out of the index, by the output that they are due to name. Their nodes are `body.behind`.
        self._due: dict[Source, list[Reference]] = {}

    def is_reserved(self, name: str) -> bool:
        """TensorFlow makes a node for each return of a function."""
        function = self._body.function
        return function is not None and name.endswith("_RetVal") and name.removesuffix("_RetVal") in function.ret

    def free_name(self, stem: str) -> str:
        stem = name = stem if NODE_NAME.fullmatch(stem) else "Const"
        while name in self._body.by_name or self.index.to(name) or self.is_reserved(name):
            self._suffixes[stem] += 1
            name = f"{stem}_{self._suffixes[stem]}"
        return name

    def realize(self, operand: Operand, stem: str, anchor: Source | None, cluster: clusters.Cluster) -> Source:
        """Adds a constant, which in version 1 control flow must run just when the anchor does."""
        if isinstance(operand, Source):
            return operand
        controls: Sequence[str] = []
        if anchor and self.frames.context(anchor.record):
            pivot = anchor.record
            if pivot.proto.op in SWITCHES:
                # A control edge from the Switch itself would fire on both of its branches.
                attrs = {"T": pivot.proto.attr.get("T") or AttrValue(), **clusters.marks(cluster)}
                name = self.free_name(f"{stem}/pivot")
                pivot = self.append(NodeDef(name=name, op="Identity", input=[anchor.spelling()], attr=attrs))
            controls = pivot.proto.input if pivot.proto.op == "Const" else [f"^{pivot.proto.name}"]
        node = const_node(self.free_name(stem), operand)
        node.MergeFrom(NodeDef(input=controls, attr=clusters.marks(cluster)))
        return Source(self.append(node), 0)

    def append(self, proto: NodeDef) -> Record:
        record = self._body.append(proto)
        self.index.add(record)
        self.order.add(record)
        self.frames.add(record)
        self._body.store.definitions.add(proto.op)
        return record

    def remove(self, record: Record) -> None:
        discard(record, self.index)
        self.order.discard(record)
        self._replaced.discard(record)

    def set_inputs(self, record: Record, span: range, sources: Sequence[Source], old: Source | None) -> None:
        edges = [source.spelling() for source in sources]
        if len(edges) == len(span):
            for slot, edge in zip(span, edges, strict=True):
                self.index.write(self.index.held_by(record)[slot], edge)
        else:
            self._splice(record, slice(span.start, span.stop), edges)
        self._shapes.note(record)
        for slot, source in enumerate(sources, span.start):
            self.order.link(source.record, record)
            self._shapes.note(record, slot)
            self._leave_frame(old, source)

    def set_controls(self, record: Record, controls: Sequence[Record]) -> None:
        edges = [f"^{control.proto.name}" for control in dict.fromkeys(controls)]
        self._splice(record, slice(record.data_count(), None), edges)
        for control in controls:
            self.order.link(control, record)

    def set_control_returns(self, records: Sequence[Record]) -> None:
        with self._references.relisted(self._body):
            self._body.set_control_returns(records)

    def point(self, use: Reference, source: Source) -> None:
        """Have a reference name an output of the same shape."""
        self.index.write(use, use.spelling(source))
        if isinstance(use.owner, Record):
            self.order.link(source.record, use.owner)

    def move(self, uses: Sequence[Reference], old: Source, new: Source) -> None:
        """Move uses to another output.

        A node that was replaced earlier and left in place would be dragged along by every later step up a chain.
        Its edge joins a list that moves as one, and `catch_up` writes it once.
        """
        self._shapes.note_edit(self._body)
        due = self._due.pop(old, [])
        for use in uses:
            user = use.owner
            if isinstance(user, Record) and self._is_left_over(user) and not user.argument(use.key).is_ref:
                self.index.forget(use)
                self._body.behind.add(user)
                due.append(use)
            else:
                self.point(use, new)
                self._shapes.note_use(use, self._body)
        if due:
            due += self._due.get(new, ())
            self._due[new] = due
        self._replaced.add(old.record)
        self._leave_frame(old, new)

    def is_due(self, source: Source) -> bool:
        return source in self._due

    def catch_up(self) -> None:
        if self._body.behind:
            with self._body.store.lock:
                for source, uses in self._due.items():
                    for use in uses:
                        self.point(use, source)
                        self._shapes.note_use(use, self._body)
                self._due.clear()
                self.frames.reset()
                self._body.behind.clear()

    def _is_left_over(self, record: Record) -> bool:
        return record in self._replaced and not self.index.names(record)

    def _splice(self, record: Record, slots: slice, edges: list[str]) -> None:
        self.index.discard(record)
        record.inputs[slots] = edges
        self.index.add(record)

    def _leave_frame(self, old: Source | None, new: Source) -> None:
        if old is None or self.frames.context(new.record) != self.frames.context(old.record):
            self.frames.reset()


def discard(record: Record, index: Index) -> None:
    """Takes a node out, with the hints that name it."""
    index.discard(record)
    for reference in index.to_node(record):
        if reference.role is Role.HINT:
            index.write(reference, "")
    record.body.discard(record)
