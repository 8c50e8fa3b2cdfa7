"""Remove every `Assert` and `CheckNumerics` from a SavedModel, which keeps its functions and variables.

Usage: python remove_checks.py MODEL OUT
"""

import sys

import tfinst
from tfinst.nodes import AssertNode, CheckNumericsNode


def main(source: str, target: str) -> None:
    model = tfinst.load(source)
    for check in model.find(AssertNode, CheckNumericsNode):
        model.bypass(check)
    model.prune()
    model.infer_shapes()
    model.save(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
