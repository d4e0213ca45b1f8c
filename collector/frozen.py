"""Two cheaper kinds of `@dataclass(frozen=True)`: one for settings, and one for what each page makes."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


def _values(self: Any) -> tuple[Any, ...]:
    return tuple(getattr(self, one.name) for one in fields(self))


def _eq(self: Any, other: object) -> Any:
    return _values(self) == _values(other) if type(self) is type(other) else NotImplemented


def _hash(self: Any) -> int:
    return hash(_values(self))


def _repr(self: Any) -> str:
    shown = ", ".join(f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__qualname__}({shown})"


def _reduce(self: Any) -> tuple[Any, ...]:
    """Pickle's own way goes through `__dict__`, after which attributes are slower to read on both sides."""
    return type(self), _values(self)


METHODS = {"__eq__": _eq, "__hash__": _hash, "__repr__": _repr, "__reduce__": _reduce}


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Quick to define, since such classes share some methods. It is slower to compare and to hash."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would make one from the signature
    for name, method in METHODS.items():
        setattr(cls, name, method)
    return dataclass(frozen=True, eq=False, repr=False)(cls)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def page_value(cls: type[T]) -> type[T]:
    """Several times as quick to make and to pickle. Only the type checker sees that it is never changed."""
    made: Any = dataclass(slots=True, unsafe_hash=True)(cls)
    values = attrgetter(*made.__slots__)
    made.__reduce__ = lambda self: (made, values(self))
    return cast(type[T], made)
