"""Which values are tensors, variables, arrays and datasets, as far as names alone tell."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from tfinst.lint._engine.domain import Call, Operator
from tfinst.lint._engine.operators import type_of
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import UNKNOWN, Const, Declared, Object, Trait, Tuple, Value
from tfinst.lint._rules.names import public_name
from tfinst.lint._rules.rule import Rule

MAKES_TENSOR = re.compile(
    r"tensorflow\.(ones|zeros|ones_like|zeros_like|fill|eye|range|linspace|one_hot|random\.(normal|uniform)"
    r"|shape|size|rank|reshape|expand_dims|squeeze|concat|matmul|norm"
    r"|(math\.)?(reduce_(mean|sum|max|min|prod|any|all)|add|subtract|multiply|divide|maximum|minimum"
    r"|abs|square|sqrt|exp|log|pow|sin|cos|tanh|sigmoid|argmax|argmin)"
    r"|nn\.(relu|softmax|l2_loss|\w+_cross_entropy_with_logits))"
    r"|keras\.losses\.(\w+_crossentropy|mean_\w+_error|mse|mae|MSE|MAE)"
)
"""Each gives one tensor, and never one that it was given."""
CONVERTS = re.compile(r"tensorflow\.(constant|convert_to_tensor|cast)")
"""Each gives back a tensor that needs no conversion."""
MAKES_ARRAY = re.compile(r"numpy\.(array|asarray|ones|zeros|full|eye|arange|linspace|random\.randn?)")
MAKES_DATASET = re.compile(
    r"tensorflow\.data\.(\w+Dataset|Dataset\.(from_\w+|range|zip|list_files|counter|random|load|\w+_from_datasets)"
    r"|experimental\.make_\w+_dataset)|keras\.(utils|preprocessing)\.\w+_dataset_from_\w+"
)
KEEPS_DATASET = re.compile(
    r"(padded_|ragged_|un|re)?batch|(flat_)?map|bucket_by_sequence_length|cache|concatenate|enumerate|filter"
    r"|group_by_window|ignore_errors|interleave|prefetch|repeat|scan|shard|shuffle|skip|take(_while)?|window|with_options"
)
_LAYER = re.compile(
    r"keras\.((models\.)?(Model|Sequential|load_model)|applications\.[A-Z]\w+|layers\.(?!Input$|Lambda)[A-Z]\w+)"
)
_LOSS = re.compile(r"keras\.losses\.(\w+Crossentropy|Mean\w+Error|Huber|Hinge|KLDivergence)")


@dataclass(frozen=True, slots=True)
class Kind(Trait):
    name: str
    vouches: ClassVar[bool] = False


TENSOR, VARIABLE, ARRAY, DATASET, LOSS, LAYER = map(Kind, ("tensor", "variable", "array", "dataset", "loss", "layer"))
_BY_CLASS = {"tensorflow.Tensor": TENSOR, "tensorflow.Variable": VARIABLE, "tensorflow.data.Dataset": DATASET}


class Kinds(Rule):
    def call(self, call: Call) -> Value | None:
        if makes_tensor(self.run, call):
            return TENSOR
        if call.name == "tensorflow_datasets.load" and call.is_complete:
            return self._loaded(call)
        if call.receiver:
            return DATASET if is_on_dataset(self.run, call) and KEEPS_DATASET.fullmatch(call.method) else None
        if CONVERTS.fullmatch(public_name(call.name)):
            return TENSOR if call.args and kind_of(self.run, call.args[0]) == TENSOR else None
        # Without arguments, `np.random.rand` gives a float. With `format`, Keras may give a dataset of Grain's.
        is_other = not call.args if call.name.startswith("numpy.") else "format" in call.keywords
        return None if is_other else _made_by(public_name(call.name))

    def operate(self, node: Located, operator: Operator, operands: Sequence[Value]) -> Value | None:
        has_tensor = any(kind_of(self.run, operand) in (TENSOR, VARIABLE) for operand in operands)
        return TENSOR if has_tensor and is_arithmetic(self.run, operator, operands) else None

    def item(self, node: Located, owner: Value, key: Value) -> Value | None:
        return TENSOR if kind_of(self.run, owner) == TENSOR else None

    def _loaded(self, call: Call) -> Value:
        """A dataset for each split that is named, and then what `with_info` asks for."""
        split, with_info = call.keywords.get("split", UNKNOWN), call.keywords.get("with_info", Const(False))
        data: Value = Object.having(DATASET) if type_of(self.run, split) is str else Object()
        if splits := self.run.items(split):
            data = Tuple(tuple(Object.having(DATASET) for _ in splits))
        return (Tuple((data, Object())) if with_info.value else data) if isinstance(with_info, Const) else UNKNOWN


def kind_of(run: Run, value: Value) -> Kind | None:
    record = run.record(value)
    declared = record.trait(Declared)
    return record.trait(Kind) or (
        _BY_CLASS.get(public_name(declared.qualified(declared.hint) or "")) if declared else None
    )


def makes_tensor(run: Run, call: Call) -> bool:
    """Whether its result is a tensor that was not there before."""
    name = public_name(call.name)
    if CONVERTS.fullmatch(name):
        return bool(call.args) and (type_of(run, call.args[0]) is not None or kind_of(run, call.args[0]) == ARRAY)
    return _made_by(name) == TENSOR if name else kind_of(run, call.callee) == LOSS


def is_on_dataset(run: Run, call: Call) -> bool:
    return bool(call.receiver and (kind_of(run, call.receiver) == DATASET or "num_parallel_calls" in call.keywords))


def is_arithmetic(run: Run, operator: Operator, operands: Sequence[Value]) -> bool:
    """Whether it gives a tensor, if one of the operands is one. `%` may format a string, and `+=` extend a list."""
    if isinstance(operator, ast.In | ast.NotIn) or type_of(run, operands[0]) in (list, tuple):
        return False
    if isinstance(operator, ast.Eq | ast.NotEq | ast.Mod):
        return type_of(run, operands[1]) in (int, float)
    return True


@cache
def _made_by(name: str) -> Kind | None:
    patterns = ((MAKES_TENSOR, TENSOR), (MAKES_ARRAY, ARRAY), (MAKES_DATASET, DATASET), (_LOSS, LOSS), (_LAYER, LAYER))
    made = (kind for pattern, kind in patterns if pattern.fullmatch(name))
    return VARIABLE if name == "tensorflow.Variable" else next(made, None)
