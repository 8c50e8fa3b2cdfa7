"""`tf.function`: what the function sees of its arguments, and what its caller sees of its result."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import ClassVar

from tfinst.lint._engine import syntax
from tfinst.lint._engine.containers import Entries
from tfinst.lint._engine.domain import Call, Domain
from tfinst.lint._engine.scopes import Function, Instance
from tfinst.lint._engine.values import NONE, UNKNOWN, Global, Object, Tuple, Value
from tfinst.lint._tensors import terms, values
from tfinst.lint._tensors.asker import TRACED, Asker
from tfinst.lint._tensors.terms import Term
from tfinst.lint._tensors.values import Tracked


@dataclass(frozen=True, slots=True)
class Traced(Value):
    function: Value | None
    """None for the decorator that `tf.function(...)` gives."""
    signature: Term
    is_method: ClassVar[bool] = True

    def parts(self) -> Iterable[Value]:
        return [self.function] if self.function else []


class Functions(Domain):
    def __init__(self, asker: Asker) -> None:
        self._asker, self._run = asker, asker.run

    def call(self, call: Call) -> Value | None:
        callee = call.callee
        if not call.is_complete:
            return None
        if values.canonical(call.name) == "tensorflow.function":
            signature = self._asker.term(call.argument(1, "input_signature") or NONE)
            return self._wrapped(call, call.argument(0, "func"), signature)
        if not isinstance(callee, Traced):
            return None
        if callee.function is None:
            return self._wrapped(call, call.argument(0, "func"), callee.signature)
        return self._called(call, callee.function, callee.signature)

    def manage(self, node: ast.expr, manager: Value) -> AbstractContextManager[Value] | None:
        if isinstance(manager, Object) and manager.source == Global("tensorflow.init_scope"):
            return self._untraced()
        return None

    @contextmanager
    def _untraced(self) -> Iterator[Value]:
        with self._run.within(TRACED, False):
            yield UNKNOWN

    def _wrapped(self, call: Call, function: Value | None, signature: Term) -> Value:
        if isinstance(function, Function) and isinstance(signature, list | tuple):
            seen = self._asker.ask(call.node, terms.Call("stand_in.of_spec", (signature,)))
            names = [parameter.arg for parameter in syntax.positional(function.node)]
            if isinstance(seen, list | tuple) and len(seen) == len(
                names := names[isinstance(function.scope.node, ast.ClassDef) :]
            ):
                arguments = {
                    name: values.as_value(self._run, term, call.node.lineno)
                    for name, term in zip(names, seen, strict=True)
                }
                self._run.later(function, lambda: self._enter(function, arguments))
        return Traced(function, signature)

    def _enter(self, function: Function, arguments: dict[str, Value]) -> None:
        with self._run.within(TRACED, True):
            self._run.enter(function, arguments)

    def _called(self, call: Call, function: Value, signature: Term) -> Value | None:
        run, arguments, keywords = self._run, call.args, dict(call.keywords)
        if signature is not None:
            own = arguments[:1] if arguments and run.trait(arguments[0], Instance) else ()
            given = arguments[len(own) :]
            seen = None
            if isinstance(signature, list | tuple) and len(given) == len(signature) and not keywords:
                seen = run.items(self._asker.call(call.node, "stand_in.accept", [signature, *given]))
                seen = seen or run.items(
                    values.as_value(
                        self._run,
                        self._asker.ask(call.node, terms.Call("stand_in.of_spec", (signature,))),
                        call.node.lineno,
                    )
                )
            if seen is None:
                return None
            arguments = (*own, *seen)
        arguments = tuple(values.with_tracked(run, value, _as_argument) for value in arguments)
        keywords = {name: values.with_tracked(run, value, _as_argument) for name, value in keywords.items()}
        if any(each.tensor.kind == "symbolic" for each in values.tracked(run, call.operands())):
            return None
        with run.within(TRACED, True):
            result = run.apply(call._replace(callee=function, args=arguments, keywords=keywords))
        return self._returned(result)

    def _returned(self, result: Value) -> Value:
        """Numbers, arrays and variables come back as tensors."""
        if isinstance(result, Tracked):
            return result if result.tensor.kind == "tensor" else result.changed(kind="tensor")
        if (items := self._run.items(result)) is not None:
            return self._run.collection(tuple if isinstance(result, Tuple) else list, list(map(self._returned, items)))
        if (entries := self._run.entries(result)) is not None:
            return Object.having(Entries({key: self._returned(item) for key, item in entries.items()}))
        self._run.forget([result])
        return result if result == NONE or values.lost([result]) else Object()


def _as_argument(given: Tracked) -> Tracked:
    """A trace serves any values."""
    return given.changed(kind="tensor" if given.tensor.kind == "array" else given.tensor.kind)
