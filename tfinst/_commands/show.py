"""`tfinst show`."""

from argparse import Namespace

from tfinst._commands import dot, report, tables, terminal
from tfinst.errors import NotFoundError, did_you_mean
from tfinst.saved import Model, Node, Scope, load, named_node


def run(options: Namespace) -> int:
    with terminal.working(f"Loading {options.model}"):
        model = load(options.model, tags=options.tags)
        try:
            subject = _subject(model, options.function, options.node)
            nodes = _listed(model, subject, options.ops) if options.nodes or options.ops else None
        except NotFoundError as error:
            raise NotFoundError(f"{options.model}: {error}") from None
    if options.dot:
        print(dot.draw(model.main if isinstance(subject, Model) else subject, options.depth))
        return 0
    if nodes is not None:
        data, show = report.of_nodes(nodes), tables.show_nodes
    elif isinstance(subject, Node):
        data, show = report.of_node(subject), tables.show_node
    elif isinstance(subject, Scope):
        data, show = report.of_function(subject), tables.show_function
    else:
        data, show = report.of_model(subject), tables.show_model
    if options.json:
        terminal.print_json(data)
    else:
        show(data)
    return 0


def _listed(model: Model, subject: Model | Scope | Node, op_types: list[str]) -> list[Node]:
    for op_type in op_types:
        if model.definition(op_type) is None and op_type not in (used := {node.op_type for node in model.nodes()}):
            raise NotFoundError(f"there is no op {op_type!r}{did_you_mean(op_type, used)}")
    nodes = [subject] if isinstance(subject, Node) else subject.nodes()
    return [node for node in nodes if not op_types or node.op_type in op_types]


def _subject(model: Model, function: str | None, name: str | None) -> Model | Scope | Node:
    if function is not None:
        scope = model.functions[function]
        return scope if name is None else scope.node(named_node(name))
    if name is None:
        return model
    nodes = model.nodes()
    found = [node for node in nodes if node.name == name] or [node for node in nodes if node.name == named_node(name)]
    scopes = list(dict.fromkeys(node.scope.name for node in found))
    if scopes[:1] != [""] and name in model.functions:
        return model.functions[name]
    if len(scopes) == 1 or scopes[:1] == [""]:
        return found[0]
    if scopes:
        some = ", ".join(map(repr, scopes[:5])) + (", ..." if len(scopes) > 5 else "")
        raise NotFoundError(f"{len(scopes)} functions have a node {name!r}, so pick one with --function: {some}")
    names = [*(node.name for node in nodes), *model.functions]
    raise NotFoundError(f"there is no node or function {name!r}{did_you_mean(name, names)}")
