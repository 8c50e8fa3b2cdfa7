"""Where TensorFlow traces the file's functions, and `traced-variable`. `traced_values` judges what they do."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from tfinst.lint._engine import syntax
from tfinst.lint._engine.containers import Elements, Entries
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.scopes import Function, Instance, Partial
from tfinst.lint._engine.values import (
    NONE,
    UNKNOWN,
    Const,
    Declared,
    Global,
    Object,
    OfType,
    Trait,
    Tuple,
    Unknown,
    Value,
    Via,
)
from tfinst.lint._rules import kinds
from tfinst.lint._rules.names import public_name, short_name
from tfinst.lint._rules.rule import Rule
from tfinst.lint._rules.traced_values import MAYBE, NEST, TENSOR, TRACED, Trace, Traced, TracedValues, current_trace

CALLBACKS = {
    **dict.fromkeys(("map", "flat_map", "interleave"), (0, "map_func")),
    **dict.fromkeys(("filter", "take_while"), (0, "predicate")),
    "bucket_by_sequence_length": (0, "element_length_func"),
    "group_by_window": (0, "key_func"),
    "reduce": (1, "reduce_func"),
    "scan": (1, "scan_func"),
}
"""By a dataset's method, the argument that it traces."""
MAKES_VARIABLES = re.compile(
    r"(tensorflow|keras)\.Variable|keras\.optimizers\.(Ada\w+|Nadam|RMSprop|SGD)"
    r"|keras\.metrics\.(Mean|Sum|AUC|Precision|Recall|Mean\w+Error|\w*Accuracy|\w+Crossentropy)"
)
HAS_WEIGHTS = re.compile(r"keras\.layers\.(Dense|Conv[123]D(Transpose)?|Embedding|BatchNormalization|GRU|LSTM)")
_OF_PYTHON = {Elements, Entries, Instance, OfType}


@dataclass(frozen=True, slots=True)
class TfFunction(Value):
    """What `tf.function` gives. Without a function, it is the decorator."""

    function: Value | None
    signature: Value
    is_method: ClassVar[bool] = True

    def parts(self) -> Iterable[Value]:
        return (self.function or NONE, self.signature)


@dataclass(frozen=True, slots=True)
class Unbuilt(Trait):
    """A layer that makes its weights when it is first called."""

    trace: Trace


class Tracing(Rule):
    applies_to = staticmethod(TracedValues.applies_to)

    def call(self, call: Call) -> Value | None:
        callee, name = call.callee, public_name(call.name)
        if name == "tensorflow.function" and call.is_complete:
            return self._wrap(call.argument(0, "func"), call.argument(1, "input_signature") or NONE)
        if type(callee) is TfFunction:
            if callee.function is None:
                return self._wrap(call.argument(0, ""), callee.signature)
            return self._call(call._replace(callee=callee.function), callee.signature)
        if call.method in CALLBACKS and kinds.is_on_dataset(self.run, call):
            self._hand_to_dataset(call)
        elif trace := current_trace(self.run):
            return self._check_variables(call, name, trace)
        return None

    def manage(self, node: ast.expr, manager: Value) -> AbstractContextManager[Value] | None:
        maker = manager.source if isinstance(manager, Object) and manager.step is Via.CALL else None
        return self._untraced() if isinstance(maker, Global) and maker.name.endswith(".init_scope") else None

    @contextmanager
    def _untraced(self) -> Iterator[Value]:
        with self.run.within(TRACED, None):
            yield UNKNOWN

    def _wrap(self, callee: Value | None, signature: Value) -> Value | None:
        if callee is None or callee == NONE:
            return TfFunction(None, signature)
        function, names = _open_parameters(callee)
        if function and not self.run.frame.calls:
            self.run.later(function, partial(self._enter, function, names, signature))
        return TfFunction(callee, signature) if function else None

    def _enter(self, function: Function, names: list[str], signature: Value) -> None:
        """As any caller might, at any time, and so on the second trace too."""
        stated = len(self.run.items(signature) or ())
        hints = {each.arg: each.annotation for each in syntax.parameters(function.node)}
        arguments = {}
        for position, name in enumerate(names[1:] if _takes_self(function, names) else names):
            hint = hints[name]
            given = Object.having(Declared(hint, function.scope.qualified)) if hint else Object()
            arguments[name] = self._argument(given, is_stated=position < stated)
        with self.run.within(TRACED, Trace.of(self.run, "a tf.function", is_second=True)):
            self.run.enter(function, arguments)

    def _call(self, call: Call, signature: Value) -> Value:
        has_signature = bool(self.run.items(signature))
        args = tuple(self._argument(each, has_signature) for each in call.args)
        keywords = {name: self._argument(each, False) for name, each in call.keywords.items()}
        result = self._trace("a tf.function", partial(self.run.apply, call._replace(args=args, keywords=keywords)))
        return self._result(result)

    def _hand_to_dataset(self, call: Call) -> None:
        callee = call.argument(*CALLBACKS[call.method]) or UNKNOWN
        inner = callee.function if isinstance(callee, TfFunction) else callee
        function, names = _open_parameters(inner or UNKNOWN)
        if function:
            elements = [Object.having(NEST) for name in names if name not in function.defaults]
            # How many it is given is not known, so a parameter with a default may be either.
            traced = Call(call.node, callee, tuple(elements), {}, has_more_args=len(elements) < len(names))
            self._trace(f"a function that Dataset.{call.method} traces", partial(self.run.apply, traced))

    def _trace(self, what: str, follow: Callable[[], Value]) -> Value:
        """TensorFlow runs the Python once, again if that made a variable, or not at all if it has a trace."""
        run, ends = self.run, []
        for is_second in (False, True):
            ends.append(run.state.copy())
            with run.within(TRACED, trace := Trace.of(run, what, is_second)):
                result = run.particular(follow())
            if not trace.has_made_variables:
                break
        result = run.sketch(result)
        run.merge(*ends, run.state)
        return result

    def _argument(self, value: Value, is_stated: bool) -> Value:
        """Tensors and arrays become traced tensors, as does whatever a signature states."""
        if isinstance(value, Tuple) and not is_stated:
            return Tuple(tuple(self._argument(item, False) for item in value.items))
        kind, traits = kinds.kind_of(self.run, value), self.run.record(value).traits
        if kind in (kinds.TENSOR, kinds.ARRAY):
            return Object(Unknown({**traits, kinds.Kind: kinds.TENSOR, Traced: TENSOR}))
        if is_stated and not kind and Instance not in traits:
            return (
                Object.having(NEST)
                if isinstance(value, Const | Tuple) or traits.keys() & _OF_PYTHON
                else Object(Unknown({**traits, Traced: NEST}))
            )
        if kind or not isinstance(value, Object) or traits.keys() & {Traced, *_OF_PYTHON}:
            return value
        self.run.forget([value])
        return Object(Unknown({**self.run.record(value).traits, Traced: MAYBE}))

    def _result(self, value: Value) -> Value:
        """The caller gets tensors of its own, in place of numbers and arrays too."""
        if isinstance(value, Tuple):
            return Tuple(tuple(map(self._result, value.items)))
        traits = dict(value.description().traits)
        if traits.keys() & _OF_PYTHON or traits.get(kinds.Kind) in (kinds.VARIABLE, kinds.ARRAY):
            return Object()
        if not current_trace(self.run):
            traits.pop(Traced, None)
        return Object(Unknown(traits))

    def _check_variables(self, call: Call, name: str, trace: Trace) -> Value | None:
        if HAS_WEIGHTS.fullmatch(name):
            return Unbuilt(trace)
        is_built = self.run.trait(call.callee, Unbuilt) == Unbuilt(trace)
        if is_built or (MAKES_VARIABLES.fullmatch(name) and not call.method):
            trace.has_made_variables = True
            is_certain = len(self.run.state.conditions) <= trace.conditions and self.run.open_loops == trace.loops
            if trace.is_second and is_certain:
                made = (
                    "this layer is new, and makes its weights" if is_built else f"{short_name(name)} makes a variable"
                )
                message = f"{made} on every trace of {trace.what}, which will raise: make it once, outside"
                self.report(call.node, "traced-variable", message)
        return None


def _open_parameters(callee: Value) -> tuple[Function | None, list[str]]:
    """The file's function that a call leads to, and those of its positional parameters that are not yet bound."""
    function = callee.function if isinstance(callee, Partial) else callee
    function = function.function or UNKNOWN if isinstance(function, TfFunction) else function
    if not isinstance(function, Function):
        return None, []
    names = [parameter.arg for parameter in syntax.positional(function.node)]
    if isinstance(callee, Partial):
        names = [name for name in names[len(callee.args) :] if name not in dict(callee.keywords)]
    return function, names


def _takes_self(function: Function, names: list[str]) -> bool:
    return names[:1] in (["self"], ["cls"]) and function.scope.made is not None
