"""`tf.data`, which is generic in its element."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from typing_extensions import assert_type

Dataset = tf.data.Dataset
numbers = tf.data.Dataset.range(4)


def sources() -> None:
    for simple in (
        *(Dataset.range(1, 3, output_type=tf.int32), Dataset.counter(), Dataset.random(seed=1)),
        *(Dataset.from_tensors(1.0), Dataset.from_tensor_slices([[1], [2]]), Dataset.from_tensor_slices(tf.ones([2]))),
        *(Dataset.choose_from_datasets([numbers], numbers), Dataset.sample_from_datasets([numbers], [1.0])),
    ):
        assert_type(simple, tf.data.Dataset[tf.Tensor])
    for pairs in (
        *(Dataset.from_tensor_slices(([1], ["a"])), Dataset.from_tensors((1, "a"))),
        *(Dataset.zip(numbers, numbers), Dataset.zip((numbers, numbers)), numbers.enumerate()),
    ):
        assert_type(pairs, tf.data.Dataset[tuple[tf.Tensor, tf.Tensor]])
    assert_type(Dataset.from_tensor_slices({"a": [1]}), tf.data.Dataset[dict[str, tf.Tensor]])
    assert_type(Dataset.from_tensor_slices(({"a": [1]}, [2])), tf.data.Dataset[Any])
    spec = tf.TensorSpec([], tf.int32)
    assert_type(Dataset.from_generator(lambda: range(2), output_signature=spec), tf.data.Dataset[Any])
    for features, label in Dataset.from_tensor_slices((np.ones((2, 3)), np.zeros(2))).batch(2):
        print(features.shape, label.numpy())


def files() -> None:
    with tempfile.TemporaryDirectory() as folder:
        numbers.save(folder)
        assert_type(Dataset.load(folder), tf.data.Dataset[Any])
        assert_type(Dataset.list_files(str(Path(folder) / "*")), tf.data.Dataset[tf.Tensor])
        assert_type(numbers.snapshot(str(Path(folder) / "snapshot")), tf.data.Dataset[tf.Tensor])


def steps_that_keep_the_element() -> None:
    for same in (
        *(numbers.batch(2), numbers.padded_batch(2), numbers.batch(2).unbatch(), numbers.batch(2).rebatch(1)),
        *(numbers.take(1), numbers.skip(1), numbers.repeat(), numbers.shard(2, 0), numbers.shuffle(len(numbers))),
        *(numbers.filter(lambda n: n > 0), numbers.take_while(lambda n: n < 2), numbers.unique(), numbers.cache()),
        *(numbers.concatenate(numbers), numbers.ignore_errors(), numbers.prefetch(tf.data.AUTOTUNE)),
        *(numbers.with_options(tf.data.Options()), numbers.bucket_by_sequence_length(tf.size, [2], [1, 1])),
    ):
        assert_type(same, tf.data.Dataset[tf.Tensor])

    numbers.batch()  # type: ignore[call-arg]
    numbers.shuffle(1e3)  # type: ignore[arg-type]
    print(numbers[0])  # type: ignore[index]


def steps_that_change_the_element() -> None:
    def pair(n: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return n, -n

    def parity(n: tf.Tensor) -> tf.Tensor:
        return n % 2

    def total(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        return a + b

    assert_type(numbers.map(pair), tf.data.Dataset[tuple[tf.Tensor, tf.Tensor]])
    assert_type(numbers.map(pair).map(total, num_parallel_calls=tf.data.AUTOTUNE), tf.data.Dataset[tf.Tensor])
    assert_type(numbers.batch(2).sparse_batch(1, [2]), tf.data.Dataset[tf.SparseTensor])
    assert_type(
        numbers.rejection_resample(parity, [0.5, 0.5], [0.5, 0.5]), tf.data.Dataset[tuple[tf.Tensor, tf.Tensor]]
    )
    for unknown in (
        *(numbers.map(lambda n: 1), numbers.flat_map(Dataset.range), numbers.interleave(Dataset.range)),
        *(numbers.window(2), numbers.ragged_batch(2), numbers.apply(lambda dataset: dataset.take(1))),
        numbers.scan(0, lambda state, n: (state, n)),
        numbers.group_by_window(parity, lambda key, window: window, window_size=2),
    ):
        assert_type(unknown, tf.data.Dataset[Any])


def one_name_for_each_step() -> None:
    dataset = Dataset.range(2)
    dataset = dataset.map(lambda n: (n, n))
    dataset = dataset.map(lambda a, b: {"sum": a + b})
    dataset = dataset.map(lambda record: record["sum"]).batch(2)
    bare: tf.data.Dataset = dataset
    print(bare)


def reading() -> None:
    for element in numbers:
        assert_type(element, tf.Tensor)
    iterator = iter(numbers)
    assert_type(iterator, tf.data.Iterator[tf.Tensor])
    for read in (next(iterator), iterator.get_next(), iterator.next(), numbers.take(1).get_single_element()):
        assert_type(read, tf.Tensor)
    assert_type(iter(numbers).get_next_as_optional().get_value(), tf.Tensor)
    optional: tf.experimental.Optional[tf.Tensor] = iter(numbers).get_next_as_optional()
    assert_type(optional.has_value(), tf.Tensor)
    assert_type(tf.experimental.Optional.empty(optional.element_spec), tf.experimental.Optional)
    assert_type(tf.experimental.Optional.from_value(1), tf.experimental.Optional)
    assert_type((numbers.cardinality(), numbers.as_numpy_iterator().save()), tuple[tf.Tensor, tf.Tensor])
    assert_type((numbers.options(), numbers.as_numpy_iterator()), tuple[tf.data.Options, tf.data.NumpyIterator])
    print(list(numbers.as_numpy_iterator()))
    assert_type(numbers.reduce(np.int64(0), tf.add), tf.Tensor)

    print(next(iterator).shpae)  # type: ignore[attr-defined]
