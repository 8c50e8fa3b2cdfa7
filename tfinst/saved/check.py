"""What `Model.check` reports."""

from typing import NamedTuple


class Problem(NamedTuple):
    """One fault of a model."""

    scope: str
    """The function's name; empty for the main graph."""
    node: str
    """The name of the node that is at fault, or that is missing; empty for a fault of a whole function or model."""
    message: str

    def __str__(self) -> str:
        places = [f"{kind} {name!r}" for kind, name in (("function", self.scope), ("node", self.node)) if name]
        return f"{', '.join(places)}: {self.message}" if places else self.message
