"""`try` and `with`: the blocks that an exception may cut short, and where the code expects one."""

import ast
import contextlib

from tfinst.lint._engine import builtin, syntax, targets
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.state import State
from tfinst.lint._engine.values import UNKNOWN, Global, Object, Value, Via

# No mistake raises these.
_NOT_ERRORS = ("KeyboardInterrupt", "SystemExit", "GeneratorExit")


class _Attempt:
    def __init__(self, run: Run) -> None:
        self._run, self._before, self._mark = run, run.state.copy(), len(run.state.journal)
        self.lost: list[Value] = []

    def interrupted(self) -> State:
        """What holds at every point since it began."""
        run = self._run
        present, run.state = run.state, self._before.copy()
        self.lost += run.admit(self._before.journal[self._mark :])
        interrupted, run.state = run.state, present
        return interrupted


def try_statement(run: Run, node: ast.Try) -> None:
    frame, attempt = run.frame, _Attempt(run)
    jumps = [(states, len(states)) for states in (frame.returns, frame.breaks, frame.continues)]
    with run.expecting(any(map(_catches_errors, node.handlers))):
        run.execute(node.body)
    interrupted = attempt.interrupted() if node.handlers else run.state
    run.execute(node.orelse)
    ends = [run.state]
    for handler in node.handlers:
        run.state = interrupted.copy()
        run.state.conditions += ((handler.type or ast.Constant(True), True),)
        if handler.name:
            run.bind(handler.name, UNKNOWN)
        run.execute(handler.body)
        ends.append(run.state)
    run.merge(*ends)
    if node.finalbody:
        _finally(run, node.finalbody, attempt, [state for states, count in jumps for state in states[count:]])


def _catches_errors(handler: ast.ExceptHandler) -> bool:
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type or handler]
    return any(syntax.last_name(kind) not in _NOT_ERRORS for kind in kinds)


def _finally(run: Run, body: list[ast.stmt], attempt: _Attempt, jumping: list[State]) -> None:
    """It is followed once, from what holds on all ways into it. Each of them then takes over what it changed."""
    end, run.state = run.state, attempt.interrupted()
    mark = len(run.state.journal)
    run.execute(body)
    changes = {place: run.state.get(place) for place, _ in run.state.journal[mark:]}
    is_passed = run.state.is_reachable
    for state in (end, *jumping):
        run.state, state.is_reachable = state, state.is_reachable and is_passed
        for place, value in changes.items():
            if value:
                state.set(place, value)
        # The block may have changed these through a name that was unknown there.
        run.forget(attempt.lost, is_given=False)
    run.state = end


def with_statement(run: Run, node: ast.With | ast.AsyncWith) -> None:
    attempt = None
    with contextlib.ExitStack() as entered:
        for item in node.items:
            manager = run.evaluate(item.context_expr)
            answers = [answer for manage in run.hooks["manage"] if (answer := manage(item.context_expr, manager))]
            values: list[Value] = [entered.enter_context(answer) for answer in answers]
            if not answers:
                run.forget([manager])
                if not _lets_errors_through(manager):
                    attempt = attempt or _Attempt(run)
                    entered.enter_context(run.expecting())
            if item.optional_vars:
                known = [value for value in values if value != UNKNOWN]
                targets.assign(run, item.optional_vars, known[0] if known else UNKNOWN)
        run.execute(node.body)
    if attempt:
        run.merge(run.state, attempt.interrupted())


def _lets_errors_through(manager: Value) -> bool:
    if not (isinstance(manager, Object) and manager.step is Via.CALL):
        return False
    return isinstance(manager.source, Global) and manager.source.name in builtin.MANAGERS
