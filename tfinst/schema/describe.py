"""Docstrings made from a definition's facts, for the stubs and for `help()` alike."""

from collections.abc import Iterable, Mapping, Sequence

from tfinst.schema import naming
from tfinst.schema.definition import Arg, Attr, Op
from tfinst.schema.families import FAMILIES

_NOUNS = {"bytes": "byte string", "type": "dtype", "func": "function"}


def of_class(op: Op, family: str) -> str:
    return f"{FAMILIES[family].class_lead} {summary(op)}"


def of_attrs(op: Op) -> str:
    return f"The attributes of `{op.name}`{'' if op.attrs else ': it has none'}."


def of_builder(op: Op, family: str) -> str:
    return f"{FAMILIES[family].builder_lead} {summary(op)}"


def of_parameters(op: Op, family: str) -> dict[str, str]:
    """A line for each parameter of a builder, in order."""
    return {
        **{naming.argument_name(arg.name): of_argument(op, arg) for arg in op.inputs},
        **{naming.attr_parameter(attr.name): of_attr(op, attr) for attr in op.parameters},
        **{name: option.doc for name, option in FAMILIES[family].options.items()},
    }


def args_section(parameters: Mapping[str, str]) -> str:
    lines = [f"    {name}: {text}" for name, text in parameters.items()]
    return "\n".join(["Args:", *lines]) if lines else ""


def summary(op: Op) -> str:
    inputs, outputs = (", ".join(f"`{arg.name}`" for arg in args) for args in (op.inputs, op.outputs))
    return f"`{op.name}`: {inputs or 'no inputs'} -> {outputs or 'no outputs'}."


def of_argument(op: Op, arg: Arg) -> str:
    side, args = ("Input", op.inputs) if arg in op.inputs else ("Output", op.outputs)
    start = _start(args[: args.index(arg)])
    ref = " A ref to a variable." if arg.is_ref else ""
    if not arg.list_attr:
        return f"{side} {start}, {_dtype(op, arg)}.{ref}"
    minimum = op.attr[arg.list_attr].minimum
    length = f"`{arg.length_attr}` tensors" if arg.length_attr else "tensors"
    return (
        f"{side}s from {start}: a list of {length}{f', at least {minimum}' if minimum else ''}, {_dtype(op, arg)}.{ref}"
    )


def of_attr(op: Op, attr: Attr) -> str:
    noun = _NOUNS.get(attr.item_kind, attr.item_kind)
    text = f"A list of {noun}s" if attr.is_list else f"{'An' if noun == 'int' else 'A'} {noun}"
    if attr.minimum and attr.is_list:
        text += f", at least {attr.minimum} long"
    elif attr.minimum is not None and not attr.is_list:
        text += f", at least {attr.minimum}"
    text += _allowed(attr) + "."
    if attr.name in op.structural:
        fixed = [f"`{arg.name}`" for arg in op.inputs + op.outputs if attr.name in arg.attr_names]
        what = "length" if attr.kind == "int" else "dtypes" if attr.is_list else "dtype"
        text += f" The {what} of {listed(fixed, 'and')}."
    return text if attr.is_required else f"{text} Default: {_default(attr, attr.default, attr.is_list)}."


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *first, last = words
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def _start(before: Sequence[Arg]) -> str:
    terms = [arg.length_attr or f"len({arg.dtypes_attr})" for arg in before if arg.list_attr]
    singles = len(before) - len(terms)
    if not terms:
        return str(singles)
    return f"`{' + '.join([*terms, str(singles)] if singles else terms)}`"


def _dtype(op: Op, arg: Arg) -> str:
    if arg.dtype:
        return f"of dtype {arg.dtype}"
    name = arg.dtype_attr or arg.dtypes_attr
    noun = "dtypes" if arg.dtypes_attr else "dtype"
    first = next(other for other in op.inputs + op.outputs if name in (other.dtype_attr, other.dtypes_attr))
    if first != arg:
        return f"of the same {noun} as `{first.name}`"
    return f"of {noun} `{name}`{_allowed(op.attr[name])}"


def _allowed(attr: Attr) -> str:
    return ": " + listed(_default(attr, value, False) for value in attr.allowed) if attr.allowed else ""


def _default(attr: Attr, value: object, is_list: bool) -> str:
    if is_list and isinstance(value, tuple):
        return f"[{', '.join(_default(attr, item, False) for item in value)}]"
    if attr.item_kind == "shape":
        return str(list(value)) if isinstance(value, tuple) else "unknown rank"
    if attr.item_kind == "tensor":
        return "a fixed tensor"
    return str(value) if attr.item_kind == "type" else repr(value)
