"""Draws a scope, or a node's neighbourhood, in Graphviz's language."""

from tfinst._commands import report
from tfinst._commands.terminal import printable
from tfinst.saved.model import Scope
from tfinst.saved.node import Node
from tfinst.saved.references import Role
from tfinst.saved.store import Record, named_node

_LONGEST_LINE = 200
_PREAMBLE = """digraph {
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11];
  edge [fontname=Helvetica, fontsize=9, color=gray40];"""


def draw(subject: Scope | Node, depth: int) -> str:
    scope, centre = (subject.scope, subject._record) if isinstance(subject, Node) else (subject, None)
    body = scope._body
    records = [*body.arguments.values(), *body.records()]
    if centre:
        near = _neighbourhood(scope, centre, depth)
        records = [record for record in records if record in near]
    # Names appear only in labels, so none can be taken for an identifier, a port or an attribute.
    ids = {record: f"n{number}" for number, record in enumerate(records)}
    lines = [_PREAMBLE]

    def add_edge(edge: str, head: str, label: str) -> None:
        tail = body.by_name.get(named_node(edge))
        if tail is None:
            missing = f"missing{len(lines)}"
            lines.append(f"  {missing} [label={_label(named_node(edge), '(missing)')}, color=red, fontcolor=red];")
            lines.append(f"  {missing} -> {head} [label={_label(label)}, color=red];")
        elif tail in ids:
            style = (
                "style=dashed" if edge.startswith("^") else f"label={_label(' ' + _output_prefix(scope, edge) + label)}"
            )
            lines.append(f"  {ids[tail]} -> {head} [{style}];")

    for record, identifier in ids.items():
        if record.is_argument:
            lines.append(f"  {identifier} [label={_label(record.proto.name)}, shape=ellipse, fillcolor=honeydew];")
            continue
        fill = "gold" if record is centre else "gray95" if record.proto.op == "Const" else "white"
        lines.append(f"  {identifier} [label={_label(record.proto.op, record.proto.name)}, fillcolor={fill}];")
        for label, edge in report.edges(scope._site.node(record)):
            add_edge(edge, identifier, label)
        for edge in record.proto.input:
            if edge.startswith("^"):
                add_edge(edge, identifier, "")
    for number, (name, edge) in enumerate(sorted(body.function.ret.items()) if body.function else ()):
        if centre is None or body.by_name.get(named_node(edge)) in ids:
            lines.append(f"  r{number} [label={_label('return', name)}, shape=ellipse, fillcolor=aliceblue];")
            add_edge(edge, f"r{number}", "")
    return "\n".join([*lines, "}"])


def _neighbourhood(scope: Scope, centre: Record, depth: int) -> set[Record]:
    """Ancestors and descendants up to a distance."""
    near, above, below = {centre}, {centre}, {centre}
    while depth > 0 and (above or below):
        names = (named_node(edge) for record in above for edge in record.proto.input)
        above = set(filter(None, map(scope._body.by_name.get, names))) - near
        uses = (use for record in below for use in scope._site.index.to(record.proto.name) if use.role is not Role.HINT)
        below = {use.owner for use in uses if isinstance(use.owner, Record)} - near
        near |= above | below
        depth -= 1
    return near


def _output_prefix(scope: Scope, edge: str) -> str:
    """Which output an edge leaves, where the node has several."""
    source = scope._body.try_resolve(edge)
    op = source and source.record.definition
    if source is None or op is None or not op.outputs or not (place := source.place()):
        return ""
    _, arg, offset = place
    if arg.list_attr:
        return f"{arg.name}[{offset}] > "
    return f"{arg.name} > " * (len(op.outputs) > 1)


def _label(*lines: str) -> str:
    # Graphviz reads entities even in a quoted string, and refuses a very long one.
    texts = (printable(line[:_LONGEST_LINE]) + "..." * (len(line) > _LONGEST_LINE) for line in lines)
    escaped = (text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for text in texts)
    return '"' + "\\n".join(escaped) + '"'
