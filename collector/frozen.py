"""`@frozen` is `@dataclass(frozen=True)` with less compiling at start-up: its classes share some methods.

Those are slower to compare and to hash, so it is for settings, and not for values that each page makes.
"""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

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
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would make one from the signature
    for name, method in METHODS.items():
        setattr(cls, name, method)
    return dataclass(frozen=True, eq=False, repr=False)(cls)
