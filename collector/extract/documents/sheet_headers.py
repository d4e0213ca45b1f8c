"""Finds a sheet's header as a CSV file's is found, with the help of its merged cells."""

from typing import NamedTuple

from collector.extract.formats.csv_dialects import Cells, filled_width, find_header, reads_as_header
from collector.extract.formats.csv_headers import are_group_titles, is_data, with_group_titles


class Merge(NamedTuple):
    """A range of merged cells, with both ends. Its value is in the top left one."""

    top: int
    left: int
    bottom: int
    right: int


class SheetLayout(NamedTuple):
    start: int  # the header's first row
    end: int  # the first row below it; the same as `start` if there is no header
    names: list[tuple[str, str]]  # of each column: its name, and that name after its groups' titles


def find_layout(rows: list[Cells], merges: list[Merge]) -> SheetLayout:
    start = find_header(rows)
    while 0 < start < len(rows) and _is_upper_level(start - 1, merges):
        start -= 1
    first, *below = list(filter(filled_width, rows[start:])) or [[]]
    if not _has_lower_level(start, rows, merges) and is_data(first, below):
        return SheetLayout(start, start, [("", name) for name in first])
    names, end = [(name, name) for name in first], start + 1
    while _has_lower_level(end - 1, rows, merges):
        names = _below_groups(names, end - 1, rows[end], merges)
        end += 1
    if end == start + 1 and below and _are_unmerged_groups(first, below):
        return SheetLayout(start, rows.index(below[0], end) + 1, with_group_titles(first, below[0]))
    own = [name for name, _ in names]
    return SheetLayout(start, end, [(name if own.count(name) == 1 else full, full) for name, full in names])


def _are_unmerged_groups(first: Cells, below: list[Cells]) -> bool:
    """Judged without the blank columns, which would look like gaps in the lower row."""
    used = [index for index in range(len(first)) if any(row[index] for row in (first, *below))]
    upper, lower, *rest = ([row[index] for index in used] for row in (first, *below))
    return are_group_titles(upper, lower, rest)


def _groups(row: int, merges: list[Merge]) -> list[Merge]:
    return [merge for merge in merges if merge.bottom == row and merge.right > merge.left]


def _is_upper_level(row: int, merges: list[Merge]) -> bool:
    """A title is one merged range, and stands alone."""
    groups = _groups(row, merges)
    return bool(groups) and (len(groups) > 1 or any(one.top <= row < one.bottom for one in merges))


def _has_lower_level(row: int, rows: list[Cells], merges: list[Merge]) -> bool:
    """Whether the next row names the columns of this one's groups. Data would fill the other columns too."""
    if row + 1 >= len(rows):
        return False
    upper, lower = rows[row : row + 2]
    grouped = {index for one in _groups(row, merges) for index in range(one.left, one.right + 1)}
    names = [cell for index, cell in enumerate(lower) if cell and index in grouped]
    others = [cell for index, cell in enumerate(lower) if cell and upper[index] and index not in grouped]
    return len(names) > 1 and not others and reads_as_header(list(dict.fromkeys(names)))


def _below_groups(
    names: list[tuple[str, str]], row: int, lower: Cells, merges: list[Merge]
) -> list[tuple[str, str]]:
    names = list(names)
    for group in _groups(row, merges):
        for index in range(group.left + 1, min(group.right + 1, len(names))):
            names[index] = names[group.left] if lower[index] else ("", "")
    pairs = zip(names, lower, strict=True)
    return [(name, f"{upper[1]} {name}".strip()) if name else upper for upper, name in pairs]
