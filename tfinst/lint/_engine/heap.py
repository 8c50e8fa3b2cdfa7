"""What is known of objects: how it is learnt, how it is forgotten, and how it is joined where two ways meet."""

import ast
from collections.abc import Callable, Iterable, Mapping

from tfinst.lint._engine.containers import Elements, Entries
from tfinst.lint._engine.scopes import Cell, Class, Function, Private
from tfinst.lint._engine.state import Journal, Place, State
from tfinst.lint._engine.syntax import Outline
from tfinst.lint._engine.values import (
    UNKNOWN,
    Const,
    Equals,
    Global,
    Object,
    Step,
    Trait,
    TraitT,
    Tuple,
    Unknown,
    Value,
    Via,
    next_serial,
)

_CODE = (Function, Class)
# As in `tensor.op.type`.
_SKETCH_DEPTH = 3


class Heap:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.state = State()
        self.fixed_members: list[Callable[[Object, Step], bool]] = []
        self.is_naming = False
        """Whether what is being evaluated will be compared or get a name, so that something may be learnt of it."""
        self._first_serial = 0
        self.earlier: tuple[State, ...] = ()
        self._inherited: dict[Object, Unknown] = {}

    def start_later(self, earlier: tuple[State, ...]) -> None:
        """Go on at an unknown time after those states, the latest of which is first."""
        self.state, self._first_serial, self.earlier, self._inherited = State(), next_serial(), earlier, {}

    def is_earlier(self, serial: int) -> bool:
        return serial < self._first_serial

    def keep_as_made(self, constant: Object) -> None:
        """For an earlier object that nothing ever changes."""
        self._inherited[constant] = constant.initial

    def record(self, value: Value, state: State | None = None) -> Unknown:
        if type(value) is not Object:
            return value.description()
        if known := (state or self.state).get(value):
            return known  # type: ignore[return-value]
        if value.serial >= self._first_serial:
            return value.initial
        if value not in self._inherited:
            last = next(filter(None, (earlier.get(value) for earlier in self.earlier)), value.initial).description()
            # A domain may look at the traits, to tell which members are fixed.
            self._inherited[value] = Unknown(last.lasting_traits())
            self._inherited[value] = self._lasting(value, last)
        return self._inherited[value]

    def trait(self, value: Value, kind: type[TraitT]) -> TraitT | None:
        return self.record(value).traits.get(kind)  # type: ignore[return-value]

    def is_collection(self, value: Value) -> bool:
        traits = self.record(value).traits
        return Elements in traits or Entries in traits

    def learn(self, value: Value, trait: Trait) -> None:
        """Give an object a trait from here on, in place of any of that class."""
        if isinstance(value, Object):
            record = self.record(value)
            self.state.set(value, Unknown({**record.traits, type(trait): trait}, record.members))

    def member(self, owner: Object, step: Step) -> Value:
        """Once it has been read under `is_naming`, it is the same object until the owner is forgotten."""
        record = self.record(owner)
        member = record.members.get(step, UNKNOWN)
        if type(member) is Unknown:
            is_kept = self.is_naming or step in record.members
            member = Object(member, owner, step)
            if is_kept:
                self.state.set(owner, Unknown(record.traits, {**record.members, step: member}))
        return member

    def set_member(self, owner: Object, step: Step, value: Value) -> None:
        record = self.record(owner)
        if Private not in record.traits:
            # It may be a property, or another name may stand for the same object.
            self.forget([value])
            self._forget_holder(owner)
            record, value = self.record(owner), UNKNOWN
        self.state.set(owner, Unknown(record.traits, {**record.members, step: value}))

    def forget(self, values: Iterable[Value], is_given: bool = True) -> None:
        """All that can be reached from these may change unseen: they are given to other code, or we lost track."""
        pending, seen = [value for value in values if type(value) is not Const and type(value) is not Global], set()
        given = len(pending)
        for position, value in enumerate(pending):
            if type(value) is Object:
                record = self.record(value)
                if (record.traits or record.members) and value not in seen:
                    seen.add(value)
                    pending += record.parts()
                    if is_given:
                        self._forget_holder(value)
                    if (left := self._lasting(value, record)) != record:
                        self.state.set(value, left)
            elif not isinstance(value, _CODE):
                pending += value.parts()
            elif not self.is_earlier(value.scope.serial) and (position < given or not self.state.get(value)):
                self.state.set(value, UNKNOWN)
                pending += (*value.parts(), *self._expose(value))

    def _lasting(self, owner: Object, record: Unknown) -> Unknown:
        members = record.members
        if members:
            members = {step: members[step] for step in members if any(test(owner, step) for test in self.fixed_members)}
        return Unknown(record.lasting_traits(), members)

    def _forget_holder(self, item: Object) -> None:
        """What a collection says of each of its items is no longer true of this one."""
        is_held = item.step is Via.ITEM and self.is_collection(item.source)
        if is_held and self._lasting(item, item.initial) != item.initial:
            self.forget([item.source])

    def _expose(self, code: Function | Class) -> Iterable[Value]:
        """What the variables hold that it can read. `Run.bind` forgets whatever they get later."""
        if isinstance(code, Class):
            return [value for cell in code.scope.cells.values() if (value := self.state.get(cell))]
        names, held = self.outline.body(code.node).free_names, []
        for scope in code.scope.visible():
            scope.exposed |= names
            held += [self.state.get(scope.cells[name]) for name in names if name in scope.cells]
            if not isinstance(scope.node, ast.ClassDef):
                names = frozenset(name for name in names if name not in scope.cells)
        return filter(None, held)

    def sketch(self, value: Value, state: State | None = None) -> Value:
        """As `Value.sketch`, with what has been learnt of it."""
        if isinstance(value, Tuple):
            return Tuple(tuple(self.sketch(item, state) for item in value.items))
        if not isinstance(value, Object):
            return value.sketch()
        record = self.record(value, state)
        return Unknown(record.lasting_traits(), self.tested_members(record, state), value)

    def tested_members(
        self, record: Unknown, state: State | None = None, depth: int = _SKETCH_DEPTH
    ) -> Mapping[Step, Value]:
        """The members that were found equal to strings, and those that lead to one."""
        tested = {}
        for step, member in record.members.items() if depth else ():
            if isinstance(member, Object | Unknown):
                inner = self.record(member, state)
                members = self.tested_members(inner, state, depth - 1)
                if members or Equals in inner.traits:
                    tested[step] = Unknown(inner.lasting_traits(), members)
        return tested

    def merge(self, first: State, *others: State) -> None:
        """Go on where these ways meet. The states are used up."""
        self.state = first
        for state in others:
            if not self.state.is_reachable:
                self.state = state
            elif state.is_reachable:
                self._merge(self.state, state)

    def _merge(self, ours: State, theirs: State) -> None:
        lost: list[Value] = []
        places = ours.differences(theirs)
        joined = [self._join(place, ours.get(place), theirs.get(place), ours, theirs, lost) for place in places]
        for place, value in zip(places, joined, strict=True):
            if value is None:
                ours.drop(place)
            elif value is not ours.get(place):
                ours.set(place, value)
        shared = min(len(ours.conditions), len(theirs.conditions))
        while shared and ours.conditions[shared - 1] != theirs.conditions[shared - 1]:
            shared -= 1
        ours.conditions = ours.conditions[:shared]
        self.forget(lost, is_given=False)

    def admit(self, journal: Journal) -> list[Value]:
        """Let each of these changes have happened, or not. Gives what it lost track of."""
        lost: list[Value] = []
        for place, value in journal:
            if type(place) is Cell and place.is_over:
                continue
            own = self.state.get(place)
            if (joined := self._join(place, own, value, self.state, self.state, lost)) and joined != own:
                self.state.set(place, joined)
        self.forget(lost, is_given=False)
        return lost

    def _join(
        self, place: Place, own: Value | None, other: Value | None, ours: State, theirs: State, lost: list[Value]
    ) -> Value | None:
        """Adds to `lost` what the result no longer names, since a change through the result would go unseen."""
        if isinstance(place, Object):
            own, other = own or self.record(place, ours), other or self.record(place, theirs)
        elif own is None or other is None:
            # To read a variable that is not bound is an error, which ends that way.
            return own or other if isinstance(place, Cell) else None
        if own is other or own == other:
            return own
        if type(own) is Object or type(other) is Object:
            if self.record(own, ours) is UNKNOWN and self.record(other, theirs) is UNKNOWN and type(own) is type(other):
                return own.join(other)
            joined = self.sketch(own, ours).join(self.sketch(other, theirs))
        else:
            joined = own.join(other)
        if held := _held([own, other]):
            kept = set(_held([joined]))
            lost += [value for value in held if value not in kept]
        return joined


def _held(values: list[Value]) -> list[Value]:
    """Those among them and their parts that have an identity."""
    held: list[Value] = []
    for value in values:
        if type(value) is Object or isinstance(value, _CODE):
            held.append(value)
        else:
            values += value.parts()
    return held
