"""What makes a write raise, where it could not take effect."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn, TypeVar

from tfinst.errors import EditError, NoSuchAttributeError, NotFoundError, did_you_mean

_T = TypeVar("_T")
_ADVICE = {
    "name": "only a node can be renamed, by .rename(...)",
    "device": "use model.set_device(...)",
    "op_type": "build a new node",
}


class Named(dict[str, _T]):
    """A dict that refuses changes, and whose KeyError offers the nearest names. Its copies are plain dicts."""

    def __init__(self, kind: str, items: Iterable[tuple[str, _T]]) -> None:
        super().__init__(items)
        self._kind = kind

    def __missing__(self, name: str) -> _T:
        raise NotFoundError(f"there is no {self._kind} {name!r}{did_you_mean(str(name), self)}")

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (dict(self),)

    def _refuse(self, /, *args: object, **kwargs: object) -> NoReturn:
        raise EditError(f"this mapping of {self._kind}s is read-only: dict(...) gives a copy to change")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


class Sealed:
    """Only private names and properties can be assigned."""

    if not TYPE_CHECKING:  # A checker that saw __setattr__ would allow any assignment.

        def __setattr__(self, name: str, value: object) -> None:
            if not name.startswith("_") and getattr(getattr(type(self), name, None), "fset", None) is None:
                advice = _ADVICE.get(name, "it would not change the model")
                raise NoSuchAttributeError(f"cannot assign {name!r} of {self!r}: {advice}")
            super().__setattr__(name, value)
