"""Nodes that do more than compute their outputs from their inputs."""

import re

from tfinst.saved._graph.op_types import STATEFUL_FORM
from tfinst.saved._graph.store import Body, Record

# Stateful, yet nothing changes if one is left out.
_ONLY_YIELDS = re.compile(
    "Random|Multinomial|TruncatedNormal|ReadVariable|ResourceGather|VarHandle|VarIsInitialized|VariableShape"
    "|LookupTable(Find|Size|Export)"
)


def has_effect(record: Record) -> bool:
    return record.is_stateful and not _ONLY_YIELDS.match(record.proto.op)


def writes(record: Record) -> bool:
    """Whether a node, or one in its functions, may change a variable, a table or the like."""
    inner = (other for body in record.body.store.reached([record]) for other in body.records())
    return any(
        any(arg.is_ref or arg.dtype == "resource" for arg in each.op.inputs) and not _ONLY_YIELDS.match(each.proto.op)
        for each in (record, *inner)
    )


def runs_every_effect(body: Body) -> bool:
    """A `Defun` has no control returns, and TensorFlow runs all its stateful nodes. `tf.function` lists them."""
    return body.function is not None and not body.function.control_ret and not body.name.startswith("__inference_")


def must_run(body: Body) -> list[Record]:
    return list(filter(has_effect, body.records())) if runs_every_effect(body) else body.control_returns()


def declare(record: Record) -> None:
    """If a new node or call is stateful, say so all the way up. TensorFlow would merge or fold stateless calls."""
    store = record.body.store
    callees = filter(None, (store.functions[name].function for name in record.called()))
    if not record.is_stateful and not any(callee.signature.is_stateful for callee in callees):
        return
    may_write = has_effect(record) or bool(record.called())
    pending, seen = [record], set()
    for node in pending:
        if node.proto.op in STATEFUL_FORM:
            node.proto.op = STATEFUL_FORM[node.proto.op]
            store.definitions.add(node.proto.op)
        if may_write:
            node.proto.attr.pop("_read_only_resource_inputs", None)
        if node.body.function and node.body not in seen:
            seen.add(node.body)
            node.body.function.signature.is_stateful = True
            pending += store.callers(node.body)
