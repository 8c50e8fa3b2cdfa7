"""Swap every Relu of a SavedModel for a LeakyRelu.

Usage: python swap_activation.py MODEL OUT
"""

import sys

import tfinst
from tfinst import nodes
from tfinst.nodes import ReluNode


def main(source: str, target: str) -> None:
    model = tfinst.load(source)
    # A SavedModel holds several traces of each layer, and `find` looks in them all.
    for relu in model.find(ReluNode):
        leaky = nodes.leaky_relu(relu.features, alpha=0.1)
        relu.activations().replace_uses(leaky.activations())
        print(f"swapped {relu.name} in {relu.scope.name or 'the main graph'}")
    model.prune()
    model.save(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
