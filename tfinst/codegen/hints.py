"""Type hints for one stub module, and the imports that they need."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import ClassVar

from tfinst._binding import values
from tfinst.codegen.text import literal
from tfinst.schema import Arg, Attr, Op

_MODULES = {
    "builtins": "bool bytes float int list str",
    "collections.abc": "Sequence",
    "typing": "Final Literal final",
    "typing_extensions": "deprecated",
    "tfinst.hints": "Array ArrayLike DTypeLike Editable FloatLike FunctionLike FunctionRef IntLike ShapeLike "
    "Value BoolValue IntValue NumberValue StrValue",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
_STANDARD = ("builtins", "collections.abc", "typing")

# What an attribute reads as, and what it may be given as.
_ATTR_HINTS = {
    "int": ("int", "IntLike"),
    "float": ("float", "FloatLike"),
    "bool": ("bool", "bool"),
    "string": ("str", "str | bytes"),
    "bytes": ("bytes", "bytes | str"),
    "type": ("tf.DType", "DTypeLike"),
    "shape": ("tf.TensorShape", "ShapeLike"),
    "tensor": ("Array", "ArrayLike"),
    "func": ("FunctionRef", "FunctionLike"),
}
_GIVEN = {kind: given for kind, (_, given) in _ATTR_HINTS.items()}
# The inputs that take only some Python values, by the dtypes that they allow. The first that fits counts.
_INPUT_KINDS = {
    "Bool": "bool",
    "Str": "string",
    "Int": r"u?int\d+",
    "Number": r"q?u?int\d+|b?float\w+|complex\d+",
}


class Hints:
    """Spells hints so that no name declared in the module, such as a member called `bytes`, shadows them."""

    _given: ClassVar = _GIVEN
    _module_of: ClassVar = _MODULE_OF

    def __init__(self, declared: Collection[str], home: str = "") -> None:
        """`home` is the module of the names that have no other."""
        self._declared = declared
        self._home = home
        self._used: set[str] = set()

    def __call__(self, hint: str) -> str:
        """A hint of the generator's own, as this module must spell it."""
        return re.sub(r"(?<![.\w])(?!None\b)\w+", lambda found: self._spell(found[0]), hint)

    def of_attr(self, attr: Attr) -> str:
        item = self._literal(attr.allowed) if _is_enum(attr) else self(_ATTR_HINTS[attr.item_kind][0])
        return f"{self('list')}[{item}]" if attr.is_list else item

    def for_attr(self, attr: Attr, *, or_none: bool = False) -> str:
        """What may be given for an attribute. An enum may be `bytes` too, which is what `get_attr` returns."""
        if _is_enum(attr):
            item = self._literal([*attr.allowed, *map(values.as_bytes, attr.allowed)])
        else:
            item = self(self._given[attr.item_kind])
        hint = f"{self('Sequence')}[{item}]" if attr.is_list else item
        return f"{hint} | None" if or_none and attr.kind != "shape" else hint

    def for_input(self, op: Op, arg: Arg, alias: str) -> str:
        """What may be given for an input. `alias` has a `{}` where a kind such as `Int` goes."""
        item = alias.format(input_kind(op, arg))
        return self(f"Sequence[{item}]" if arg.list_attr else item)

    def of_output(self, arg: Arg, item: str) -> str:
        return self(f"list[{item}]" if arg.list_attr else item)

    def imports(self) -> list[list[str]]:
        """Import lines for every hint spelled so far: the standard library's, then the rest."""
        names = defaultdict(list)
        for name in sorted(self._used - {"tf"}):
            module, local = self._module_of.get(name, self._home), self._spell(name)
            if module != "builtins" or local != name:
                names[module].append(name if local == name else f"{name} as {local}")
        lines = {module: f"from {module} import {', '.join(found)}" for module, found in sorted(names.items())}
        standard = [lines.pop(module) for module in _STANDARD if module in lines]
        tensorflow = [f"import tensorflow as {self._spell('tf')}"] if "tf" in self._used else []
        return [group for group in (standard, [*tensorflow, *lines.values()]) if group]

    def _literal(self, allowed: Iterable[str | bytes]) -> str:
        return f"{self('Literal')}[{', '.join(map(literal, allowed))}]"

    def _spell(self, name: str) -> str:
        self._used.add(name)
        return "_" + name if name in self._declared else name


class RawHints(Hints):
    """`tf.raw_ops` is stricter than tfinst's builders, and its stubs import nothing of tfinst's."""

    _given: ClassVar = _GIVEN | {"tensor": "TensorProto | str", "func": "RawFunctionLike"}
    _module_of: ClassVar = {name: module for name, module in _MODULE_OF.items() if module != "tfinst.hints"}


def input_kind(op: Op, arg: Arg) -> str:
    """`Bool`, `Str`, `Int` or `Number` for an input that allows only such dtypes; else empty."""
    dtypes = (arg.dtype,) if arg.dtype else op.attr[arg.dtype_attr or arg.dtypes_attr].allowed
    fitting = (kind for kind, pattern in _INPUT_KINDS.items() if all(re.fullmatch(pattern, name) for name in dtypes))
    return next(fitting, "") if dtypes else ""


def _is_enum(attr: Attr) -> bool:
    return attr.item_kind == "string" and bool(attr.allowed)
