"""Reads a function's result from its annotation or its body. What is in any doubt is unknown."""

import ast
import builtins
import inspect
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tfinst.codegen.stubs import source
from tfinst.codegen.stubs.hints import NONE, UNKNOWN, VARIES, Hint, Place, parse

_MAYBE_NONE, _SELF = Hint("MaybeNone"), Hint("Self")
_OF_CLASS: Mapping[object, str] = {
    **{cls: cls.__name__ for cls in (bool, bytes, float, int, str)},
    **{cls: f"{cls.__name__}[Unknown]" for cls in (frozenset, list, set)},
    dict: "dict[Unknown, Unknown]",
    tuple: "tuple[Unknown, ...]",
    type(None): "None",
}
# What gives an instance of a builtin class: syntax, and builtin functions.
_GIVES: Mapping[object, type] = {
    **dict.fromkeys((ast.Dict, ast.DictComp), dict),
    **dict.fromkeys((ast.List, ast.ListComp, sorted), list),
    **dict.fromkeys((all, any, callable, hasattr, isinstance), bool),
    ast.JoinedStr: str,
    len: int,
}
# A function in C++ has its signature for a docstring.
_DOCUMENTED = re.compile(r"\w*\(.*\) -> (bool|bytes|float|int|str|None|list\[(?:int|str)\])$", re.MULTILINE)


class _Scope(NamedTuple):
    """`owner` is the class of `self`."""

    names: Mapping[str, list[ast.expr | None]]
    module: Mapping[str, object]
    owner: type | None


class Results:
    def __init__(
        self, home: Callable[[object], Place | None], of_call: Callable[[str, object, type | None], Hint]
    ) -> None:
        """`of_call` gives what the library says of any call to a function, by its name and class."""
        self._home, self._of_call = home, of_call
        self._known: dict[object, Hint] = {}

    def of(self, name: str, function: object, owner: type | None) -> Hint:
        """A method's result must hold for the overrides in the library's subclasses too."""
        own = source.unwrapped(function)
        if owner is None:
            return join(self._results(own, None))
        overrides = [(source.unwrapped(vars(cls)[name]), cls) for cls in _subclasses(owner) if name in vars(cls)]
        methods = [(own, owner), *overrides]
        # To a checker, `__exit__ -> bool` says that any exception may be swallowed.
        if name == "__exit__" or all(inspect.isfunction(method) and source.is_hook(method) for method, _ in methods):
            return UNKNOWN
        concrete = [(method, cls) for method, cls in methods if not getattr(method, "__isabstractmethod__", False)]
        return join(hint for method, cls in concrete for hint in self._results(method, cls))

    def _results(self, function: object, owner: type | None) -> list[Hint]:
        """Nothing for a function that only raises."""
        if not inspect.isfunction(function):
            documented = _DOCUMENTED.match(function.__doc__ or "") if inspect.isroutine(function) else None
            return [parse(documented[1]) if documented else UNKNOWN]
        if (node := source.of_function(function)) is None:
            return [UNKNOWN]
        scope = _Scope(source.assigned(node), function.__globals__, owner)
        inner = list(source.own_nodes(node))
        if yields := [part for part in inner if isinstance(part, ast.Yield | ast.YieldFrom)]:
            if not any(ast.unparse(decorator).endswith("contextmanager") for decorator in node.decorator_list):
                return [parse("collections.abc.Generator[Unknown, None, None]")]
            # Unlike an AbstractContextManager, this can decorate a function.
            return [Hint("contextlib._GeneratorContextManager").of(join(self._value(y.value, scope) for y in yields))]
        # `functools.wraps` copies the annotations of another function.
        if node.returns and (annotated := self._of_annotation(_annotation(function))) != UNKNOWN:
            return [annotated]
        values = [part.value for part in inner if isinstance(part, ast.Return)]
        return [self._value(value, scope) for value in values] + [NONE] * source.can_end(node.body)

    def _of_annotation(self, annotation: object) -> Hint:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in (typing.Union, types.UnionType):
            options = list(map(self._of_annotation, arguments))
            return VARIES if join(options) == UNKNOWN and UNKNOWN not in options else join(options)
        if origin in (dict, frozenset, list, set, tuple) and arguments:
            parts = (parse("...") if part is ... else self._of_annotation(part) for part in arguments)
            return Hint(origin.__name__).of(*parts)
        return self._of_class(annotation) if inspect.isclass(annotation) else UNKNOWN

    def _of_class(self, cls: type) -> Hint:
        if cls.__module__.partition(".")[0] in sys.stdlib_module_names:
            return parse(_OF_CLASS.get(cls, "Unknown"))
        return Hint(home) if (home := self._home(cls)) else UNKNOWN

    def _value(self, node: ast.expr | None, scope: _Scope) -> Hint:
        match node:
            case None:
                return NONE
            case ast.Constant(value):
                return self._of_class(type(value))
            case ast.Name("self") if scope.owner:
                return _SELF
            case ast.Name(name) if name in scope.names:
                # Without the name, so that `x = x` ends.
                rest = scope._replace(names={**scope.names, name: [None]})
                return join(self._value(value, rest) if value else UNKNOWN for value in scope.names[name])
            case ast.Attribute(ast.Name("self"), name) if scope.owner:
                return self._attribute(scope.owner, name)
            case ast.IfExp(_, one, other):
                return join((self._value(one, scope), self._value(other, scope)))
            case ast.Tuple(items) if items and not any(isinstance(item, ast.Starred) for item in items):
                return Hint("tuple").of(*(self._value(item, scope) for item in items))
            case ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                return Hint("bool")
            case ast.BinOp(ast.Constant(str()), ast.Mod()):
                return Hint("str")
            case ast.Call(ast.Attribute(ast.Constant(str()), "format" | "join")):
                return Hint("str")
            case ast.Call(ast.Name("cls")) if scope.owner:
                return _SELF
            case ast.Call(ast.Attribute(ast.Name("self" | "cls"), name)) if scope.owner:
                member = inspect.getattr_static(scope.owner, name, None)
                return UNKNOWN if isinstance(member, property) else self._call(name, member, scope.owner)
            case ast.Call(callee):
                return self._global_call(_global(callee, scope), scope)
        return self._of_class(_GIVES.get(type(node), object))

    def _global_call(self, callee: object, scope: _Scope) -> Hint:
        if inspect.isclass(callee):
            return self._of_class(callee)
        if inspect.isbuiltin(callee) and callee in _GIVES:
            return self._of_class(_GIVES[callee])
        if inspect.isroutine(callee) and _package(callee.__module__) == _package(scope.module["__name__"]):
            return self._call(callee.__name__, callee, None)
        return UNKNOWN

    def _call(self, name: str, function: object, owner: type | None) -> Hint:
        if not inspect.isroutine(source.unwrapped(function)):
            return UNKNOWN
        return self._once((name, function, owner), lambda: self._of_call(name, function, owner))

    def _attribute(self, owner: type, name: str) -> Hint:
        member = inspect.getattr_static(owner, name, _SELF)
        if isinstance(member, property):
            return self._call(name, member, owner)
        # Anyone may assign a public one, and what the class only ever sets to None is assigned elsewhere.
        if member is not _SELF or not name.startswith("_"):
            return UNKNOWN
        found = self._once((name, owner), lambda: join(self._assignments(owner, name)))
        return UNKNOWN if found == NONE else found

    def _assignments(self, owner: type, name: str) -> Iterator[Hint]:
        for cls in (*owner.__mro__, *_subclasses(owner)):
            for method, value in source.attributes(cls).get(name, ()):
                scope = _Scope(source.assigned(method), vars(sys.modules[cls.__module__]), owner)
                yield self._value(value, scope) if value else UNKNOWN

    def _once(self, key: object, work_out: Callable[[], Hint]) -> Hint:
        """What depends on itself is unknown."""
        if key not in self._known:
            self._known[key] = UNKNOWN
            self._known[key] = work_out()
        return self._known[key]


def join(hints: Iterable[Hint]) -> Hint:
    """The one type of them all. A union would make callers narrow it, so None is only `MaybeNone`."""
    options = {option for hint in hints for option in hint.options}
    kinds = options - {NONE, _MAYBE_NONE}
    if not kinds:
        return _MAYBE_NONE if _MAYBE_NONE in options else NONE if options else UNKNOWN
    kind, *others = kinds
    if others or kind in (UNKNOWN, VARIES):
        return UNKNOWN if others else kind
    return kind if kinds == options else kind | _MAYBE_NONE


def _annotation(function: Any) -> object:
    try:
        return typing.get_type_hints(function).get("return", object)
    except (NameError, TypeError):
        # It names what is imported only for checkers, or is no type.
        return object


def _global(node: ast.expr, scope: _Scope) -> object:
    match node:
        case ast.Name(name) if name not in scope.names:
            return scope.module.get(name, getattr(builtins, name, None))
        case ast.Attribute(value, name):
            # A lazy module is passed over: whether it has loaded yet is chance.
            module = _global(value, scope)
            return vars(module).get(name) if type(module) is types.ModuleType else None
    return None


def _subclasses(cls: type) -> Iterator[type]:
    direct: list[type] = type.__subclasses__(cls)
    for subclass in direct:
        if _package(subclass.__module__) == _package(cls.__module__):
            yield subclass
            yield from _subclasses(subclass)


def _package(module: object) -> str:
    return str(module).partition(".")[0]
