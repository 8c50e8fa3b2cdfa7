"""Hooks for the parameters that take one of a few strings."""

import re
from collections.abc import Callable
from functools import partial

from mypy import errorcodes, nodes, types
from mypy.plugin import FunctionSigContext

from tfinst._choices import CHOICES
from tfinst.schema.describe import listed

OP_CHOICE = errorcodes.ErrorCode("op-choice", "Check that TensorFlow takes a string", "tfinst")
_RAW_OP_OR_BUILDER = re.compile(r"_tfinst_raw_ops\.|.+\.(ops|nodes)\._\w+\.\w+$")


def hook_for(fullname: str) -> Callable[[FunctionSigContext], types.FunctionLike] | None:
    if fullname in CHOICES:
        return partial(_check_literals, fullname)
    return _admit_bytes if _RAW_OP_OR_BUILDER.match(fullname) else None


def _check_literals(fullname: str, ctx: FunctionSigContext) -> types.FunctionLike:
    """The stubs accept any `str` there, so that they reject no call that runs."""
    for parameter, arguments in zip(ctx.default_signature.arg_names, ctx.args, strict=True):
        match CHOICES[fullname].get(parameter or ""), arguments:
            case (accepted, ignores_case), [nodes.StrExpr(value=text) as literal]:
                fold = str.lower if ignores_case else str
                if fold(text) not in map(fold, accepted):
                    takes = f"{fullname.rpartition('.')[2]} takes {listed(map(repr, accepted))}"
                    ctx.api.fail(f"{takes} as its {parameter}, not {text!r}", literal, code=OP_CHOICE)
    return ctx.default_signature


def _admit_bytes(ctx: FunctionSigContext) -> types.FunctionLike:
    """These stubs take only the listed literals, but what `get_attr` gives is plain `bytes`, and is passed on."""
    hints = list(ctx.default_signature.arg_types)
    for position, arguments in enumerate(ctx.args):
        if not any(isinstance(argument, nodes.BytesExpr) for argument in arguments):
            options = map(types.get_proper_type, types.flatten_nested_unions([hints[position]]))
            fallbacks = {option.fallback for option in options if isinstance(option, types.LiteralType)}
            if plain := [fallback for fallback in fallbacks if fallback.type.fullname == "builtins.bytes"]:
                hints[position] = types.UnionType([hints[position], *plain])
    return ctx.default_signature.copy_modified(arg_types=hints)
