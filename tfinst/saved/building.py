"""Adds a node to a saved graph, and returns it."""

from collections.abc import Mapping
from typing import TypeVar, cast

import numpy as np
import tensorflow as tf

from tfinst._binding import builders, values
from tfinst.errors import ArgumentError, EditError, VersionError
from tfinst.saved._edit import operands
from tfinst.saved._edit.operands import Operand
from tfinst.saved._graph.store import Source
from tfinst.saved._site import Site
from tfinst.saved.edges import operand
from tfinst.saved.node import Node
from tfinst.saved.scope import Scope
from tfinst.schema import Arg

_Node = TypeVar("_Node", bound=Node)


def build(
    cls: type[_Node], inputs: list[object], given: Mapping[str, object], name: str | None, scope: Scope | None
) -> _Node:
    op = cls._definition
    what = f"cannot add {'a node' if name is None else repr(name)}"
    try:
        groups = [builders.as_group(op, arg, value) for arg, value in zip(op.inputs, inputs, strict=True)]
        views = [scope] if scope else [value for group in groups for value in group]
        site = next(filter(None, map(Site.of, views)), None)
        if site is None:
            raise EditError(f"{what}: no input of {op.name} is an Output, so pass scope=model.main or a function")
        index = site.index

        def dtype_of(value: object) -> tf.DType | None:
            if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
                return tf.as_dtype(value.dtype)
            return operands.dtype_of(value, index) if isinstance(value, Source) else None

        def convert(
            value: object, arg: Arg, offset: int, wanted: tf.DType | None
        ) -> tuple[tuple[str, Operand], tf.DType]:
            label = f"{arg.name}_{offset}" if arg.list_attr else arg.name
            if not isinstance(value, Source):
                constant = operands.as_constant(value, wanted, op.attr.get(arg.dtype_attr))
                return (label, constant), values.as_dtype(constant.dtype)
            if dtype := dtype_of(value) or wanted:
                return (label, value), dtype
            raise TypeError(f"the dtype of {value.spelling()!r} is unknown, as its op has no definition")

        inputs = []
        for arg, group in zip(op.inputs, groups, strict=True):
            sources = [operand(site, value, f"{what}: {op.name}: input {arg.name!r}") for value in group]
            inputs.append(sources if arg.list_attr else sources[0])
        flat, implied = builders.bind_inputs(op, inputs, dtype_of, convert)
        attrs = builders.encode_attrs(op, given) | implied
    except ArgumentError as error:
        raise EditError(f"{what}: {error}") from error
    # An older TensorFlow can read the node as long as it is not told of attributes that it lacks.
    optional = [attr for attr in op.attrs if not attr.is_required and attr.name in attrs]
    for attr in optional:
        if attrs[attr.name] == values.default(attr):
            del attrs[attr.name]
    if fault := site.class_fault(cls):
        raise VersionError(fault)
    return cast(_Node, site.node(site.editor.add(op, flat, attrs, name), cls))
