"""Type hints for one stub module, and the imports that they need."""

import re
from collections import defaultdict
from collections.abc import Collection

from tfinst.codegen.text import literal
from tfinst.schema import Arg, Attr, Op

_MODULES = {
    "builtins": "bool bytes float int list property str",
    "collections.abc": "Sequence",
    "typing": "Final Literal final",
    "typing_extensions": "deprecated",
    "tfinst.hints": "Array ArrayLike DTypeLike FloatLike FunctionLike FunctionRef IntLike RawFunctionLike "
    "RawIntTensorLike RawTensorLike ShapeLike TensorProto",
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
# tf.raw_ops is stricter than tfinst's builders.
RAW_ATTR_HINTS = {"tensor": "TensorProto | str", "func": "RawFunctionLike"}


class Hints:
    """Spells hints so that no name declared in the module, such as a member called `bytes`, shadows them."""

    def __init__(self, declared: Collection[str], runtime: str = "") -> None:
        self._declared = declared
        self._runtime = runtime
        self._used: set[str] = set()

    def __call__(self, hint: str) -> str:
        """A hint of the generator's own, as this module must spell it."""
        return re.sub(r"(?<![.\w])(?!None\b)\w+", lambda found: self._spell(found[0]), hint)

    def of_attr(self, attr: Attr) -> str:
        item = self._enum(attr) or self(_ATTR_HINTS[attr.item_kind][0])
        return f"{self('list')}[{item}]" if attr.is_list else item

    def for_attr(self, attr: Attr, *, or_none: bool = False, item_hint: str | None = None) -> str:
        """What may be given for an attribute. An enum takes `bytes` too, which is what `get_attr` returns."""
        enum = self._enum(attr)
        item = f"{enum} | {self('bytes')}" if enum else self(item_hint or _ATTR_HINTS[attr.item_kind][1])
        hint = f"{self('Sequence')}[{item}]" if attr.is_list else item
        return hint + " | None" * (or_none and attr.kind != "shape")

    def for_input(self, op: Op, arg: Arg, alias: str) -> str:
        """What may be given for an input. `alias` has a `{}` where `Int` goes for an integer-only one."""
        dtypes = (arg.dtype,) if arg.dtype else op.attr[arg.dtype_attr or arg.dtypes_attr].allowed
        is_integer = bool(dtypes) and all(re.fullmatch(r"u?int\d+", dtype) for dtype in dtypes)
        item = alias.format("Int" * is_integer)
        return self(f"Sequence[{item}]" if arg.list_attr else item)

    def of_output(self, arg: Arg, item: str) -> str:
        return self(f"list[{item}]" if arg.list_attr else item)

    def imports(self) -> list[list[str]]:
        """Import lines for every hint spelled so far: the standard library's, then the rest."""
        names = defaultdict(list)
        for name in sorted(self._used - {"tf"}):
            module, local = _MODULE_OF.get(name, self._runtime), self._spell(name)
            if module != "builtins" or local != name:
                names[module].append(name if local == name else f"{name} as {local}")
        lines = {module: f"from {module} import {', '.join(found)}" for module, found in sorted(names.items())}
        standard = [lines.pop(module) for module in _STANDARD if module in lines]
        tensorflow = [f"import tensorflow as {self._spell('tf')}"] if "tf" in self._used else []
        return [group for group in (standard, [*tensorflow, *lines.values()]) if group]

    def _enum(self, attr: Attr) -> str:
        if attr.item_kind == "string" and attr.allowed:
            return f"{self('Literal')}[{', '.join(map(literal, attr.allowed))}]"
        return ""

    def _spell(self, name: str) -> str:
        self._used.add(name)
        return "_" + name if name in self._declared else name
