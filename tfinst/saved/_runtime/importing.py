"""What freezing and shape inference share, as both hand a graph to TensorFlow."""

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from tfinst import _tensorflow
from tfinst.errors import EditError, GraphError
from tfinst.saved._check.graph import problems
from tfinst.saved._edit.document import Document
from tfinst.saved._graph.store import Store


@contextlib.contextmanager
def refusals(what: str, document: Document) -> Iterator[None]:
    """Turns our refusals and TensorFlow's into one `EditError`."""
    try:
        yield
    except EditError as error:
        raise EditError(f"{what}: {error}") from None
    except (GraphError, LookupError, TypeError, ValueError, tf.errors.OpError) as error:
        # Of a broken graph, `check` says more. Asking it first would slow every sound one.
        if problem := next(problems(document.store, document.references, None), None):
            raise EditError(f"{what}: {problem}") from error
        if not isinstance(error, ValueError | tf.errors.OpError):
            raise
        # A session wraps the cause in a stack trace of ours.
        cause = error.__context__ if isinstance(error.__context__, tf.errors.OpError) else error
        raise EditError(f"{what}: {' '.join(getattr(cause, 'message', str(cause)).split())}") from error


def require_libraries(store: Store) -> None:
    known = set(store.functions)
    for record in store.records():
        if (op := record.proto.op) not in known and _tensorflow.registered_op(op) is None:
            raise EditError(f"{record} is a {op!r}, an op that TensorFlow lacks: load its library first")
        known.add(op)
