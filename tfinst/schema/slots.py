"""Where each argument lies in an operation's flat inputs or outputs."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tfinst.schema.definition import Arg

LengthOf: TypeAlias = Callable[[Arg], int]


def spans(args: Sequence[Arg], length_of: LengthOf) -> list[range]:
    """The slots of every argument. `length_of` is asked about lists only."""
    found = []
    start = 0
    for arg in args:
        stop = start + (length_of(arg) if arg.list_attr else 1)
        found.append(range(start, stop))
        start = stop
    return found


def locate(args: Sequence[Arg], slot: int, length_of: LengthOf) -> tuple[int, int] | None:
    """Which argument holds a slot, and at what offset."""
    for position, span in enumerate(spans(args, length_of)):
        if slot in span:
            return position, slot - span.start
    return None


def fixed_key(args: Sequence[Arg], position: int) -> int | slice | None:
    """An index or slice that finds an argument whatever the lists' lengths, if there is one.

    Counting from the end saves reading an attribute, and stays right when TensorFlow lengthens a list.
    """
    list_before = any(arg.list_attr for arg in args[:position])
    list_after = any(arg.list_attr for arg in args[position + 1 :])
    from_end = position - len(args)
    if args[position].list_attr:
        return None if list_before or list_after else slice(position, from_end + 1 or None)
    if not list_before:
        return position
    return None if list_after else from_end


def key(args: Sequence[Arg], position: int, length_of: LengthOf) -> int | slice:
    """The index of a single argument, or the slice of a list."""
    span = spans(args[: position + 1], length_of)[position]
    return slice(span.start, span.stop) if args[position].list_attr else span.start
