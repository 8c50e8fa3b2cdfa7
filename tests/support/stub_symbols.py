"""Prints, as JSON, what mypy sees under each public path of TensorFlow that standard input lists."""

import json
import sys

from mypy import build, nodes, types
from mypy.main import process_options


def describe(node):
    if isinstance(node, nodes.MypyFile):
        return {"module": node.fullname}
    if isinstance(node, nodes.TypeAlias):
        node = getattr(types.get_proper_type(node.target), "type", node)
    if isinstance(node, nodes.TypeInfo):
        inherited = (base for base in reversed(node.mro) if base.fullname != "builtins.object")
        members = {name: _signatures(symbol.node) for base in inherited for name, symbol in base.names.items()}
        return {"class": node.fullname, "members": members}
    return {"signatures": _signatures(node), "name": node.fullname}


def _signatures(node):
    found = types.get_proper_type(getattr(node, "type", None))
    items = found.items if isinstance(found, types.FunctionLike) else []
    return [list(zip(item.arg_names, (kind.name for kind in item.arg_kinds), strict=True)) for item in items]


def exported(module):
    return {
        name: describe(symbol.node)
        for name, symbol in module.names.items()
        if symbol.module_public and not symbol.module_hidden
    }


if __name__ == "__main__":
    paths = ["tensorflow" + path.removeprefix("tf") for path in json.load(sys.stdin)]
    result = build.build(*process_options(["-c", "\n".join(f"import {path}" for path in paths)]))
    assert not result.errors, result.errors
    by_import = {path: exported(result.files[path]) for path in paths}
    by_attribute = {"tensorflow": by_import["tensorflow"]}
    for path in paths[1:]:
        parent, _, name = path.rpartition(".")
        by_attribute[path] = exported(result.files[by_attribute[parent][name]["module"]])
    json.dump({"imported": by_import, "reached": by_attribute}, sys.stdout)
