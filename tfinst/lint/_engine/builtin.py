"""The functions of the standard library that the engine follows."""

import ast
from typing import Any

from tfinst.lint._engine import constants, items, members, operators
from tfinst.lint._engine.containers import MOST_ITEMS, Elements, Stream
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Class, Descriptor, Partial, Super
from tfinst.lint._engine.syntax import positional
from tfinst.lint._engine.values import NONE, UNKNOWN, Const, Declared, Global, Object, Slice, Tuple, Value, some

MODULES = ("builtins.", "copy.", "dataclasses.", "functools.", "math.", "os._", "sys.", "typing.")
_COLLECTIONS = {f"builtins.{kind.__name__}": kind for kind in (list, tuple, set, frozenset)}
_ITERATING = ("all", "any", "enumerate", "iter", "max", "min", "next", "reversed", "sorted", "sum", "zip")
CONSUMERS = frozenset([*_COLLECTIONS, *(f"builtins.{name}" for name in _ITERATING)])
"""They use up an iterator at once, or give another."""
MANAGERS = frozenset(
    [f"{module}.open" for module in ("builtins", "gzip", "io", "tarfile")]
    + [f"contextlib.{name}" for name in ("closing", "nullcontext", "redirect_stderr", "redirect_stdout")]
    + [f"tempfile.{name}" for name in ("NamedTemporaryFile", "TemporaryDirectory", "TemporaryFile")]
    + ["io.BytesIO", "io.StringIO", "warnings.catch_warnings", "zipfile.ZipFile"]
)
"""The context managers that they give let exceptions through."""
# They change nothing, and give this type.
_READING = {
    **dict.fromkeys(("bool", "callable", "hasattr", "isinstance", "issubclass"), bool),
    **dict.fromkeys(("hash", "id", "int", "len"), int),
    **dict.fromkeys(("format", "repr", "str"), str),
    "float": float,
}


def apply(run: Run, call: Call) -> Value | None:
    """None for a call that is not followed."""
    name = call.name
    if not call.is_complete:
        return None
    if name in constants.FUNCTIONS and not call.keywords and (known := _plain_arguments(run, call)) is not None:
        return constants.computed(constants.FUNCTIONS[name], *known)
    if name in CONSUMERS:
        return _consume(run, call)
    return (
        _of_builtins(run, call, name.removeprefix("builtins.")) if name.startswith("builtins.") else _other(run, call)
    )


def _plain_arguments(run: Run, call: Call) -> list[object] | None:
    # `str` tells a list from a tuple.
    sequences = [None if call.name == "builtins.str" else run.items(argument) for argument in call.args]
    return constants.plain(
        [each if known is None else Tuple(known) for each, known in zip(call.args, sequences, strict=True)]
    )


def _other(run: Run, call: Call) -> Value | None:
    match call.name, call.args:
        case ("typing.cast", [_, value]):
            if isinstance(call.node, ast.Call) and call.node.args:
                run.learn(value, Declared(call.node.args[0], run.scope.qualified))
            return value
        case ("functools.partial", [function, *given]):
            return Partial(function, tuple(given), tuple(call.keywords.items()))
        case ("dataclasses.dataclass", []) if call.keywords.keys() <= {"eq", "frozen", "order", "repr"}:
            return call.callee
        case ("dataclasses.dataclass", [Class() as cls]) if not call.keywords:
            return members.as_dataclass(cls)
        case ("copy.deepcopy", [_]):
            return UNKNOWN
        case ("sys.exit" | "os._exit", _):
            run.state = run.state.dead_end()
            return NONE
    return None


def _of_builtins(run: Run, call: Call, name: str) -> Value | None:
    match name, call.args:
        case ("len", [value]) if (known := _length(run, value)) is not None:
            return Const(known)
        case ("isinstance", [value, kinds]) if (is_one := _is_instance(run, value, kinds)) is not None:
            return Const(is_one)
        case _ if name in _READING:
            return some(_READING[name])
        case ("print", _) | ("object.__init__", []):
            return NONE
        case ("type", [_]):
            return UNKNOWN
        case ("range", bounds):
            return _range(constants.plain(bounds))
        case ("slice", [lower, upper, *step]):
            return Slice(lower, upper, step[0] if step else NONE)
        case ("dict", []):
            return items.make_dict(run, {**call.keywords})  # type: ignore[dict-item]
        case ("getattr", [owner, Const(str(member))]):
            return members.read(run, call.node, owner, member)
        case ("property" | "staticmethod" | "classmethod", [function]) if not call.keywords:
            return Descriptor(name, function)
        case ("super", [Class() as after, owner]):
            return Super(after, owner)
        case ("super", []):
            return _super(run)
        case ("exec" | "eval" | "globals" | "locals", _) | ("vars", []):
            for scope in run.scope.visible():
                run.forget_variables(scope)
        case ("exit" | "quit", _):
            run.state = run.state.dead_end()
    return None


def _length(run: Run, value: Value) -> int | None:
    if isinstance(value, Const):
        return len(value.value) if isinstance(value.value, str | bytes) else None
    known = run.entries(value) if run.items(value) is None else run.items(value)
    return None if known is None else len(known)


def _is_instance(run: Run, value: Value, kinds: Value) -> bool | None:
    """For a constant or a collection, against Python's own types."""
    kind = dict if run.entries(value) is not None else operators.type_of(run, value)
    if kind is None:
        return None
    own = [Global(f"builtins.{base.__name__}") for base in kind.__mro__]
    wanted = kinds.items if isinstance(kinds, Tuple) else (kinds,)
    if any(each in own for each in wanted):
        return True
    return False if all(isinstance(each, Global) and each.name.startswith("builtins.") for each in wanted) else None


def _range(bounds: list[Any] | None) -> Value:
    try:
        numbers = tuple(map(Const, range(*bounds or ())[: MOST_ITEMS + 1]))
    except (TypeError, ValueError):
        return Object.having(Elements(range, None, some(int)))
    return Object.having(Elements(range, numbers if len(numbers) <= MOST_ITEMS else None, some(int)))


def _super(run: Run) -> Value | None:
    function = run.frame.function
    if function and function.scope.made and (first := positional(function.node)[:1]):
        return Super(function.scope.made, run.lookup(first[0].arg))
    return None


def _consume(run: Run, call: Call) -> Value | None:
    name, node = call.name.removeprefix("builtins."), call.node
    if name in ("set", "frozenset") and call.args and (known := run.contained(call.args[0])):
        return run.collection(_COLLECTIONS[call.name], known)
    if call.name in _COLLECTIONS:
        return items.make(run, _COLLECTIONS[call.name], [items.stream(run, node, each) for each in call.args[:1]])
    match name, call.args:
        case ("zip", [_, *_]):
            return _zipped(run, [items.stream(run, node, each) for each in call.args])
        case ("enumerate", [iterable, *_]):
            found, start = items.stream(run, node, iterable), call.argument(1, "start") or Const(0)
            counts = None
            if found.items is not None and isinstance(start, Const) and isinstance(start.value, int):
                counts = tuple(Const(start.value + count) for count in range(len(found.items)))
            return _zipped(run, [Stream(counts, some(int)), found])
        case ("reversed", [iterable]):
            found = items.stream(run, node, iterable)
            return Stream(None if found.items is None else found.items[::-1], found.item, found.sources)
        case ("sorted", [iterable]):
            run.forget(call.keywords.values())
            return run.collection(list, None, run.sketch(items.any_item(run, items.stream(run, node, iterable))))
        case ("iter", [iterable]):
            return items.stream(run, node, iterable)
        case ("next", [Stream() as found]):
            return found.items[0] if found.items else items.any_item(run, found)
        case ("all" | "any", [_]):
            return some(bool)
    return None


def _zipped(run: Run, parts: list[Stream]) -> Stream:
    sources = tuple(source for part in parts for source in part.sources)
    known = [part.items for part in parts if part.items is not None]
    if len(known) == len(parts):
        return Stream(tuple(map(Tuple, zip(*known, strict=False))), UNKNOWN, sources)
    return Stream(
        None, Tuple(tuple(part.item if part.items is None else run.any_of(part.items) for part in parts)), sources
    )
