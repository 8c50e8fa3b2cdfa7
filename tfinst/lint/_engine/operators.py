"""Arithmetic and comparisons."""

import ast
from collections.abc import Sequence

from tfinst.lint._engine import constants, items
from tfinst.lint._engine.containers import MOST_ITEMS, Elements
from tfinst.lint._engine.domain import Operator
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Class, Function, Partial
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import (
    NONE,
    UNKNOWN,
    Const,
    Object,
    OfType,
    Tuple,
    Value,
    Via,
    some,
)


def operate(run: Run, node: Located, sign: Operator, operands: Sequence[Value]) -> Value:
    first = operands[0]
    if result := _on_sequences(run, node, sign, operands) or _on_numbers(run, sign, operands):
        return result
    if isinstance(sign, ast.Mod) and type_of(run, first) is str:
        return some(str)
    answer = run.ask("operate", node, sign, operands, operands=operands)
    if not answer:
        run.forget(operands)
    return run.particular(answer or UNKNOWN, first, Via.OPERATOR)


def compare(run: Run, node: Located, sign: ast.cmpop, left: Value, right: Value) -> Value:
    """It is taken to change neither side."""
    if isinstance(sign, ast.Is | ast.IsNot):
        is_same = _is_same(run, left, right)
        return some(bool) if is_same is None else Const(is_same == isinstance(sign, ast.Is))
    if isinstance(sign, ast.In | ast.NotIn) and (contained := run.contained(right)) is not None:
        right = Tuple(contained)
    if result := _on_numbers(run, sign, (left, right)):
        return result
    return run.particular(run.ask("operate", node, sign, (left, right)) or UNKNOWN, left, Via.OPERATOR)


def type_of(run: Run, value: Value) -> type | None:
    """If it is a constant's type, or a collection's."""
    if isinstance(value, Const | Tuple):
        return type(value.value) if isinstance(value, Const) else tuple
    record = run.record(value)
    if known := record.trait(OfType):
        return known.type
    return elements.kind if (elements := record.trait(Elements)) else None


def _on_numbers(run: Run, sign: Operator, operands: Sequence[Value]) -> Value | None:
    if (known := constants.plain(operands)) is not None:
        return constants.operate(sign, known)
    return constants.operate_on_types(sign, [type_of(run, operand) for operand in operands])


def _on_sequences(run: Run, node: Located, sign: Operator, operands: Sequence[Value]) -> Value | None:
    if len(operands) != 2 or not isinstance(sign, ast.Add | ast.Mult):
        return None
    left, right = operands
    kinds = type_of(run, left), type_of(run, right)
    match sign, kinds, right:
        case ast.Add(), (kind, other), _ if kind in (list, tuple) and other in (list, tuple):
            parts = [items.stream(run, node, left), items.stream(run, node, right)]
        case ast.Mult(), (kind, _), Const(int(count)) if kind in (list, tuple) and count <= MOST_ITEMS:
            parts = [items.stream(run, node, left)] * count
        case _:
            return None
    if kinds[0] is list and isinstance(node, ast.AugAssign):
        run.learn(left, items.joined(run, list, parts))
        return left
    return items.make(run, kinds[0] or list, parts)


def _is_same(run: Run, left: Value, right: Value) -> bool | None:
    if isinstance(left, Object) and left is right:
        return True
    if isinstance(left, Const) and isinstance(right, Const):
        # Equal numbers and strings may be different objects.
        return None if left == right and not isinstance(left.value, bool | None) else left == right
    if NONE in (left, right):
        other = right if left == NONE else left
        traits = run.record(other).traits.values()
        if isinstance(other, Tuple | Function | Class | Partial) or any(trait.rules_out_none for trait in traits):
            return False
    return None
