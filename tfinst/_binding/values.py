"""Attribute values: between `AttrValue` protos and Python."""

import copy
import numbers
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue, NameAttrList
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto

from tfinst import _tensorflow
from tfinst.errors import VersionError, brief
from tfinst.schema import describe
from tfinst.schema.definition import Arg, Attr


class FunctionRef:
    """The value of a `func` attribute."""

    __slots__ = ("__proto",)

    def __init__(self, proto: NameAttrList) -> None:
        self.__proto = copy.deepcopy(proto)

    @property
    def name(self) -> str:
        """The function's name in the graph's library."""
        return self.__proto.name

    def as_proto(self) -> NameAttrList:
        """What `get_attr` gives, and `tf.raw_ops` takes."""
        return copy.deepcopy(self.__proto)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FunctionRef) and self.__proto == other.__proto

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"FunctionRef({self.name!r})"


@cache
def as_dtype(name_or_number: str | int) -> tf.DType:
    try:
        return tf.as_dtype(name_or_number)
    except TypeError:
        raise VersionError(f"TensorFlow {_tensorflow.VERSION} has no dtype {name_or_number!r}") from None


def as_text(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def as_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else str.encode(text, "utf-8", "surrogateescape")


def _encode_number(kind: type, convert: Callable[[Any], object]) -> Callable[[object], object]:
    def encode(value: object) -> object:
        if not isinstance(value, kind):
            raise TypeError
        return convert(value)

    return encode


def _encode_bool(value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError
    return bool(value)


def _encode_shape(value: Any) -> TensorShapeProto:
    return value if isinstance(value, TensorShapeProto) else tf.TensorShape(value).as_proto()


def _encode_function(value: object) -> NameAttrList:
    if isinstance(value, FunctionRef):
        return value.as_proto()
    if isinstance(value, NameAttrList):
        return value
    if isinstance(value, str | bytes):
        return NameAttrList(name=as_text(as_bytes(value)))
    return _tensorflow.function_attr(value)


class _Kind(NamedTuple):
    field: str
    wanted: str
    decode: Callable[[Any], object]
    encode: Callable[[Any], object]


_KINDS = {
    "int": _Kind("i", "an int", int, operator.index),
    "float": _Kind("f", "a float", float, _encode_number(numbers.Real, float)),
    "bool": _Kind("b", "a bool", bool, _encode_bool),
    "string": _Kind("s", "a string", as_text, as_bytes),
    "bytes": _Kind("s", "bytes", bytes, as_bytes),
    "type": _Kind("type", "a dtype", as_dtype, lambda value: tf.as_dtype(value).base_dtype.as_datatype_enum),
    "shape": _Kind("shape", "a shape", tf.TensorShape, _encode_shape),
    "tensor": _Kind("tensor", "an array", tf.make_ndarray, _tensorflow.make_tensor_proto),
    "func": _Kind("func", "a concrete function or its name", FunctionRef, _encode_function),
}
ITEM_KINDS = frozenset(_KINDS)


def items(attr: Attr, value: AttrValue) -> Sequence[Any]:
    """The raw items of a list, or the one raw value."""
    name = _KINDS[attr.item_kind].field
    return getattr(value.list, name) if attr.is_list else [getattr(value, name)]


def decoder(attr: Attr) -> Callable[[AttrValue], object]:
    """A function from the proto to a Python value that shares nothing mutable with it."""
    name, _, decode, _ = _KINDS[attr.item_kind]
    if attr.is_list:
        return lambda value: list(map(decode, getattr(value.list, name)))
    return lambda value: decode(getattr(value, name))


def encode(attr: Attr, value: object) -> AttrValue:
    """The proto of a Python value. A ValueError says what is wrong with it, to follow the attribute's name."""
    kind = _KINDS[attr.item_kind]
    fields: dict[str, Any]
    try:
        if not attr.is_list:
            fields = {kind.field: kind.encode(value)}
        elif isinstance(value, Sequence | np.ndarray | tf.TensorShape) and not isinstance(value, str | bytes):
            fields = {"list": {kind.field: [kind.encode(item) for item in value]}}
        else:
            raise TypeError
        return AttrValue(**fields)
    except (TypeError, ValueError, OverflowError) as error:
        wanted = f"a list, each item {kind.wanted}" if attr.is_list else kind.wanted
        raise ValueError(f"must be {wanted}, not {brief(value)}") from error


def default(attr: Attr) -> AttrValue:
    """A new proto of the default of an attribute that has one."""
    value: Any = attr.default
    if attr.item_kind == "tensor":
        value = list(map(TensorProto.FromString, value)) if attr.is_list else TensorProto.FromString(value)
    return encode(attr, value)


def fault(attr: Attr, value: AttrValue) -> str:
    """Why the definition forbids a value, to follow the attribute's name; empty if it allows it."""
    return kind_fault(attr, value) or constraint_fault(attr, value)


def constraint_fault(attr: Attr, value: AttrValue) -> str:
    """`fault`, for a value that is known to be of the attribute's kind."""
    if attr.allowed:
        for item in items(attr, value):
            found = as_text(item) if isinstance(item, bytes) else dtype_name(item)
            if not attr.allows(found):
                quote = repr if isinstance(item, bytes) else str
                return f"must be {describe.listed(map(quote, attr.allowed))}, not {quote(found)}"
    if attr.minimum is not None:
        size = len(items(attr, value)) if attr.is_list else value.i
        if size < attr.minimum:
            return f"must {'have a length of' if attr.is_list else 'be'} at least {attr.minimum}, not {size}"
    return ""


def kind_fault(attr: Attr, value: AttrValue) -> str:
    """Why a value is not even of the attribute's kind; empty if it is."""
    found, single = value.WhichOneof("value"), _KINDS.get(attr.kind)
    if single and found == single.field:
        return ""
    if attr.is_list and found in (None, "list"):
        held = {descriptor.name for descriptor, _ in value.list.ListFields()} - {_KINDS[attr.item_kind].field}
        return f"must be a {attr.kind}, but holds a list of {held.pop()!r}" if held else ""
    return f"must be of kind {attr.kind}, but holds {found!r}"


def dtype_name(number: int) -> str:
    """A dtype's name, also where the installed TensorFlow does not know it."""
    try:
        return as_dtype(number).name
    except VersionError:
        return f"dtype {number}"


def list_length(arg: Arg, value: AttrValue) -> int:
    """The length of a list argument, given the value of its `list_attr`."""
    return value.i if arg.length_attr else len(value.list.type)


def function_names(attr_values: Iterable[AttrValue]) -> list[str]:
    """The functions that attribute values name, those in a function's own attributes included."""
    names = []
    pending = list(attr_values)
    for value in pending:
        for function in (value.func,) if value.HasField("func") else value.list.func:
            names.append(function.name)
            pending.extend(function.attr.values())
    return [name for name in names if name]
