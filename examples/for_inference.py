"""Turn a version 1 training graph, a meta graph or a SavedModel, into one for inference.

Usage: python for_inference.py MODEL OUT SWITCH [RESULT ...]

SWITCH is the placeholder that is true in training. A model with no signature needs the names of its results.
"""

import sys

import tfinst
from tfinst import nodes
from tfinst.nodes import (
    GreaterEqualNode,
    IfNode,
    MulNode,
    PlaceholderNode,
    PlaceholderWithDefaultNode,
    RandomUniformNode,
    RealDivNode,
    SelectV2Node,
    StatelessIfNode,
)
from tfinst.saved import Model

TRAINING_COLLECTIONS = {"train_op", "update_ops", "losses", "summaries"}


def remove_dropout(model: Model) -> None:
    """`tf.nn.dropout` is `where(random >= rate, x * scale, 0)`."""
    for select in model.find(SelectV2Node):
        mask = select.condition.producer(GreaterEqualNode)
        scaled = select.t.producer(MulNode, RealDivNode)
        if mask and scaled and mask.x.producer(RandomUniformNode):
            select.output().replace_uses(scaled.x)


def fix_switch(model: Model, name: str) -> None:
    switch = model.node(name)
    if not isinstance(switch, PlaceholderNode | PlaceholderWithDefaultNode):
        sys.exit(f"{name} is a {switch.op_type}, not a placeholder")
    for use in switch.output().consumers():
        use.set(False)
    for branch in model.find(IfNode, StatelessIfNode):
        if (condition := branch.cond.constant()) is not None:
            taken = branch.attrs.then_branch if condition else branch.attrs.else_branch
            call = nodes.stateful_partitioned_call(branch.input, Tout=branch.attrs.Tout, f=taken, scope=branch.scope)
            for old, new in zip(branch.output(), call.output(), strict=True):
                old.replace_uses(new)


def main(source: str, target: str, switch: str, *results: str) -> None:
    model = tfinst.load(source)
    remove_dropout(model)
    fix_switch(model, switch)
    for key in TRAINING_COLLECTIONS.intersection(model.collections):
        model.drop_collection(key)
    model.prune(keep=results)
    model.save(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
