"""Typed, editable views of the nodes of a saved graph."""

from tfinst.saved.check import Problem
from tfinst.saved.edges import Input, InputList, Output
from tfinst.saved.model import Model, Signature, load
from tfinst.saved.node import Node
from tfinst.saved.scope import Scope

__all__ = ["Input", "InputList", "Model", "Node", "Output", "Problem", "Scope", "Signature", "load"]
