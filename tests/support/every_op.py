"""Builds each registered op with TensorFlow's own helper, and remembers what was passed under which name."""

import functools
import keyword
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import attr_value_pb2, op_def_pb2, tensor_pb2, tensor_shape_pb2
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import op_def_library, op_def_registry

RESERVED = {"op", "op_type", "attrs", "name", "proto", "scope", "control_inputs", "rename", "remove"}
RESERVED |= {"named_inputs", "named_outputs"}
PINNED = tf.__version__ == "2.22.0"
# How many ops a sweep must reach. Older versions have fewer ops.
AT_LEAST = 1550 if PINNED else 1450

# The string attributes that are not text, by what TensorFlow keeps in them. No definition says so.
SERIALIZED = {
    *("config", "config_proto"),  # ConfigProto, or a TPUEmbeddingConfiguration
    *("metadata", "serialized_options", "cross_trainer_cache_options"),  # tf.data's protos
    *("element_spec", "input_specs", "output_specs"),  # StructuredValue
    *("dimension_numbers", "precision_config", "sharding", "manual_sharding"),  # XLA's protos
    *("backend_config", "module"),  # a custom call's payload, and MLIR bytecode
    *("topology", "tpu_topology", "padding_map", "tpu_compile_options_proto"),  # TPU protos
    *("embedding_config", "tpu_embedding_config", "embedding_partitions", "hbm_buffers_config"),  # TPU embeddings
    "tuple_mask",  # TensorProto
}

# Values for attributes whose shape functions reject the generic ones.
HINTS = {"strides": [1, 1, 1, 1], "ksize": [1, 1, 1, 1], "ksizes": [1, 1, 1, 1], "rates": [1, 1, 1, 1]}
HINTS |= {"equation": "ab,bc->ac", "block_size": 2, "window_size": 2, "table_id": 0, "pooling_ratio": [1.0] * 4}
ATTRS_OF_OP = {
    "ParallelConcat": lambda sizes: {"shape": [sizes["N"]]},
    "ParseSingleExample": lambda sizes: {
        "sparse_keys": ["s"] * sizes["num_sparse"],
        "sparse_types": [tf.int64] * sizes["num_sparse"],
        "dense_keys": ["d"] * sizes["Tdense"],
        "dense_shapes": [[1]] * sizes["Tdense"],
    },
    "ParseExampleV2": lambda sizes: {
        "dense_shapes": [[1]] * sizes["Tdense"],
        "sparse_types": [tf.int64] * sizes["num_sparse"],
        "ragged_split_types": [tf.int64] * sizes["ragged_value_types"],
    },
    "RaggedTensorToTensor": lambda sizes: {"row_partition_types": ["ROW_SPLITS"] * sizes["num_row_partition_tensors"]},
    "SparseMatrixMatMul": lambda sizes: {"adjoint_a": False, "adjoint_b": False},
    "SparseMatrixSparseMatMul": lambda sizes: {"adjoint_a": False, "adjoint_b": False},
    "StringFormat": lambda sizes: {"template": "%s" * sizes["T"]},
    "SymbolicGradient": lambda sizes: {"Tout": [tf.float32]},
    "TPUPartitionedInputV2": lambda sizes: {"partition_dims": [sizes["N"]], "is_packed": False},
    "TPUPartitionedOutputV2": lambda sizes: {"partition_dims": [sizes["num_splits"]]},
    "XlaGather": lambda sizes: {"dimension_numbers": b""},
}
# Inputs whose rank must be known.
SHAPES = {
    "ApproxTopK.input": [9],
    "BatchToSpaceND.block_shape": [1],
    "CSRSparseMatrixComponents.index": [],
    "DenseToCSRSparseMatrix.dense_input": [2, 2],
    "DenseToCSRSparseMatrix.indices": [None, 2],
    "FusedPadConv2D.paddings": [4, 2],
    "FusedResizeAndPadConv2D.paddings": [4, 2],
    "OutfeedDequeueTupleV2.device_ordinal": [],
    "ParallelConcat.values": [1],
    "SpaceToBatchND.block_shape": [1],
    "SparseMatrixMul.b": [],
    "SparseMatrixSparseCholesky.permutation": [2],
    "SparseTensorToCSRSparseMatrix.indices": [None, 2],
    "SparseMatrixZeros.dense_shape": [2],
    "SparseTensorToCSRSparseMatrix.dense_shape": [2],
}


@functools.cache
def public_ops():
    """Called on import, before any test loads an op library."""
    buffer = pywrap_tf_session.TF_GetAllOpList()
    registered = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(buffer)).op
    source = (Path(op_def_library.__file__).parent / "test_ops.py").read_text()
    for_tests = {*re.findall(r'_apply_op_helper\(\s*"([\w>]+)"', source), "ConstructionFails"}
    return sorted((op for op in registered if op.name[0] != "_" and op.name not in for_tests), key=lambda op: op.name)


public_ops()


def with_a_class(family, suffix):
    """Older versions have ops that are gone, and define CustomAggregator with other outputs."""
    found = (op for op in public_ops() if PINNED or op.name != "CustomAggregator")
    return [op for op in found if hasattr(family, op.name + suffix)]


def member(name):
    return name + "_" if keyword.iskeyword(name) or name in RESERVED else name


def attr_member(name):
    return name + "_" if keyword.iskeyword(name) else name


def attr_parameter(name):
    return name + "_" if name in ("name", "scope") else attr_member(name)


def builder_name(op_type):
    raw_op = getattr(tf.raw_ops, op_type, None)
    words = re.findall(r"[A-Z0-9]+?(?=[A-Z][a-z])|[A-Z][a-z]+(?:\d+[A-Z]*?(?=[A-Z][a-z]|$)|\d*)|[A-Z0-9]+", op_type)
    return attr_member(raw_op.__name__.lstrip("_") if raw_op else "_".join(words).lower())


class Built(NamedTuple):
    op: tf.Operation
    inputs: dict
    attrs: dict
    outputs: dict


@functools.cache
def function():
    return tf.function(lambda: tf.constant(1.0)).get_concrete_function()


def is_list(arg):
    return bool(arg.number_attr or arg.type_list_attr)


def implied_attrs(op_def):
    return {name for arg in op_def.input_arg for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)}


def arguments(op_def, empty=False):
    """Placeholders and attribute values, in the default graph. Every list has a length of its own."""
    sizes, dtypes, attrs = {}, {}, {}
    for attr in op_def.attr:
        allowed = [tf.as_dtype(dtype) for dtype in attr.allowed_values.list.type] or [tf.float32, tf.int32]
        if attr.type == "type":
            dtypes[attr.name] = tf.float32 if tf.float32 in allowed else allowed[0]
        elif attr.type == "list(type)" or any(
            arg.number_attr == attr.name for arg in [*op_def.input_arg, *op_def.output_arg]
        ):
            sizes[attr.name] = attr.minimum if empty else max(attr.minimum, 2) + len(sizes)
            dtypes[attr.name] = [allowed[n % len(allowed)] for n in range(sizes[attr.name])]
    inputs = {}
    for arg in op_def.input_arg:
        dtype = tf.as_dtype(arg.type) if arg.type else dtypes[arg.type_attr or arg.type_list_attr]
        if is_list(arg):
            each = dtype if arg.type_list_attr else [dtype] * sizes[arg.number_attr]
            inputs[arg.name] = [_tensor(op_def, arg, item) for item in each]
        else:
            inputs[arg.name] = _tensor(op_def, arg, dtype)
    implied = implied_attrs(op_def)
    for attr in op_def.attr:
        if attr.name in implied:
            continue
        if attr.name in dtypes:
            attrs[attr.name] = sizes[attr.name] if attr.type == "int" else dtypes[attr.name]
        elif attr.type in ("bool", "float") or attr.name == "table_id" or not attr.HasField("default_value"):
            attrs[attr.name] = _value(op_def, attr, sizes)
    return inputs, attrs | ATTRS_OF_OP.get(op_def.name, lambda sizes: {})(sizes)


def _tensor(op_def, arg, dtype):
    if arg.is_ref:
        return tf.raw_ops.VariableV2(shape=None, dtype=dtype)
    if dtype == tf.variant and "SparseMatrix" in op_def.name:
        return tf.raw_ops.DenseToCSRSparseMatrix(dense_input=tf.eye(2), indices=tf.zeros([0, 2], tf.int64))
    if op_def.name == "ResourceCountUpTo":
        return tf.raw_ops.VarHandleOp(dtype=tf.int32, shape=[])
    return tf.raw_ops.Placeholder(dtype=dtype, shape=SHAPES.get(f"{op_def.name}.{arg.name}"))


def _value(op_def, attr, sizes):
    if attr.name in HINTS:
        return [1] * 5 if "3D" in op_def.name or "Volume" in op_def.name else HINTS[attr.name]
    if attr.allowed_values.list.s:
        return attr.allowed_values.list.s[0].decode()
    item = {
        "int": max(attr.minimum, 1),
        "float": 0.75,
        "bool": not attr.default_value.b,
        "string": "text",
        "shape": tf.TensorShape(None),
        "tensor": tf.make_tensor_proto(1.5),
        "func": function(),
    }[attr.type.removeprefix("list(").removesuffix(")")]
    if not attr.type.startswith("list("):
        return item
    # With fewer shapes than outputs, the shape function of XlaCallModule leaves its graph locked for good.
    partner = sizes.get(attr.name.replace("shapes", "types").replace("Sout", "Tout"), next(reversed(sizes.values()), 1))
    return [1 if attr.type == "list(int)" else item] * max(attr.minimum, partner)


def build(op_def, inputs, attrs):
    """None where TensorFlow refuses these generic arguments."""
    implied = implied_attrs(op_def)
    defaults = {attr.name: None for attr in op_def.attr if attr.name not in implied}
    try:
        structure, _, op, flat = op_def_library._apply_op_helper(op_def.name, **inputs, **(defaults | attrs))
    except (ValueError, TypeError, NotImplementedError, tf.errors.OpError):
        return None
    grouped = op_def_library._Restructure(list(flat), structure) if structure else ()
    names = [arg.name for arg in op_def.output_arg]
    return Built(op, inputs, attrs, dict(zip(names, [grouped] if len(names) == 1 else grouped, strict=True)))


def expected_attr(op, name, is_bytes):
    """What `get_attr` says, in the types of the documented table."""

    def convert(value):
        if isinstance(value, list):
            return [convert(item) for item in value]
        if isinstance(value, bytes):
            return value if is_bytes else value.decode("utf-8", "surrogateescape")
        if isinstance(value, tensor_shape_pb2.TensorShapeProto):
            return tf.TensorShape(value)
        return tf.make_ndarray(value) if isinstance(value, tensor_pb2.TensorProto) else value

    return convert(op.get_attr(name))


def assert_same_attrs(attrs, op):
    for attr in (op_def_registry.get(op.type) or op.op_def).attr:
        found = getattr(attrs, attr_member(attr.name))
        is_bytes = attr.name in SERIALIZED and type(attrs).__name__ != "Attrs"
        _assert_same(found, expected_attr(op, attr.name, is_bytes), f"{op.type}.{attr.name}")


def _assert_same(found, expected, label):
    if isinstance(expected, attr_value_pb2.NameAttrList):
        assert found.name == expected.name, label
        return
    assert type(found) is type(expected), label
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            _assert_same(*pair, label)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, label, strict=True)
    elif isinstance(expected, tf.TensorShape):
        assert found.as_proto() == expected.as_proto(), label
    else:
        assert found == expected, label
