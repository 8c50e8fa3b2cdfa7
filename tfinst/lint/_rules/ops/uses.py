"""Finds where code relies on what an op is: its type's name, its attributes, and its inputs and outputs."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tfinst.lint._engine.domain import Call, Harmless, Operator
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.syntax import Located, last_name
from tfinst.lint._engine.values import Const, Key, Method, Object, Step, Trait, Unknown, Value, Via
from tfinst.lint._rules.ops.judge import Judge
from tfinst.lint._rules.ops.origins import Differentiated, Kind, kind_of, kind_of_result
from tfinst.lint._rules.ops.subjects import TYPE_MEMBERS, BeingBuilt, Subject, owner_by, subject
from tfinst.lint._rules.rule import File, Rule

ABOUT_OPS = re.compile(r"\.(?:type|op|get_attr|attr)\b|NodeDef|Operation\(|RegisterGradient")
"""Code with none of these words can know no op's type."""
_OVERWRITING = {"CopyFrom", "MergeFrom", "ParseFromString", "MergeFromString"}
_READING = {"HasField", "SerializeToString", "ByteSize", "consumers", "get_shape", "set_shape"}
_SIDES = ("inputs", "outputs")


class AttrRead(NamedTuple):
    """Noted for each `get_attr`."""

    subject: Subject
    name: str
    may_be_taped: bool


@dataclass(frozen=True, slots=True)
class _AttrValue(Trait):
    """What `get_attr` gave."""

    op: Object
    name: str
    calls: tuple[Located, ...]


class OpUses(Rule):
    needs_every_call = False

    def __init__(self, run: Run, file: File, judge: Judge) -> None:
        super().__init__(run, file)
        self._judge = judge
        self._compared_in_statement: dict[object, set[object]] = defaultdict(set)

    @staticmethod
    def applies_to(file: File) -> bool:
        return bool(ABOUT_OPS.search(file.text))

    def is_fixed(self, owner: Object, step: Step) -> bool:
        if step == "op":
            return kind_of(self.run, owner) is Kind.TENSOR
        return step == "type" or (step in _SIDES and kind_of(self.run, owner) is Kind.OP)

    def attribute(self, node: Located, owner: Value, name: str) -> None:
        if type(owner) is Object:
            self._judge.doubts.note_member(owner, name)

    def call(self, call: Call) -> Value | None:
        callee = call.callee
        if type(callee) is Method and type(callee.owner) is Object:
            self._judge.doubts.note_member(callee.owner, callee.name)
            if callee.name == "get_attr":
                return self._get_attr(call, callee.owner)
            # A graph's list of nodes takes copies.
            if callee.name in _READING or (callee.name in ("append", "extend") and callee.owner.step == "node"):
                return Harmless()
            if callee.name in _OVERWRITING:
                self._judge.assigned_types[callee.owner].add("")
        is_constructor = type(call.node) is ast.Call and last_name(call.node.func) == "NodeDef"
        if (is_constructor or call.method == "add") and kind_of_result(self.run, callee) is Kind.NODE:
            return self._new_node(call)
        return None

    def _get_attr(self, call: Call, op: Object) -> Value | None:
        match list(call.operands()):
            case [Const(str(name))] if name:
                known = subject(self.run, op, Kind.OP)
                self.run.note(call.node, AttrRead(known, name, bool(self.run.trait(op, Differentiated))))
                self.report_later(call.node, partial(self._judge.attr, known, name))
                return _AttrValue(op, name, self.run.frame.calls)
        return None

    def _new_node(self, call: Call) -> Object:
        node = Object(Unknown.having(BeingBuilt(frozenset())), call.callee, Via.CALL)
        if op_type := call.keywords.get("op"):
            self._retype(call.place(None, "op"), node, op_type)
        if not call.is_complete:
            self._judge.assigned_types[node].add("")
        return node

    def assign(self, node: Located, owner: Value, step: Step, value: Value) -> None:
        if not isinstance(owner, Object):
            return
        if isinstance(step, Key):
            self.item(node, owner, step.value if isinstance(step.value, Value) else Unknown())
            return
        self._judge.doubts.note_member(owner, str(step))
        if step == "op" and kind_of(self.run, owner) is not Kind.FOREIGN:
            self._retype(node, owner, value)
        elif step == "type":
            self._judge.assigned_types[owner].add("")

    def _retype(self, at: Located, node: Object, op_type: Value) -> None:
        name = op_type.value if isinstance(op_type, Const) and isinstance(op_type.value, str) else ""
        known = subject(self.run, node, Kind.NODE)
        self._judge.assigned_types[node].add(name)
        if known.types is not None:
            self.run.learn(node, BeingBuilt(known.types))
        if name:
            self.report_later(self._written(at, name), partial(self._judge.type_name, known, name))

    def _written(self, target: Located, text: str) -> Located:
        """The string that is assigned, if it is written there."""
        assignments = (each for each in self.file.outline.statements if isinstance(each, ast.Assign))
        if isinstance(target, ast.Attribute) and self._judge.misspelt(text):
            return next((each.value for each in assignments if target in each.targets), target)
        return target

    def item(self, node: Located, owner: Value, key: Value) -> None:
        match key:
            case Const(int(position)) if op := owner_by(owner, *_SIDES):
                known, side = subject(self.run, op, Kind.OP), _side(owner)
                self.report_later(node, partial(self._judge.slot, known, side, position))
            case Const(str(name)) if name and (node_def := owner_by(owner, "attr")):
                self.report_later(node, partial(self._judge.attr, subject(self.run, node_def, Kind.NODE), name))

    def iterate(self, node: Located, iterable: Value) -> None:
        if isinstance(node, ast.Tuple | ast.List) and (op := owner_by(iterable, *_SIDES)):
            known = subject(self.run, op, Kind.OP)
            self.report_later(node, partial(self._judge.unpacking, known, _side(iterable), node.elts))

    def operate(self, node: Located, operator: Operator, operands: Sequence[Value]) -> None:
        if isinstance(operator, ast.Eq | ast.NotEq):
            for value, other in (operands, operands[::-1]):
                self._compared(node, value, (other,))
        elif isinstance(operator, ast.In | ast.NotIn):
            self._compared(node, operands[0], self.run.contained(operands[1]) or ())

    def _compared(self, node: Located, value: Value, options: Sequence[Value]) -> None:
        constants = [option.value for option in options if isinstance(option, Const)]
        texts = [text for text in constants if isinstance(text, str)]
        if not (constants and isinstance(value, Object)):
            return
        if owner := owner_by(value, *TYPE_MEMBERS):
            known = subject(self.run, owner, TYPE_MEMBERS[str(value.step)])
            literals = {each.value: each for each in ast.walk(node) if isinstance(each, ast.Constant)}
            for text in texts:
                self.report_later(literals.get(text, node), partial(self._judge.type_name, known, text))
        elif read := self._attr_of(value):
            # As in `padding == "SAME" or padding == b"SAME"`.
            beside = self._compared_in_statement[self.run.roots, self.run.steps]
            beside.update(constants)
            if len(texts) == len(options):
                self.report_later(node, partial(self._judge.text, *read, texts, beside))

    def _attr_of(self, value: Object) -> tuple[Subject, str] | None:
        """The op and the attribute's name, for `op.get_attr(name)` and `node.attr[name].s`."""
        if read := self.run.trait(value, _AttrValue):
            # A function that it is handed to may serve other callers with a str.
            is_handed_on = len(self.run.frame.calls) > len(read.calls)
            return None if is_handed_on else (subject(self.run, read.op, Kind.OP), read.name)
        match owner_by(value, "s"):
            case Object(step=Key(Const(str(name))), source=attrs) if node := owner_by(attrs, "attr"):
                return subject(self.run, node, Kind.NODE), name
        return None


def _side(tensors: Value) -> str:
    return "inputs" if owner_by(tensors, "inputs") else "outputs"
