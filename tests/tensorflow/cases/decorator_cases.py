"""Each decorator keeps its function typed, as `--strict` demands."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.python.framework.func_graph import FuncGraph
from typing_extensions import assert_type

x = tf.ones([2])
weight = tf.Variable(2.0)


@tf.function
def scale(value: tf.Tensor, by: float = 1.0) -> tf.Tensor:
    return value * weight * by


@tf.function(input_signature=[tf.TensorSpec([None])], autograph=False)
def halves(value: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return value[:1], value[1:]


class Base(tf.Module):
    def plain(self, value: tf.Tensor) -> tf.Tensor:
        return value

    @tf.function
    def compiled(self, value: tf.Tensor) -> tf.Tensor:
        return value


class Model(Base):
    def __init__(self) -> None:
        super().__init__()
        self.held = tf.function(self.plain)

    @tf.function(reduce_retracing=True)
    def __call__(self, value: tf.Tensor, *, training: bool = False) -> tf.Tensor:
        return value

    def inherited(self, value: tf.Tensor) -> tf.Tensor:
        return super().compiled(value) + self.compiled(value)

    @classmethod
    @tf.function
    def of_the_class(cls, value: tf.Tensor) -> tf.Tensor:
        return value

    @staticmethod
    @tf.function
    def static(value: tf.Tensor) -> tf.Tensor:
        return value


def compiled_functions() -> None:
    assert_type(scale(x, by=2), tf.Tensor)
    assert_type(halves(x), tuple[tf.Tensor, tf.Tensor])
    assert_type(scale.python_function(x), tf.Tensor)
    assert_type((scale.name, scale.__name__, scale.pretty_printed_concrete_signatures()), tuple[str, str, str])
    assert_type(scale.experimental_get_tracing_count(), int)
    assert_type(halves.input_signature, tuple[Any, ...] | Any)
    plain: Callable[[tf.Tensor], tf.Tensor] = scale
    bare: tf.types.experimental.PolymorphicFunction = scale
    exact: tf.types.experimental.Callable[..., tuple[tf.Tensor, tf.Tensor]] = halves
    print(plain, bare, exact)

    scale()  # type: ignore[call-arg]
    halves(x, x)  # type: ignore[call-arg]
    print(halves(x).shape)  # type: ignore[attr-defined]
    scale.get_concrete_fn(x)  # type: ignore[attr-defined]


def compiled_methods() -> None:
    model = Model()
    for result in (model(x, training=True), model.compiled(x), Model.compiled(model, x), model.held(x)):
        assert_type(result, tf.Tensor)
    for result in (Model.static(x), Model.of_the_class(x), model.inherited(x)):
        assert_type(result, tf.Tensor)

    model.compiled(x, x)  # type: ignore[call-arg]
    model.compiled(x, trainig=True)  # type: ignore[call-arg]


def concrete_functions() -> None:
    concrete = scale.get_concrete_function(tf.TensorSpec([2]), by=3.0)
    bare: tf.types.experimental.ConcreteFunction = concrete
    assert_type(concrete(x), tf.Tensor)
    assert_type(halves.get_concrete_function()(x), tuple[tf.Tensor, tf.Tensor])
    assert_type((concrete.name, concrete.pretty_printed_signature()), tuple[bytes, str])
    assert_type((concrete.graph, concrete.function_def), tuple[FuncGraph, FunctionDef])
    graph = bare.graph
    for tensors in (
        *(concrete.inputs, concrete.outputs, concrete.captured_inputs),
        *(graph.inputs, graph.outputs, graph.external_captures, graph.internal_captures),
    ):
        assert_type(tensors, list[tf.Tensor])
    for variables in (
        *(concrete.variables, concrete.trainable_variables),
        *(graph.variables, graph.trainable_variables, graph.variable_captures),
    ):
        assert_type(variables, tuple[tf.Variable, ...])
    assert_type((graph.name, graph.outer_graph, graph.control_outputs), tuple[str, tf.Graph, list[tf.Operation]])
    assert_type((graph.saveable, graph.is_control_flow_graph, graph.saving_errors), tuple[bool, bool, set[str]])
    assert_type((graph.output_shapes, graph.output_types), tuple[list[tf.TensorShape], list[tf.DType]])
    assert_type((graph.deferred_external_captures, graph.deferred_internal_captures), tuple[list[Any], list[Any]])
    assert_type(graph.captures, list[tuple[tf.Tensor, tf.Tensor]])
    assert_type(graph.capture(x), tf.Tensor)


def gradients() -> None:
    @tf.RegisterGradient("NegatedInTheTypingCases")
    def negated(op: tf.Operation, grad: tf.Tensor) -> list[tf.Tensor]:
        return [-grad]

    @tf.custom_gradient
    def reverse(value: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        return value, lambda upstream: -upstream

    @tf.recompute_grad
    def square(value: tf.Tensor) -> tf.Tensor:
        return value * value

    with tf.Graph().as_default():
        op = tf.no_op()
    assert_type(negated(op, x), list[tf.Tensor])
    for result in (reverse(x), square(x), tf.grad_pass_through(square)(x)):
        assert_type(result, tf.Tensor)

    reverse(x, x)  # type: ignore[call-arg]
    tf.RegisterGradient(negated)  # type: ignore[arg-type]


def autograph() -> None:
    @tf.autograph.experimental.do_not_convert
    def bare(value: tf.Tensor) -> tf.Tensor:
        return value

    @tf.autograph.experimental.do_not_convert()
    def called(value: tf.Tensor) -> tf.Tensor:
        return value

    for result in (bare(x), called(x), tf.autograph.to_graph(Base.plain)(Base(), x)):
        assert_type(result, tf.Tensor)


def python_functions() -> None:
    @tf.py_function(Tout=tf.float32)
    def eager(value: tf.Tensor) -> float:
        return float(value[0])

    print(eager(x).shape)
    assert_type(tf.py_function(abs, [x], tf.float32), tf.Tensor)
    assert_type(tf.numpy_function(np.abs, [x], tf.float32), tf.Tensor)
    (first,) = tf.py_function(lambda: [1.0], [], [tf.float32])
    print(first)
