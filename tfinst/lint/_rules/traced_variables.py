"""`traced-variable`: a variable that the second trace makes too."""

import re
from dataclasses import dataclass

from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.values import Trait, Value
from tfinst.lint._rules.names import public_name, short_name
from tfinst.lint._rules.rule import Rule
from tfinst.lint._rules.tracing import Trace, current_trace

MAKES_VARIABLES = re.compile(
    r"(tensorflow|keras)\.Variable|keras\.optimizers\.(Ada\w+|Nadam|RMSprop|SGD)"
    r"|keras\.metrics\.(Mean|Sum|AUC|Precision|Recall|Mean\w+Error|\w*Accuracy|\w+Crossentropy)"
)
HAS_WEIGHTS = re.compile(r"keras\.layers\.(Dense|Conv[123]D(Transpose)?|Embedding|BatchNormalization|GRU|LSTM)")


@dataclass(frozen=True, slots=True)
class Unbuilt(Trait):
    """A layer that was made in this trace, and makes its weights when it is first called."""

    trace: Trace


class TracedVariables(Rule):
    def call(self, call: Call) -> Value | None:
        if not (trace := current_trace(self.run)):
            return None
        name = public_name(call.name)
        if MAKES_VARIABLES.fullmatch(name):
            self._check(call, trace, f"{short_name(name)} makes a variable")
        elif self.run.trait(call.callee, Unbuilt) == Unbuilt(trace):
            self._check(call, trace, "this layer is new, and makes its weights")
        return Unbuilt(trace) if HAS_WEIGHTS.fullmatch(name) else None

    def _check(self, call: Call, trace: Trace, subject: str) -> None:
        trace.has_made_variables = True
        if trace.is_second and not trace.tests(self.run) and self.run.open_loops == trace.loops:
            message = f"{subject} on every trace of {trace.what}, which will raise: make it once, outside"
            self.report(call.node, "traced-variable", message)
