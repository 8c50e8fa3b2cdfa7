"""What the generator is given: checked definitions, each with its topic and, on request, its prose."""

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf
from tensorflow.core.framework.op_def_pb2 import OpDef

from tfinst import _tensorflow
from tfinst._binding import protos, values
from tfinst.errors import GenerateError
from tfinst.schema import Op, naming

# The patterns of TensorFlow's own op_def_util.cc and op_def_builder.cc, with capitals let into argument names.
_OP_NAME = re.compile(r"_+[A-Za-z][A-Za-z0-9_]*|[A-Z][A-Za-z0-9_]*(>[A-Z][A-Za-z0-9_]*)*")
_MEMBER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")

# The string attributes of TensorFlow's own ops that hold serialized data.
_BINARY_ATTRS = (
    *("backend_config", "config", "config_proto", "cross_trainer_cache_options", "dimension_numbers", "element_spec"),
    *("embedding_config", "embedding_partitions", "hbm_buffers_config", "input_specs", "manual_sharding", "metadata"),
    *("module", "output_specs", "padding_map", "precision_config", "serialized_options", "sharding", "topology"),
    *("tpu_compile_options_proto", "tpu_embedding_config", "tpu_topology", "tuple_mask"),
)
# One module is too much for pyright and jedi, and one an op doubles mypy's time. This gives about 30.
_SMALLEST_TOPIC = 13
_TOPIC_WORDS = ("random", "ragged", "rnn", "tpu", "xla", "risc")


class Spec(NamedTuple):
    """One op to render. `prose` is keyed by argument or attribute, and by "" for the op."""

    op: Op
    topic: str
    prose: Mapping[str, str]
    has_raw_op: bool
    is_stateful: bool


def public_op_defs() -> list[OpDef]:
    """The installed TensorFlow's ops, without its internal and test ones. Call it before any op library loads."""
    for_tests = _tensorflow.test_op_types()
    return [op for op in _tensorflow.registered_ops() if not op.name.startswith("_") and op.name not in for_tests]


def make_specs(op_defs: Iterable[OpDef], *, by_topic: bool, docs: bool) -> list[Spec]:
    """Sorted by name, so that the output does not depend on the registry's order."""
    specs = []
    for op_def in sorted(op_defs, key=lambda op_def: op_def.name):
        op = _checked(op_def, is_own=by_topic or hasattr(tf.raw_ops, op_def.name))
        raw_op = _raw_op(op)
        prose = (_own_prose(op_def) or _raw_op_prose(op, raw_op)) if docs else {}
        topic = _topic(op, raw_op) if by_topic else "_custom"
        specs.append(Spec(op, topic, prose, raw_op is not None, op_def.is_stateful))
    for name_of in (naming.class_stem, naming.builder_name):
        _require_distinct("ops", {spec.op.name: name_of(spec.op.name) for spec in specs})
    sizes = Counter(spec.topic for spec in specs)
    return [
        spec._replace(topic="_misc") if by_topic and sizes[spec.topic] < _SMALLEST_TOPIC else spec for spec in specs
    ]


def raw_parameters(op: Op, raw_op: Callable[..., object]) -> dict[str, str]:
    """The definition's name for each parameter of a raw op but `name`. Some are renamed there."""
    keys = list(inspect.signature(raw_op).parameters)[:-1]
    renamed = iter([attr.name for attr in op.parameters if attr.name not in keys])
    attrs = [key if key in op.attr else next(renamed) for key in keys[len(op.inputs) :]]
    return dict(zip(keys, [*(arg.name for arg in op.inputs), *attrs], strict=True))


def _raw_op(op: Op) -> Callable[..., object] | None:
    """Not for a definition that only shares the name, as one from another version of TensorFlow may."""
    installed = protos.installed(op.name)
    is_same = installed and installed.matches(op, "names") and list(installed.attr) == list(op.attr)
    return vars(tf.raw_ops).get(op.name) if is_same else None


def _checked(op_def: OpDef, is_own: bool) -> Op:
    try:
        if not _OP_NAME.fullmatch(op_def.name):
            raise ValueError("an op's name starts with a capital or an underscore and holds letters, digits, _ and >")
        op = protos.from_op_def(op_def, _BINARY_ATTRS if is_own else ())
        for name, count in Counter(op.member_names).items():
            if not _MEMBER_NAME.fullmatch(name):
                raise ValueError(f"{name!r} must start with a letter and hold only letters, digits and _")
            if count > 1:
                raise ValueError(f"{name!r} is defined twice")
        for attr in op.attrs:
            if (
                attr.item_kind == "string"
                and not attr.is_required
                and (fault := values.fault(attr, values.default(attr)))
            ):
                raise ValueError(f"the default of attribute {attr.name!r} {fault}")
    except ValueError as error:
        raise GenerateError(f"the definition of {op_def.name!r} is invalid: {error}") from None
    inputs, outputs = ({arg.name: naming.argument_name(arg.name) for arg in args} for args in (op.inputs, op.outputs))
    parameters = {attr.name: naming.attr_parameter(attr.name) for attr in op.parameters}
    for members in (inputs | outputs, inputs | parameters, {name: naming.attr_name(name) for name in op.attr}):
        _require_distinct(f"in {op.name},", members)
    return op


def _require_distinct(what: str, python_names: Mapping[str, str]) -> None:
    first: dict[str, str] = {}
    for name, python_name in python_names.items():
        if first.setdefault(python_name, name) != name:
            raise GenerateError(f"{what} {first[python_name]!r} and {name!r} would both be named {python_name!r}")


def _topic(op: Op, raw_op: object) -> str:
    module = raw_op.__module__.rpartition(".gen_")[2].removesuffix("_ops") if raw_op else ""
    for word in _TOPIC_WORDS:
        if word in module or (not module and word in op.name.lower()):
            return "_" + word
    return "_" + (module or "misc")


def _own_prose(op_def: OpDef) -> dict[str, str]:
    members: Sequence[OpDef.ArgDef | OpDef.AttrDef] = [*op_def.input_arg, *op_def.output_arg, *op_def.attr]
    prose = {"": f"{op_def.summary}\n\n{op_def.description}", **{item.name: item.description for item in members}}
    return {name: text.strip() for name, text in prose.items() if text.strip()}


def _raw_op_prose(op: Op, raw_op: Callable[..., object] | None) -> dict[str, str]:
    if raw_op is None:
        return {}
    about, _, rest = (inspect.getdoc(raw_op) or "").rpartition("\nArgs:\n")
    names = {arg.name: arg.name for arg in op.outputs} | raw_parameters(op, raw_op)
    entries = re.findall(r"^  (\w+): (.*)\n?((?:    .*\n?|\n(?=    ))*)", rest, re.MULTILINE)
    prose = {names[key]: f"{first}\n{textwrap.dedent(more)}".strip() for key, first, more in entries if key in names}
    return prose if about.startswith("TODO") else {"": about.strip(), **prose}
