"""Large graphs of one kind of node, with saved shapes."""

from tensorflow.core.framework.graph_pb2 import GraphDef

SIZES = (10_000, 100_000)
FORMS = ("deep", "wide")


def large(form: str, size: int) -> GraphDef:
    """A chain, or one input that feeds every node."""
    graph = GraphDef(versions={"producer": 1000})
    shapes = {"_output_shapes": {"list": {"shape": [{"dim": [{"size": 4}]}]}}}
    graph.node.add(name="n0", op="Placeholder", attr={"dtype": {"type": "DT_FLOAT"}, **shapes})
    attrs = {"T": {"type": "DT_FLOAT"}, "alpha": {"f": 0.5}, **shapes}
    for number in range(1, size):
        graph.node.add(name=f"n{number}", op="LeakyRelu", input=[f"n{(number - 1) * (form == 'deep')}"], attr=attrs)
    return graph


def split(size: int) -> GraphDef:
    """One node with many outputs, and one that adds them all up."""
    graph = GraphDef(versions={"producer": 1000})
    for name, dtype in (("axis", "DT_INT32"), ("x", "DT_FLOAT")):
        graph.node.add(name=name, op="Placeholder", attr={"dtype": {"type": dtype}})
    attrs = {"T": {"type": "DT_FLOAT"}}
    graph.node.add(name="split", op="Split", input=["axis", "x"], attr={**attrs, "num_split": {"i": size}})
    graph.node.add(name="sum", op="AddN", input=[f"split:{n}" for n in range(size)], attr={**attrs, "N": {"i": size}})
    return graph
