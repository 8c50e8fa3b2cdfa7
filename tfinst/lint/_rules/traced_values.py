"""`traced-value`: traced code that asks for what only a running tensor has."""

import ast
import re
import sys
from collections.abc import Iterable, Sequence

from tfinst.lint._engine.domain import Call, Operator
from tfinst.lint._engine.operators import type_of
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.syntax import Located, last_name
from tfinst.lint._engine.values import Const, Value
from tfinst.lint._rules import kinds
from tfinst.lint._rules.names import public_name, short_name
from tfinst.lint._rules.rule import File, Rule
from tfinst.lint._rules.tracing import MAYBE, NEST, TENSOR, Traced, current_trace

NEEDS_VALUE = re.compile(
    r"numpy\.(array|asarray|float(32|64)|int(32|64)|copy|zeros|ones|arange|zeros_like|ones_like"
    r"|abs|exp|log|log1p|sqrt|square|power|sin|cos|tanh|floor|ceil|round|clip|maximum|minimum|isnan|where"
    r"|sum|mean|std|var|median|prod|max|min|argmax|argmin|argsort|sort|unique|any|all|dot|matmul|linalg\.norm"
    r"|reshape|transpose|expand_dims|squeeze|stack|concatenate|load)"
    r"|math\.(ceil|cos|exp|floor|isnan|log|pow|sin|sqrt)|os\.path\.(basename|dirname|exists|join|split|splitext)"
    r"|builtins\.open|cv2\.(imread|resize|cvtColor)|PIL\.Image\.(open|fromarray)"
)
_GIVES_TENSORS = re.compile(
    r"tensorflow\.((math|nn|image|strings|signal)\.[a-z]\w*|io\.(read_file|decode_\w+|parse_\w+)"
    r"|py_function|numpy_function|split|stack|unstack|gather|where|transpose|tile|pad)"
)
_GIVES_PYTHON = ("numpy", *sys.stdlib_module_names)
_REDUCTIONS = {"max": "reduce_max", "min": "reduce_min", "sum": "reduce_sum", "any": "reduce_any", "all": "reduce_all"}
# AutoGraph has its own, which give a tensor for a tensor.
_CONVERTED = ("abs", "float", "int", "range")


class TracedValues(Rule):
    def __init__(self, run: Run, file: File) -> None:
        super().__init__(run, file)
        self._asserted = {each.test for each in file.outline.statements if isinstance(each, ast.Assert)}
        self._on_numbers: set[ast.expr] = set()
        """The tests that cannot be there to tell traced calls from others."""

    def call(self, call: Call) -> Value | None:
        if not current_trace(self.run):
            return None
        name, level = public_name(call.name), self._level(call.operands())
        if name in ("tensorflow.executing_eagerly", "tensorflow.inside_function"):
            return Const(name == "tensorflow.inside_function")
        if call.receiver and not name:
            return self._method(call, call.receiver, level)
        if NEEDS_VALUE.fullmatch(name) and self._level(call.args) >= NEST.level:
            self._report(call.node, f"{short_name(name)} needs a value", "use TensorFlow's own op, or tf.py_function")
        if name.startswith("builtins."):
            return self._builtin(call, name.removeprefix("builtins."), level)
        if kinds.makes_tensor(self.run, call) or (kinds.CONVERTS.fullmatch(name) and self._level(call.args[:1])):
            return TENSOR
        if level and (_GIVES_TENSORS.fullmatch(name) or kinds.kind_of(self.run, call.callee) == kinds.LAYER):
            return NEST
        return MAYBE if level and name.partition(".")[0] not in _GIVES_PYTHON else None

    def operate(self, node: Located, operator: Operator, operands: Sequence[Value]) -> Value | None:
        if not (current_trace(self.run) and kinds.is_arithmetic(self.run, operator, operands)):
            return None
        if any(kinds.kind_of(self.run, each) in (kinds.TENSOR, kinds.VARIABLE) for each in operands):
            return TENSOR
        return Traced(level) if (level := self._level(operands)) else None

    def item(self, node: Located, owner: Value, key: Value) -> Value | None:
        return self.run.trait(owner, Traced)

    def iterate(self, node: Located, iterable: Value) -> Value | None:
        if not current_trace(self.run):
            return None
        if kinds.kind_of(self.run, iterable) == kinds.DATASET:
            return NEST
        traced = self.run.trait(iterable, Traced)
        if traced == TENSOR and isinstance(node, ast.Tuple | ast.List | ast.Starred):
            self._report(node, "a tensor cannot be unpacked", "use tf.unstack, or index it")
        elif traced == TENSOR and not isinstance(node, ast.For) and last_name(getattr(node, "func", node)) != "sorted":
            self._report(node, "only a `for` statement can iterate over a tensor", "use one, or tf.unstack")
        # A dict gives its keys.
        return MAYBE if traced == NEST and not isinstance(node, ast.Tuple) else traced

    def truth(self, node: ast.expr, value: Value) -> None:
        level = self._level([value]) if current_trace(self.run) else 0
        if level == TENSOR.level or (level and isinstance(node, ast.Compare)):
            self._on_numbers.add(node)
            if node in self._asserted and level >= NEST.level:
                self._report(node, "assert needs a value", "use tf.debugging.Assert")

    def _method(self, call: Call, owner: Value, level: int) -> Value | None:
        own = self._level([owner])
        if own and call.method == "numpy":
            self._report(call.node, "a tensor has no .numpy()", "return the tensor, or use tf.print or tf.py_function")
        elif own >= NEST.level and call.method in ("decode", "item", "split", "tolist"):
            self._report(call.node, f"a tensor has no .{call.method}()", "use TensorFlow's own op, or tf.py_function")
        elif (own or level) and type_of(self.run, owner) is None and not self.run.is_collection(owner):
            return MAYBE
        return None

    def _builtin(self, call: Call, name: str, level: int) -> Value | None:
        if name == "bool" and level == TENSOR.level:
            self._report(call.node, "bool needs a value", "use an `if` statement, or tf.cast")
        if name == "format" and len(call.args) == 2 and call.args[1] != Const("") and level >= NEST.level:
            self._report(call.node, "a format needs a value", "use tf.print")
        if name in _CONVERTED and level:
            return Traced(level) if name != "range" or level == TENSOR.level else None
        if name in _REDUCTIONS and call.args and not call.keywords:
            compared = self.run.items(call.args[0]) or () if len(call.args) == 1 else call.args
            if len(call.args) == 1 and level == TENSOR.level:
                self._report(call.node, f"Python's {name} cannot iterate over a tensor", f"use tf.{_REDUCTIONS[name]}")
            elif name in ("max", "min") and len(compared) > 1 and self._level(compared) >= NEST.level:
                self._report(call.node, f"Python's {name} cannot compare tensors", f"use tf.{name}imum")
        return None

    def _level(self, values: Iterable[Value], is_deep: bool = True) -> int:
        """The highest among them and the items of their lists; 0 if none is traced. A variable has no value either."""
        highest = 0
        for value in values:
            if traced := self.run.trait(value, Traced):
                highest = max(highest, traced.level)
            elif self.run.trait(value, kinds.Kind) == kinds.VARIABLE:
                highest = max(highest, NEST.level)
            elif is_deep and (items := self.run.items(value)):
                highest = max(highest, min(self._level(items, is_deep=False), NEST.level))
        return highest

    def _report(self, node: Located, problem: str, advice: str) -> None:
        trace = current_trace(self.run)
        if trace and all(getattr(test, "operand", test) in self._on_numbers for test in trace.tests(self.run)):
            self.report(node, "traced-value", f"in {trace.what}, {problem}, so this will raise: {advice}")
