"""Holds a generated class to the installed TensorFlow, which may be of another version."""

from tfinst import _tensorflow
from tfinst._binding import protos
from tfinst._binding.members import View
from tfinst.errors import VersionError
from tfinst.schema import Op, catalog

_checked: dict[type[View], Op] = {}


def installed_definition(cls: type[View]) -> Op:
    """TensorFlow's definition of a class's op. Raises unless that has the arguments that the class has."""
    if cls in _checked:
        return _checked[cls]
    version = f"TensorFlow {_tensorflow.VERSION}"
    found = protos.installed(cls.op_type)
    if found is None:
        origin = catalog.origin(cls)
        raise VersionError(f"{cls.op_type} is not registered in {version}{f': {origin} first' if origin else ''}")
    if not found.matches(cls._definition, "names"):
        raise VersionError(
            f"{cls.op_type} is {found.layout} in {version}, but {cls.__name__} is {cls._definition.layout}; "
            "tfinst.Inst(op) reads it by the installed definition"
        )
    return _checked.setdefault(cls, found)
