"""Named columns, as CSV files and HTML tables share them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
SEPARATORS = re.compile(r"[\s_]+")


def unique_names(headers: Iterable[str]) -> list[str]:
    """A name for every column: a blank one is `column_3`, and a second "Price" is `Price_2`."""
    wanted = [header or unnamed(index) for index, header in enumerate(headers)]
    taken = set(wanted)
    repeats: dict[str, int] = {}
    names = []
    for header in wanted:
        name = header
        while name in taken and header in repeats:
            repeats[header] += 1
            name = f"{header}_{repeats[header]}"
        repeats.setdefault(header, 1)
        taken.add(name)
        names.append(name)
    return names


def unnamed(index: int) -> str:
    return f"column_{index + 1}"


def fold(name: str) -> str:
    """A name without what people vary in typing it: case, spaces, underscores and Unicode form."""
    return SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold()).rstrip(":")


class Header:
    """The names of a sheet's columns."""

    def __init__(self, names: Sequence[str], aliases: Iterable[tuple[str, str]] = ()) -> None:
        self.names = tuple(names)
        self.is_ambiguous = False  # they could as well be a row of data
        self._folded: dict[str, str] = {}
        for spelling, name in (*zip(names, names, strict=True), *aliases):
            self._folded.setdefault(fold(spelling), name)

    def find(self, name: str) -> str | None:
        """The column that someone who typed this name means."""
        return self._folded.get(fold(name))


class NamedCells(dict[str, T]):
    """Cells by column name. `row[name]` forgives another letter case and stray spaces."""

    __slots__ = ("header",)
    header: Header

    def __missing__(self, name: str) -> T:
        found = self.header.find(name) if isinstance(name, str) else None
        if found is None or found not in self:
            raise KeyError(name)
        return self[found]
