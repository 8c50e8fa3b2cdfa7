"""TensorFlow's public names, found by walking the running package."""

import types

import tensorflow as tf


def modules(skipping=()):
    """Each public module by its path, once. `skipping` names those to leave out, with all below them."""
    found, files = {}, set()
    pending = [("tf", tf)]
    for path, module in pending:
        found[path] = module
        for name, value in sorted(members(module).items()):
            file = vars(value).get("__file__", "") if is_module(value) else ""
            if "_api" in file and file not in files and name not in skipping:
                files.add(file)
                pending.append((f"{path}.{name}", value))
    return found


def members(module):
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


def is_module(value):
    # isinstance would load a lazy module, and some of those raise.
    return issubclass(type(value), types.ModuleType)
