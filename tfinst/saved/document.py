"""The one owner of a model's protos and of all that is worked out from them. The public classes are views of it."""

from collections.abc import Collection

from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfinst.errors import EditError
from tfinst.saved import pruning
from tfinst.saved.editor import Editor
from tfinst.saved.reading import Root
from tfinst.saved.references import References
from tfinst.saved.shapes import SavedShapes
from tfinst.saved.store import Body, Record, Store


class Document:
    def __init__(self, root: Root, meta_graph: MetaGraphDef | None) -> None:
        self.root = root
        meta_graph = meta_graph or MetaGraphDef()
        self.store = Store(root if isinstance(root, GraphDef) else meta_graph.graph_def, meta_graph)
        self.references = References(self.store)
        self.shapes = SavedShapes(self.store, self.references)
        self._editors: dict[Body, Editor] = {}

    def editor(self, body: Body) -> Editor:
        if body.function and self.store.functions.get(body.name) is not body:
            raise EditError(f"{body} was removed")
        if body not in self._editors:
            self._editors[body] = Editor(body, self.references, self.shapes)
        return self._editors[body]

    def prune(self, keep: Collection[Record]) -> None:
        self.shapes.settle()
        pruning.prune(self.store, self.references, keep)

    def settle(self) -> None:
        """Do what edits put off, before the protos are copied or written."""
        self.shapes.settle()
        self.references.settle()
        for body in self.store.bodies():
            body.compact()
