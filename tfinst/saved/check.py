"""Finds what would stop TensorFlow from importing or running a graph."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from tensorflow.core.framework.attr_value_pb2 import AttrValue

from tfinst.errors import Error, GraphError
from tfinst.saved import hazards
from tfinst.saved.order import cycles
from tfinst.saved.origin import Origin
from tfinst.saved.references import References, Role
from tfinst.saved.store import Body, Record, Store, named_node
from tfinst.schema import Op, builders, protos, values

_CALLS = ("PartitionedCall", "StatefulPartitionedCall")


class Problem(NamedTuple):
    """One fault of a model."""

    scope: str
    """The function's name; empty for the main graph."""
    node: str
    """The name of the node that is at fault, or that is missing."""
    message: str

    def __str__(self) -> str:
        return f"{f'function {self.scope!r}, ' if self.scope else ''}node {self.node!r}: {self.message}"


def problems(store: Store, references: References, origin: Origin | None) -> Iterator[Problem]:
    # What the model or the installed TensorFlow allows is no problem, even if the generated class does not know it.
    definitions: dict[str, list[Op]] = {}
    for body in store.bodies():
        for record in body.records():
            op_type = record.proto.op
            if op_type not in definitions:
                known = store.definition(op_type), store.own_definition(op_type), protos.installed(op_type)
                definitions[op_type] = [op for op in known if op]
            for message in _of_node(record, definitions[op_type]):
                yield Problem(body.name, record.proto.name, message)
        for node, message in _of_body(body, references):
            yield Problem(body.name, node, message)
    yield from map(Problem._make, hazards.problems(store, references))


def unregistered_ops(store: Store) -> list[str]:
    """The op types that have a definition, but not in the installed TensorFlow."""
    used = {record.proto.op for body in store.bodies() for record in body.records()} - store.functions.keys()
    return sorted(op_type for op_type in used if store.definition(op_type) and not protos.installed(op_type))


def _of_node(record: Record, definitions: list[Op]) -> Iterator[str]:
    store = record.body.store
    if record.body.by_name[record.proto.name] is not record:
        yield "duplicate name: an earlier node or argument has it"
    for name, value in sorted(record.proto.attr.items()):
        for function in () if name.startswith("_") else values.function_names([value]):
            if function not in store.functions and store.definition(function) is None:
                yield f"attribute {name!r} names the missing function {function!r}"
    if not definitions:
        yield f"op {record.proto.op!r} has no definition, in TensorFlow or in the model, and is no function of it"
    else:
        op = definitions[0]
        if op.removed_in and store.graph.versions.producer >= op.removed_in:
            yield f"op {op.name!r} ended with GraphDef version {op.removed_in}, before this model's"
        yield from _of_attrs(record, definitions)
        with contextlib.suppress(GraphError):
            yield from _of_counts(record, op)
    yield from _of_edges(record)


def _of_attrs(record: Record, definitions: list[Op]) -> Iterator[str]:
    op = definitions[0]
    for attr in op.attrs:
        if attr.is_required and attr.name not in record.proto.attr:
            yield f"attribute {attr.name!r} is missing"
    for name, value in sorted(record.proto.attr.items()):
        faults = [values.fault(known.attr[name], value) for known in definitions if name in known.attr]
        if not faults and not name.startswith("_") and not _repeats_dtype(record, op, value):
            yield f"attribute {name!r} is unknown to {op.name}"
        elif faults and all(faults) and not (record.body.function and value.placeholder):
            yield f"attribute {name!r} {faults[0]}"


def _repeats_dtype(record: Record, op: Op, value: AttrValue) -> bool:
    """Converters leave a node's dtype behind under a second name. TensorFlow ignores it, and nothing is lost."""
    return value.HasField("type") and any(record.proto.attr.get(name) == value for name in op.structural)


def _of_counts(record: Record, op: Op) -> Iterator[str]:
    found = sum(not edge.startswith("^") for edge in record.proto.input)
    lengths = {
        arg.name: values.list_length(arg, record.attr_value(op.attr[arg.list_attr]))
        for arg in op.inputs
        if arg.list_attr
    }
    wanted = len(op.inputs) - len(lengths) + sum(lengths.values())
    if found != wanted:
        names = (f"{lengths[arg.name]} x {arg.name!r}" if arg.list_attr else repr(arg.name) for arg in op.inputs)
        yield f"has {found} data inputs, but {op.name} takes {wanted}{': ' * bool(op.inputs)}{', '.join(names)}"
    for name in record.called()[:1] if op.name in _CALLS else ():
        if found != (wanted := len(record.body.store.functions[name].arguments)):
            yield f"input 'args' has {found} inputs, but function {name!r} takes {wanted}"


def _of_edges(record: Record) -> Iterator[str]:
    body = record.body
    slot = 0
    control = ""
    for edge in record.proto.input:
        if edge.startswith("^"):
            control = edge
            if edge[1:] not in body.by_name:
                yield f"a control input names the missing node {edge[1:]!r}"
            continue
        arg, wanted = record.expects(slot)
        slot += 1
        if control:
            yield f"control input {control!r} stands before the data input {arg.name!r}"
            control = ""
        try:
            source = body.resolve(edge)
            if (op := source.record.definition) and not op.outputs:
                raise GraphError(f"names {edge!r}, which has no outputs")
        except GraphError as error:
            yield f"input {arg.name!r} {error}"
            continue
        # A source whose own attributes are broken is reported there.
        with contextlib.suppress(Error):
            if (found := source.dtype()) is not None and (fault := builders.dtype_fault(arg, found, wanted)):
                yield f"input {arg.name!r} {fault} (from {edge!r})"


def _of_body(body: Body, references: References) -> Iterator[tuple[str, str]]:
    for cycle in cycles(body):
        names = [repr(record.proto.name) for record in cycle]
        shown = names if len(names) <= 8 else [*names[:7], "..."]
        yield cycle[0].proto.name, f"is on a cycle that is no loop: {' -> '.join([*shown, names[0]])}"
    index = references.of(body)
    if body.function:
        signature = body.function.signature
        for name in (arg.name for arg in signature.output_arg if arg.name not in body.function.ret):
            yield name, f"return {name!r} of {body} names nothing"
        dtypes = {arg.name: arg.type for arg in signature.output_arg}
    else:
        # In a function, TensorFlow itself leaves colocations with nodes of other graphs, and ignores them.
        for record in body.records():
            for reference in index.held_by(record):
                if reference.role is Role.HINT and reference.text and reference.text not in body.by_name:
                    yield record.proto.name, f"colocation `_class` names the missing node {reference.text!r}"
        dtypes = {}
    for reference in index.outer:
        name = named_node(reference.text)
        try:
            if reference.role is Role.RESULT or reference.info:
                dtype = body.resolve(reference.text).dtype()
                declared = dtypes.get(reference.key)
                if dtype and declared and dtype.base_dtype.as_datatype_enum != declared:
                    raise GraphError(f"must be {values.dtype_name(declared)}, not {dtype.name}")
            elif reference.role is not Role.HINT and name not in body.by_name:
                raise GraphError(f"names the missing node {name!r}")
        except Error as error:
            yield name, f"{reference} {error}"
