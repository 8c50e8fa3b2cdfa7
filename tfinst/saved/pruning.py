"""Finds what a set of nodes needs, and removes the rest."""

from collections.abc import Collection, Iterable, Mapping

from tensorflow.core.framework.attr_value_pb2 import AttrValue

from tfinst._binding import values
from tfinst.saved import effects
from tfinst.saved.references import References, Role
from tfinst.saved.spelling import named_node
from tfinst.saved.store import Body, Record, Store, delete_where
from tfinst.saved.wiring import discard

# A function names its partners in these attributes.
_PARTNERS = ("forward_function_name", "backward_function_name")


def upstream(roots: Iterable[Record], stop_at: Collection[Record] = ()) -> set[Record]:
    """The roots and all that they wait for, within their own scopes."""
    needed = set(roots)
    pending = list(needed)
    while pending:
        record = pending.pop()
        for edge in () if record in stop_at else record.proto.input:
            parent = record.body.by_name.get(named_node(edge))
            if parent is not None and parent not in needed:
                needed.add(parent)
                pending.append(parent)
    return needed


def needed_by(body: Body, names: Iterable[str], fed: Iterable[str] = ()) -> set[Record]:
    """What runs when a session fetches and feeds these names. Those that no node has are left out."""
    roots, given = (
        {body.by_name[name] for name in map(named_node, side) if name in body.by_name} for side in (names, fed)
    )
    return upstream(roots, stop_at=given)


def unfed(body: Body, names: Iterable[str], fed: Collection[str], op_types: Collection[str]) -> list[str]:
    """The nodes of these op types that the fetched names need, and that are not fed."""
    needed = {record.proto.name for record in needed_by(body, names, fed) if record.proto.op in op_types}
    return sorted(needed - set(map(named_node, fed)))


def prune(store: Store, references: References, keep: Collection[Record]) -> None:
    bodies = [store.main, *(record.body for record in keep)]
    bodies += filter(
        None, map(store.functions.get, [*store.meta_graph.object_graph_def.concrete_functions, *references.captured])
    )
    kept: dict[Body, set[Record]] = {}
    for body in bodies:
        if body not in kept:
            outer = (reference for reference in references.of(body).outer if reference.role is not Role.HINT)
            roots = filter(None, (body.by_name.get(named_node(reference.text)) for reference in outer))
            kept[body] = upstream(
                [*roots, *effects.must_run(body), *(record for record in keep if record.body is body)]
            )
            bodies += filter(None, map(store.functions.get, _functions_needed(store, body, kept[body])))

    for body in list(store.bodies()):
        for record in body.records():
            if body not in kept:
                body.discard(record)
            elif record not in kept[body]:
                discard(record, references.of(body))
        if body not in kept:
            for argument in store.functions.pop(body.name).arguments.values():
                argument.is_removed = True
    library = store.graph.library
    delete_where(library.function, lambda function: function.signature.name not in store.functions)
    delete_where(library.gradient, lambda pair: pair.function_name not in store.functions)
    delete_where(library.registered_gradients, lambda entry: entry.gradient_func not in store.functions)
    aliases = store.meta_graph.meta_info_def.function_aliases
    for name in set(aliases) - store.functions.keys():
        del aliases[name]


def _functions_needed(store: Store, body: Body, records: Collection[Record]) -> list[str]:
    """The functions that kept nodes call, with those that TensorFlow may use in their place or for their gradient."""
    library = store.graph.library
    names = [name for record in records for name in record.called() + record.gradients()]
    if function := body.function:
        names += values.function_names(function.attr.values())
        names += [_text(function.attr, key) for key in _PARTNERS]
        names += [pair.gradient_func for pair in library.gradient if pair.function_name == body.name]
        if interface := _text(function.attr, "api_implements"):
            names += [
                other.signature.name for other in library.function if _text(other.attr, "api_implements") == interface
            ]
    return names


def _text(attrs: Mapping[str, AttrValue], key: str) -> str:
    return values.as_text(attrs[key].s) if key in attrs else ""
