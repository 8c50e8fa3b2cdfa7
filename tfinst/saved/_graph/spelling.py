"""How nodes, devices and edges are spelt. No other module takes an edge's text apart.

In a graph, an edge is `n`, `n:1` or `^n`. In a function it is `n:indices:0`, or `n:indices` for a whole list.
"""

import re
from collections.abc import Iterable

import tensorflow as tf

from tfinst.errors import brief

NODE_NAME = re.compile(r"[A-Za-z0-9.][\w./-]*(>[A-Za-z0-9.][\w./-]*)*", re.ASCII)


def named_node(edge: str) -> str:
    """The node's name in any spelling of an edge or a tensor: `n`, `^n`, `n:1`, `n:indices:0`."""
    return edge.removeprefix("^").partition(":")[0]


def is_control(edge: str) -> bool:
    return edge.startswith("^")


def data_edges(edges: Iterable[str]) -> list[str]:
    return [edge for edge in edges if not is_control(edge)]


def control_names(edges: Iterable[str]) -> list[str]:
    return [edge[1:] for edge in edges if is_control(edge)]


def split(text: str) -> tuple[str, str]:
    """An edge as its node and its port; a port in a function as its argument and its index."""
    first, _, rest = text.partition(":")
    return first, rest


def as_index(text: str) -> int | None:
    """An index that is left out is 0."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None if text else 0


def last_index(edge: str) -> int:
    """The number that an edge ends in; 0 if it has none."""
    _, colon, last = edge.rpartition(":")
    return (colon and as_index(last)) or 0


def has_port(edge: str) -> bool:
    return ":" in edge


def names_whole_list(edge: str) -> bool:
    """For an edge in a function."""
    return edge.count(":") == 1


def device_fault(device: str) -> str:
    """Why TensorFlow would refuse a node's device; empty if it would not."""
    try:
        if isinstance(device, str):
            tf.DeviceSpec.from_string(device)
            return ""
    except ValueError:
        pass
    return f"{brief(device)} is no device name, such as '/device:CPU:0'"
