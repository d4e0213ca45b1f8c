"""Column names for fields whose own names are repeated, reserved, too long, or not allowed."""

import string
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from collector.urls import digest

ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def numbered(name: str) -> Iterator[str]:
    return (f"{name}_{number}" for number in count(2))


def distinct_names(names: Sequence[str]) -> list[str]:
    """A repeated name gets the first number that makes it new."""
    unclaimed, taken, result = set(names), set(names), []
    for name in names:
        chosen = name if name in unclaimed else next(new for new in numbered(name) if new not in taken)
        unclaimed.discard(chosen)
        taken.add(chosen)
        result.append(chosen)
    return result


def storable(text: str) -> str:
    """Databases cannot hold a lone surrogate, and end or refuse text at a NUL. Both become their escapes."""
    if not text.isascii():
        text = text.encode("utf-8", "backslashreplace").decode()
    return text.replace("\0", "\\u0000")


@dataclass(frozen=True)
class NameRules:
    ignores_case: bool = False
    max_bytes: int | None = None
    reserved: frozenset[str] = frozenset()

    def fold(self, name: str) -> str:
        return name.translate(ASCII_LOWER) if self.ignores_case else name

    def legal(self, name: str) -> str:
        name = storable(name) or "unnamed"
        if self.max_bytes is None or len(name.encode()) <= self.max_bytes:
            return name
        return f"{name.encode()[: self.max_bytes - 9].decode(errors='ignore')}_{digest(name).hex()[:8]}"

    def assign(self, fields: Sequence[str], existing: Collection[str] = ()) -> dict[str, str]:
        """Each field's column. It is the one that it had, even if the field it clashed with is gone."""
        spelled = {self.fold(name): name for name in existing}
        columns = {name: name for name in fields if name in existing}
        taken = {self.fold(name) for name in columns} | self.reserved
        wanted = {self.fold(name) for name in fields}
        for name in sorted((n for n in fields if n not in columns), key=lambda n: self.legal(n) != n):
            own = self.legal(name)
            spares = (
                spare for spare in map(self.legal, numbered(own)) if self.fold(spare) not in taken | wanted
            )
            spare = next(spares)
            clashed_before = spare in existing and spelled.get(self.fold(own), own) != own
            if self.fold(own) in taken or clashed_before:
                while spelled.get(self.fold(spare), spare) != spare:
                    spare = next(spares)
                own = spare
            columns[name] = spelled.get(self.fold(own), own)
            taken.add(self.fold(own))
        return {name: columns[name] for name in fields}
