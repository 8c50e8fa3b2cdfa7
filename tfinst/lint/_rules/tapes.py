"""`tape-reused`, `tape-target` and `tape-source`: what a `GradientTape` cannot give."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import ClassVar

from tfinst.lint._engine.domain import Call, Harmless, Operator
from tfinst.lint._engine.operators import type_of
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import NONE, UNKNOWN, Const, Object, Trait, Value
from tfinst.lint._rules import kinds
from tfinst.lint._rules.names import public_name
from tfinst.lint._rules.rule import File, Rule

_TAPES = ("tensorflow.GradientTape", "tensorflow.autodiff.GradientTape")
_QUESTIONS = ("gradient", "jacobian", "batch_jacobian")
_CONSTANTS = ("constant", "convert_to_tensor", "cast", "ones", "zeros", "eye", "fill", "range", "normal", "uniform")
_RECORDING = "tapes"


@dataclass(frozen=True, slots=True)
class Tape(Trait):
    """Tapes and tensors are told apart by where they were made, which is the same on each pass of a loop."""

    origin: Located
    is_for_one_use: bool
    used_at: Located | None = None
    watched: frozenset[Located] | None = frozenset()
    """None if it may watch any tensor."""

    def join(self, other: Value) -> Value:
        if not isinstance(other, Tape) or (other.origin, other.is_for_one_use) != (self.origin, self.is_for_one_use):
            return UNKNOWN
        watched = None if self.watched is None or other.watched is None else self.watched | other.watched
        return replace(self, used_at=other.used_at and self.used_at, watched=watched)

    def lasting(self) -> None:
        return None


@dataclass(frozen=True, slots=True)
class Computed(Trait):
    """A tensor that is no variable, made at one of `origins`, and recorded by none but these `tapes`."""

    origins: frozenset[Located]
    tapes: frozenset[Located]
    vouches: ClassVar[bool] = False

    def join(self, other: Value) -> Value:
        return (
            Computed(self.origins | other.origins, self.tapes | other.tapes) if isinstance(other, Computed) else UNKNOWN
        )


class Tapes(Rule):
    @staticmethod
    def applies_to(file: File) -> bool:
        return "GradientTape" in file.text

    def __init__(self, run: Run, file: File) -> None:
        super().__init__(run, file)
        self._so_far: frozenset[Located] = frozenset()

    def call(self, call: Call) -> Value | None:
        name = public_name(call.name)
        if name in _TAPES:
            persistent = call.argument(0, "persistent") or (Const(False) if call.is_complete else UNKNOWN)
            self._so_far |= {call.node}
            return Tape(call.node, is_for_one_use=persistent == Const(False))
        if call.receiver and (tape := self.run.trait(call.receiver, Tape)):
            return self._use(call, call.receiver, tape)
        if not kinds.makes_tensor(self.run, call):
            return self._converted(call) if kinds.CONVERTS.fullmatch(name) and call.args else None
        is_constant = name.rpartition(".")[2] in _CONSTANTS and all(map(self._is_plain, call.operands()))
        return Computed(frozenset([call.node]), frozenset()) if is_constant else self._computed(call.node)

    def operate(self, node: Located, operator: Operator, operands: Sequence[Value]) -> Value | None:
        if isinstance(operator, ast.cmpop | ast.UAdd) or not kinds.is_arithmetic(self.run, operator, operands):
            return None
        if any(self.run.trait(each, Computed) or kinds.kind_of(self.run, each) == kinds.VARIABLE for each in operands):
            return self._computed(node)
        # What a tape is asked about is a tensor, or a list of them, which can be added to and repeated.
        is_scaled = isinstance(operator, ast.Div | ast.Pow | ast.USub) or float in (
            type_of(self.run, each) for each in operands
        )
        return self._computed(node) if is_scaled else None

    def attribute(self, node: Located, owner: Value, name: str) -> None:
        if self.run.trait(owner, Tape):
            self.run.forget([owner])  # Its method may be called at any time.

    def manage(self, node: ast.expr, manager: Value) -> AbstractContextManager[Value] | None:
        tape = self.run.trait(manager, Tape)
        return self._recording(manager, tape) if tape else None

    @contextmanager
    def _recording(self, manager: Value, tape: Tape) -> Iterator[Value]:
        # One that was used up starts afresh.
        self.run.learn(manager, replace(tape, used_at=None))
        with self.run.within(_RECORDING, self._recorders() | {tape.origin}):
            yield manager

    def _recorders(self) -> frozenset[Located]:
        return self.run.context.get(_RECORDING, frozenset())  # type: ignore[return-value]

    def _computed(self, node: Located) -> Computed:
        return Computed(frozenset([node]), self._recorders())

    def _converted(self, call: Call) -> Value | None:
        """It may be the very tensor that was given, which any tape that exists may have recorded."""
        given = self.run.trait(call.args[0], Computed)
        return given.join(self._computed(call.node)) if given else Computed(frozenset([call.node]), self._so_far)

    def _is_plain(self, value: Value) -> bool:
        """Whether it surely holds no tensor."""
        if (items := self.run.items(value)) is not None:
            return all(type_of(self.run, item) is not None and self._is_plain(item) for item in items)
        return not isinstance(value, Object) or kinds.kind_of(self.run, value) == kinds.ARRAY

    def _use(self, call: Call, owner: Value, tape: Tape) -> Value | None:
        if call.method == "watch":
            self.run.learn(owner, replace(tape, watched=self._with(tape.watched, call.argument(0, "tensor"))))
        elif call.method in _QUESTIONS:
            self._check(call, tape)
            self.run.learn(owner, replace(tape, used_at=tape.used_at or call.node))
        elif call.method not in ("stop_recording", "watched_variables"):
            return None
        return NONE if call.method == "watch" else Harmless()

    def _with(self, watched: frozenset[Located] | None, value: Value | None) -> frozenset[Located] | None:
        tensors = [each for each in self._flat(value) if kinds.kind_of(self.run, each) != kinds.VARIABLE]
        known = [computed.origins for each in tensors if (computed := self.run.trait(each, Computed))]
        return watched.union(*known) if watched is not None and len(known) == len(tensors) else None

    def _flat(self, value: Value | None) -> Sequence[Value]:
        entries = self.run.entries(value or UNKNOWN)
        return list(entries.values()) if entries else self.run.items(value or UNKNOWN) or [value or UNKNOWN]

    def _check(self, call: Call, tape: Tape) -> None:
        if tape.is_for_one_use and tape.used_at:
            message = f"this tape was used up on {self.file.where(tape.used_at)}, so {call.method} will raise"
            self.report(call.node, "tape-reused", f"{message}: make it with persistent=True")
            return
        if "unconnected_gradients" in call.keywords or len(call.args) > 2 or not call.is_complete:
            return
        keyword = "source" if call.method == "batch_jacobian" else "sources"
        target = self.run.trait(call.argument(0, "target") or UNKNOWN, Computed)
        sources = [found for each in self._flat(call.argument(1, keyword)) if (found := self.run.trait(each, Computed))]
        # The gradient of a tensor for itself needs no record.
        if target and any(target.origins & source.origins for source in sources):
            return
        if target and tape.origin not in target.tapes:
            message = f"the target was worked out on {self._where(target)}, outside the tape's block"
            advice = "its gradients will be None: move that into the `with`"
            self.report(call.place(0, "target"), "tape-target", f"{message}, so {advice}", raises=False)
        for source in sources:
            if tape.watched is not None and tape.origin not in source.tapes and not source.origins & tape.watched:
                message = f"the tensor from {self._where(source)} is no variable and was never watched"
                advice = "its gradient will be None: call tape.watch on it, or make it a tf.Variable"
                self.report(call.place(1, keyword), "tape-source", f"{message}, so {advice}", raises=False)

    def _where(self, tensor: Computed) -> str:
        return self.file.where(min(tensor.origins, key=lambda node: node.lineno))
