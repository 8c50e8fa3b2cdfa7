"""The stand-in that a `GradientTape` passes to a gradient function in place of the operation."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.errors import DroppedTensorError
from tfinst.schema import Arg, Attr, Op, slots


class TapeOperation:
    """Gives a stand-in the `inputs`, `outputs` and attribute protos of a real operation."""

    def __init__(self, stand_in: Any, definition: Op) -> None:
        self._given = _tensorflow.stand_in_attrs(stand_in)
        self._definition = definition
        self.inputs = KeptTensors(stand_in.inputs, self._labels("input", definition.inputs))
        self.outputs = KeptTensors(stand_in.outputs, self._labels("output", definition.outputs))

    def attr_value(self, attr: Attr) -> AttrValue | None:
        value = self._given.get(attr.name)
        if value is None and (attr.name not in self._given or not attr.is_required):
            return None
        return values.encode(attr, value)

    def _length(self, arg: Arg) -> int:
        attr = self._definition.attr[arg.list_attr]
        return values.list_length(arg, self.attr_value(attr) or values.default(attr))

    def _labels(self, side: str, args: Sequence[Arg]) -> list[str]:
        spans = zip(args, slots.spans(args, self._length), strict=True)
        return [f"{side} {arg.name!r} of {self._definition.name}" for arg, span in spans for _ in span]


class KeptTensors:
    """The flat inputs or outputs of a stand-in. The tape leaves None for a tensor, or for them all."""

    def __init__(self, tensors: Sequence[tf.Tensor | None] | None, labels: list[str]) -> None:
        self.tensors = tensors or [None] * len(labels)
        self._labels = labels

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, key: int | slice) -> tf.Tensor | list[tf.Tensor]:
        if isinstance(key, slice):
            return [self._kept(index) for index in range(len(self))[key]]
        return self._kept(key)

    def _kept(self, index: int) -> tf.Tensor:
        tensor = self.tensors[index]
        if tensor is None:
            raise DroppedTensorError(
                f"the GradientTape dropped {self._labels[index]}, because TensorFlow's own gradient does not use it; "
                "use tf.custom_gradient, or tf.gradients in a graph, to get at it"
            )
        return tensor
