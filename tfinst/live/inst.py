"""An operation by its arguments' names, and the handles of its inputs."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast, final, overload

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from typing_extensions import Self

from tfinst import _tensorflow
from tfinst._binding import members, protos, values
from tfinst.errors import NoSuchAttributeError, OpTypeError, VersionError, brief
from tfinst.hints import Array
from tfinst.live.installed import installed_definition
from tfinst.live.tape import KeptTensors, TapeOperation
from tfinst.schema import Arg, Attr, catalog, slots

# One overload with defaults for these would be shorter, but pyright would add Unknown to its union.
A = TypeVar("A", bound="Inst")
B = TypeVar("B", bound="Inst")
C = TypeVar("C", bound="Inst")
D = TypeVar("D", bound="Inst")
E = TypeVar("E", bound="Inst")
F = TypeVar("F", bound="Inst")
G = TypeVar("G", bound="Inst")
H = TypeVar("H", bound="Inst")


class Inst(members.View):
    """A `tf.Operation` with named arguments. The base of the classes in `tfinst.ops`."""

    _family = "ops"
    # The operation, or the adapter of a tape's stand-in.
    _operation: Any
    # TensorFlow's own list, which it appends to when it gives an operation more outputs.
    _outputs: Any

    if TYPE_CHECKING:  # At run time a plain attribute, which reads faster.

        @property
        def op(self) -> tf.Operation:
            """The operation."""

    def __init__(self, op: tf.Operation) -> None:
        """View an operation. Raises `OpTypeError` if it is of another op type than the class."""
        state = self.__dict__
        is_real = isinstance(op, tf.Operation)
        if not is_real:
            _require_stand_in(op)
        if type(self) is Inst:
            definition = protos.installed(op.type) or protos.from_op_def(op.op_def)
            state.update(op_type=op.type, _definition=definition, _attrs_class=members.attrs_class(definition))
        elif op.type == self.op_type:
            installed_definition(type(self))
        else:
            raise members.wrong_op(_label(op), op.type, self.op_type)
        state["op"] = op
        state["_operation"] = operation = op if is_real else TapeOperation(op, self._definition)
        state["_outputs"] = operation.outputs

    def named_inputs(self) -> "dict[str, Input | InputList]":
        """Every input, under the definition's name and in its order."""
        args = self._definition.inputs
        return {arg.name: self._handle(arg, self._key(args, position)) for position, arg in enumerate(args)}

    def named_outputs(self) -> dict[str, tf.Tensor | list[tf.Tensor]]:
        """Every output, under the definition's name and in its order."""
        args = self._definition.outputs
        return {arg.name: self._outputs[self._key(args, position)] for position, arg in enumerate(args)}

    def __eq__(self, other: object) -> bool:
        return self.op is other.op if isinstance(other, Inst) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.op)

    def __deepcopy__(self, memo: object) -> Self:
        """Nothing of an instance can change, and TensorFlow cannot copy an operation."""
        return self

    def __repr__(self) -> str:
        inputs = self._show(self._definition.inputs, self._operation.inputs)
        outputs = self._show(self._definition.outputs, self._outputs)
        kind = f"Inst of {self.op_type}" if type(self) is Inst else type(self).__name__
        return f"<{kind} {_label(self.op)} ({inputs}) -> ({outputs})>"

    if not TYPE_CHECKING:  # A checker that saw these would allow any assignment, and take this for a tensor.

        def __setattr__(self, name: str, value: object) -> NoReturn:
            raise _read_only(self, name)

        def __delattr__(self, name: str) -> NoReturn:
            raise _read_only(self, name)

        def __tf_tensor__(self, dtype: object = None, name: object = None) -> NoReturn:
            outputs = " or ".join(f".{arg.name}()" for arg in self._definition.outputs)
            raise OpTypeError(f"{self!r} is not a tensor{f': use {outputs}' if outputs else ''}")

    def _as_graph_element(self) -> tf.Operation:
        """Lets `Session.run` and `tf.control_dependencies` take an instance for its operation."""
        return self.op

    def _show(self, args: Sequence[Arg], flat: Any) -> str:
        names = list(map(_tensor_label, flat.tensors if isinstance(flat, KeptTensors) else flat))
        shown = (names[self._key(args, position)] for position in range(len(args)))
        return ", ".join(
            f"{arg.name}={name if isinstance(name, str) else '[' + ', '.join(name) + ']'}"
            for arg, name in zip(args, shown, strict=True)
        )

    def _key(self, args: Sequence[Arg], position: int) -> int | slice:
        fixed = slots.fixed_key(args, position)
        return slots.key(args, position, self._length) if fixed is None else fixed

    def _handle(self, arg: Arg, key: int | slice) -> "Input | InputList":
        if isinstance(key, slice):
            return InputList(self.op, self._operation, arg.name, key)
        return Input(self.op, self._operation, arg.name, key if key >= 0 else key + len(self._operation.inputs))

    def _attr_value(self, attr: Attr) -> AttrValue:
        operation = self._operation
        value = _tensorflow.attr_value(operation, attr.name) if operation is self.op else operation.attr_value(attr)
        if value is not None:
            return value
        if attr.is_required:
            raise VersionError(f"{self.op_type} has no attribute {attr.name!r} in TensorFlow {_tensorflow.VERSION}")
        return values.default(attr)

    def _assign(self, attr: Attr, value: object) -> NoReturn:
        raise _read_only(self, attr.name)

    def _delete(self, name: str) -> NoReturn:
        raise _read_only(self, name)

    @classmethod
    def _input_accessor(cls, position: int, key: str) -> object:
        return _InputAccessor(cls._definition.inputs, position, key)

    @classmethod
    def _output_accessor(cls, position: int) -> Callable[["Inst"], object]:
        args = cls._definition.outputs
        fixed = slots.fixed_key(args, position)
        if fixed is not None:
            return lambda self: self._outputs[fixed]
        remembered = f"_output_key_{position}"

        def among_lists(self: Inst) -> object:
            # TensorFlow lengthens only an op's sole list, so with several the key cannot go stale.
            state = self.__dict__
            if remembered not in state:
                state[remembered] = slots.key(args, position, self._length)
            return self._outputs[state[remembered]]

        return among_lists


class _InputAccessor:
    """Makes an input's handle on the first read. Handles hold no tensor, so they cannot go stale."""

    def __init__(self, args: Sequence[Arg], position: int, key: str) -> None:
        self._args, self._position, self._member = args, position, key
        self._fixed = slots.fixed_key(args, position)

    def __get__(self, inst: Any, owner: object = None) -> Any:
        if inst is None:
            return self
        key = slots.key(self._args, self._position, inst._length) if self._fixed is None else self._fixed
        return inst.__dict__.setdefault(self._member, inst._handle(self._args[self._position], key))


@final
class Input:
    """One input of an operation. It is a place, not a tensor: `source` is the tensor."""

    __slots__ = ("_index", "_name", "_op", "_operation")

    def __init__(self, op: tf.Operation, operation: Any, name: str, index: int) -> None:
        self._op, self._operation, self._name, self._index = op, operation, name, index

    @property
    def op(self) -> tf.Operation:
        """The operation that has this input."""
        return self._op

    @property
    def source(self) -> tf.Tensor:
        """The tensor that feeds this input."""
        try:
            # TensorFlow's own cache, which it sets to None whenever it rewires the operation.
            return self._operation._inputs_val[self._index]  # type: ignore[no-any-return]
        except (TypeError, AttributeError):
            pass
        return self._operation.inputs[self._index]  # type: ignore[no-any-return]

    @property
    def index(self) -> int:
        """The position in `op.inputs`."""
        return self._index

    @property
    def name(self) -> str:
        """The argument's name in the op's definition."""
        return self._name

    @overload
    def producer(self, a: type[A], /) -> A | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], /) -> A | B | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], c: type[C], /) -> A | B | C | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], c: type[C], d: type[D], /) -> A | B | C | D | None: ...
    @overload
    def producer(self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /) -> A | B | C | D | E | None: ...
    @overload
    def producer(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], /
    ) -> A | B | C | D | E | F | None: ...
    @overload
    def producer(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], /
    ) -> A | B | C | D | E | F | G | None: ...
    @overload
    def producer(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], f: type[F], g: type[G], h: type[H], /
    ) -> A | B | C | D | E | F | G | H | None: ...
    @overload
    def producer(self, *classes: type[Inst]) -> Inst | None: ...
    def producer(self, *classes: type[Inst]) -> Inst | None:
        """The operation that feeds this input, if it is of one of the classes. An eager tensor has none."""
        match = matcher(classes)
        source = self.source
        return match(source.op) if tf.is_symbolic_tensor(source) else None

    def constant(self) -> Array | None:
        """The value, in a new array, if a constant feeds this input directly or through `Identity` operations.

        An eager tensor, which a `GradientTape` gives a gradient function, counts as a constant.
        """
        source = self.source
        while tf.is_symbolic_tensor(source) and source.op.type == "Identity":
            source = source.op.inputs[0]
        if not source.dtype.is_numpy_compatible:
            return None
        if not tf.is_symbolic_tensor(source):
            return np.array(source.numpy(), source.dtype.as_numpy_dtype)
        return tf.make_ndarray(source.op.get_attr("value")) if source.op.type in ("Const", "HostConst") else None

    def __call__(self) -> "Input":
        """This handle: the spelling of TensorFlow's Rust bindings."""
        return self

    def __eq__(self, other: object) -> bool:
        return (self._op, self._index) == (other._op, other._index) if isinstance(other, Input) else NotImplemented

    def __hash__(self) -> int:
        return hash((self._op, self._index))

    def __repr__(self) -> str:
        return f"<Input {self._index} {self._name!r} of {_label(self._op)}>"

    if not TYPE_CHECKING:  # A checker that saw this would take a handle for a tensor.

        def __tf_tensor__(self, dtype: object = None, name: object = None) -> NoReturn:
            raise OpTypeError(f"{self!r} is a handle, not a tensor: use its .source")


@final
class InputList(Sequence[Input]):
    """A list input of an operation."""

    __slots__ = ("_key", "_name", "_op", "_operation")

    def __init__(self, op: tf.Operation, operation: Any, name: str, key: slice) -> None:
        self._op, self._operation, self._name, self._key = op, operation, name, key

    @property
    def sources(self) -> list[tf.Tensor]:
        """The tensors that feed this input, in a new list."""
        return [*self._operation.inputs[self._key]]

    def __call__(self) -> "InputList":
        """This handle: the spelling of TensorFlow's Rust bindings."""
        return self

    def __len__(self) -> int:
        return len(self._slots())

    def __iter__(self) -> Iterator[Input]:
        return map(self._at, self._slots())

    @overload
    def __getitem__(self, key: int) -> Input: ...
    @overload
    def __getitem__(self, key: slice) -> list[Input]: ...
    def __getitem__(self, key: int | slice) -> Input | list[Input]:
        return list(map(self._at, self._slots()[key])) if isinstance(key, slice) else self._at(self._slots()[key])

    def __eq__(self, other: object) -> bool:
        return (self._op, self._name) == (other._op, other._name) if isinstance(other, InputList) else NotImplemented

    def __hash__(self) -> int:
        return hash((self._op, self._name))

    def __repr__(self) -> str:
        return f"<InputList {self._name!r} of {_label(self._op)}, {len(self)} long>"

    def _slots(self) -> range:
        return range(len(self._operation.inputs))[self._key]

    def _at(self, index: int) -> Input:
        return Input(self._op, self._operation, self._name, index)


def wrap(op: tf.Operation) -> Inst:
    """An operation as an instance of its own class, or as a plain `Inst` if it has none."""
    if not isinstance(op, tf.Operation):
        _require_stand_in(op)
    return cast(type[Inst], catalog.find_class(op.type, "ops") or Inst)(op)


def with_outputs(inst: A, outputs: list[tf.Tensor]) -> A:
    """For a new instance, the outputs as op callbacks left them."""
    vars(inst)["_outputs"] = outputs
    return inst


def matcher(classes: Sequence[type[Inst]]) -> Callable[[tf.Operation], Inst | None]:
    """A function that wraps an operation if it is of one of the classes."""
    by_type, matches_all = members.wanted_types(classes, Inst)

    def match(op: tf.Operation) -> Inst | None:
        if cls := by_type.get(op.type):
            return cls(op)
        return wrap(op) if matches_all else None

    return match


def _require_stand_in(found: object) -> None:
    if _tensorflow.is_tape_stand_in(found):
        return
    if isinstance(found, Inst) or tf.is_symbolic_tensor(found):
        what = f"the tensor {found.name!r}" if isinstance(found, tf.Tensor) else repr(found)
        raise OpTypeError(f"wanted a tf.Operation, got {what}: pass its .op")
    if isinstance(found, tf.Tensor):
        raise OpTypeError("wanted a tf.Operation, got an eager tensor, which has none: trace the code with tf.function")
    raise OpTypeError(f"wanted a tf.Operation, got {type(found).__name__} {brief(found)}")


def _read_only(inst: Inst, name: str) -> NoSuchAttributeError:
    return NoSuchAttributeError(
        f"cannot change {name!r} of {_label(inst.op)}: TensorFlow mis-runs an edited live graph; "
        "build a new op, or edit a copy from tfinst.load"
    )


def _label(op: tf.Operation) -> str:
    return repr(op.name) if isinstance(op, tf.Operation) else "the tape's operation"


def _tensor_label(tensor: tf.Tensor | None) -> str:
    if tensor is None:
        return "<dropped>"
    return tensor.name if tf.is_symbolic_tensor(tensor) else f"<eager {tensor.dtype.name}>"
