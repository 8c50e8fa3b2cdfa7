"""What is known of the contents of a collection."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from tfinst.lint._engine.values import UNKNOWN, Const, Object, Trait, Tuple, Value, join_each

MOST_ITEMS = 256


def is_small(items: Sequence[Value]) -> bool:
    """Whether they are few enough to keep, with those of the tuples among them."""
    pending = list(items)
    for item in pending:
        if type(item) is Tuple and len(pending) <= MOST_ITEMS:
            pending += item.items
    return len(pending) <= MOST_ITEMS


def common(items: Sequence[Value]) -> Value:
    """What any one of them is like."""
    return reduce(lambda ours, item: ours.join(item), items).sketch() if items else UNKNOWN


@dataclass(frozen=True, slots=True)
class Elements(Trait):
    """Of a list, a set, a frozenset, a range, or a tuple of unknown length."""

    kind: type
    items: tuple[Value, ...] | None
    """None if their number is unknown. Those of a set are in no order, and may repeat."""
    item: Value = UNKNOWN
    """What each is like, if `items` is None."""

    def any_item(self) -> Value:
        return self.item if self.items is None else common(self.items)

    def join(self, other: Value) -> Value:
        if not isinstance(other, Elements) or other.kind is not self.kind:
            return UNKNOWN
        if self.items is not None and other.items is not None and len(self.items) == len(other.items):
            return Elements(self.kind, join_each(self.items, other.items))
        return Elements(self.kind, None, common([side.any_item() for side in (self, other) if side.items != ()]))

    def lasting(self) -> Trait | None:
        return None if self.kind in (list, set) else self

    def parts(self) -> Iterable[Value]:
        return self.items or (self.item,)


@dataclass(frozen=True, slots=True, eq=False)
class Entries(Trait):
    """Of a dict."""

    items: Mapping[Hashable, Value] | None
    """By the keys themselves. None unless all are known, and constants."""
    value: Value = UNKNOWN
    """What each value is like, if `items` is None."""

    def __eq__(self, other: object) -> bool:
        # The order of the keys counts.
        return isinstance(other, Entries) and self._keys() == other._keys() and self.parts() == other.parts()

    def _keys(self) -> list[Const] | None:
        return None if self.items is None else list(map(Const, self.items))

    def any_value(self) -> Value:
        return self.value if self.items is None else common(list(self.items.values()))

    def join(self, other: Value) -> Value:
        if not isinstance(other, Entries):
            return UNKNOWN
        if self.items is not None and self._keys() == other._keys():
            return Entries(dict(zip(self.items, join_each(self.parts(), other.parts()), strict=True)))
        return Entries(None, common([side.any_value() for side in (self, other) if side.items != {}]))

    def lasting(self) -> None:
        return None

    def parts(self) -> Iterable[Value]:
        return (self.value,) if self.items is None else tuple(self.items.values())


@dataclass(frozen=True, slots=True)
class Stream(Value):
    """What iterating over something gives. Once an iterator is stored it may be used up, and becomes unknown."""

    items: tuple[Value, ...] | None
    item: Value = UNKNOWN
    """What each is like, if `items` is None."""
    sources: tuple[tuple[Object, Trait], ...] = ()
    """It holds only while these collections stay as they are."""

    def parts(self) -> Iterable[Value]:
        return (*(self.items or ()), self.item, *(source for source, _ in self.sources))
