"""What the classes of both families share: members that are made from a definition, and `attrs`."""

import copy
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple, NoReturn, TypeVar

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from typing_extensions import Self

from tfinst._binding import values
from tfinst.errors import Error, GraphError, NoSuchAttributeError, OpTypeError, brief
from tfinst.schema import describe, naming
from tfinst.schema.definition import Arg, Attr, Op


class Member(NamedTuple):
    """In a class of format 1, it holds the place of the accessor that the definition gives."""

    name: str


def refusal(name: str, advice: str) -> Callable[[object, object], NoReturn]:
    """A property's setter that says what to do instead."""

    def refuse(self: object, value: object) -> NoReturn:
        raise NoSuchAttributeError(f"cannot assign {name!r} of {self!r}: {advice}")

    return refuse


class Attrs:
    """An operation's attributes, by name. An absent one reads as its default."""

    __slots__ = ("_view",)
    _view: "View"

    def __init__(self, view: "View") -> None:
        _store_view(self, view)

    def __init_subclass__(cls, definition: Op | None = None) -> None:
        if definition:
            cls.__doc__ = describe.of_attrs(definition)
            for attr in definition.attrs:
                setattr(cls, naming.attr_name(attr.name), _attr_property(definition, attr))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Attrs):
            return NotImplemented
        mine, theirs = self._view, other._view
        return mine.op_type == theirs.op_type and all(
            mine._attr_value(attr) == theirs._attr_value(attr) for attr in mine._definition.attrs
        )

    def __copy__(self) -> Self:
        """The values as they are, read-only."""
        return type(self)(_Snapshot(self._view))

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __delattr__(self, name: str) -> None:
        own_names = {naming.attr_name(attr.name): attr.name for attr in self._view._definition.attrs}
        self._view._delete(own_names.get(name, name))

    def __repr__(self) -> str:
        shown = (f"{attr.name}={self._show(attr)}" for attr in self._view._definition.attrs)
        return f"{type(self).__name__}({', '.join(shown)})"

    def _show(self, attr: Attr) -> str:
        if attr.item_kind == "tensor":
            return "..."
        try:
            value = getattr(self, naming.attr_name(attr.name))
        except Error:
            return "<unreadable>"
        return brief(value) if isinstance(value, str | bytes) else repr(value)


# In a class with `__delattr__`, a plain assignment would add a sixth to the cost of reading an attribute.
_store_view = vars(Attrs)["_view"].__set__


def _attr_property(op: Op, attr: Attr) -> property:
    decode = values.decoder(attr)

    def read(self: Attrs) -> object:
        value = self._view._attr_value(attr)
        try:
            return decode(value)
        except (TypeError, ValueError, KeyError, MemoryError) as error:
            raise GraphError(f"attribute {attr.name!r} of {self._view!r} cannot be read: {error}") from error

    def write(self: Attrs, value: object) -> None:
        self._view._assign(attr, value)

    return property(read, write, doc=describe.of_attr(op, attr))


@lru_cache(maxsize=1024)
def attrs_class(op: Op) -> type[Attrs]:
    """The attributes class of an op that has no generated one."""
    return type("Attrs", (Attrs,), {"__slots__": ()}, definition=op)


class View:
    """The base of `Inst` and `Node`. It turns a subclass's definition into accessors."""

    op_type: ClassVar[str]
    """The op's name in TensorFlow's registry."""

    _family: ClassVar[str]
    _definition: Op
    _attrs_class: type[Attrs]

    def __init_subclass__(cls, definition: Op | None = None, attrs: type[Attrs] = Attrs) -> None:
        if definition is None:
            return
        cls.op_type, cls._definition, cls._attrs_class = definition.name, definition, attrs
        cls.__doc__ = describe.of_class(definition, cls._family)
        # For `inst.value?`, IPython would otherwise show only the docstring of `Input`.
        docs: dict[str, str] = {}
        cls.__custom_documentations__ = docs  # type: ignore[attr-defined]
        for position, arg in enumerate(definition.inputs + definition.outputs):
            key = naming.argument_name(arg.name)
            if position < len(definition.inputs):
                accessor = cls._input_accessor(position, key)
            else:
                accessor = cls._output_accessor(position - len(definition.inputs))
                accessor.__name__, accessor.__qualname__ = key, f"{cls.__name__}.{key}"  # type: ignore[attr-defined]
            accessor.__doc__ = docs[key] = describe.of_argument(definition, arg)
            setattr(cls, key, accessor)

    @property
    def attrs(self) -> Attrs:
        """The attributes, by name."""
        return self._attrs_class(self)

    if not TYPE_CHECKING:
        attrs = attrs.setter(refusal("attrs", "assign to one of its members"))
        # IPython would trust the annotation over the value, and offer no attribute.
        attrs.fget.__annotations__ = {}

    def _length(self, arg: Arg) -> int:
        return values.list_length(arg, self._attr_value(self._definition.attr[arg.list_attr]))

    @classmethod
    def _input_accessor(cls, position: int, key: str) -> object:
        raise NotImplementedError

    @classmethod
    def _output_accessor(cls, position: int) -> object:
        raise NotImplementedError

    def _attr_value(self, attr: Attr) -> AttrValue:
        raise NotImplementedError

    def _assign(self, attr: Attr, value: object) -> None:
        raise NotImplementedError

    def _delete(self, name: str) -> None:
        """`del view.attrs.name`, by the definition's spelling. The op may have no such attribute."""
        raise NoSuchAttributeError(f"cannot delete attribute {name!r} of {self!r}")


class _Snapshot(View):
    """What a copy of `attrs` reads from."""

    def __init__(self, view: View) -> None:
        vars(self).update(op_type=view.op_type, _definition=view._definition)
        self._values = {attr.name: copy.deepcopy(view._attr_value(attr)) for attr in view._definition.attrs}

    def _attr_value(self, attr: Attr) -> AttrValue:
        return self._values[attr.name]

    def _assign(self, attr: Attr, value: object) -> NoReturn:
        self._delete(attr.name)

    def _delete(self, name: str) -> NoReturn:
        raise NoSuchAttributeError(f"cannot change {name!r} of a copy of the attributes of {self.op_type}")


_View = TypeVar("_View", bound=View)


def wanted_types(classes: Sequence[type[_View]], base: type[_View]) -> tuple[dict[str, type[_View]], bool]:
    """For `find` and `producer`: the classes by op type, and whether every other op matches too."""
    for cls in classes:
        if not (isinstance(cls, type) and issubclass(cls, base)):
            raise OpTypeError(f"wanted classes from tfinst.{base._family}, got {brief(cls)}")
    return {cls.op_type: cls for cls in classes if cls is not base}, not classes or base in classes


def wrong_op(name: str, found: str, wanted: str) -> OpTypeError:
    return OpTypeError(f"{name} is {_with_article(found)}, not {_with_article(wanted)}")


def _with_article(op_type: str) -> str:
    return f"{'an' if op_type[:1] in 'AEIO' else 'a'} {op_type}"
