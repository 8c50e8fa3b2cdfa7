"""Judges each use of an op by the op's definition, and words the findings."""

import ast
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfinst.errors import did_you_mean
from tfinst.lint import spelling, syntax, uses
from tfinst.lint.doubts import Doubts
from tfinst.lint.module import Module
from tfinst.lint.values import Kind, Value
from tfinst.schema import Arg, Attr, Op, catalog

CODES = {
    "op-type": "Check the spelling of an op's name",
    "op-attr": "Check that an op has an attribute",
    "op-index": "Check that an op has an input or output",
    "op-bytes": "Check that a string attribute is compared with bytes",
    "op-gradient": "Check that a gradient function fits its op",
}
_MOST_NAMED = 4


class Finding(NamedTuple):
    """Lines and columns count from 1."""

    line: int
    column: int
    code: str
    message: str


class AttrType(NamedTuple):
    attrs: frozenset[Attr]
    """The attribute in each op that may be there."""
    may_be_taped: bool
    """Whether the op may be the stand-in that a `GradientTape` passes."""


class Checks:
    def __init__(self, module: Module, custom: Mapping[str, Op]) -> None:
        self.findings: set[Finding] = set()
        self.attr_types: dict[tuple[int, str], AttrType | None] = {}
        self._module, self._custom, self._doubts = module, custom, Doubts(module)
        self._gradient_ops: set[Value] = set()

    def judge(self, use: uses.Use) -> None:
        match use:
            case uses.SlotRead():
                self._slot(use)
            case uses.AttrRead():
                self._attr(use)
            case uses.Result():
                self._result(use)
            case uses.Gradient():
                self._gradient(use)
            case uses.TypeName():
                if not self._definition(use.name) and self._doubts.names_an_op_type(use):
                    self._spelling(use.at, use.name)
            case uses.TextComparison():
                self._text(use)
            case uses.Unpacking():
                self._unpacking(use)

    def _report(self, at: syntax.Located, code: str, message: str) -> None:
        # The parser counts columns in bytes.
        before = self._module.lines[at.lineno - 1].encode()[: at.col_offset].decode(errors="ignore")
        self.findings.add(Finding(at.lineno, len(before) + 1, code, message))

    def _definition(self, name: str) -> Op | None:
        return catalog.find_definition(name) or self._custom.get(name)

    def _ops(self, subject: uses.Subject) -> list[Op]:
        """The ops that a subject may be; none if there is any doubt."""
        if subject.types is None:
            return []
        names = subject.types | subject.value.assigned_types
        ops = [op for op in map(self._definition, sorted(names)) if op]
        return ops if len(ops) == len(names) and self._doubts.is_tensorflow_s(subject) else []

    def _spelling(self, at: syntax.Located, name: str) -> None:
        if meant := spelling.near_misses(name, self._custom):
            self._report(at, "op-type", f"there is no op {name!r}; did you mean {' or '.join(map(repr, meant))}?")

    def _attr(self, use: uses.AttrRead) -> None:
        ops = self._ops(use.subject)
        attrs = frozenset(op.attr[use.name] for op in ops if use.name in op.attr)
        if use.subject.role is Kind.OP:
            known = AttrType(attrs, use.subject.value in self._gradient_ops) if attrs else None
            key = use.at.lineno, use.name
            self.attr_types[key] = known if self.attr_types.get(key, known) == known else None
        # TensorFlow and its passes put attributes with an underscore on any op.
        if ops and not attrs and not use.name.startswith("_") and not self._doubts.is_probed(use.subject, use.name):
            names = list(dict.fromkeys(name for op in ops for name in op.attr))
            advice = did_you_mean(use.name, names) or f": it has {', '.join(names) or 'none'}"
            self._report(use.at, "op-attr", f"{_names(ops)} has no attribute {use.name!r}{advice}")

    def _text(self, use: uses.TextComparison) -> None:
        ops = self._ops(use.subject)
        kinds = {op.attr[use.name].kind for op in ops if use.name in op.attr}
        # No attribute of any op is a `str`, so the op's type need not be known.
        is_bytes = bool(kinds & {"string", "bytes"}) if ops else use.subject.value.kind is use.subject.role
        # A dtype does equal its name.
        may_be_dtype = use.subject.role is Kind.OP and ("type" in kinds or (not ops and _names_a_dtype(use.texts)))
        spellings = [text.encode(errors="replace") for text in use.texts]
        if is_bytes and not may_be_dtype and not self._doubts.is_tested(use.subject, *spellings):
            owner = f" of {_names([op for op in ops if use.name in op.attr])}" if ops else ""
            message = f"the attribute {use.name!r}{owner} is bytes, and never equals a str: write {spellings[0]!r}"
            self._report(use.at, "op-bytes", message)

    def _slot(self, use: uses.SlotRead) -> None:
        ops = self._ops(use.subject)
        needed = max(use.position + 1, -use.position)
        if ops and all(_counts(op, use.side)[1] < needed for op in ops):
            self._misfit(use, ops, f"no {use.side[:-1]} {use.position}")

    def _unpacking(self, use: uses.Unpacking) -> None:
        ops = self._ops(use.subject)
        fewest = sum(not isinstance(target, ast.Starred) for target in use.at.elts)
        most = fewest if fewest == len(use.at.elts) else math.inf
        if ops and not any(_fits(op, use.side, fewest, most) for op in ops):
            self._misfit(use, ops, f"no {use.side} that unpack into {_counted(len(use.at.elts), 'target')}")

    def _misfit(self, use: uses.SlotRead | uses.Unpacking, ops: list[Op], lack: str) -> None:
        if not self._doubts.is_probed(use.subject, f".{use.side}"):
            has = ", ".join(f"{position} ({_shown(arg)})" for position, arg in enumerate(_longest(ops, use.side)))
            self._report(use.at, "op-index", f"{_names(ops)} has {lack}: it has {has or 'none'}")

    def _gradient(self, use: uses.Gradient) -> None:
        self._gradient_ops.add(use.op)
        for call in self._module.gradients[use.at]:
            argument = syntax.only_argument(call)
            name = syntax.string(argument)
            if argument is None or name is None or name in self._module.override_names:
                continue
            if not (op := self._definition(name)):
                if spelling.is_camel_case(name):
                    self._spelling(argument, name)
            elif not use.is_wrapped:
                self._parameters(use.at, op)

    def _parameters(self, function: syntax.Function, op: Op) -> None:
        count = len(syntax.parameters(function))
        fewest, most = count - len(function.args.defaults), math.inf if function.args.vararg else count
        if _passes_gradients(op) and not _fits(op, "outputs", fewest - 1, most - 1):
            wanted = ", ".join(map(_shown, op.outputs))
            message = f"the gradient of {op.name} takes the op and a gradient for each output ({wanted})"
            self._report(function, "op-gradient", f"{message}, but this has {_counted(count, 'parameter')}")

    def _result(self, use: uses.Result) -> None:
        ops = self._ops(use.subject)
        misfits = all(_passes_gradients(op) and not _fits(op, "inputs", use.length, use.length) for op in ops)
        if ops and misfits and not self._doubts.is_tested(use.subject, ".inputs"):
            wanted = ", ".join(map(_shown, _longest(ops, "inputs")))
            message = f"the gradient of {_names(ops)} returns a value for each input ({wanted})"
            self._report(use.at, "op-gradient", f"{message}, but this is {_counted(use.length, 'value')}")


def _counts(op: Op, side: str) -> tuple[int, float]:
    """The fewest and the most tensors that an op can have on one side."""
    args: Sequence[Arg] = getattr(op, side)
    fewest = sum(op.attr[arg.list_attr].minimum or 0 if arg.list_attr else 1 for arg in args)
    return fewest, math.inf if any(arg.list_attr for arg in args) else fewest


def _longest(ops: list[Op], side: str) -> tuple[Arg, ...]:
    each: list[tuple[Arg, ...]] = [getattr(op, side) for op in ops]
    return max(each, key=len)


def _fits(op: Op, side: str, fewest: int, most: float) -> bool:
    low, high = _counts(op, side)
    return low <= most and fewest <= high


def _passes_gradients(op: Op) -> bool:
    """Whether TensorFlow can ever call an op's gradient function."""
    return bool(op.inputs) and any(not arg.dtype.startswith(("bool", "int", "uint", "string")) for arg in op.outputs)


def _names_a_dtype(texts: list[str]) -> bool:
    return any(spelling.DTYPE.fullmatch(text) for text in texts)


def _names(ops: list[Op]) -> str:
    names = [op.name for op in ops]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"any of {len(names) - _MOST_NAMED + 1} more"]
    return " or ".join(names)


def _shown(arg: Arg) -> str:
    return f"*{arg.name}" if arg.list_attr else arg.name


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
