"""Where the views that users hold meet the records behind them."""

from collections.abc import Iterable, Sequence

from tfinst import saved
from tfinst._binding import members
from tfinst.errors import EditError, GraphError, VersionError, brief
from tfinst.saved._edit.document import Document
from tfinst.saved._edit.editor import Editor
from tfinst.saved._graph.arguments import UNDEFINED
from tfinst.saved._graph.references import Index
from tfinst.saved._graph.store import Body, Record, Source
from tfinst.schema import catalog

# Past `Sealed`, which would cost a call for each node that is found.
_set = object.__setattr__


class Site:
    """One scope of a document, as its views see it.

    It turns records into views, and is the one door that leads from a view back to its record. The views
    import it, so it is given their classes.
    """

    def __init__(
        self, model: "saved.Model", document: Document, body: Body, scope: "type[saved.Scope]", base: type["saved.Node"]
    ) -> None:
        self.model, self.document, self.body, self.base = model, document, body, base
        self.scope = scope(self)
        self._fitting: set[type[saved.Node]] = {base}

    @property
    def index(self) -> Index:
        return self.document.index(self.body)

    @property
    def editor(self) -> Editor:
        return self.document.editor(self.body)

    @staticmethod
    def of(view: object) -> "Site | None":
        site = getattr(view, "_site", None)
        return site if isinstance(site, Site) else None

    def node(self, record: Record, wanted: "type[saved.Node] | None" = None) -> "saved.Node":
        """A view of the wanted class, or else of the node's own."""
        cls: type[saved.Node] = wanted or catalog.find_class(record.proto.op, "nodes") or self.base
        if cls not in self._fitting and (fault := self.class_fault(cls)):
            if wanted:
                raise VersionError(fault)
            cls = self.base
        node = cls.__new__(cls)
        _set(node, "_record", record)
        _set(node, "_site", self)
        if cls is self.base:
            op = record.op
            vars(node).update(op_type=record.proto.op, _definition=op, _attrs_class=members.attrs_class(op))
        return node

    def source(self, record: Record, slot: int) -> Source:
        """What feeds one of a node's input slots."""
        if record in self.body.behind:
            self.document.catch_up(self.body)
        try:
            return self.body.resolve(record.inputs[slot])
        except IndexError:
            raise GraphError(f"{record} lacks its input {record.argument(slot).name!r}") from None
        except GraphError as error:
            raise GraphError(f"input {record.argument(slot).name!r} of {record} {error}") from None

    def select(self, records: Iterable[Record], classes: Sequence[type["saved.Node"]]) -> list["saved.Node"]:
        """Those of the nodes that are of one of the classes."""
        by_type, matches_all = members.wanted_types(classes, self.base)
        return [
            self.node(record, by_type.get(op))
            for record in records
            if (op := record.proto.op) in by_type or matches_all
        ]

    def class_fault(self, cls: type["saved.Node"]) -> str:
        """Why a class cannot show this model's nodes of its op type; empty if it can."""
        ours, theirs = cls._definition, self.body.store.definitions.get(cls.op_type) or UNDEFINED
        if not ours.matches(theirs, "slots"):
            return f"{cls.op_type} is {theirs.layout} in this model, but {cls.__name__} is {ours.layout}"
        self._fitting.add(cls)
        return ""

    def record(self, node: object, what: str) -> Record:
        if not isinstance(node, self.base):
            raise EditError(f"{what}: wanted a node, got {brief(node)}")
        return self.within(node._record, what)

    def within(self, record: Record, what: str) -> Record:
        if record.is_removed:
            raise EditError(f"{what}: {record} was removed")
        if record.body.store is not self.body.store:
            raise EditError(f"{what}: {record} is of another model")
        if record.body is not self.body:
            raise EditError(f"{what}: {record.proto.name!r} is in {record.body}, another scope than {self.body}")
        return record
