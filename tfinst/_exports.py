"""The names that `tfinst` offers, by the module that holds each. Its stub is rendered from them too."""

EXPORTS = {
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
    "tfinst.live": ("Input", "InputList", "Inst", "consumers", "find", "wrap"),
    "tfinst.saved": ("load",),
    "tfinst._binding.members": ("Attrs",),
    "tfinst._binding.values": ("FunctionRef",),
}
