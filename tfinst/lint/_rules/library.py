"""What TensorFlow, Keras and NumPy do not do: change the lists that they are given, or swallow an exception."""

import ast
import re
from contextlib import AbstractContextManager, nullcontext

from tfinst.lint._engine.domain import Call, Harmless
from tfinst.lint._engine.values import UNKNOWN, Method, Object, Value, Via
from tfinst.lint._rules.names import maker_of
from tfinst.lint._rules.rule import Rule, may_be_tensorflow_s

_PUBLIC = ("tensorflow.", "keras.", "tf_keras.", "numpy.")
_CHANGING = re.compile(r"tensorflow\.(python|tools)\.|keras\.src\.|numpy\.random\.shuffle")
# Of a base class. They run none of the subclass's code.
_INHERITED = {"__init__", "add_loss", "add_metric", "add_weight", "build", "compile", "get_config", "summary"}
# Of a graph, a session, a strategy, a summary writer or a tape.
_MANAGER_METHODS = {
    "as_default",
    "colocate_with",
    "control_dependencies",
    "device",
    "gradient_override_map",
    "name_scope",
    "scope",
    "stop_recording",
}
_HARMLESS = Harmless()


class Library(Rule):
    needs_every_call = False

    def call(self, call: Call) -> Value | None:
        name = call.name
        is_public = name.startswith(_PUBLIC) and not _CHANGING.match(name)
        return _HARMLESS if is_public and (not call.method or call.method in _INHERITED) else None

    def manage(self, node: ast.expr, manager: Value) -> AbstractContextManager[Value] | None:
        if name := maker_of(manager):
            is_ours = may_be_tensorflow_s(name) or name.startswith(_PUBLIC)
            is_known = "test" not in name if is_ours else name.rpartition(".")[2] in _MANAGER_METHODS
        else:
            maker = manager.source if isinstance(manager, Object) and manager.step is Via.CALL else None
            is_known = isinstance(maker, Method) and maker.name in _MANAGER_METHODS
        return nullcontext(UNKNOWN) if is_known else None
