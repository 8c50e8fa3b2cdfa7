"""Every op's accessors and builder, held to what TensorFlow's own helper was given and gave."""

import pytest
import tensorflow as tf

import tfinst
from tests.support import every_op
from tests.support.every_op import attr_member, attr_parameter, member
from tfinst import ops

pytestmark = pytest.mark.slow
OPS = every_op.with_a_class(ops, "Inst")


def names(value):
    return [tensor.name for tensor in value] if isinstance(value, list) else value.name


@pytest.mark.pinned
def test_every_public_op_has_its_names():
    assert len(every_op.public_ops()) == 1627
    expected = {
        name
        for op in every_op.public_ops()
        for name in (f"{op.name}Inst", f"{op.name}Attrs", every_op.builder_name(op.name))
    }
    assert set(dir(ops)) == expected
    assert set(dir(tfinst.nodes)) == {name.removesuffix("Inst") + "Node" * name.endswith("Inst") for name in expected}


@pytest.mark.parametrize("empty", [False, True], ids=["lists of distinct lengths", "shortest lists"])
def test_accessors(empty):
    count = empty_lists = 0
    for op_def in OPS:
        with tf.Graph().as_default():
            built = every_op.build(op_def, *every_op.arguments(op_def, empty))
        if built is None:
            continue
        count += 1
        inst = tfinst.wrap(built.op)
        assert type(inst).__name__ == f"{op_def.name}Inst"
        assert list(inst.named_inputs()) == list(built.inputs) and list(inst.named_outputs()) == list(built.outputs)
        for name, given in built.inputs.items():
            handle = getattr(inst, member(name))
            assert handle == inst.named_inputs()[name]
            assert names(handle.sources if isinstance(given, list) else handle.source) == names(given), (
                op_def.name,
                name,
            )
            for item, tensor in zip(handle, given, strict=True) if isinstance(given, list) else [(handle, given)]:
                assert (item.name, built.op.inputs[item.index].name) == (name, tensor.name)
            empty_lists += isinstance(given, list) and not given
        for name, made in built.outputs.items():
            assert names(getattr(inst, member(name))()) == names(inst.named_outputs()[name]) == names(made)
        every_op.assert_same_attrs(inst.attrs, built.op)
    print(f"{count} ops, {empty_lists} empty input lists")
    assert count >= every_op.AT_LEAST
    assert (empty_lists > 50) == empty


def test_builders_make_the_node_that_tensorflow_makes():
    count = 0
    for op_def in OPS:
        with tf.Graph().as_default():
            built = every_op.build(op_def, *every_op.arguments(op_def))
        if built is None:
            continue
        count += 1
        builder = getattr(ops, every_op.builder_name(op_def.name))
        with tf.Graph().as_default() as graph:
            inputs, attrs = every_op.arguments(op_def)
            inst = builder(*inputs.values(), **{attr_parameter(name): value for name, value in attrs.items()})
            assert graph.as_graph_def() == built.op.graph.as_graph_def(), op_def.name

            given = [attr.name for attr in op_def.attr if attr.name not in every_op.implied_attrs(op_def)]
            handles = {member(name): handle for name, handle in inst.named_inputs().items()}
            for read in (lambda name: getattr(inst.attrs, attr_member(name)), inst.op.get_attr):  # noqa: B023
                again = builder(**handles, **{attr_parameter(name): read(name) for name in given}).op.node_def
                assert_same_but_for_name(again, inst.op.node_def)
    print(f"{count} ops")
    assert count >= every_op.AT_LEAST


def assert_same_but_for_name(found, expected):
    found.name = expected.name
    # A tensor has several encodings.
    for node in (found, expected):
        for value in node.attr.values():
            if value.HasField("tensor"):
                value.tensor.CopyFrom(tf.make_tensor_proto(tf.make_ndarray(value.tensor)))
    assert found == expected
