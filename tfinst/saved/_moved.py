"""Keeps the paths that release 0.1 had, for the programs and the pickles that name them."""

import sys
from importlib import import_module
from types import ModuleType

_ROOMS = {
    "_graph": "clusters effects frames op_types order references shapes startup",
    "_files": "origin reading replacing writing",
    "_edit": "bypassing document editor operands signatures wiring",
    "_check": "hazards",
    "_runtime": "constants freezing importing inference restoring",
}
_HOMES = {name: [f"{room}.{name}"] for room, names in _ROOMS.items() for name in names.split()} | {
    "check_functions": ["_graph.calls", "_check.functions"],
    "check_saved_model": ["_check.saved_model"],
    "check_weights": ["_check.weights"],
    "pruning": ["_graph.reach", "_edit.pruning"],
    "store": ["_graph.arguments", "_graph.spelling", "_graph.store"],
}


def keep_old_paths(package: str) -> None:
    for name, homes in _HOMES.items():
        module = sys.modules[f"{package}.{name}"] = ModuleType(f"{package}.{name}")
        setattr(sys.modules[package], name, module)
        for home in homes:
            members = vars(import_module(f"{package}.{home}"))
            vars(module).update((key, value) for key, value in members.items() if not key.startswith("_"))
