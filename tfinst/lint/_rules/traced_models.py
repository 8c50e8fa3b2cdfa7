"""`fit`, `evaluate` and `predict` trace the steps of the file's own model, or else its `call`."""

import re
from dataclasses import dataclass
from functools import partial

from tfinst.lint._engine import members
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.scopes import Partial
from tfinst.lint._engine.values import Object, Trait
from tfinst.lint._rules.names import public_name
from tfinst.lint._rules.rule import File, Rule
from tfinst.lint._rules.tracing import NEST, Tracing, follow_traced

_STEPS = {"fit": "train_step", "evaluate": "test_step", "predict": "predict_step"}
# Keras runs the steps eagerly if it is told to, and on PyTorch.
_EAGER = re.compile(r"run_eagerly|dynamic\s*=|torch|jax")


@dataclass(frozen=True, slots=True)
class Compiled(Trait):
    """By this file, which does not ask for `run_eagerly`."""


class TracedModels(Rule):
    @staticmethod
    def applies_to(file: File) -> bool:
        return file.imports_tensorflow and Tracing.applies_to(file) and not _EAGER.search(file.text)

    def call(self, call: Call) -> None:
        run, model = self.run, call.receiver
        if not (model and public_name(call.name).startswith("keras.")):
            return
        if call.method == "compile" and call.is_complete:
            run.learn(model, Compiled())
        elif call.method in _STEPS and run.trait(model, Compiled):
            run.forget([model])  # Keras builds it.
            methods = (members.method(run, call.node, model, name) for name in (_STEPS[call.method], "call"))
            if own := next((method for method in methods if isinstance(method, Partial)), None):
                step = Call(call.node, own, (Object.having(NEST),), {}, has_more_keywords=True)
                follow_traced(run, f"a model that {call.method} traces", partial(run.apply, step))
