"""Named, statically typed accessors for every TensorFlow operation."""

import importlib as _importlib
import typing as _typing

# Loaded on first use, so that importing tfinst does not import TensorFlow.
_EXPORTS = {
    "tfinst.errors": (
        "ArgumentError",
        "DroppedTensorError",
        "EagerModeError",
        "EditError",
        "Error",
        "GenerateError",
        "GraphError",
        "LoadError",
        "NotFoundError",
        "OpTypeError",
        "SaveError",
        "VersionError",
    ),
    "tfinst.live": ("Input", "InputList", "Inst", "find", "wrap"),
    "tfinst.saved": ("load",),
    "tfinst._binding.members": ("Attrs",),
    "tfinst._binding.values": ("FunctionRef",),
}
_SUBMODULES = ("nodes", "ops", "raw_ops", "saved")

__all__ = sorted(name for names in _EXPORTS.values() for name in names)

# Checkers read the names from tfinst-stubs/__init__.pyi. One that saw __getattr__ would make every typo Any.
if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _importlib.import_module(f"{__name__}.{name}")
        for module, names in _EXPORTS.items():
            if name in names:
                return globals().setdefault(name, getattr(_importlib.import_module(module), name))
        raise AttributeError(f"module 'tfinst' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, *_SUBMODULES]
