"""Removes the nodes and functions that nothing needs."""

from collections.abc import Collection, Mapping

from tensorflow.core.framework.attr_value_pb2 import AttrValue

from tfinst._binding import values
from tfinst.saved._edit.wiring import discard
from tfinst.saved._graph import effects
from tfinst.saved._graph.reach import upstream
from tfinst.saved._graph.references import References, Role
from tfinst.saved._graph.spelling import named_node
from tfinst.saved._graph.store import Body, Record, Store, delete_where

# A function names its partners in these attributes.
_PARTNERS = ("forward_function_name", "backward_function_name")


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
