"""Follows the file's functions where TensorFlow traces them. `traced_values` and `traced_variables` judge them."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, cast

from tfinst.lint._engine import members, syntax
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Function, Instance, Partial
from tfinst.lint._engine.values import NONE, UNKNOWN, Declared, Object, Trait, Tuple, Unknown, Value
from tfinst.lint._rules import kinds
from tfinst.lint._rules.names import maker_of, public_name
from tfinst.lint._rules.rule import File, Rule

OF_DATASETS = {
    **dict.fromkeys(("map", "flat_map", "interleave"), (0, "map_func")),
    **dict.fromkeys(("filter", "take_while"), (0, "predicate")),
    "bucket_by_sequence_length": (0, "element_length_func"),
    "group_by_window": (0, "key_func"),
    "reduce": (1, "reduce_func"),
    "scan": (1, "scan_func"),
}
"""By method, the argument that it traces."""
# Outside a trace, these call their functions eagerly.
_OF_CONTROL_FLOW = {
    "tensorflow.cond": ((1, "true_fn"), (2, "false_fn")),
    "tensorflow.map_fn": ((0, "fn"),),
    "tensorflow.while_loop": ((0, "cond"), (1, "body")),
}
_CLUE = re.compile(r"(?:\.|import[\w, (]*)function\b|Dataset|_dataset|num_parallel_calls|Model\)")
# With these, functions run eagerly, or NumPy hands its work to a tensor's methods.
_SWITCHES = re.compile(r"run_functions_eagerly|enable_debug_mode|enable_numpy_behavior")


@dataclass(frozen=True, slots=True)
class Traced(Trait):
    """Its level says how much is known."""

    level: int
    vouches: ClassVar[bool] = False
    rules_out_none: ClassVar[bool] = False

    def join(self, other: Value) -> Value:
        return Traced(min(self.level, other.level)) if isinstance(other, Traced) else UNKNOWN


MAYBE = Traced(1)
"""Any tensor in it is traced, but it may be a Python value."""
NEST = Traced(2)
"""A traced tensor, or a tuple or dict of them."""
TENSOR = Traced(3)


@dataclass(eq=False)
class Trace:
    what: str
    is_second: bool
    conditions: int
    """With `loops`, how many the code was under when the trace began."""
    loops: int
    has_made_variables: bool = False

    def tests(self, run: Run) -> list[ast.expr]:
        """The undecided ones on the way from its start to here."""
        return [test for test, _ in run.state.conditions[self.conditions :]]


@dataclass(frozen=True, slots=True)
class TfFunction(Value):
    """What `tf.function` gives. Without a function, it is the decorator."""

    function: Value | None
    signature: tuple[Traced, ...]
    is_method: ClassVar[bool] = True

    def parts(self) -> Iterable[Value]:
        return (self.function or NONE,)


def current_trace(run: Run) -> Trace | None:
    return cast(Trace | None, run.context.get(Trace))


def follow_traced(run: Run, what: str, follow: Callable[[], Value]) -> Value:
    """TensorFlow runs the Python once, again if that made a variable, or not at all if it has a trace."""
    ends = []
    for is_second in (False, True):
        ends.append(run.state.copy())
        with _within(run, trace := _start(run, what, is_second)):
            result = run.sketch(follow())
        if not trace.has_made_variables:
            break
    run.merge(*ends, run.state)
    return result


class Tracing(Rule):
    @staticmethod
    def applies_to(file: File) -> bool:
        return bool(_CLUE.search(file.text)) and not _SWITCHES.search(file.text)

    def call(self, call: Call) -> Value | None:
        callee, name = call.callee, public_name(call.name)
        if name == "tensorflow.function" and call.is_complete:
            specs = self.run.items(call.argument(1, "input_signature") or NONE) or ()
            signature = tuple(TENSOR if maker_of(spec) == "tensorflow.TensorSpec" else NEST for spec in specs)
            return self._wrap(call.argument(0, "func"), signature)
        if type(callee) is TfFunction:
            if callee.function is None:
                return self._wrap(call.argument(0, "func"), callee.signature)
            return self._call(call._replace(callee=callee.function), callee.signature)
        if call.method in OF_DATASETS and kinds.is_on_dataset(self.run, call):
            if follow := self._callback(call, *OF_DATASETS[call.method]):
                follow_traced(self.run, f"a function that Dataset.{call.method} traces", follow)
        elif current_trace(self.run):
            for follow in (
                self._layer_call(call),
                *(self._callback(call, *at) for at in _OF_CONTROL_FLOW.get(name, ())),
            ):
                if follow:
                    before = self.run.state.copy()
                    follow()
                    self.run.merge(before, self.run.state)
        return None

    def manage(self, node: ast.expr, manager: Value) -> AbstractContextManager[Value] | None:
        return _within(self.run, None) if maker_of(manager).endswith(".init_scope") else None

    def _wrap(self, callee: Value | None, signature: tuple[Traced, ...]) -> Value | None:
        if callee is None or callee == NONE:
            return TfFunction(None, signature)
        function, open_ones = _open_parameters(callee)
        if function and not self.run.frame.calls:
            self.run.later(function, partial(self._enter, function, open_ones, signature))
        return TfFunction(callee, signature) if function else None

    def _enter(self, function: Function, parameters: list[ast.arg], signature: Sequence[Traced]) -> None:
        """As any caller might, at any time, and so on the second trace too."""
        stated, arguments = iter(signature), {}
        for each in (each for each in parameters if each.arg not in ("self", "cls")):
            given = Object.having(Declared(each.annotation, function.scope.qualified)) if each.annotation else Object()
            arguments[each.arg] = self._argument(given, next(stated, None))
        with _within(self.run, _start(self.run, "a tf.function", is_second=True)):
            self.run.enter(function, arguments)

    def _call(self, call: Call, signature: Sequence[Traced]) -> Value:
        stated = iter(signature)
        args = tuple(
            each if self.run.trait(each, Instance) else self._argument(each, next(stated, None)) for each in call.args
        )
        keywords = {name: self._argument(each) for name, each in call.keywords.items()}
        result = follow_traced(
            self.run, "a tf.function", partial(self.run.apply, call._replace(args=args, keywords=keywords))
        )
        return self._result(result)

    def _callback(self, call: Call, position: int, keyword: str) -> Callable[[], Value] | None:
        callee = call.argument(position, keyword) or UNKNOWN
        function, parameters = _open_parameters(callee)
        if not function:
            return None
        # How many it is given is not known, so a parameter with a default may be either.
        args = tuple(Object.having(NEST) for each in parameters if each.arg not in function.defaults)
        return partial(self.run.apply, Call(call.node, callee, args, {}, has_more_args=len(args) < len(parameters)))

    def _layer_call(self, call: Call) -> Callable[[], Value] | None:
        """Keras builds the file's own layer or model, and adds `training` and `mask` to the arguments."""
        if not (call.method == "__call__" and call.receiver and public_name(call.name).startswith("keras.")):
            return None
        self.run.forget([call.receiver])
        method = members.method(self.run, call.node, call.receiver, "call")
        inner = call._replace(callee=method, has_more_keywords=True)
        return partial(self.run.apply, inner) if isinstance(method, Partial) else None

    def _argument(self, value: Value, stated: Traced | None = None) -> Value:
        """Tensors and arrays become traced tensors, as does whatever a signature states."""
        traits = self.run.record(value).traits
        if kinds.kind_of(self.run, value) in (kinds.TENSOR, kinds.ARRAY):
            return Object(Unknown({**traits, kinds.Kind: kinds.TENSOR, Traced: TENSOR}))
        if stated:
            return Object.having(stated)
        if isinstance(value, Tuple):
            return Tuple(tuple(map(self._argument, value.items)))
        if isinstance(value, Object) and traits.keys() <= {Declared}:
            self.run.forget([value])
            return Object(Unknown({**traits, Traced: MAYBE}))
        return value

    def _result(self, value: Value) -> Value:
        """The caller gets tensors of its own, in place of numbers and arrays too."""
        if isinstance(value, Tuple):
            return Tuple(tuple(map(self._result, value.items)))
        traced = value.description().trait(Traced)
        if traced and current_trace(self.run):
            return Object.having(traced)
        return Object.having(kinds.TENSOR) if traced == TENSOR else Object()


def _start(run: Run, what: str, is_second: bool) -> Trace:
    return Trace(what, is_second, len(run.state.conditions), run.open_loops)


@contextmanager
def _within(run: Run, trace: Trace | None) -> Iterator[Value]:
    with run.within(Trace, trace):
        yield UNKNOWN


def _open_parameters(callee: Value) -> tuple[Function | None, list[ast.arg]]:
    """The file's function that a call leads to, and those of its positional parameters that are not yet bound."""
    if isinstance(callee, Partial):
        function, parameters = _open_parameters(callee.function)
        return function, [each for each in parameters[len(callee.args) :] if each.arg not in dict(callee.keywords)]
    if isinstance(callee, TfFunction):
        return _open_parameters(callee.function or UNKNOWN)
    return (callee, syntax.positional(callee.node)) if isinstance(callee, Function) else (None, [])
