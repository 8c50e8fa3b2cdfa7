"""Tensors of each kind, variables, dtypes, shapes and specs."""

from typing import Any

import numpy as np
import numpy.typing as npt
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from typing_extensions import assert_type

x = tf.ones([2, 2])
one = tf.constant(1)


def tensors() -> None:
    assert_type(x.dtype, tf.DType)
    assert_type((x.shape, x.get_shape()), tuple[tf.TensorShape, tf.TensorShape])
    assert_type((x.device, x.backing_device, x.is_packed), tuple[str, str, bool])
    assert_type(x.ndim, int | Any)
    for same in (x.cpu(), x.ref().deref(), x.experimental_ref().deref(), abs(x), x == 1, x != [1, 2]):
        assert_type(same, tf.Tensor)
    for part in (x[one], x[:one, ::-1], x[np.int64(0)], x[x > 0], x[None], x[np.array([True, False])]):
        assert_type(part, tf.Tensor)
    for mixed in (x + np.ones(2), [1.0, 2.0] - x, x @ [[1], [2]], x - np.float32(1), x / [x[0, 0], 2]):
        assert_type(mixed, tf.Tensor)
    assert_type((x == None, x != None), tuple[bool, bool])  # noqa: E711
    print(int(one), float(one), complex(one), len(x), range(one), "ab"[one], 1 in x[0], max(one, one), {x.ref(): 1})
    print(np.asarray(x).T, np.mean(x), np.zeros(x.shape), np.prod(x.shape), np.ones(4).reshape(x.shape))

    print(x["a"])  # type: ignore[index]
    print(x[0.5])  # type: ignore[index]
    print(x + None)  # type: ignore[operator]
    print(+x)  # type: ignore[operator]
    x[0] = 1  # type: ignore[index]
    x.shape = tf.TensorShape([4])  # type: ignore[misc]


def values_of_any_rank() -> npt.NDArray[np.float32]:
    text: str = tf.constant("a").numpy().decode()
    count: int = one.numpy()
    array = x.numpy()
    array = np.ones(2) * array.sum()
    print(text, count, array)
    return x.numpy()


def variables() -> None:
    v = tf.Variable(lambda: [1.0, 2.0], dtype=np.float32, constraint=tf.abs, aggregation=tf.VariableAggregation.SUM)
    dense: list[tf.Tensor] = [v, v + 1]
    assert_type(v.ref().deref(), tf.Variable)
    assert_type(v.trainable, bool)
    assert_type((v.synchronization, v.aggregation), tuple[tf.VariableSynchronization, tf.VariableAggregation])
    assert_type(v.constraint(v), tf.Tensor | Any)
    for read in (v.value(), v.read_value(), v.read_value_no_copy(), v.sparse_read([0]), v.gather_nd([0]), v.handle):
        assert_type(read, tf.Tensor)
    assert_type((v.is_initialized(), tf.Variable(0).count_up_to(2)), tuple[tf.Tensor, tf.Tensor])
    rows = tf.IndexedSlices(tf.ones([1]), tf.constant([0]))
    for written in (
        *(v.assign(dense[1]), v.assign_add([1, 2]), v.assign_sub(np.ones(2)), v.batch_scatter_update(rows)),
        *(v.scatter_update(rows), v.scatter_add(rows), v.scatter_sub(rows), v.scatter_mul(rows), v.scatter_div(rows)),
        *(v.scatter_min(rows), v.scatter_max(rows), v.scatter_nd_update([[0]], [1]), v.scatter_nd_add([[0]], [1])),
        *(v.scatter_nd_sub([[0]], [1]), v.scatter_nd_min([[0]], [1]), v.scatter_nd_max([[0]], [1])),
    ):
        assert_type(written, tf.Variable)
    assert_type(v[0].assign(3), tf.Variable | Any)
    part = v[:1]
    part = tf.abs(part)
    v.assign([1, 2], read_value=False)

    v.asign([1, 2])  # type: ignore[attr-defined]
    x.assign(x)  # type: ignore[attr-defined]
    v.scatter_add(x)  # type: ignore[arg-type]


def variables_in_a_graph() -> None:
    with tf.Graph().as_default():
        v = tf.Variable(1.0)
        assert_type(v.initial_value, tf.Tensor)
        assert_type(v.initializer, tf.Operation | Any)
        assert_type(v.create, tf.Operation)
        assert_type(v.from_proto(v.to_proto()), tf.Variable)


def dtypes() -> None:
    dtype = x.dtype
    assert_type((dtype.name, dtype.size), tuple[str, int])
    assert_type((dtype.base_dtype, dtype.real_dtype), tuple[tf.DType, tf.DType])
    assert_type(dtype.limits, tuple[Any, Any])
    assert_type(dtype.as_numpy_dtype, type[Any])
    assert_type(dtype.most_specific_common_supertype([dtype]), tf.DType | None)
    for answer in (
        *(dtype.is_bool, dtype.is_complex, dtype.is_floating, dtype.is_integer, dtype.is_numeric, dtype.is_unsigned),
        *(dtype.is_numpy_compatible, dtype.is_quantized, dtype.is_compatible_with("float32"), dtype == np.float32),
    ):
        assert_type(answer, bool)
    assert_type(tf.DType(AttrValue(type=dtype.as_datatype_enum).type), tf.DType)
    print(range(tf.int8.max), dtype.min / 2, np.zeros(2, dtype.as_numpy_dtype), {dtype: 1})

    print(dtype.is_float)  # type: ignore[attr-defined]
    print(dtype.is_floating())  # type: ignore[operator]


def shapes() -> None:
    shape = tf.TensorShape([None, np.int64(2)])
    for size in (shape[0], shape[-1], shape.rank, shape.ndims, shape.num_elements(), *shape):
        assert_type(size, int | Any)
    assert_type(shape.as_list(), list[int | Any])
    assert_type(shape.dims, list[tf.compat.v1.Dimension] | Any)
    assert_type(shape.as_proto(), TensorShapeProto)
    assert_type((shape.is_fully_defined(), shape.is_compatible_with(None), shape == [None, 2]), tuple[bool, bool, bool])
    assert_type(shape.most_specific_common_supertype([x.shape]), tf.TensorShape | None)
    leading = [3]
    for other in (
        *(shape[1:], shape + leading, leading + shape, shape.concatenate(3), shape.merge_with(x.shape)),
        *(shape.with_rank(2), shape.with_rank_at_least(1), shape.with_rank_at_most(2)),
        *(shape.most_specific_compatible_shape((1, 2)), tf.TensorShape(tf.shape(x)), tf.TensorShape(shape.as_proto())),
    ):
        assert_type(other, tf.TensorShape)

    tf.TensorShape([1.5])  # type: ignore[list-item]
    print(shape[1].upper())  # type: ignore[union-attr]


def specs() -> None:
    spec = tf.TensorSpec([None, 2], "float32", name="x")
    assert_type((spec.shape, spec.dtype, spec.name), tuple[tf.TensorShape, tf.DType, str | Any])
    assert_type((spec.is_compatible_with(x), spec.is_subtype_of(spec)), tuple[bool, bool])
    for same in (
        *(tf.TensorSpec.from_tensor(x), tf.TensorSpec.from_spec(spec), spec.most_specific_compatible_type(spec)),
        tf.TensorSpec.experimental_from_proto(spec.experimental_as_proto()),
    ):
        assert_type(same, tf.TensorSpec)
    assert_type(spec.most_specific_common_supertype([spec]), tf.TensorSpec | None)
    assert_type((spec.value_type, spec.experimental_type_proto()), tuple[type[Any], type[Any]])
    assert_type(spec.flatten(), list[tf.types.experimental.TraceType])
    assert_type(spec.to_tensors(x), list[tf.Tensor])
    kinds: tuple[tf.TypeSpec, tf.TypeSpec[Any]] = spec, tf.IndexedSlicesSpec([None, 2])
    assert_type(kinds[1].is_compatible_with(spec), bool)


def sparse_tensors() -> None:
    sparse = tf.SparseTensor([[0, 1]], [1.0], x.shape)
    for part in (sparse.indices, sparse.values, sparse.dense_shape):
        assert_type(part, tf.Tensor)
    for same in (sparse * 2, sparse / x, x * sparse, sparse.with_values([2]), tf.SparseTensor.from_value(sparse)):
        assert_type(same, tf.SparseTensor)
    spec = tf.SparseTensorSpec.from_value(sparse)
    assert_type(tf.SparseTensorSpec.from_value(sparse), tf.SparseTensorSpec)
    assert_type((sparse.dtype, spec.dtype), tuple[tf.DType, tf.DType])
    for shape in (sparse.shape, sparse.get_shape(), spec.shape):
        assert_type(shape, tf.TensorShape)

    print(sparse + sparse)  # type: ignore[operator]
    print(sparse.numpy())  # type: ignore[attr-defined]


def ragged_tensors() -> None:
    kind, values = tf.RaggedTensor, [1.0, 2.0, 3.0]
    ragged = kind.from_row_lengths(values, [1, 2])
    for same in (
        *(kind.from_row_lengths(ragged, [2]), kind.from_row_limits(values, [3]), kind.from_row_splits(values, [0, 3])),
        *(kind.from_row_starts(values, [0]), kind.from_value_rowids(values, [0, 0, 1]), kind.from_tensor(x)),
        *(kind.from_nested_row_lengths(values, [[3]]), kind.from_nested_row_splits(values, [[0, 3]])),
        *(kind.from_nested_value_rowids(values, [[0, 0, 1]]), kind.from_uniform_row_length(values, 3)),
        *(kind.from_sparse(ragged.to_sparse()), ragged.with_values(values), ragged.with_flat_values(values)),
        *(ragged.with_row_splits_dtype(tf.int32), ragged[:, :1], ragged + 1, x[:, :1] * ragged, ~(ragged == 1)),
    ):
        assert_type(same, tf.RaggedTensor)
    for dense in (
        *(ragged.flat_values, ragged.row_splits, ragged.row_lengths(), ragged.row_limits(), ragged.row_starts()),
        *(ragged.value_rowids(), ragged.nrows(), ragged.bounding_shape(), ragged.to_tensor(0, shape=[None, 3])),
    ):
        assert_type(dense, tf.Tensor)
    for nested in (ragged.nested_row_splits, ragged.nested_row_lengths(), ragged.nested_value_rowids()):
        assert_type(nested, tuple[tf.Tensor, ...])
    assert_type(ragged.uniform_row_length, tf.Tensor | Any)
    assert_type(ragged.to_sparse(), tf.SparseTensor)
    assert_type(ragged.to_list(), list[Any])
    assert_type(ragged.numpy(), np.ndarray[Any, np.dtype[Any]])
    other_rows = kind.from_row_lengths(values, [2, 1])
    for answer in (ragged == other_rows, ragged != other_rows, x == ragged):
        assert_type(answer, Any)
    print([row.numpy() for row in ragged], ragged[0].numpy())

    spec = tf.RaggedTensorSpec.from_value(ragged)
    assert_type(tf.RaggedTensorSpec.from_value(ragged), tf.RaggedTensorSpec)
    assert_type((ragged.ragged_rank, spec.ragged_rank, spec.flat_values_spec), tuple[int, int, tf.TypeSpec | None])
    assert_type((ragged.dtype, spec.dtype, spec.row_splits_dtype), tuple[tf.DType, tf.DType, tf.DType])
    for shape in (ragged.shape, ragged.get_shape(), spec.shape):
        assert_type(shape, tf.TensorShape)

    print(len(ragged))  # type: ignore[arg-type]


def composites_in_a_graph() -> None:
    with tf.Graph().as_default():
        rows = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([0]), tf.constant([2, 2]))
        sparse = tf.SparseTensor([[0]], [1.0], [2])
        ragged = tf.RaggedTensor.from_row_lengths([1.0], [1])
        assert_type((rows.values, rows.indices, rows.dense_shape), tuple[tf.Tensor, tf.Tensor, tf.Tensor | Any])
        assert_type((rows.name, rows.device, rows.dtype, rows.shape), tuple[str, str, tf.DType, tf.TensorShape])
        assert_type((rows.op, sparse.op), tuple[tf.Operation, tf.Operation])
        assert_type((rows.graph, sparse.graph), tuple[tf.Graph, tf.Graph])
        assert_type((-rows, tf.ones([2, 2]) + rows), tuple[tf.IndexedSlices, tf.Tensor])
        for consumers in (rows.consumers(), sparse.consumers(), ragged.consumers()):
            assert_type(consumers, list[tf.Operation])
        with tf.compat.v1.Session():
            assert_type(sparse.eval(), tf.compat.v1.SparseTensorValue)


def tensor_arrays() -> None:
    array = tf.TensorArray(tf.float32, size=0, dynamic_size=True, clear_after_read=False).unstack(x)
    for read in (array.read(0), array.gather([0]), array.stack(), array.concat(), array.size(), array.flow):
        assert_type(read, tf.Tensor)
    for written in (array.write(2, x[0]), array.scatter([3, 4], x), array.unstack(x), array.identity()):
        assert_type(written, tf.TensorArray)
    assert_type(tf.TensorArray(tf.float32, 2).split(x, [1, 1]), tf.TensorArray)
    assert_type((array.dtype, array.element_shape), tuple[tf.DType, tf.TensorShape])
    assert_type((array.dynamic_size, array.handle), tuple[bool | Any, tf.Tensor | Any])
    assert_type(array.close(), tf.Operation | Any)
