"""Prints a report: as tables on a terminal, and as plain aligned text in a pipe."""

import itertools
import json
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tfinst._commands.report import Data
from tfinst._commands.terminal import counted, printable, shortened


def show_model(data: Data) -> None:
    tags = f" [{', '.join(data['tags'])}]" if data["tags"] else ""
    _heading(f"{data['kind']}{tags}: {counted(data['nodes'], 'node')}, {counted(len(data['functions']), 'function')}")
    for key, signature in data["signatures"].items():
        rows = [
            (side[:-1], name, tensor["tensor"], tensor["dtype"], _shape(tensor["shape"]))
            for side, tensors in signature.items()
            for name, tensor in tensors.items()
        ]
        _table(f"Signature {key}", ("side", "key", "tensor", "dtype", "shape"), rows)
    _nodes("Placeholders", data.get("placeholders", ()))
    _nodes("Results", data.get("results", ()))
    _table("Functions", ("function", "nodes"), [(name, entry["nodes"]) for name, entry in data["functions"].items()])
    _table("Ops", ("op", "count"), data["ops"].items())


def show_nodes(data: Data) -> None:
    _heading(counted(len(data["nodes"]), "node"))
    for scope, nodes in itertools.groupby(data["nodes"], lambda node: node["scope"]):
        _nodes(f"Function {scope}" if scope else "Main graph", nodes)


def show_function(data: Data) -> None:
    _heading(f"Function {data['function']}: {counted(data['nodes'], 'node')}")
    _table("Arguments", ("argument", "dtype"), [tuple(argument.values()) for argument in data["arguments"]])
    _table("Returns", ("return", "dtype", "source"), [tuple(result.values()) for result in data["returns"]])
    _table("Ops", ("op", "count"), data["ops"].items())


def show_node(data: Data) -> None:
    scope = f" in function {data['scope']}" if data["scope"] else ""
    device = f" on {data['device']}" if data["device"] else ""
    _heading(f"{data['op']} {data['name']}{scope}{device}")
    inputs = [(entry["name"], entry["source"], entry["op"], entry["dtype"]) for entry in data["inputs"]]
    _table("Inputs", ("input", "source", "op", "dtype"), inputs)
    _table("Control inputs", ("node",), [(name,) for name in data["control_inputs"]])
    outputs = [
        (entry["name"], entry["dtype"], use and f"{use['node']} ({use['input']})")
        for entry in data["outputs"]
        for use in entry["consumers"] or [None]
    ]
    _table("Outputs", ("output", "dtype", "consumer"), outputs)
    attrs = [
        (name, f"{_value(value)} (default)" if name in data["defaults"] else _value(value))
        for name, value in data["attrs"].items()
    ]
    _table("Attributes", ("attribute", "value"), attrs)


def _nodes(title: str, nodes: Iterable[Data]) -> None:
    """A row for each output, and one for a node that has none."""
    rows: list[Sequence[object]] = []
    for node in nodes:
        outputs = [(output["name"], output["dtype"], _shape(output["shape"])) for output in node["outputs"]]
        rows += [(node["name"], node["op"], *output) for output in outputs or [("-", "-", "-")]]
    _table(title, ("node", "op", "output", "dtype", "shape"), rows)


def _shape(dims: Sequence[int | None] | None) -> str:
    return "unknown" if dims is None else f"[{', '.join('?' if dim is None else str(dim) for dim in dims)}]"


def _value(value: object) -> str:
    if isinstance(value, dict) and "dtype" in value:
        values = f" {_value(value['values'])}" if "values" in value else ""
        return shortened(f"{value['dtype']}{_shape(value['shape'])}{values}")
    return shortened(json.dumps(value, ensure_ascii=False))


def _heading(text: str) -> None:
    if sys.stdout.isatty():
        Console().print(Text(printable(text), style="bold"))
    else:
        print(printable(text))


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [["-" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    if not cells:
        return
    print()
    _heading(title)
    if sys.stdout.isatty():
        table = Table(box=box.ROUNDED, border_style="dim")
        for number, column in enumerate(columns):
            style = "cyan" if number == 0 else ""
            is_number = column in ("count", "nodes")
            table.add_column(column, overflow="fold", justify="right" if is_number else "left", style=style)
        for row in cells:
            # Text, because rich reads a str as markup.
            table.add_row(*map(Text, row))
        Console().print(table)
        return
    # Never wrapped or cut, so that grep finds a whole name.
    widths = [max(map(len, column)) for column in zip(columns, *cells, strict=True)]
    for line in (columns, *cells):
        print("  " + "  ".join(map(str.ljust, line, widths)).rstrip())
