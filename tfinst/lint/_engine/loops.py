"""Loops and comprehensions. A short one over known items is unrolled; any other is followed to a fixed point."""

import ast
from collections.abc import Callable
from functools import partial

from tfinst.lint._engine import conditions, items, limits, targets
from tfinst.lint._engine.containers import Entries, Stream, common
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Cell
from tfinst.lint._engine.state import State
from tfinst.lint._engine.syntax import Comprehension, Located
from tfinst.lint._engine.values import UNKNOWN, Const, Object, Value, next_serial


def loop(run: Run, node: ast.For | ast.AsyncFor | ast.While) -> None:
    frame = run.frame
    outer = frame.breaks, frame.continues
    frame.breaks, frame.continues = [], []
    if isinstance(node, ast.While):
        _until_stable(run, node, partial(_while_once, run, node))
    else:
        iterable = items.stream(run, node, run.evaluate_iterable(node.iter))
        _each(run, node, node.target, iterable, partial(run.execute, node.body))
    breaks = frame.breaks
    frame.breaks, frame.continues = outer
    run.execute(node.orelse)
    run.merge(run.state, *breaks)


def _while_once(run: Run, node: ast.While) -> State:
    run.state, finished = conditions.branch(run, node.test)
    run.execute(node.body)
    return finished


def _each(run: Run, node: Located, target: ast.expr, iterable: Stream, body: Callable[[], None]) -> bool:
    """Whether it could be unrolled."""
    known, frame, repeats = iterable.items, run.frame, run.repeats
    if known is not None and len(known) * repeats <= limits.MOST_UNROLLED and run.steps < run.step_limit:
        run.repeats *= len(known)
        for item in known:
            targets.assign(run, target, item)
            body()
            run.merge(run.state, *frame.continues)
            frame.continues = []
            if not items.is_current(run, iterable):
                break
        run.repeats = repeats
        if items.is_current(run, iterable):
            return True

    def once() -> None:
        targets.assign(run, target, items.any_item(run, iterable))
        body()

    _until_stable(run, node, once)
    return False


def _until_stable(run: Run, node: Located, once: Callable[[], State | None]) -> None:
    """`once` makes one pass, and gives the state in which the loop ends, unless that is the one in which it began."""
    frame, head = run.frame, run.state
    notes, returns, breaks = len(run.notes), len(frame.returns), len(frame.breaks)
    for _ in range(limits.MOST_PASSES):
        if run.steps > run.step_limit * limits.LOOP_ALLOWANCE:
            break
        run.state, since = head.copy(), next_serial()
        run.steps += 1
        run.open_loops += 1
        finished = once()
        run.open_loops -= 1
        run.merge(head.copy(), run.state, *frame.continues)
        frame.continues = []
        if not _has_changed(run, head, since):
            run.state = finished or run.state
            return
        _widen(run, head, since)
        head = run.state
        del run.notes[notes:], frame.returns[returns:], frame.breaks[breaks:]
    run.state = head
    run.skip([node])
    run.skipped[node] = "this loop takes too many steps to follow"


def _has_changed(run: Run, head: State, since: int) -> bool:
    """What the pass made itself counts only through an older place that has come to hold it."""
    for place in head.differences(run.state):
        if isinstance(place, Cell) and place.serial < since and head.get(place) != run.state.get(place):
            return True
        if isinstance(place, Object) and place.serial < since and run.record(place, head) != run.record(place):
            return True
    return False


def _widen(run: Run, head: State, since: int) -> None:
    """A new variable that holds a new object would hold another after the next pass. This saves the pass after that."""
    for place in head.differences(run.state):
        value = run.state.get(place)
        if isinstance(place, Cell) and isinstance(value, Object) and value.serial > since:
            run.state.set(place, run.sketch(value))
            run.forget([value], is_given=False)


class _Producer:
    """Follows a comprehension, and keeps what it produces."""

    def __init__(self, run: Run, node: Comprehension) -> None:
        self._run, self._node = run, node
        self.keys: list[Value] = []
        self.values: list[Value] = []
        self.likes: list[Value] = []
        self.is_exact = True

    def clause(self, position: int, iterable: Value | None = None) -> None:
        run, clause = self._run, self._node.generators[position]
        found = items.stream(run, self._node, iterable or run.evaluate_iterable(clause.iter))
        is_unrolled = _each(run, self._node, clause.target, found, partial(self._once, position))
        self.is_exact &= is_unrolled

    def _once(self, position: int) -> None:
        run, node, left_out = self._run, self._node, []
        for test in node.generators[position].ifs:
            run.state, false = conditions.branch(run, test)
            self.is_exact &= not (run.state.is_reachable and false.is_reachable)
            left_out.append(false)
        if run.state.is_reachable and position + 1 < len(node.generators):
            self.clause(position + 1)
        elif run.state.is_reachable:
            self.keys += [run.evaluate(node.key)] if isinstance(node, ast.DictComp) else []
            self.values.append(run.evaluate(node.value if isinstance(node, ast.DictComp) else node.elt))
            self.likes.append(run.sketch(self.values[-1]))
        # The variables are bound anew on each pass, and need no join.
        if position == 0:
            run.end_scope(run.scope, [run.state, *left_out])
        run.merge(run.state, *left_out)


def comprehension(run: Run, node: Comprehension) -> Value:
    iterable, producer = run.evaluate_iterable(node.generators[0].iter), _Producer(run, node)
    outside, run.scope = run.scope, run.new_scope(node, run.scope)
    continues, run.frame.continues = run.frame.continues, []
    before, mark = run.state.copy() if isinstance(node, ast.GeneratorExp) else None, len(run.state.journal)
    producer.clause(0, iterable)
    if before:
        # It runs later, and maybe only in part.
        changes, run.state = before.journal[mark:], before
        run.admit(changes)
        run.forget([place for place, _ in changes if isinstance(place, Object)], is_given=False)
        run.end_scope(run.scope, [run.state])
    outside.is_captured |= run.scope.is_captured
    run.scope, run.frame.continues = outside, continues
    return _produced(run, node, producer)


def _produced(run: Run, node: Comprehension, producer: _Producer) -> Value:
    keys = [key.value for key in producer.keys if isinstance(key, Const)]
    known = tuple(producer.values) if producer.is_exact and len(keys) == len(producer.keys) else None
    like = UNKNOWN if node in run.skipped else common(producer.likes)
    if known is None:
        run.forget([*producer.keys, *producer.values], is_given=False)
    if isinstance(node, ast.DictComp):
        return Object.having(Entries(None if known is None else dict(zip(keys, known, strict=True)), like))
    if isinstance(node, ast.GeneratorExp):
        return Stream(known, like)
    return run.collection(list if isinstance(node, ast.ListComp) else set, known, like)
