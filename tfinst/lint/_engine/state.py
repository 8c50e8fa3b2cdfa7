"""What holds at one point of the program."""

import ast
from typing import TypeAlias

from tfinst.lint._engine.scopes import Cell, Class, Function
from tfinst.lint._engine.values import Object, Value

Place: TypeAlias = Cell | Object | Function | Class
"""A state has the value of a variable, the record of an object, and a mark for code that was given away."""
Conditions: TypeAlias = tuple[tuple[ast.expr, bool], ...]
Journal: TypeAlias = list[tuple[Place, Value]]

_MOST_RECENT = 96


class State:
    """Copies share all but the recent changes, so that a branch costs the same in a long program as in a short one."""

    __slots__ = ("_older", "_recent", "conditions", "is_reachable", "journal")

    def __init__(self, is_reachable: bool = True, journal: Journal | None = None) -> None:
        self._older: dict[Place, Value | None] = {}
        self._recent: dict[Place, Value | None] = {}
        self.is_reachable = is_reachable
        self.conditions: Conditions = ()
        """The tests that could not be decided and that the way here depends on, each with its outcome."""
        self.journal: Journal = [] if journal is None else journal
        """Each change to this state and to its copies, to tell what may hold where an exception cuts a block short."""

    def get(self, place: Place) -> Value | None:
        return self._recent[place] if place in self._recent else self._older.get(place)

    def set(self, place: Place, value: Value) -> None:
        self._recent[place] = value
        self.journal.append((place, value))

    def drop(self, place: Place) -> None:
        if place in self._older:
            self._recent[place] = None
        else:
            self._recent.pop(place, None)

    def copy(self) -> "State":
        if len(self._recent) > _MOST_RECENT:
            self._older, self._recent = self._older | self._recent, {}
        twin = State(self.is_reachable, self.journal)
        twin._older, twin._recent = self._older, self._recent.copy()
        twin.conditions = self.conditions
        return twin

    def dead_end(self) -> "State":
        return State(False, self.journal)

    def differences(self, other: "State") -> list[Place]:
        ours, theirs = self._recent, other._recent
        if self._older is not other._older:
            ours, theirs = self._older | ours, other._older | theirs
        places = [place for place, value in ours.items() if theirs.get(place, self) is not value]
        return places + [place for place in theirs if place not in ours]
