"""What a parameter takes, from its name, its default and Keras's description of it. In doubt, anything."""

import inspect
import re

from tfinst.codegen.libraries import keras_names
from tfinst.codegen.stubs.functions import Definition
from tfinst.codegen.stubs.hints import UNKNOWN, Hint

_BY_NAME = {"axis": "Numeric", "data_format": "DataFormat", "name": "str", "seed": "Seed"}
_ENTRY = re.compile(r"^    (\w+): ?(.*(?:\n {5,}.*)*)", re.MULTILINE)
_NUMBER = re.compile(r"(\S+ ){0,3}`?(int|integer|float|number)s?\b", re.IGNORECASE)
_OTHER = re.compile(r"\b(callable|function|dict\w*|str\w*|tensors?|arrays?|instance)\b|[\"']\w+[\"']", re.IGNORECASE)


def of(definition: Definition) -> dict[str, Hint]:
    documented = definition.owner if definition.name == "__init__" else definition.function
    entries = dict(_ENTRY.findall(inspect.getdoc(documented) or ""))
    return {name: _hint(found, entries.get(name, "")) for name, found in definition.signature.parameters.items()}


def _hint(parameter: inspect.Parameter, description: str) -> Hint:
    if isinstance(parameter.default, bool):
        return Hint("BoolLike")
    if parameter.name in _BY_NAME:
        return Hint(_BY_NAME[parameter.name])
    # The other kinds mislead, as in `add_loss(loss)` and `include_optimizer`.
    if (kind := keras_names.kind_of(parameter.name)) in ("activation", "constraint", "initializer", "regularizer"):
        return Hint(f"{kind.title()}Like")
    is_number = isinstance(parameter.default, int | float) or _NUMBER.match(description)
    is_only_that = description and not isinstance(parameter.default, str) and not _OTHER.search(description)
    return Hint("Numeric") if is_number and is_only_that else UNKNOWN
