"""The values that dtypes and shapes add to the engine's, and their way to and from terms."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from tfinst.lint._engine.containers import Entries
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.values import UNKNOWN, Const, Global, Object, OfType, Slice, Trait, Tuple, Unknown, Value
from tfinst.lint._tensors import allowed, terms
from tfinst.lint._tensors.terms import HOLE, Dims, Hole, Tensor, Term

_DEEPEST = 8
_MOST_LEAVES = 4096
_ALIASES = {
    r"tensorflow\.compat\.v2\.": "tensorflow.",
    r"tensorflow\.(keras\.)": r"\1",
    r"tensorflow\.(losses|optimizers)\.": r"keras.\1.",
    r"keras\.(?:models|layers)\.(Model|Sequential|Input|Layer)\b": r"keras.\1",
}


@dataclass(frozen=True, slots=True)
class _NotNone(Trait):
    pass


_SOMETHING = Unknown.having(_NotNone())


@dataclass(frozen=True, slots=True)
class Tracked(Value):
    """A tensor or an array, and the lines on which it got its dtype and its shape."""

    tensor: Tensor
    dtype_line: int = field(compare=False)
    shape_line: int = field(compare=False)

    def join(self, other: Value) -> Value:
        joined = isinstance(other, Tracked) and terms.join(self.tensor, other.tensor)
        return replace(self, tensor=joined) if isinstance(joined, Tensor) else UNKNOWN

    def description(self) -> Unknown:
        return _SOMETHING

    def changed(self, **facts: Term) -> "Tracked":
        return replace(self, tensor=replace(replace(self.tensor, elements=None), **facts))


@dataclass(frozen=True, slots=True)
class Shape(Value):
    dims: Dims
    may_be_tuple: bool = False
    """Keras 3 has a tuple where Keras 2 has a `TensorShape`."""


@dataclass(frozen=True, slots=True)
class DType(Value):
    name: str
    library: str = "tensorflow"


@dataclass(frozen=True, slots=True)
class Fields(Value):
    """A named tuple, or the instance that one of tfinst's builders gives."""

    names: tuple[str, ...]
    items: tuple[Value, ...]
    is_tuple: bool

    def parts(self) -> Iterable[Value]:
        return self.items


@dataclass(frozen=True, slots=True)
class Made(Trait):
    """An instance of the library's class, such as a layer or a loss."""

    call: terms.Call | None
    """None once the program has assigned to one of its members."""
    line: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Lost(Value):
    """The source of an unknown object that may be a tensor: the call that could not be followed."""

    label: str
    line: int


class Seen(NamedTuple):
    """The note of a value that `tfinst shapes` shows."""

    term: Term
    is_dataset: bool = False
    lost: Lost | None = None


def lost(operands: Iterable[Value]) -> Lost | None:
    """Where track was lost of one of these, or of what it is a part of."""
    for value in operands:
        for _ in range(_DEEPEST):
            value = value.source if isinstance(value, Object) else value
        if isinstance(value, Lost):
            return value
    return None


@cache
def canonical(name: str) -> str:
    for pattern, shorter in _ALIASES.items():
        name = re.sub(f"^{pattern}", shorter, name)
    return name


def as_term(run: Run, value: Value) -> Term:
    """What cannot be told to the worker is a hole: the program's own functions, for one."""
    budget = iter(range(_MOST_LEAVES))

    def convert(value: Value, depth: int) -> Term:
        if depth > _DEEPEST or next(budget, None) is None:
            return HOLE
        match value:
            case Const(constant):
                return constant
            case Tracked(tensor):
                return tensor
            case Shape(dims, may_be_tuple) if may_be_tuple or None in dims:
                return tuple(HOLE if dim is None else dim for dim in dims)
            case Shape(dims):
                return terms.Shape(dims)
            case DType(name, library):
                return terms.Name(f"{library}.{'bool_' if (library, name) == ('numpy', 'bool') else name}")
            case Global(name):
                return _named(canonical(name))
            case Slice(lower, upper, step):
                return slice(*(convert(bound, depth + 1) for bound in (lower, upper, step)))
            case Tuple(items):
                return tuple(convert(item, depth + 1) for item in items)
        if (listed := run.items(value)) is not None:
            return [convert(item, depth + 1) for item in listed]
        if (entries := run.entries(value)) is not None:
            return {key: convert(item, depth + 1) for key, item in entries.items()}
        if (made := run.trait(value, Made)) and made.call:
            return made.call
        number = run.trait(value, OfType)
        return {int: Hole.INT, float: Hole.FLOAT}.get(number.type, HOLE) if number else HOLE

    return convert(value, 0)


def _named(name: str) -> Term:
    constants = {"tensorflow.newaxis": None, "numpy.newaxis": None, "numpy.pi": 3.14, "math.pi": 3.14}
    return constants.get(name, terms.Name(name) if allowed.is_allowed(name) else HOLE)


def as_value(run: Run, term: Term, line: int, operands: Iterable[Tracked] = ()) -> Value:
    """A tensor that has an operand's dtype or shape got it where that operand did."""
    given = list(operands)
    match term:
        case Tensor(dtype, shape):
            dtype_line = next((each.dtype_line for each in given if each.tensor.dtype == dtype), line)
            return Tracked(
                term, dtype_line, next((each.shape_line for each in given if each.tensor.shape == shape), line)
            )
        case terms.Shape(dims):
            return Shape(dims)
        case terms.Name(path):
            return DType(path.rpartition(".")[2])
        case terms.Call():
            return Object.having(Made(term, line))
        case terms.Record(fields, is_tuple):
            return Fields(tuple(fields), tuple(as_value(run, item, line, given) for item in fields.values()), is_tuple)
        case tuple() | list():
            return run.collection(type(term), [as_value(run, item, line, given) for item in term])
        case dict():
            return Object.having(Entries({key: as_value(run, item, line, given) for key, item in term.items()}))
    return Object()


def tracked(run: Run, values: Iterable[Value], depth: int = 0) -> list[Tracked]:
    """The tensors among these and in their tuples, lists and dicts."""
    found = []
    for value in values:
        if isinstance(value, Tracked):
            found.append(value)
        elif depth < _DEEPEST and (inner := run.items(value) or (run.entries(value) or {}).values()):
            found += tracked(run, inner, depth + 1)[:_MOST_LEAVES]
    return found


def with_tracked(run: Run, value: Value, change: Callable[[Tracked], Value], depth: int = 0) -> Value:
    """A copy of a tuple, a list or a dict, if there is a tensor in it to change."""
    if isinstance(value, Tracked):
        return change(value)
    if not tracked(run, [value], depth):
        return value
    if (entries := run.entries(value)) is not None:
        return Object.having(
            Entries({key: with_tracked(run, item, change, depth + 1) for key, item in entries.items()})
        )
    items = [with_tracked(run, item, change, depth + 1) for item in run.items(value) or ()]
    return run.collection(tuple if isinstance(value, Tuple) else list, items)
