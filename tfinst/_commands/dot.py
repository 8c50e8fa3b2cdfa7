"""Draws a scope, or a node's neighbourhood, in Graphviz's language."""

import contextlib
from collections import defaultdict
from functools import cache

from tfinst._commands import report
from tfinst._commands.terminal import printable, shortened
from tfinst.errors import Error
from tfinst.saved import Node, Output, Scope, named_node

_PREAMBLE = """digraph {
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11];
  edge [fontname=Helvetica, fontsize=9, color=gray40];"""


def draw(subject: Scope | Node, depth: int) -> str:
    scope = subject.scope if isinstance(subject, Node) else subject
    nodes = scope.nodes()
    # A function's argument is its name. Of two nodes with one name, the first has it.
    by_name: dict[str, Node | str] = {node.name: node for node in reversed(nodes)}
    by_name |= {name: name for name in scope.arguments}
    near = _neighbourhood(nodes, subject.name, depth) if isinstance(subject, Node) else by_name.keys()
    shown: list[Node | str] = [
        *(name for name in scope.arguments if name in near),
        *(node for node in nodes if node.name in near),
    ]
    # Names appear only in labels, so none can be taken for an identifier, a port or an attribute.
    ids = {item: f"n{number}" for number, item in enumerate(shown)}
    prefixes = cache(_output_prefixes)
    lines = [_PREAMBLE]

    def add_edge(source: Output | str, head: str, label: str) -> None:
        edge = source if isinstance(source, str) else source.name
        tail = by_name.get(named_node(edge))
        if tail is None:
            missing = f"missing{len(lines)}"
            lines.append(f"  {missing} [label={_label(named_node(edge), '(missing)')}, color=red, fontcolor=red];")
            lines.append(f"  {missing} -> {head} [label={_label(label)}, color=red];")
        elif tail in ids:
            prefix = prefixes(tail).get(edge, "") if isinstance(tail, Node) else ""
            style = "style=dashed" if edge.startswith("^") else f"label={_label(f' {prefix}{label}')}"
            lines.append(f"  {ids[tail]} -> {head} [{style}];")

    for item, identifier in ids.items():
        if isinstance(item, str):
            lines.append(f"  {identifier} [label={_label(item)}, shape=ellipse, fillcolor=honeydew];")
            continue
        fill = "gold" if item == subject else "gray95" if item.op_type == "Const" else "white"
        lines.append(f"  {identifier} [label={_label(item.op_type, item.name)}, fillcolor={fill}];")
        for label, source in report.edges(item):
            add_edge(source, identifier, label)
        for edge in item.proto.input:
            if edge.startswith("^"):
                add_edge(edge, identifier, "")
    function = scope.function_def
    for number, (name, edge) in enumerate(sorted(function.ret.items()) if function else ()):
        if subject is scope or named_node(edge) in near:
            lines.append(f"  r{number} [label={_label('return', name)}, shape=ellipse, fillcolor=aliceblue];")
            add_edge(report.resolve(scope, edge), f"r{number}", "")
    return "\n".join([*lines, "}"])


def _neighbourhood(nodes: list[Node], centre: str, depth: int) -> set[str]:
    """The names of the ancestors and descendants up to a distance."""
    parents, children = defaultdict(list), defaultdict(list)
    for node in nodes:
        for name in map(named_node, node.proto.input):
            parents[node.name].append(name)
            children[name].append(node.name)
    near, above, below = {centre}, {centre}, {centre}
    while depth > 0 and (above or below):
        above = {parent for name in above for parent in parents[name]} - near
        below = {child for name in below for child in children[name]} - near
        near |= above | below
        depth -= 1
    return near


def _output_prefixes(node: Node) -> dict[str, str]:
    """Which output an edge leaves, by the tensor's name, where the node has several or a list."""
    with contextlib.suppress(Error):
        labels = report.labels(node.named_outputs())
        return {output.name: f"{label} > " for output, label in labels.items() if len(labels) > 1 or "[" in label}
    return {}


def _label(*lines: str) -> str:
    # Graphviz reads entities even in a quoted string, and refuses a very long one.
    texts = (printable(shortened(line)) for line in lines)
    escaped = (text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for text in texts)
    return '"' + "\\n".join(escaped) + '"'
