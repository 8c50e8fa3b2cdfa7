"""What the builders of both families share: their signature, and what the arguments say of the attributes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any, TypeVar

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst._binding.members import View
from tfinst.errors import ArgumentError, brief, did_you_mean
from tfinst.schema import describe, naming
from tfinst.schema.definition import Arg, Attr, Op
from tfinst.schema.families import FAMILIES

_View = TypeVar("_View", bound=View)
_Tensor = TypeVar("_Tensor")


def make_builder(cls: type[_View], build: Callable[..., _View]) -> Callable[..., _View]:
    """The builder of a class. It calls `build(cls, inputs, attrs, **options)`, the attributes by their own names."""
    op = cls._definition
    inputs = [naming.argument_name(arg.name) for arg in op.inputs]
    attrs = {naming.attr_parameter(attr.name): attr for attr in op.parameters}
    options = FAMILIES[cls._family].options
    signature = Signature(
        [
            *(Parameter(key, Parameter.POSITIONAL_OR_KEYWORD) for key in inputs),
            *(Parameter(key, Parameter.KEYWORD_ONLY, default=shown_default(attr)) for key, attr in attrs.items()),
            *(Parameter(key, Parameter.KEYWORD_ONLY, default=None) for key in options),
        ],
        return_annotation=cls,
    )
    known = set(signature.parameters)
    required = {key for key, parameter in signature.parameters.items() if parameter.default is Parameter.empty}

    def builder(*args: object, **given: object) -> _View:
        if len(args) > len(inputs):
            raise ArgumentError(f"{op.name} has {len(inputs)} inputs, got {len(args)}: attributes go by keyword")
        for key, value in zip(inputs, args, strict=False):
            if key in given:
                raise ArgumentError(f"{op.name}: {key!r} is given twice")
            given[key] = value
        if not (required <= given.keys() <= known):
            raise _wrong_names(op, given, signature.parameters, required)
        chosen = {
            attr.name: given[key]
            for key, attr in attrs.items()
            # As in tf.raw_ops, None asks for the default.
            if key in given and (given[key] is not None or attr.is_required)
        }
        return build(cls, [given[key] for key in inputs], chosen, *map(given.get, options))

    builder.__name__ = builder.__qualname__ = naming.builder_name(op.name)
    builder.__module__ = cls.__module__
    arguments = describe.args_section(describe.of_parameters(op, cls._family))
    builder.__doc__ = f"{describe.of_builder(op, cls._family)}\n\n{arguments}"
    vars(builder)["__signature__"] = signature
    _tensorflow.hide_from_autograph(builder)
    return builder


def shown_default(attr: Attr) -> object:
    """An attribute's default in a builder's signature."""
    if attr.is_required:
        return Parameter.empty
    return None if attr.item_kind in ("shape", "tensor") else attr.default


def _wrong_names(op: Op, given: Mapping[str, object], known: Collection[str], required: set[str]) -> ArgumentError:
    for key in given:
        if key not in known:
            advice = ": it follows from the inputs" if key in op.implied else did_you_mean(key, known)
            return ArgumentError(f"{op.name} takes no {key!r}{advice}")
    missing = [repr(key) for key in known if key in required and key not in given]
    return ArgumentError(f"{op.name} needs {describe.listed(missing, 'and')}")


def encode_attrs(op: Op, given: Mapping[str, object]) -> dict[str, AttrValue]:
    """The protos of the given attributes, held to the definition."""
    encoded: dict[str, AttrValue] = {}
    for name, value in given.items():
        attr = op.attr[name]
        try:
            encoded[name] = values.encode(attr, _in_own_dtype(op, attr, value, given))
            if fault := values.constraint_fault(attr, encoded[name]):
                raise ValueError(fault)
        except ValueError as error:
            raise ArgumentError(f"{op.name}: attribute {name!r} {error}") from error
    return encoded


def is_constant_value(op: Op, attr: Attr) -> bool:
    """A constant's `value` has to be of its `dtype`, which its definition does not say."""
    return attr.kind == "tensor" and op.name in ("Const", "HostConst")


def _in_own_dtype(op: Op, attr: Attr, value: object, given: Mapping[str, Any]) -> object:
    if not is_constant_value(op, attr):
        return value
    try:
        return _tensorflow.make_tensor_proto(value, tf.as_dtype(given["dtype"]))
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"does not fit 'dtype': {error}") from error


def bind_inputs(
    op: Op,
    given: Sequence[object],
    dtype_of: Callable[[Any], tf.DType | None],
    convert: Callable[[Any, Arg, int, tf.DType | None], tuple[_Tensor, tf.DType]],
) -> tuple[list[_Tensor], dict[str, AttrValue]]:
    """The flat inputs, and the attributes that they imply.

    `dtype_of` knows the values that have a dtype of their own. `convert` gets a value, its argument, its offset in
    that, and the dtype that it must have if that is known by then.
    """
    groups = [as_group(op, arg, value) for arg, value in zip(op.inputs, given, strict=True)]
    # Tensors decide first, so that a number takes their dtype wherever it stands.
    decided: dict[str, tuple[tf.DType, Arg]] = {}
    for arg, group in zip(op.inputs, groups, strict=True):
        for value in group:
            if arg.dtype_attr and arg.dtype_attr not in decided and (dtype := dtype_of(value)) is not None:
                decided[arg.dtype_attr] = dtype.base_dtype, arg

    flat = []
    implied: dict[str, AttrValue] = {}
    for arg, group in zip(op.inputs, groups, strict=True):
        dtypes = []
        for offset, value in enumerate(group):
            wanted, decider = (
                (values.as_dtype(arg.dtype), arg) if arg.dtype else decided.get(arg.dtype_attr, (None, arg))
            )
            try:
                tensor, dtype = convert(value, arg, offset, wanted)
            except (TypeError, ValueError, OverflowError) as error:
                raise ArgumentError(f"{op.name}: input {arg.name!r}: {error}") from error
            if fault := dtype_fault(arg, dtype, wanted):
                like = f", like {decider.name!r}" if decider is not arg else ""
                raise ArgumentError(f"{op.name}: input {arg.name!r} {fault}{like}")
            if arg.dtype_attr and wanted is None:
                decided[arg.dtype_attr] = dtype.base_dtype, arg
            flat.append(tensor)
            dtypes.append(dtype)
        if arg.list_attr:
            _imply(op, arg, arg.list_attr, list_value(arg, dtypes), implied)
    for name, (dtype, arg) in decided.items():
        _imply(op, arg, name, AttrValue(type=dtype.as_datatype_enum), implied)
    for arg in op.inputs:
        if arg.dtype_attr and arg.dtype_attr not in decided and op.attr[arg.dtype_attr].is_required:
            raise ArgumentError(f"{op.name}: input {arg.name!r} is empty, so nothing gives its dtype")
    return flat, implied


def as_group(op: Op, arg: Arg, value: object) -> Sequence[object]:
    """What was given for an argument, a value for each slot."""
    if not arg.list_attr:
        return (value,)
    if not isinstance(value, Sequence) or isinstance(value, str | bytes):
        raise ArgumentError(f"{op.name}: input {arg.name!r} must be a list of tensors, not {brief(value)}")
    return value


def list_value(arg: Arg, dtypes: Sequence[tf.DType]) -> AttrValue:
    """The value of a list argument's `list_attr` when it holds tensors of these dtypes."""
    if arg.length_attr:
        return AttrValue(i=len(dtypes))
    return AttrValue(list=AttrValue.ListValue(type=[dtype.base_dtype.as_datatype_enum for dtype in dtypes]))


def dtype_fault(arg: Arg, found: tf.DType, wanted: tf.DType | None) -> str:
    """Why a tensor cannot feed an input, to follow the input's name; empty if it can."""
    if wanted is not None and found is not wanted and found.base_dtype != wanted.base_dtype:
        return f"must be {wanted.base_dtype.name}, not {found.base_dtype.name}"
    if arg.is_ref and found == found.base_dtype:
        return f"needs a variable (a {found.name}_ref), not a plain {found.name} tensor"
    return ""


def _imply(op: Op, arg: Arg, name: str, value: AttrValue, implied: dict[str, AttrValue]) -> None:
    if implied.setdefault(name, value) != value:
        first = next(other for other in op.inputs if other.list_attr == name)
        what = "length" if arg.length_attr else "dtypes"
        raise ArgumentError(f"{op.name}: input {arg.name!r} must have the same {what} as {first.name!r}")
    attr = op.attr[name]
    if fault := values.constraint_fault(attr, value):
        what = "the length of input" if attr.kind == "int" else "input"
        raise ArgumentError(f"{op.name}: {what} {arg.name!r} {fault}")
