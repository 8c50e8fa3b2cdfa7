"""Tests and patterns: the states in which they hold and fail, and what each outcome teaches."""

import ast

from tfinst.lint._engine import members, operators
from tfinst.lint._engine.containers import Elements, Entries
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Cell, Class, Function, Partial
from tfinst.lint._engine.state import State
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import UNKNOWN, Const, Declared, Equals, Object, Tuple, Value

_TEACHING = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
Outcomes = tuple[State, State]
"""Where it holds, and where it does not."""


def branch(run: Run, test: ast.expr, result: Cell | None = None) -> Outcomes:
    """With `result`, both states have the test's value there."""
    before = run.state.conditions
    true, false = _outcomes(run, test, test, result)
    if true.is_reachable and false.is_reachable:
        true.conditions, false.conditions = (*before, (test, True)), (*before, (test, False))
    return true, false


def truth(run: Run, node: ast.expr, value: Value) -> bool | None:
    if isinstance(value, Const):
        return bool(value.value)
    if isinstance(value, Function | Class | Partial):
        return True
    record = run.record(value)
    contents = value if isinstance(value, Tuple) else record.trait(Elements) or record.trait(Entries)
    if contents:
        return None if contents.items is None else bool(contents.items)
    answer = run.ask("truth", node, value)
    return bool(answer.value) if isinstance(answer, Const) else None


def comparison(run: Run, node: ast.Compare) -> Value:
    left, skipping = run.evaluate(node.left), []
    outcome: Value = UNKNOWN
    for position, (sign, comparator) in enumerate(zip(node.ops, node.comparators, strict=True)):
        if position:
            holds = truth(run, node, outcome)
            if holds is False:
                break
            if holds is None:
                skipping.append(run.state.copy())
        right = run.evaluate(comparator)
        left, outcome = right, operators.compare(run, node, sign, left, right)
    run.merge(run.state, *skipping)
    return UNKNOWN if skipping else outcome


def _outcomes(run: Run, test: ast.expr, whole: ast.expr, result: Cell | None) -> Outcomes:
    if type(test) is ast.BoolOp:
        return _of_operands(run, test, whole, result)
    if not result and type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        return _outcomes(run, test.operand, whole, None)[::-1]
    if type(test) is ast.Compare and len(test.ops) == 1:
        evaluate = run.evaluate_named if isinstance(test.ops[0], _TEACHING) else run.evaluate
        left, right = evaluate(test.left), evaluate(test.comparators[0])
        return _of_comparison(run, test, test.ops[0], left, right, result)
    return _of_value(run, test, run.evaluate(test), result)


def _of_operands(run: Run, test: ast.BoolOp, whole: ast.expr, result: Cell | None) -> Outcomes:
    is_and, settled = isinstance(test.op, ast.And), run.state.dead_end()
    for operand in test.values:
        true, false = _outcomes(run, operand, whole, result)
        going, stopping = (true, false) if is_and else (false, true)
        if stopping.is_reachable and not settled.is_reachable:
            going.conditions += ((whole, is_and),)
        run.merge(settled, stopping)
        settled, run.state = run.state, going
    return (run.state, settled) if is_and else (settled, run.state)


def _of_value(run: Run, node: ast.expr, value: Value, result: Cell | None) -> Outcomes:
    if result:
        run.state.set(result, value)
    holds, state = truth(run, node, value), run.state
    if holds is None:
        return state, state.copy()
    return (state, state.dead_end()) if holds else (state.dead_end(), state)


def _of_comparison(
    run: Run, node: Located, sign: ast.cmpop, left: Value, right: Value, result: Cell | None = None
) -> Outcomes:
    value = operators.compare(run, node, sign, left, right)
    true, false = _of_value(run, node if isinstance(node, ast.expr) else ast.Constant(None), value, result)
    if isinstance(sign, ast.Eq | ast.NotEq):
        subject, others = (right, (left,)) if isinstance(left, Const) else (left, (right,))
        _narrow(run, subject, others, *((true, false) if isinstance(sign, ast.Eq) else (false, true)))
    elif isinstance(sign, ast.In | ast.NotIn) and (contained := run.contained(right)):
        _narrow(run, left, contained, *((true, false) if isinstance(sign, ast.In) else (false, true)))
    return true, false


def _narrow(run: Run, subject: Value, others: tuple[Value, ...], equal: State, unequal: State) -> None:
    texts = [other.value for other in others if isinstance(other, Const) and isinstance(other.value, str | bytes)]
    if not (texts and isinstance(subject, Object) and equal.is_reachable and unequal.is_reachable):
        return
    known, options = run.trait(subject, Equals), frozenset(texts)
    # A comparison with a string of the other type teaches nothing, and is for a rule to report.
    if known and {type(text) for text in known.options}.isdisjoint(map(type, options)):
        return
    if len(texts) == len(others):
        _restrict(run, equal, subject, options & known.options if known else options)
    if known:
        _restrict(run, unequal, subject, known.options - options)


def _restrict(run: Run, state: State, subject: Object, options: frozenset[str | bytes]) -> None:
    run.state, state.is_reachable = state, bool(options)
    run.learn(subject, Equals(options))


def match(run: Run, pattern: ast.pattern, value: Value) -> Outcomes:
    match pattern:
        case ast.MatchValue():
            return _of_comparison(run, pattern, ast.Eq(), value, run.evaluate(pattern.value))
        case ast.MatchSingleton():
            return _of_comparison(run, pattern, ast.Is(), value, Const(pattern.value))
        case ast.MatchOr():
            matched = run.state.dead_end()
            for option in pattern.patterns:
                this, unmatched = match(run, option, value)
                run.merge(matched, this)
                matched, run.state = run.state, unmatched
            return matched, run.state
        case ast.MatchAs(pattern=inner):
            run.state, unmatched = match(run, inner, value) if inner else (run.state, run.state.dead_end())
            if pattern.name:
                run.bind(pattern.name, value)
            return run.state, unmatched
        case ast.MatchClass(patterns=[]):
            failures = [run.state.copy()]
            run.learn(value, Declared(pattern.cls, run.scope.qualified))
            for name, inner in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
                run.is_naming = True
                member = members.read(run, pattern, value, name)
                run.is_naming = False
                run.state, failure = match(run, inner, member)
                failures.append(failure)
            matched = run.state
            run.merge(*failures)
            return matched, run.state
    run.forget([value])
    run.skip([pattern])
    return run.state, run.state.copy()
