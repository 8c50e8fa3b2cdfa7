"""What a call does: the file's own functions and classes are followed, and the rest is asked of the domains."""

import ast
from collections.abc import Hashable, Mapping

from tfinst.lint._engine import builtin, conditions, constants, items, limits, members, syntax
from tfinst.lint._engine.containers import Elements, Entries
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.run import Frame, Run
from tfinst.lint._engine.scopes import Class, Function, Instance, Partial, Private
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import (
    NONE,
    UNKNOWN,
    Const,
    Declared,
    Equals,
    Global,
    Method,
    Object,
    OfType,
    Unknown,
    Value,
    Via,
)

_PYTHON_S_TRAITS = frozenset([Declared, Elements, Entries, Equals, Instance, OfType, Private])


def apply(run: Run, call: Call) -> Value:
    callee = call.callee
    if type(callee) is Function:
        return _follow(run, call, callee) or _unknown(run, call)
    if type(callee) is Partial:
        return _partial(run, call, callee)
    if type(callee) is Class:
        return _instantiate(run, call, callee)
    if type(callee) is Object:
        traits = run.record(callee).traits
        if Instance in traits:
            return apply(run, call._replace(callee=members.method(run, call.node, callee, "__call__")))
        if not traits and isinstance(callee.step, str):
            call = call._replace(callee=Method(callee.source, callee.step))
    answer = run.ask("call", call, operands=(call.callee, *call.args, *call.keywords.values()))
    if type(answer) is Unknown:
        _forget_callbacks(run, call)
        return Object(answer, call.callee, Via.CALL)
    return answer or _of_python(run, call) or _unknown(run, call)


def _of_python(run: Run, call: Call) -> Value | None:
    if name := call.name:
        return builtin.apply(run, call) if name.startswith(builtin.MODULES) else None
    if call.keywords or not call.is_complete:
        return None
    owner = call.receiver
    if isinstance(owner, Const) and call.method in constants.TEXT_METHODS:
        known = constants.plain(call.args)
        return None if known is None else constants.computed(lambda: getattr(owner.value, call.method)(*known))
    return items.call_method(run, call, owner) if isinstance(owner, Object) else None


def _unknown(run: Run, call: Call) -> Object:
    run.forget((call.callee, *call.args, *call.keywords.values()))
    return Object(UNKNOWN, call.callee, Via.CALL)


def _forget_callbacks(run: Run, call: Call) -> None:
    pending, seen = list(call.operands()), set()
    for value in pending:
        if isinstance(value, Object):
            traits = run.record(value).traits
            if Instance in traits:
                run.forget([value])
            elif (contents := traits.get(Elements) or traits.get(Entries)) and value not in seen:
                seen.add(value)
                pending += contents.parts()
        elif isinstance(value, Function | Class):
            run.forget([value])
        else:
            pending += value.parts()


def _partial(run: Run, call: Call, callee: Partial) -> Value:
    keywords = {**dict(callee.keywords), **call.keywords}
    whole = call._replace(callee=callee.function, args=callee.args + call.args, keywords=keywords)
    if not callee.may_be_overridden:
        return apply(run, whole)
    if run.context or any(_plain(run, value) is None for value in call.operands()):
        # For what it does with these arguments. An override may give and change other things.
        before = run.state.copy()
        apply(run, whole)
        run.state = before
    return _unknown(run, whole)


def _instantiate(run: Run, call: Call, cls: Class) -> Value:
    if not cls.is_plain or any(isinstance(base, Class) and base.fields is not None for base in cls.bases):
        return _unknown(run, call)
    made = Object(Unknown.having(Instance(cls), Private()), cls, Via.CALL)
    if cls.fields is not None:
        members.fill_fields(run, call, cls, made)
    elif any(not isinstance(base, Class) or "__init__" in base.scope.cells for base in cls.order()):
        apply(run, call._replace(callee=members.method(run, call.node, made, "__init__")))
    return made


def _follow(run: Run, call: Call, function: Function) -> Value | None:
    frame, node = run.frame, function.node
    if not (run.follows_every_call or run.context or any(_is_taught(run, value) for value in call.operands())):
        return None
    if len(frame.calls) >= limits.MOST_CALLS_DEEP or node in frame.callers or run.steps > run.step_limit:
        return None
    key = _key(run, call, function)
    if not run.state.is_reachable or key in run.barren_calls or run.outline.body(node).is_deferred:
        return None
    if (arguments := _arguments(run, call, function)) is None:
        return None
    result = run_function(run, Frame(function, (*frame.calls, call.node), (*frame.callers, node)), arguments)
    if key and run.state.is_reachable and (result == NONE or _plain(run, result) is Unknown):
        run.barren_calls.add(key)
    return result


def _is_taught(run: Run, value: Value) -> bool:
    if type(value) is not Object:
        return False
    record = run.record(value)
    return not _PYTHON_S_TRAITS.issuperset(record.traits) or bool(record.members and run.tested_members(record))


def _key(run: Run, call: Call, function: Function) -> Hashable:
    """What tells a call from those that would go otherwise; None if more than its arguments could matter."""
    arguments = tuple(_plain(run, value) for value in call.operands())
    if not run.is_earlier(function.scope.serial) or None in arguments:
        return None
    return function.node, arguments, tuple(call.keywords), call.is_complete, run.is_expecting, *run.context.items()


def _plain(run: Run, value: Value) -> Hashable:
    """A constant or a name as it is, the class `Unknown` for what has nothing to tell, and otherwise None."""
    if isinstance(value, Const | Global):
        return value
    record = run.record(value)
    is_blank = record.traits.keys() <= {Declared} and not run.tested_members(record)
    return Unknown if is_blank and isinstance(value, Object | Unknown) else None


def _arguments(run: Run, call: Call, function: Function) -> dict[str, Value] | None:
    """By parameter. None if they do not fit."""
    signature = function.node.args
    names = [parameter.arg for parameter in syntax.positional(function.node)]
    given = dict(zip(names, call.args, strict=False))
    by_keyword = [parameter.arg for parameter in signature.args + signature.kwonlyargs]
    more_args = call.args[len(names) :]
    more_keywords: dict[Hashable, Value] = {key: value for key, value in call.keywords.items() if key not in by_keyword}
    if (more_args and not signature.vararg) or (more_keywords and not signature.kwarg):
        return None
    for name in dict.fromkeys(names + by_keyword):
        if name in call.keywords and name in by_keyword:
            if name in given:
                return None
            given[name] = call.keywords[name]
        elif name not in given and call.is_complete:
            if name not in function.defaults:
                return None
            given[name] = function.defaults[name]
    if not call.is_complete:
        run.forget([*more_args, *more_keywords.values(), *function.defaults.values()])
    if signature.vararg and not call.has_more_args:
        given[signature.vararg.arg] = run.collection(tuple, more_args)
    if signature.kwarg and not call.has_more_keywords:
        given[signature.kwarg.arg] = items.make_dict(run, more_keywords)
    return given


def run_function(run: Run, frame: Frame, arguments: Mapping[str, Value]) -> Value:
    assert frame.function
    node, outside, before = frame.function.node, (run.frame, run.scope), run.state.conditions
    run.frame, run.scope = frame, run.new_scope(node, frame.function.scope)
    for parameter in syntax.parameters(node):
        hint = parameter.annotation
        value = arguments.get(parameter.arg) or (
            Unknown.having(Declared(hint, run.scope.qualified)) if hint else UNKNOWN
        )
        run.bind(parameter.arg, run.particular(value))
    if isinstance(node, ast.Lambda):
        run.steps += 1
        give_back(run, node.body, node.body)
    else:
        run.execute(node.body)
        _leave(run, NONE)
    run.end_scope(run.scope, frame.returns)
    run.frame, run.scope = outside
    if not frame.calls:
        return UNKNOWN
    run.merge(run.state, *frame.returns)
    run.state.conditions = before
    return run.particular(run.take(frame.result))


def give_back(run: Run, node: Located, result: ast.expr | None) -> None:
    """As `return` does."""
    while isinstance(result, ast.IfExp):
        run.state, otherwise = conditions.branch(run, result.test)
        give_back(run, result.body, result.body)
        run.state, node, result = otherwise, result.orelse, result.orelse
    if run.state.is_reachable and run.frame.function:
        value = run.evaluate(result) if result else NONE
        run.tell("returned", run.frame.function.node, node, result, value)
        _leave(run, value)


def _leave(run: Run, result: Value) -> None:
    if run.state.is_reachable:
        run.state.set(run.frame.result, result)
        run.frame.returns.append(run.state)
        run.state = run.state.dead_end()
