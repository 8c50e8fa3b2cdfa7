"""Typed, editable views of the nodes of a saved graph."""

from tfinst.saved.check import Problem
from tfinst.saved.model import Model, Scope, Signature, load
from tfinst.saved.node import Input, InputList, Node, Output

__all__ = ["Input", "InputList", "Model", "Node", "Output", "Problem", "Scope", "Signature", "load"]
