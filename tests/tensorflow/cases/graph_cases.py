"""Graphs, operations, control flow, gradients and modules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpDef
from tensorflow.core.framework.versions_pb2 import VersionDef
from typing_extensions import assert_type

if TYPE_CHECKING:
    from tensorflow._types import Gradient, Gradients  # pyright: ignore[reportMissingModuleSource]
else:
    Gradient = tf.Tensor | tf.IndexedSlices | None
    Gradients = list[Gradient]

x = tf.ones([2, 2])
zero = tf.constant(0)


class Pair(NamedTuple):
    first: tf.Tensor
    second: tf.Tensor


def operations() -> None:
    with tf.Graph().as_default() as graph:
        y = tf.abs(tf.constant(1.0))
    op = y.op
    assert_type((y.op, y.graph, op.graph), tuple[tf.Operation, tf.Graph, tf.Graph])
    assert_type((y.name, y.value_index), tuple[str, int])
    assert_type((op.name, op.type, op.device), tuple[str, str, str])
    assert_type((op.inputs, op.values()), tuple[tuple[tf.Tensor, ...], tuple[tf.Tensor, ...]])
    assert_type(op.outputs, list[tf.Tensor])
    assert_type((op.control_inputs, op.inputs[0].consumers()), tuple[list[tf.Operation], list[tf.Operation]])
    assert_type((op.node_def, op.op_def), tuple[NodeDef, OpDef])
    assert_type(op.colocation_groups(), list[bytes])
    assert_type(tf.Operation.from_node_def(NodeDef(name="nothing", op="NoOp"), graph), tf.Operation)
    print(op.get_attr("T").name)

    op.inputs[0] = y  # type: ignore[index]
    op.name = "other"  # type: ignore[misc]
    print(op + 1)  # type: ignore[operator]


def graphs() -> None:
    with tf.Graph().as_default() as graph:
        assert_type(graph, tf.Graph)
        y = tf.constant(1.0, name="y")
        graph.add_to_collection("kept", y)
        with graph.name_scope("a") as scope, graph.container("b") as container, tf.name_scope("c") as inner:
            assert_type((scope, container, inner, tf.name_scope("d").name), tuple[str, str, str, str])
        with graph.device("/cpu:0"), graph.control_dependencies([y]), graph.colocate_with(y):
            assert_type(graph.create_op("Abs", [y], [y.dtype], attrs={"T": y.op.node_def.attr["dtype"]}), tf.Operation)
    assert_type((graph.get_operation_by_name("y"), graph.get_tensor_by_name("y:0")), tuple[tf.Operation, tf.Tensor])
    assert_type((graph.get_operations(), graph.operations), tuple[list[tf.Operation], list[tf.Operation]])
    assert_type((graph.as_graph_def(), graph.graph_def_versions), tuple[GraphDef, VersionDef])
    assert_type((graph.op_def_for_type("Abs"), graph.get()), tuple[OpDef, tf.Graph])
    assert_type((graph.version, graph.num_operations(), graph.seed), tuple[int, int, int | Any])
    assert_type((graph.unique_name("y"), graph.get_name_scope()), tuple[str, str])
    assert_type(graph.get_all_collection_keys(), list[str])
    for items in (graph.collections, graph.get_collection("kept"), graph.get_collection_ref("kept")):
        assert_type(items, list[Any])
    assert_type(graph.new_operations(), list[Any])
    for answer in (graph.finalized, graph.building_function, graph.is_feedable(y), graph.is_fetchable(y.op)):
        assert_type(answer, bool)

    with tf.Graph().as_default():
        assert_type(tf.import_graph_def(graph.as_graph_def()), None)
        (imported,) = tf.import_graph_def(graph.as_graph_def(), return_elements=["y:0"])
        print(imported.name)

    graph.get_tensor_by_name(y)  # type: ignore[arg-type]


def branches() -> None:
    assert_type(tf.cond(zero > 0, lambda: x, lambda: -x), tf.Tensor)
    assert_type(tf.cond(True, lambda: (x, zero), lambda: (-x, zero)), tuple[tf.Tensor, tf.Tensor])
    assert_type(tf.cond(zero > 0, lambda: 1, lambda: zero), Any)
    v = tf.Variable(1.0)
    assert_type(tf.cond(zero > 0, lambda: v, lambda: v), Any)
    assert_type(tf.cond(zero > 0, lambda: (v, v), lambda: (v, v)), Any)
    tf.cond(zero > 0, tf.no_op, lambda: None)

    tf.cond(zero > 0, x, -x)  # type: ignore[call-overload]


def loops() -> None:
    def step(i: tf.Tensor, array: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        return i + 1, array.write(i, x)

    state = tf.while_loop(lambda i, _: i < 2, step, (zero, tf.TensorArray(tf.float32, 2)))
    assert_type(state, tuple[tf.Tensor, tf.TensorArray])
    assert_type(tf.while_loop(lambda i: i < 2, lambda i: (i + 1,), [zero]), Sequence[tf.Tensor])
    _, filled = tf.while_loop(lambda i, _: i < 2, step, [zero, tf.TensorArray(tf.float32, 2)])
    count, _ = tf.while_loop(lambda i, _: i < 2, lambda i, y: (tf.add(i, 1), y), (0, x), maximum_iterations=zero + 5)
    print(filled.stack(), count.numpy())


def loops_that_change_the_structure() -> None:
    def as_list(i: tf.Tensor, y: tf.Tensor) -> list[tf.Tensor]:
        return [i + 1, y]

    def as_tuple(i: tf.Tensor, y: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return i + 1, y

    assert_type(tf.while_loop(lambda i, _: i < 2, as_list, (zero, x)), Any)
    assert_type(tf.while_loop(lambda i, _: i < 2, as_tuple, Pair(zero, x)), Any)
    assert_type(tf.while_loop(lambda i, _: i < 2, as_tuple, (zero, tf.Variable(x))), Any)


def tapes() -> None:
    v, unused = tf.Variable(x), tf.Variable(1.0)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x])
        y = v * x
        with tape.stop_recording():
            assert_type(tape, tf.GradientTape)
        gathered = tf.gather(v, [0])
    assert_type(tape.gradient(y, [v, unused]), Gradients)
    assert_type(tape.gradient([y], (v, x), unconnected_gradients="zero"), tuple[Gradient, ...])
    assert_type(tape.gradient(y, {"v": v}), dict[str, Any])
    listed: list[tf.Tensor] = tape.gradient(y, [v])
    named: dict[str, tf.Tensor] = tape.gradient(y, {"v": v})
    print(listed, named, tape.gradient(y, Pair(v, x)).second.shape)
    gradients = tape.gradient(gathered, [v])
    print(gradients[0].indices, tf.clip_by_norm(gradients[0], 1.0).values)
    print(tf.clip_by_global_norm(gradients, 1.0)[0][0].indices, v.scatter_sub(gradients[0]))
    gradients[0] = tf.convert_to_tensor(gradients[0])
    gradients = [tf.abs(gradient) for gradient in gradients]
    assert_type(tape.gradient(y, v) * 2, tf.Tensor | Any)
    assert_type(tape.gradient(gathered, v).indices, tf.Tensor | Any)
    assert_type(tape.jacobian(y, v, experimental_use_pfor=False), tf.Tensor | Any)
    assert_type(tape.batch_jacobian(y, x, experimental_use_pfor=False), tf.Tensor)
    assert_type(tape.watched_variables(), tuple[tf.Variable, ...])
    v.assign_sub(0.1 * tape.gradient(y, [[v], x])[0][0])

    tape.gradient(y)  # type: ignore[call-overload]
    print(tape.gradient(y, [v]).shape)  # type: ignore[union-attr]
    print(tape.gradient(y, [v])[0].shpae)  # type: ignore[union-attr]


class Scale(tf.Module):
    def __init__(self) -> None:
        super().__init__(name="scale")
        self.factor = tf.Variable(2.0)
        self.inner = tf.Module()
        self.inner.count = tf.Variable(0, trainable=False)

    @tf.Module.with_name_scope
    def __call__(self, value: tf.Tensor) -> tf.Tensor:
        return value * self.factor


def modules() -> None:
    scale = Scale()
    assert_type((scale(x), Scale.with_name_scope(Scale.__call__)(scale, x)), tuple[tf.Tensor, tf.Tensor])
    assert_type((scale.name, scale.name_scope, scale.submodules), tuple[str, tf.name_scope, tuple[tf.Module, ...]])
    for variables in (scale.variables, scale.trainable_variables, scale.non_trainable_variables):
        assert_type(variables, tuple[tf.Variable, ...])

    print(scale.factr)  # type: ignore[attr-defined]
    scale(x, x)  # type: ignore[call-arg]
