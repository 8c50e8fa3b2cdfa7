"""The parts of a graph that `tf.xla.experimental.compile` or a TPU compiles as one. An attribute marks their nodes."""

from typing import TypeAlias

from tensorflow.core.framework.attr_value_pb2 import AttrValue

from tfinst.saved._graph.store import Record

_MARKS = ("_xla_compile_id", "_tpu_replicate", "_replication_info", "_xla_compile_device_type")
_EXITS = ("XlaClusterOutput", "TPUReplicatedOutput")

Cluster: TypeAlias = tuple[tuple[str, bytes], ...]
"""The marks of a node; empty outside any cluster."""


def of(record: Record) -> Cluster:
    attrs = record.proto.attr
    return tuple((mark, attrs[mark].s) for mark in _MARKS if mark in attrs)


def marks(cluster: Cluster) -> dict[str, AttrValue]:
    return {mark: AttrValue(s=value) for mark, value in cluster}


def may_feed(new: Cluster, old: Cluster, consumer: object) -> bool:
    """A value enters a cluster anywhere, and leaves it only by the outputs that it declares."""
    if new == old or not isinstance(consumer, Record):
        return new in (old, ())
    return consumer.proto.op not in _EXITS and new in (of(consumer), ())
