"""Spells out `**kwargs`, by following it through Keras's source to the code that refuses what is left over."""

import ast
import inspect
from collections.abc import Callable
from typing import Any

from tfinst.codegen.stubs import source

_Keywords = dict[str, inspect.Parameter]
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def spelt_out(function: Callable[..., object], owner: type | None) -> inspect.Signature:
    """`**kwargs` stays if a keyword that has no name here may be taken, or ignored."""
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())
    is_open = parameters and parameters[-1].kind is inspect.Parameter.VAR_KEYWORD
    if not is_open or (taken := _taken(function, parameters.pop().name, owner)) is None:
        return signature
    added = [parameter for name, parameter in taken.items() if name not in signature.parameters]
    if parameters and parameters[-1].kind is inspect.Parameter.VAR_POSITIONAL:
        # `*args` may have given them.
        added = [found.replace(default=...) if found.default is found.empty else found for found in added]
    return signature.replace(parameters=[*parameters, *added])


def _taken(function: Any, variable: str, owner: type | None) -> _Keywords | None:
    function = inspect.unwrap(function)
    if not function.__module__.startswith("keras.") or not (definition := source.of_function(function)):
        return None
    popped, calls, is_checked = [], [], False
    for node in ast.walk(definition):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "pop"), [key, *_]) if name == variable:
                popped.append(str(key.value) if isinstance(key, ast.Constant) else "")
            case ast.If(ast.Name(name), [ast.Raise()]) if name == variable:
                is_checked = True
            case ast.Call() if any(not k.arg and ast.unparse(k.value) == variable for k in node.keywords):
                calls.append(node)
    if "" in popped or not (calls or is_checked):
        return None
    taken = {name: inspect.Parameter(name, _KEYWORD, default=...) for name in popped}
    # The base always sees them. Other calls may be alternatives.
    for call in [call for call in calls if _is_to_base(call)] or calls:
        if (passed := _passed_on(call, function, owner)) is None:
            return None
        taken = passed | taken
    return taken


def _is_to_base(call: ast.Call) -> bool:
    return ast.unparse(call.func) == "super().__init__"


def _passed_on(call: ast.Call, caller: Any, owner: type | None) -> _Keywords | None:
    """What the callee takes, less what the call gives it."""
    if owner and _is_to_base(call):
        definer = next(cls for cls in owner.__mro__ if inspect.unwrap(vars(cls).get("__init__", len)) is caller)
        callee = getattr(super(definer, owner), "__init__")  # noqa: B009 (mypy refuses the attribute)
    else:
        first, *names = ast.unparse(call.func).split(".")
        callee = caller.__globals__.get(first)
        for name in names:
            callee = getattr(callee, name, None)
        owner, callee = (callee, callee.__init__) if inspect.isclass(callee) else (None, callee)
    if not inspect.isfunction(callee):
        return None
    parameters = list(spelt_out(callee, owner).parameters.values())
    if parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:
        return None
    by_name = {keyword.arg for keyword in call.keywords}
    by_position = sum(not isinstance(argument, ast.Starred) for argument in call.args)
    rest = (found for found in parameters[bool(owner) + by_position :] if found.kind is not found.VAR_POSITIONAL)
    return {found.name: found.replace(kind=_KEYWORD) for found in rest if found.name not in by_name}
