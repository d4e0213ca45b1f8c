"""Works out, from the first lines of a CSV file, its delimiter and where its header is."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, takewhile

DELIMITERS = "\t;|,"  # a tie goes to the one that is rarer in ordinary text
NO_DELIMITER = "\x1f"
FIGURE = re.compile(r"[^\w]{0,3}\d[\d\s.,:/'-]*[^\w]{0,3}")
YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
COMMENT = re.compile(r"#+(?:[\s=-]|$)")
QUOTED = r'"(?:[^"]|"")*+'  # up to its closing quote
MAX_CELL_LINES = 1000

Cells = list[str]


def split_lines(lines: Iterable[str], delimiter: str) -> Iterator[Cells]:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def requote(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """The lines, with quotes that are only text escaped, so that none swallows the rows after it.

    Most programs that write tabs never quote a cell, so there any quote that does not enclose one is text.
    """
    mark = re.escape(delimiter)
    cell = rf'(?: *+{QUOTED}" *|(?! *")[^{mark}\r\n]*+)'
    cells = rf"(?:{cell}{mark})*+"
    closed, unclosed = re.compile(rf"{cells}{cell}[\r\n]*"), re.compile(rf"{cells} *{QUOTED}")
    rest = iter(lines)
    ahead: deque[str] = deque()
    width = 0  # the delimiters in a row

    def rest_of_row(line: str) -> int | None:
        """How many more lines it takes to close the line's quote, if that makes a well-formed row."""
        ahead.extend(islice(rest, MAX_CELL_LINES - len(ahead)))
        for count, following in enumerate(ahead, 1):
            line += following
            if '"' in following and not unclosed.fullmatch(line):
                return count if closed.fullmatch(line) else None
        return None

    while (line := ahead.popleft() if ahead else next(rest, None)) is not None:
        if '"' not in line:
            width = line.count(delimiter) or width
            yield line
        elif closed.fullmatch(line):
            width = width or _delimiters_in(line, delimiter)
            yield line
        elif (mended := _with_inner_quotes_doubled(line, delimiter, width)) and closed.fullmatch(mended):
            yield mended
        elif not unclosed.fullmatch(line):
            yield _quote_cells(line, delimiter) if delimiter == "\t" else line
        else:
            more = rest_of_row(line)
            are_rows = width > 0 and all(
                one.count(delimiter) == width for one in (line, *islice(ahead, more or 1))
            )
            if delimiter == "\t":
                is_text = are_rows or (more is None and line.count(delimiter) >= width > 0)
            else:  # a quote that never closes is left for the reader to refuse: the file may be cut short
                is_text = are_rows and more is None and any('"' in one for one in ahead)
            yield _quote_cells(line, delimiter) if is_text else line
            if more and not is_text:
                yield from [ahead.popleft() for _ in range(more)]
            elif not is_text:  # where this row ends is unknown, so the rest is left as it is
                yield from chain(ahead, rest)
                return


def _with_inner_quotes_doubled(line: str, delimiter: str, width: int) -> str | None:
    """For quoted cells whose own quotes are bare or follow a backslash, if the row then has its width."""

    def double(cell: re.Match[str]) -> str:
        if re.fullmatch(f'{QUOTED}"', cell[0]):
            return cell[0]
        return '"{}"'.format(re.sub(r'\\?"', '""', cell[0][1:-1]))

    mark = re.escape(delimiter)
    mended = re.sub(rf'(?<![^{mark}])"(?:\\"|(?!{mark}").)*?"(?![^{mark}\r\n])', double, line)
    return mended if mended != line and 0 < width == _delimiters_in(mended, delimiter) else None


def _delimiters_in(line: str, delimiter: str) -> int:
    """Those outside quotes."""
    return re.sub(f'{QUOTED}"', "", line).count(delimiter)


def _quote_cells(line: str, delimiter: str) -> str:
    text = line.rstrip("\r\n")
    cells = (
        cell if re.fullmatch(f'{QUOTED}"', cell) else '"{}"'.format(cell.replace('"', '""'))
        for cell in text.split(delimiter)
    )
    return delimiter.join(cells) + line[len(text) :]


def filled_width(cells: Cells) -> int:
    """The number of cells up to the last that holds something."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def find_delimiter(sample: list[str]) -> str:
    """The delimiter that cuts most lines alike. A file of one column has none."""
    scores = {mark: _consistency(split_lines(requote(sample, mark), mark)) for mark in DELIMITERS}
    best = max(scores, key=lambda mark: scores[mark])
    return best if scores[best][0] else NO_DELIMITER


def find_header(rows: list[Cells]) -> int:
    """The index of the header, after any title lines and blank rows."""
    filled = [index for index, row in enumerate(rows) if filled_width(row)]
    if not filled:
        return len(rows)
    comments = list(takewhile(lambda index: COMMENT.match(rows[index][0]), filled))
    if 1 < len(comments) < len(filled):  # a lone one may be the header, as in "# id,name"
        filled = filled[len(comments) :]
        if _figures(rows[filled[0]]) and filled_width(rows[comments[-1]]) == filled_width(rows[filled[0]]):
            return comments[-1]
    width = usual_width([filled_width(rows[index]) for index in filled])
    if width == 1:
        return _header_of_one_column(rows, filled)
    named = next(index for index in filled if filled_width(rows[index]) > 1)
    for index in filled[filled.index(named) + 1 :]:
        above = [rows[earlier] for earlier in filled if named <= earlier < index]
        set_apart = not filled_width(rows[index - 1])
        if filled_width(rows[index]) >= width and reads_as_header(rows[index]):
            below = [rows[later] for later in filled if later > index]
            if _are_titles(above, width, set_apart, below):
                return index
            if not all(filled_width(row) for row in rows[index : filled[-1]]) and len(above) < 10:
                continue
            break
    return named


def reads_as_header(cells: Cells) -> bool:
    """Whether a row has no figures, but for a run of years such as statistics have over their columns."""
    figures = [cell.strip() for cell in cells if FIGURE.fullmatch(cell.strip())]
    if len(figures) < 2 or not all(map(YEAR.fullmatch, figures)):
        return not figures
    return {int(later) - int(year) for year, later in pairwise(figures)} in ({1}, {-1})


def _are_titles(above: list[Cells], width: int, set_apart: bool, below: list[Cells]) -> bool:
    """Whether the rows above a row of words are notes on the file, and not a header and its data."""
    widest = max(map(filled_width, above))
    figures_follow = bool(below) and not any(map(reads_as_header, below))
    if widest < width:
        return set_apart or widest * 2 <= width or (figures_follow and len(above[0]) < width)
    return set_apart and figures_follow and len(above) <= 3 and any(map(_reads_as_note, above))


def _reads_as_note(cells: Cells) -> bool:
    return cells[0].rstrip().endswith(":") or any(character.isdigit() for character in "".join(cells))


def _header_of_one_column(rows: list[Cells], filled: list[int]) -> int:
    """Here only a blank line under words can tell a title from the header."""
    gaps = [index for index in filled[1:] if not filled_width(rows[index - 1])]
    if len(gaps) == 1 and gaps[0] in filled[1:4] and gaps[0] != filled[-1]:
        title, header = rows[filled[0]][0], rows[gaps[0]][0]
        if len(title.split()) > max(2, len(header.split())) and not re.search(r"[\d/@]", header):
            return gaps[0]
    return filled[0]


def _consistency(lines: Iterable[Cells]) -> tuple[float, int]:
    """How evenly the rows are cut, and then how few quotes the cut leaves stranded."""
    rows = [row for row in lines if filled_width(row)]
    width = usual_width([len(row) for row in rows])
    if width == 1:
        return 0, 0
    first = next(index for index, row in enumerate(rows) if len(row) > 1)
    cut = sum(1 for row in rows if len(row) > 1)
    if first and (cut <= max(1, len(rows) - first - cut) or _figures(rows[first]) == len(rows[first])):
        return 0, 0  # one column, with a comma in some of its values
    alike = sum(1 for row in rows if len(row) == width)
    stray_quotes = sum(cell.count('"') % 2 for row in rows for cell in row)
    return (alike + cut) / len(rows), -stray_quotes


def usual_width(widths: list[int]) -> int:
    """The commonest width above one, the greater of two that tie."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _figures(cells: Cells) -> int:
    return sum(1 for cell in cells if FIGURE.fullmatch(cell.strip()))
