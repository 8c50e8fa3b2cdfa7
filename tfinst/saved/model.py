"""A loaded model, its scopes and its signatures."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar, overload

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef, SignatureDef, TensorInfo
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfinst import _tensorflow
from tfinst.errors import EditError, GraphError, LoadError, NotFoundError, did_you_mean, not_a_graph
from tfinst.saved import pruning, reading, writing
from tfinst.saved.check import Problem, problems
from tfinst.saved.editor import Editor
from tfinst.saved.node import Node, Output, own_record, select, view
from tfinst.saved.references import Index, References
from tfinst.saved.shapes import SavedShapes
from tfinst.saved.store import Body, Record, Store, in_bulk, named_node

if TYPE_CHECKING:
    from tensorflow.types.experimental import ConcreteFunction

_Source: TypeAlias = (
    "str | os.PathLike[str] | GraphDef | MetaGraphDef | SavedModel | tf.Graph | ConcreteFunction[..., object]"
)
_T = TypeVar("_T")
_A = TypeVar("_A", bound=Node)
_B = TypeVar("_B", bound=Node)
_C = TypeVar("_C", bound=Node)
_D = TypeVar("_D", bound=Node)


class _Searchable:
    """A part of a model that holds nodes."""

    def nodes(self) -> list[Node]:
        """Every node, in file order."""
        return self.find()

    @overload
    def find(self, a: type[_A], /) -> list[_A]: ...
    @overload
    def find(self, a: type[_A], b: type[_B], /) -> list[_A | _B]: ...
    @overload
    def find(self, a: type[_A], b: type[_B], c: type[_C], /) -> list[_A | _B | _C]: ...
    @overload
    def find(self, a: type[_A], b: type[_B], c: type[_C], d: type[_D], /) -> list[_A | _B | _C | _D]: ...
    @overload
    def find(self, *classes: type[Node]) -> list[Node]: ...
    def find(self, *classes: type[Node]) -> list[Node]:  # type: ignore[misc]
        """The nodes of these classes, in file order. The list is new, so the graph can be edited in a loop over it."""
        with in_bulk():
            return [node for scope, records in self._contents() for node in select(scope, records, classes)]

    def _contents(self) -> Iterator[tuple["Scope", list[Record]]]:
        raise NotImplementedError


class _Named(dict[str, _T]):
    """A dict whose KeyError offers the nearest names."""

    def __init__(self, kind: str, items: Iterable[tuple[str, _T]]) -> None:
        super().__init__(items)
        self._kind = kind

    def __missing__(self, name: str) -> _T:
        raise NotFoundError(f"there is no {self._kind} {name!r}{did_you_mean(str(name), self)}")


class Scope(_Searchable):
    """The main graph, or one function."""

    def __init__(self, model: "Model", body: Body) -> None:
        self._model, self._body = model, body

    @property
    def name(self) -> str:
        """The function's name; empty for the main graph."""
        return self._body.name

    @property
    def arguments(self) -> Mapping[str, Output]:
        """A function's arguments by name, in order."""
        return _Named("argument", ((name, self._output(name, "an argument")) for name in self._body.arguments))

    @property
    def returns(self) -> Mapping[str, Output]:
        """The outputs that a function returns, by name, in order."""
        function = self._body.function
        edges = {arg.name: function.ret.get(arg.name, "") for arg in function.signature.output_arg} if function else {}
        return _Named("return", ((name, self._output(edge, f"return {name!r}")) for name, edge in edges.items()))

    def node(self, name: str) -> Node:
        """The node of this name. Raises `NotFoundError`, a KeyError, with the nearest names."""
        record = self._body.by_name.get(name)
        if record is None or record.is_argument:
            names = (record.proto.name for record in self._body.records())
            raise NotFoundError(f"{self._body} has no node {name!r}{did_you_mean(name, names)}")
        return view(self, record)

    def sinks(self) -> list[Node]:
        """The nodes that no other node waits for. In a frozen graph, these give the results."""
        records = self._body.records()
        needed = {named_node(edge) for record in records for edge in record.proto.input}
        return select(self, [record for record in records if record.proto.name not in needed], ())

    def __repr__(self) -> str:
        return f"<Scope: {self._body}>"

    @property
    def _index(self) -> Index:
        return self._model._references.of(self._body)

    @property
    def _editor(self) -> Editor:
        if self._body.function and self._body.store.functions.get(self.name) is not self._body:
            raise EditError(f"{self._body} was removed")
        return self._own_editor

    @cached_property
    def _own_editor(self) -> Editor:
        return Editor(self._body, self._index, self._model._shapes)

    def _output(self, edge: str, owner: str) -> Output:
        try:
            return Output(self, self._body.resolve(edge))
        except GraphError as error:
            raise GraphError(f"in {self._body}, {owner} {error}") from None

    def _contents(self) -> Iterator[tuple["Scope", list[Record]]]:
        yield self, self._body.records()


class Signature(_Searchable):
    """One way to call a model. `find` and `nodes` cover what its outputs need, called functions included."""

    def __init__(self, model: "Model", key: str, proto: SignatureDef) -> None:
        self._model, self._key, self._proto = model, key, proto

    @property
    def inputs(self) -> Mapping[str, Output]:
        """The tensors that are fed, by key. The parts of a sparse or composite one are `key.part`."""
        return self._tensors("input", self._proto.inputs)

    @property
    def outputs(self) -> Mapping[str, Output]:
        """The tensors that are fetched, by key."""
        return self._tensors("output", self._proto.outputs)

    def __repr__(self) -> str:
        return f"<Signature {self._key!r} {sorted(self._proto.inputs)} -> {sorted(self._proto.outputs)}>"

    def _tensors(self, side: str, infos: Mapping[str, TensorInfo]) -> Mapping[str, Output]:
        main = self._model.main
        owner = f"of signature {self._key!r}"
        parts = tensor_names(infos).items()
        return _Named(side, ((key, main._output(name, f"{side} {key!r} {owner}")) for key, (name, _) in parts))

    def _contents(self) -> Iterator[tuple[Scope, list[Record]]]:
        fed, fetched = ({output._source.record for output in side.values()} for side in (self.inputs, self.outputs))
        needed = pruning.upstream(fetched, stop_at=fed)
        yield self._model.main, [record for record in self._model.main._body.records() if record in needed]
        functions = self._model.functions
        called = [name for record in needed for name in record.called()]
        reached = set()
        for name in called:
            if name not in reached:
                reached.add(name)
                called += [callee for record in functions[name]._body.records() for callee in record.called()]
        for name, scope in functions.items():
            if name in reached:
                yield from scope._contents()


class Model(_Searchable):
    """A graph from `tfinst.load`, to read and to edit. `find` and `nodes` cover the main graph and every function."""

    def __init__(self, root: reading.Root, meta_graph: MetaGraphDef | None, companions: Sequence[Path]) -> None:
        self._root, self._companions = root, companions
        meta_graph = meta_graph or MetaGraphDef()
        self._store = Store(root if isinstance(root, GraphDef) else meta_graph.graph_def, meta_graph)
        self._references = References(self._store)
        self._shapes = SavedShapes(self._store, self._references)
        self._main = Scope(self, self._store.main)
        self._functions = _Named(
            "function", ((name, Scope(self, body)) for name, body in self._store.functions.items())
        )

    @property
    def main(self) -> Scope:
        """The main graph."""
        return self._main

    @property
    def functions(self) -> Mapping[str, Scope]:
        """The functions by name, in file order."""
        return self._functions

    @property
    def signatures(self) -> Mapping[str, Signature]:
        """The signatures by key, without the two in which TensorFlow keeps its init and train ops."""
        found = sorted(self._store.meta_graph.signature_def.items())
        public = ((key, proto) for key, proto in found if not key.startswith("__saved_model_"))
        return _Named("signature", ((key, Signature(self, key, proto)) for key, proto in public))

    @property
    def collections(self) -> list[str]:
        """The keys of a meta graph's collections, such as `train_op`."""
        return sorted(self._store.meta_graph.collection_def)

    @property
    def graph_def(self) -> GraphDef:
        """A copy of the graph as it is now."""
        self._settle()
        return copy.deepcopy(self._store.graph)

    def node(self, name: str) -> Node:
        """The node of this name in the main graph."""
        return self._main.node(name)

    def check(self) -> list[Problem]:
        """What would stop TensorFlow from importing or running the model."""
        return list(problems(self._store, self._references))

    def drop_collection(self, key: str) -> None:
        """Forget a collection, so that `prune` no longer keeps what only it needs."""
        if key not in self.collections:
            raise EditError(f"the model has no collection {key!r}{did_you_mean(key, self.collections)}")
        self._references.drop_collection(key)

    def prune(self, keep: Iterable[str | Node | Output] = ()) -> None:
        """Remove the nodes and functions that neither `keep` nor the signatures, saver and collections need."""
        records = {self._kept(item) for item in ([keep] if isinstance(keep, str | Node | Output) else keep)}
        if not records and not self.signatures:
            raise EditError("cannot prune: the model has no signature, so say what to `keep`")
        self._shapes.settle()
        pruning.prune(self._store, self._references, records)
        remaining = ((name, scope) for name, scope in self._functions.items() if name in self._store.functions)
        self._functions = _Named("function", remaining)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the kind of file that was loaded, as text for a `.pbtxt` path. A failure leaves the path as it was."""
        self._settle()
        writing.write(self._root, self._companions, Path(path), overwrite)

    def __repr__(self) -> str:
        count = sum(len(records) for _, records in self._contents())
        return f"<Model: a {self._root.DESCRIPTOR.name} of {count} nodes and {len(self._functions)} functions>"

    def _kept(self, item: str | Node | Output) -> Record:
        if isinstance(item, str):
            try:
                return self.node(named_node(item))._record
            except NotFoundError as error:
                raise EditError(f"cannot prune: {error}") from None
        node = item.node if isinstance(item, Output) else item
        scope = self._functions.get(node.scope.name, self._main) if isinstance(node, Node) else self._main
        return own_record(node, scope, "cannot prune")

    def _settle(self) -> None:
        """Do what edits put off, before the protos are copied or written."""
        self._shapes.settle()
        self._references.settle()
        for body in self._store.bodies():
            body.compact()

    def _contents(self) -> Iterator[tuple[Scope, list[Record]]]:
        for scope in (self._main, *self._functions.values()):
            yield from scope._contents()


def load(source: _Source, *, tags: str | Iterable[str] | None = None) -> Model:
    """Read a copy of a model, without importing it into TensorFlow.

    The source is a GraphDef, MetaGraphDef or SavedModel, as a path or a proto; a `tf.Graph`; or a concrete function.
    `tags` picks among a SavedModel's meta graphs.
    """
    companions = []
    label = f"the {type(source).__name__}"
    if isinstance(source, str | os.PathLike):
        label = os.fspath(source)
        file = reading.model_file(Path(source))
        root = reading.read_model(file)
        companions = writing.companions(file)
    elif isinstance(source, reading.Root):
        root = copy.deepcopy(source)
    elif graph := _tensorflow.graph_of(source):
        root = graph.as_graph_def()
    else:
        raise LoadError(f"wanted a path, a graph's proto, a tf.Graph or a concrete function, {not_a_graph(source)}")
    return Model(root, _meta_graph(root, tags, label), companions)


def tensor_names(infos: Mapping[str, TensorInfo]) -> dict[str, tuple[str, TensorInfo]]:
    """One side of a signature, with sparse and composite tensors taken apart."""
    names: dict[str, tuple[str, TensorInfo]] = {}
    pending = sorted(infos.items())
    for key, info in pending:
        if info.HasField("coo_sparse"):
            parts = ("indices", "values", "dense_shape")
            names |= {f"{key}.{part}": (getattr(info.coo_sparse, f"{part}_tensor_name"), info) for part in parts}
        elif info.HasField("composite_tensor"):
            pending += [(f"{key}.{number}", part) for number, part in enumerate(info.composite_tensor.components)]
        else:
            names[key] = info.name, info
    return names


def _meta_graph(root: reading.Root, tags: str | Iterable[str] | None, label: str) -> MetaGraphDef | None:
    found = list(root.meta_graphs) if isinstance(root, SavedModel) else [root] if isinstance(root, MetaGraphDef) else []
    if tags is None and (len(found) == 1 or isinstance(root, GraphDef)):
        return found[0] if found else None
    offered = " and ".join(str(sorted(meta_graph.meta_info_def.tags)) for meta_graph in found) or "none"
    if tags is None:
        raise LoadError(f"{label} has {len(found)} meta graphs, so pick one by its tags; it has {offered}")
    wanted = set(tags.split(",") if isinstance(tags, str) else tags)
    for meta_graph in found:
        if set(meta_graph.meta_info_def.tags) == wanted:
            return meta_graph
    raise LoadError(f"{label} has no meta graph with the tags {sorted(wanted)}; it has {offered}")
