"""What freezing and shape inference share, as both hand a graph to TensorFlow."""

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from tfinst import _tensorflow
from tfinst.errors import EditError, GraphError
from tfinst.saved.store import Store


@contextlib.contextmanager
def refusals(what: str) -> Iterator[None]:
    """Turns our refusals and TensorFlow's into one `EditError`."""
    try:
        yield
    except (GraphError, ValueError, tf.errors.OpError) as error:
        # A session wraps the cause in a stack trace of ours.
        cause = error.__context__ if isinstance(error.__context__, tf.errors.OpError) else error
        text = str(error) if isinstance(error, EditError) else getattr(cause, "message", str(cause))
        raise EditError(f"{what}: {' '.join(text.split())}") from error


def require_libraries(store: Store) -> None:
    known = set(store.functions)
    for record in (record for body in store.bodies() for record in body.records()):
        if (op := record.proto.op) not in known and _tensorflow.registered_op(op) is None:
            raise EditError(f"{record} is a {op!r}, an op that TensorFlow lacks: load its library first")
        known.add(op)
