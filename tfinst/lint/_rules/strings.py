"""`op-choice`: a string that TensorFlow or Keras refuses."""

import difflib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from tfinst._choices import LISTS, PARAMETERS
from tfinst.errors import brief
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import Const, Value
from tfinst.lint._rules.names import maker_of, public_name
from tfinst.lint._rules.rule import Rule
from tfinst.schema import catalog
from tfinst.schema.describe import listed

_METHODS = {"compile": "keras.Model.compile", "add_weight": "keras.Layer.add_weight"}
_RAW_OPS = ("tensorflow.raw_ops", "tfinst.raw_ops")
_REGISTERS = re.compile(r"custom_object|CustomObjectScope|register_keras_serializable")
_REGISTER_NOTHING = {
    *("tensorflow", "keras", "tf_keras", "tfinst", "tensorflow_datasets", "numpy", "pandas", "scipy", "sklearn"),
    *("matplotlib", "seaborn", "PIL", "cv2", "tqdm", "IPython", *sys.stdlib_module_names),
}
# How alike two names are, as difflib measures it, if one is a slip for the other, and if it is worth offering.
_SLIP, _NEAR = 0.8, 0.6


class Strings(Rule):
    def call(self, call: Call) -> None:
        name = public_name(call.name).removesuffix(".__init__")
        if name in PARAMETERS:
            self._check_call(call, name, PARAMETERS[name])
        elif call.method in _METHODS:
            self._check_method(
                call, _METHODS[call.method], is_sure=(name or maker_of(call.receiver)).startswith("keras.")
            )
        elif name.startswith(_RAW_OPS):
            self._check_raw_op(call, name.rpartition(".")[2])

    def exports(self, name: str) -> bool:
        return public_name(name) in PARAMETERS

    def _check_call(
        self, call: Call, name: str, parameters: Mapping[str, tuple[int | None, int]], is_sure: bool = True
    ) -> None:
        function = name.rpartition(".")[2]
        for parameter, (position, number) in parameters.items():
            kind, names, also = LISTS[number]
            for text in self._texts(call.argument(position, parameter), is_nested=function == "compile"):
                if text in names or (also and re.fullmatch(also, text)):
                    continue
                place = call.place(position, parameter)
                if not kind:
                    self._refuse(place, function, parameter, text, names)
                elif kind == "dtype" or self._is_nobody_s(text, names, is_sure):
                    raiser = "training" if kind in ("loss", "metric") and function == "compile" else function
                    advice = _offer(text, names) or ("" if kind == "dtype" else f": pass your own {kind} as an object")
                    self.report(place, "op-choice", f"there is no {kind} {brief(text)}, so {raiser} will raise{advice}")

    def _check_method(self, call: Call, name: str, is_sure: bool) -> None:
        """Keywords such as `optimizer` and `loss` tell a model that came from elsewhere."""
        if is_sure or (call.method == "compile" and {"optimizer", "loss"} & call.keywords.keys()):
            self._check_call(call, name, PARAMETERS[name], is_sure)

    def _check_raw_op(self, call: Call, op_type: str) -> None:
        op = catalog.find_definition(op_type)
        for attr in op.attrs if op else ():
            for text in self._texts(call.keywords.get(attr.name)) if attr.kind == "string" and attr.allowed else ():
                if text not in attr.allowed:
                    self._refuse(call.place(None, attr.name), op_type, attr.name, text, attr.allowed)

    def _refuse(self, place: Located, function: str, parameter: str, text: str, names: Sequence[str]) -> None:
        takes = f"{function} takes {listed(map(repr, names))} as its {parameter}"
        self.report(place, "op-choice", f"{takes}, not {brief(text)}, and will raise{_offer(text, names)}")

    def _texts(self, value: Value | None, is_nested: bool = False) -> Iterator[str]:
        """Losses and metrics come in lists and dicts, and in lists of those."""
        pending = [value]
        for each in pending:
            if isinstance(each, Const) and isinstance(each.value, str):
                yield each.value
            elif each and is_nested:
                parts = self.run.items(each) or (self.run.entries(each) or {}).values()
                pending += [part for part in parts if part not in pending]

    def _is_nobody_s(self, text: str, names: Sequence[str], is_sure: bool) -> bool:
        """Users register names of their own, here or in a module that is imported."""
        if ">" in text or (self._registers and self.file.text.count(text) > 1):
            return False
        if is_sure and not (self._registers or self._imports_others):
            return True
        # `lrelu` and `gelu_new` are no slips.
        meant = _nearest(text, names, _SLIP)
        return meant is not None and meant not in text

    @cached_property
    def _registers(self) -> bool:
        return bool(_REGISTERS.search(self.file.text))

    @cached_property
    def _imports_others(self) -> bool:
        return not {name.partition(".")[0] for name in self.file.imports} <= _REGISTER_NOTHING


def _offer(text: str, names: Sequence[str]) -> str:
    return f"; did you mean {meant!r}?" if (meant := _nearest(text, names, _NEAR)) else ""


def _nearest(text: str, names: Sequence[str], cutoff: float) -> str | None:
    """One with the same letters comes first, since difflib thinks little of a swap."""
    by_letters = {_letters(name): name for name in names if text != text.lower() or name == name.lower()}
    if _letters(text) in by_letters:
        return by_letters[_letters(text)]
    by_lower_case = {name.lower(): name for name in names}
    return next(map(by_lower_case.get, difflib.get_close_matches(text.lower(), by_lower_case, 1, cutoff)), None)


def _letters(text: str) -> str:
    return "".join(sorted(filter(str.isalnum, text.lower())))
