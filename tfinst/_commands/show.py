"""`tfinst show`."""

from argparse import Namespace

from tfinst._commands import dot, report, tables, terminal
from tfinst.errors import NotFoundError, did_you_mean
from tfinst.saved import Model, Node, Scope, load
from tfinst.saved.store import named_node


def run(options: Namespace) -> int:
    with terminal.working(f"Loading {options.model}"):
        model = load(options.model, tags=options.tags)
        try:
            subject = _subject(model, options.function, options.node)
        except NotFoundError as error:
            raise NotFoundError(f"{options.model}: {error}") from None
    if options.dot:
        print(dot.draw(model.main if isinstance(subject, Model) else subject, options.depth))
        return 0
    if isinstance(subject, Node):
        data, show = report.of_node(subject, model), tables.show_node
    elif isinstance(subject, Scope):
        data, show = report.of_function(subject), tables.show_function
    else:
        data, show = report.of_model(subject), tables.show_model
    if options.json:
        terminal.print_json(data)
    else:
        show(data)
    return 0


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
        some = ", ".join(map(repr, scopes[:5])) + ", ..." * (len(scopes) > 5)
        raise NotFoundError(f"{len(scopes)} functions have a node {name!r}, so pick one with --function: {some}")
    names = [*(node.name for node in nodes), *model.functions]
    raise NotFoundError(f"there is no node or function {name!r}{did_you_mean(name, names)}")
