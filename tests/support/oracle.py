"""Holds saved nodes to the operations that TensorFlow makes of them."""

from tests.support import every_op
from tests.support.every_op import member


def flat(groups):
    return [item for group in groups for item in (group if isinstance(group, list | tuple) else [group])]


def handles(node):
    return [
        item for group in node.named_inputs().values() for item in (group if hasattr(group, "sources") else [group])
    ]


def assert_scope_agrees(scope, graph):
    """Every edge, dtype, consumer and attribute. Returns how many nodes were compared."""
    arguments = set(scope.arguments)

    def name(output):
        return f"{output.name}:0" if output.name in arguments else output.name

    found = scope.nodes()
    known = {node.name for node in found}
    for node in found:
        op = graph.get_operation_by_name(node.name)
        assert node.op_type == op.type
        assert [name(handle.source) for handle in handles(node)] == [tensor.name for tensor in op.inputs]
        assert [handle.index for handle in handles(node)] == list(range(len(op.inputs)))
        assert {control.name for control in node.control_inputs} >= {
            control.name for control in op.control_inputs
        } - arguments
        outputs = flat(node.named_outputs().values())
        assert [(output.name, output.dtype) for output in outputs] == [(made.name, made.dtype) for made in op.outputs]
        for output, tensor in zip(outputs, op.outputs, strict=True):
            uses = {
                (consumer.name, slot)
                for consumer in tensor.consumers()
                for slot, given in enumerate(consumer.inputs)
                if given is tensor and consumer.name in known
            }
            assert sorted((use.node.name, use.index) for use in output.consumers()) == sorted(uses)
        if type(node).__name__ != "Node":
            assert all(getattr(node, member(key)) == handle for key, handle in node.named_inputs().items())
            assert all(getattr(node, member(key))() == made for key, made in node.named_outputs().items())
        every_op.assert_same_attrs(node.attrs, op)
    return len(found)
