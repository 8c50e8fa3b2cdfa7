"""`tf.data`, which is generic in its element."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np
import tensorflow as tf
from typing_extensions import assert_type

if TYPE_CHECKING:
    # To mypy each is a union with Any, and to the other checkers a plain dataset.
    from tensorflow._datasets import Pipeline, UnknownPipeline  # pyright: ignore[reportMissingModuleSource]
else:
    Pipeline, UnknownPipeline = tf.data.Dataset, tf.data.Dataset

Dataset = tf.data.Dataset
numbers: tf.data.Dataset[tf.Tensor] = Dataset.range(4)


class Point(NamedTuple):
    x: tf.Tensor
    y: tf.Tensor


class Lists(NamedTuple):
    x: list[int]
    y: list[int]


def pair(n: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return n, -n


def parity(n: tf.Tensor) -> tf.Tensor:
    return n % 2


def total(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return a + b


def to_record(n: tf.Tensor) -> Any:
    return {"n": n}


def sources() -> None:
    for simple in (
        *(Dataset.range(1, 3, output_type=tf.int32), Dataset.counter(), Dataset.random(seed=1)),
        *(Dataset.from_tensors(1.0), Dataset.from_tensor_slices([[1], [2]]), Dataset.from_tensor_slices(tf.ones([2]))),
        *(Dataset.choose_from_datasets([numbers], numbers), Dataset.sample_from_datasets([numbers], [1.0])),
    ):
        assert_type(simple, Pipeline[tf.Tensor])
    for pairs in (
        *(Dataset.from_tensor_slices(([1], ["a"])), Dataset.from_tensors((1, np.ones(2)))),
        *(Dataset.zip(numbers, numbers), Dataset.zip((numbers, numbers)), numbers.enumerate()),
    ):
        assert_type(pairs, Pipeline[tuple[tf.Tensor, tf.Tensor]])
    assert_type(Dataset.from_tensor_slices({"a": [1]}), Pipeline[dict[str, tf.Tensor]])
    assert_type(Dataset.from_tensor_slices(({"a": [1]}, [2])), UnknownPipeline)
    assert_type(Dataset.from_tensors((to_record(tf.ones([2])), 1)), UnknownPipeline)
    spec = tf.TensorSpec([], tf.int32)
    assert_type(Dataset.from_generator(lambda: range(2), output_signature=spec), UnknownPipeline)
    for features, label in Dataset.from_tensor_slices((np.ones((2, 3)), np.zeros(2))).batch(2):
        print(features.shape, label.numpy())


def files() -> None:
    with tempfile.TemporaryDirectory() as folder:
        numbers.save(folder)
        assert_type(Dataset.load(folder), UnknownPipeline)
        assert_type(Dataset.list_files(str(Path(folder) / "*")), Pipeline[tf.Tensor])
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
    assert_type(numbers.map(pair), Pipeline[tuple[tf.Tensor, tf.Tensor]])
    assert_type(numbers.map(pair).map(total, num_parallel_calls=tf.data.AUTOTUNE), Pipeline[tf.Tensor])
    assert_type(numbers.batch(2).sparse_batch(1, [2]), Pipeline[tf.SparseTensor])
    assert_type(numbers.rejection_resample(parity, [0.5, 0.5], [0.5, 0.5]), Pipeline[tuple[tf.Tensor, tf.Tensor]])
    variable = tf.Variable(1)
    for unknown in (
        *(numbers.map(lambda n: 1), numbers.map(lambda n: variable), numbers.map(to_record)),
        *(numbers.flat_map(Dataset.range), numbers.interleave(Dataset.range)),
        *(numbers.window(2), numbers.ragged_batch(2), numbers.apply(lambda dataset: dataset.take(1))),
        numbers.scan(0, lambda state, n: (state, n)),
        numbers.group_by_window(parity, lambda key, window: window, window_size=2),
    ):
        assert_type(unknown, UnknownPipeline)


def rows_of_a_ragged_tensor() -> None:
    def ragged(n: tf.Tensor) -> tf.RaggedTensor:
        return tf.ragged.range([n, n])

    assert_type(numbers.map(ragged), Pipeline[tf.RaggedTensor])
    numbers.map(ragged).map(tf.abs).map(lambda rows: rows.flat_values)
    rows: tf.data.Dataset[tf.Tensor] = numbers.map(ragged).unbatch()
    assert_type(next(iter(rows.take(1))), tf.Tensor)


def named_tuples() -> None:
    def length(point: Point) -> tf.Tensor:
        return point.x + point.y

    point = Point(tf.ones([2]), tf.ones([2]))
    for points in (Dataset.from_tensors(point), Dataset.from_tensor_slices(point)):
        assert_type(points, Pipeline[Point])
        assert_type(points.map(length), Pipeline[tf.Tensor])
    for lists in Dataset.from_tensor_slices(Lists([1], [2])):
        print(lists.x.numpy())


def functions_that_fit_the_element() -> None:
    class Record(TypedDict):
        n: tf.Tensor

    def unpack(record: Record) -> tf.Tensor:
        return record["n"]

    def measure(path: str, label: int) -> tf.Tensor:
        return tf.strings.length(path) + label

    assert_type(Dataset.from_tensor_slices((["a"], [1])).map(measure), Pipeline[tf.Tensor])
    pairs = numbers.map(pair)
    pairs.map(lambda *parts: parts[0]).map(tf.abs).map(tf.function(parity)).map(tf.size)
    pairs.map(lambda a, b, scale=2: a * scale).filter(lambda n, least=0: n > least)
    pairs.flat_map(lambda a, b: numbers).map(lambda n: (n, n, n)).take_while(lambda a, b, c: a < b)
    Dataset.from_tensor_slices({"n": [1]}).map(unpack)
    numbers.map(to_record).enumerate().map(lambda index, record: record["n"] + index)
    any_length: tf.data.Dataset[tuple[tf.Tensor, ...]] = pairs.take(2)
    for dataset in [any_length]:
        dataset.map(total)


def functions_that_do_not() -> None:
    pairs = Dataset.from_tensor_slices((tf.ones([2]), tf.ones([2])))
    pairs.map(lambda both: both)  # type: ignore[call-overload]
    pairs.batch(2).map(parity)  # type: ignore[call-overload]
    pairs.filter(lambda a, b, c: True)  # type: ignore[arg-type]
    pairs.take_while(lambda a: True)  # type: ignore[arg-type]
    pairs.interleave(lambda a: numbers)  # type: ignore[arg-type]
    pairs.flat_map(total)  # type: ignore[arg-type]
    pairs.apply(tf.abs)  # type: ignore[arg-type]
    numbers.map(total)  # type: ignore[call-overload]
    Dataset.from_tensors(Point(tf.ones([]), tf.ones([]))).map(total)  # type: ignore[call-overload]
    Dataset.from_tensors({"n": 1}).map(total)  # type: ignore[call-overload]


def one_name_for_each_step() -> None:
    dataset = Dataset.range(2).shuffle(2)
    dataset = dataset.map(pair).batch(2)
    assert_type(dataset, Pipeline[tuple[tf.Tensor, tf.Tensor]])
    dataset = dataset.map(total)
    assert_type(dataset, Pipeline[tf.Tensor])
    dataset = dataset.map(to_record).take(1)
    print(dataset.get_single_element()["n"], [record["n"] for record in dataset])
    dataset = dataset.map(lambda record: (record["n"], record["n"]))
    dataset = dataset.map(lambda a, b: a + b)
    dataset = Dataset.zip(dataset, dataset).enumerate()
    dataset = dataset.map(lambda index, both: both[0])
    bare: tf.data.Dataset = dataset
    print(bare)


def one_name_through_a_function() -> None:
    def paired(dataset: tf.data.Dataset) -> tf.data.Dataset:
        return dataset.map(pair)

    dataset = Dataset.range(2)
    dataset = paired(dataset)
    dataset = dataset.batch(2)
    dataset = dataset.map(total)


def one_name_from_a_file() -> None:
    class Repeated(tf.data.TextLineDataset):
        def __init__(self, times: int) -> None:
            super().__init__([__file__] * times)

    class Counted(tf.data.TextLineDataset):
        def count(self) -> int:
            return len(list(self))

    def lengths(line: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return pair(tf.strings.length(line))

    def prepared(lines: tf.data.Dataset) -> tf.data.Dataset:
        return lines.map(lengths)

    lines = tf.data.TextLineDataset(__file__)
    print(next(iter(lines)).numpy(), len(list(lines)))
    print(next(iter(lines)).shpae)  # type: ignore[union-attr]
    lines = lines.map(lengths).batch(2)
    lines.filter(parity)  # type: ignore[arg-type]
    records = tf.data.TFRecordDataset([__file__])
    records = prepared(records)
    records = records.map(total).batch(2)
    rows = tf.data.experimental.CsvDataset(__file__, [tf.string] * 2)
    rows = rows.map(total)
    declared: tf.data.TFRecordDataset = tf.data.TFRecordDataset(__file__)
    print(isinstance(declared, tf.data.TFRecordDataset), isinstance(rows, tf.data.TFRecordDataset))
    print(Counted(__file__).count())
    assert_type(Repeated(2).take(1), tf.data.Dataset[tf.Tensor])
    Dataset.list_files(__file__).interleave(tf.data.TextLineDataset)

    print(next(iter(lines)).shape)  # type: ignore[union-attr]
    tf.data.TFRecordDataset(file_names=__file__)  # type: ignore[call-arg]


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


def version_1() -> None:
    with tf.Graph().as_default():
        lines = tf.compat.v1.data.TextLineDataset(__file__)
        lines = lines.map(tf.strings.length).batch(2)
        print(lines.make_one_shot_iterator().get_next())
