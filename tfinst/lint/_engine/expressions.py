"""The value of each kind of expression."""

import ast
import re
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

from tfinst.lint._engine import builtin, calls, conditions, constants, items, loops, members, operators, syntax, targets
from tfinst.lint._engine.containers import Stream
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Cell, Function
from tfinst.lint._engine.state import State
from tfinst.lint._engine.values import NONE, UNKNOWN, Const, Global, Object, Slice, Unknown, Value, next_serial, some

_KINDS = {ast.List: list, ast.Tuple: tuple, ast.Set: set}
_EXPECTS_FAILURE = re.compile(r"raises|xfail|expectedfailure", re.IGNORECASE)


def evaluate(run: Run, node: ast.expr, keeps_stream: bool = False) -> Value:
    if type(node) is ast.Name:
        return run.lookup(node.id)
    if type(node) is ast.Constant:
        return Const(node.value)
    # A chain such as `a.b().c() + d` is followed in a loop, since it can be longer than Python's stack is deep.
    chain: list[Any] = []
    while first := _FIRST_OPERANDS.get(type(node)):
        chain.append(node)
        node = first(node)
    value = _WHOLE.get(type(node), _opaque)(run, node)
    for link in reversed(chain):
        if type(value) is Unknown or type(value) is Stream:
            value = run.particular(value)
        value = _LINKS[type(link)](run, link, value)
    if type(value) is Unknown or (type(value) is Stream and not keeps_stream):
        return run.particular(value)
    return value


@cache
def expects_failure(name: str) -> bool:
    """Whether a function of this name, such as `assertRaises`, expects what it is given to fail."""
    return bool(_EXPECTS_FAILURE.search(name))


def make_function(run: Run, node: syntax.FunctionNode) -> Function:
    signature = node.args
    with_default = syntax.positional(node)[::-1][: len(signature.defaults)][::-1] + signature.kwonlyargs
    written = zip(with_default, [*signature.defaults, *signature.kw_defaults], strict=True)
    defaults = {parameter.arg: run.evaluate(default) for parameter, default in written if default}
    function = Function(node, run.scope, defaults)
    run.scope.is_captured = True
    if run.is_expecting:
        run.expect_of(function)
    if not run.frame.calls:
        run.later(function)
    return function


def _call(run: Run, node: ast.Call, callee: Value) -> Value:
    if type(node.func) is ast.Attribute:
        callee = members.method(run, node.func, callee, node.func.attr)
    if node.args and expects_failure(syntax.last_name(node.func)):
        with run.expecting():
            return calls.apply(run, _with_arguments(run, node, callee))
    return calls.apply(run, _with_arguments(run, node, callee))


def _with_arguments(run: Run, node: ast.Call, callee: Value) -> Call:
    args: list[Value] = []
    keywords: dict[str, Value] = {}
    has_more_args = has_more_keywords = False
    keeps_streams = type(callee) is Global and callee.name in builtin.CONSUMERS
    for argument in node.args:
        if type(argument) is ast.Starred:
            found = _starred(run, argument)
            has_more_args |= found.items is None
            values = [*map(run.particular, found.items or ())]
        else:
            values = [evaluate(run, argument, keeps_streams)]
        if has_more_args:
            run.forget(values)
        else:
            args += values
    for keyword in node.keywords:
        value = evaluate(run, keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif (entries := run.entries(value)) is not None:
            keywords |= {str(name): run.particular(entry) for name, entry in entries.items()}
        else:
            has_more_keywords = True
    return Call(node, callee, tuple(args), keywords, has_more_args, has_more_keywords)


def _starred(run: Run, node: ast.Starred) -> Stream:
    return items.stream(run, node, run.evaluate_iterable(node.value))


def _display(run: Run, node: ast.List | ast.Tuple | ast.Set) -> Value:
    if not any(type(each) is ast.Starred for each in node.elts):
        return run.collection(_KINDS[type(node)], [evaluate(run, each) for each in node.elts])
    parts = [_starred(run, each) if type(each) is ast.Starred else Stream((evaluate(run, each),)) for each in node.elts]
    return items.make(run, _KINDS[type(node)], parts)


def _dict(run: Run, node: ast.Dict) -> Value:
    entries: dict[Hashable, Value] = {}
    unplaced: list[Value] = []
    for written, expression in zip(node.keys, node.values, strict=True):
        key, value = evaluate(run, written) if written else UNKNOWN, evaluate(run, expression)
        if isinstance(key, Const):
            entries[key.value] = value
        elif not written and (more := run.entries(value)) is not None:
            entries |= more
        else:
            unplaced += key, value
    if not unplaced:
        return items.make_dict(run, entries)
    run.forget([*entries.values(), *unplaced])
    return UNKNOWN


def _unary(run: Run, node: ast.UnaryOp, operand: Value) -> Value:
    if not isinstance(node.op, ast.Not):
        return operators.operate(run, node, node.op, (operand,))
    holds = conditions.truth(run, node.operand, operand)
    return UNKNOWN if holds is None else Const(not holds)


def _either(run: Run, node: ast.BoolOp | ast.IfExp) -> Value:
    result = Cell("result", next_serial())
    ends: list[State] = []
    if isinstance(node, ast.BoolOp):
        ends += conditions.branch(run, node, result)
    else:
        for state, side in zip(conditions.branch(run, node.test), (node.body, node.orelse), strict=True):
            run.state = state
            if state.is_reachable:
                value = evaluate(run, side)
                run.state.set(result, value)
            ends.append(run.state)
    run.merge(*ends)
    return run.take(result)


def _named(run: Run, node: ast.NamedExpr) -> Value:
    value, inside = evaluate(run, node.value), run.scope
    while isinstance(run.scope.node, syntax.Comprehension) and run.scope.parent:
        run.scope = run.scope.parent
    targets.assign(run, node.target, value)
    run.scope = inside
    return value


def _formatted(run: Run, node: ast.FormattedValue) -> Value:
    value = evaluate(run, node.value)
    if node.format_spec and node.conversion == -1:
        run.call(node, Global("builtins.format"), value, evaluate(run, node.format_spec))
    is_plain = isinstance(value, Const) and node.conversion == -1 and not node.format_spec
    return value if is_plain else some(str)


def _joined(run: Run, node: ast.JoinedStr) -> Value:
    known = constants.plain([evaluate(run, part) for part in node.values])
    return some(str) if known is None else constants.computed("".join, map(format, known))


def _slice(run: Run, node: ast.Slice) -> Value:
    return Slice(*(evaluate(run, bound) if bound else NONE for bound in (node.lower, node.upper, node.step)))


def _opaque(run: Run, node: ast.expr) -> Value:
    """`yield`, `await`, and whatever a later Python adds."""
    run.forget([evaluate(run, child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)])
    return Object()


_FIRST_OPERANDS: dict[type, Callable[[Any], ast.expr]] = {
    ast.Call: lambda node: node.func.value if type(node.func) is ast.Attribute else node.func,
    ast.Attribute: lambda node: node.value,
    ast.Subscript: lambda node: node.value,
    ast.BinOp: lambda node: node.left,
    ast.UnaryOp: lambda node: node.operand,
}
_LINKS: dict[type, Callable[[Run, Any, Value], Value]] = {
    ast.Call: _call,
    ast.Attribute: lambda run, node, owner: members.read(run, node, owner, node.attr),
    ast.Subscript: lambda run, node, owner: items.read(run, node, owner, evaluate(run, node.slice)),
    ast.BinOp: lambda run, node, left: operators.operate(run, node, node.op, (left, evaluate(run, node.right))),
    ast.UnaryOp: _unary,
}
_WHOLE: dict[type, Callable[[Run, Any], Value]] = {
    ast.Name: lambda run, node: run.lookup(node.id),
    ast.Constant: lambda run, node: Const(node.value),
    ast.Dict: _dict,
    ast.Compare: conditions.comparison,
    ast.NamedExpr: _named,
    ast.Lambda: make_function,
    ast.JoinedStr: _joined,
    ast.FormattedValue: _formatted,
    ast.Slice: _slice,
    **dict.fromkeys(_KINDS, _display),
    **dict.fromkeys((ast.BoolOp, ast.IfExp), _either),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), loops.comprehension),
}
