"""Tells a CSV file's header from the rows round it: data with no header, group titles, units and totals."""

import re
from collections import Counter
from itertools import pairwise, zip_longest

from collector.extract.formats.csv_dialects import FIGURE, YEAR, Cells, filled_width, reads_as_header

KINDS = (
    ("url", re.compile(r"https?://\S+")),
    ("email", re.compile(r"[^\s@]+@[^\s@]+\.\w+")),
    ("date", re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}(?:[T ]\d.*)?|\d{4}-\d\d|\d\d?:\d\d(?::\d\d)?")),
    ("date", re.compile(r"(?:\d\d?\.?[ -][^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d\d?,)[ -]\d\d(?:\d\d)?")),
    ("year", YEAR),
    ("range", re.compile(r"\d+ ?[-/] ?\d+")),
    ("percent", re.compile(r"[-+]?[\d.,]+ ?%")),
    ("number", FIGURE),
    ("code", re.compile(r"[A-Z]{1,4}-?\d+")),
    ("", re.compile(r"|n/?a|n\.a\.|nan|null|none|unknown|tb[acd]|[-–—?.]+", re.IGNORECASE)),
)
UNIT = re.compile(
    r"""[(\[].*[)\]] | in\s.+ | [%‰°$£€¥].{0,8} | [A-Z]{3} | \w{1,4}/\w{1,4}
    | (?i:[kmcµ]?(?:g|m|l|s|w|wh|pa|hz|v|a|b)[²³23]?|hpa|t|h|min|pcs|lbs?|oz|ft|mph|ppm|deg\s?[cf]?|percent
    |units?|count|days|years|hours|tonnes|(?:thousand|million)s?)""",
    re.VERBOSE,
)
COLUMN_NAME = re.compile(
    "name|id|label|title|item|product|category|type|group|class|code|size|age|band|country|region|state|city",
    re.IGNORECASE,
)
TOTAL = re.compile(
    r"(?:(?:grand|sub)[ -]?)?(?:total[se]?|totaal|totalt|sum|summe|summa|gesamt(?:summe)?|insgesamt|razem"
    r"|итого|всего|合計|合计|总计)(?: général| general| geral)?(?:\s?[:(].*|\s\d.*)?",
    re.IGNORECASE,
)


def column_kinds(rows: list[Cells]) -> list[str]:
    """What most of each column's cells are: "word", one of KINDS, or "" if they are all blank."""
    columns = zip_longest(*rows[:50], fillvalue="")
    counts = (Counter(filter(None, map(_kind, column))) for column in columns)
    return [count.most_common(1)[0][0] if count else "" for count in counts]


def is_data(first: Cells, below: list[Cells]) -> bool:
    """Whether a file's first row is like the rows below it, and so is no header."""
    kinds = [_kind(cell) for cell in first]
    if reads_as_header(first) and not {"url", "email", "date", "code"} & set(kinds):
        return False
    if _counts_up(first) or set(kinds) == {"code"} or COLUMN_NAME.fullmatch(first[0].strip()):
        return False
    columns = column_kinds(below) if below else [kind or "word" for kind in kinds]
    if not below and "word" in kinds and set(kinds) <= {"word", "year", "code"}:
        return False
    if kinds[0] == "word" and columns[0] not in ("word", ""):  # such as "date" over dates
        return False
    pairs = [(own, usual) for own, usual in zip(kinds, columns, strict=False) if own and usual]
    alike = sum(1 for own, usual in pairs if own == usual != "word")
    return alike > sum(1 for own, usual in pairs if own != usual)


def are_group_titles(upper: Cells, lower: Cells, below: list[Cells]) -> bool:
    """Whether two rows are one header, whose upper cells each stand over several columns."""
    width = max(filled_width(upper), filled_width(lower))
    pairs = list(zip_longest(map(str.strip, upper), map(str.strip, lower), fillvalue=""))[:width]
    spans = sum(1 for (left, _), (right, _) in pairwise(pairs) if right in ("", left))
    if not spans or not all(map(any, pairs)) or not reads_as_header(lower) or is_units(lower, below):
        return False
    kinds = zip(pairs, column_kinds(below), strict=False)
    over_figures = [(name, usual) for (_, name), usual in kinds if name and usual not in ("word", "code", "")]
    if not over_figures or (spans == 1 and len(over_figures) == 1):  # as likely a column without a name
        return False
    return all(_kind(name) not in ("", usual) for name, usual in over_figures)


def with_group_titles(upper: Cells, lower: Cells) -> list[tuple[str, str]]:
    """Each column's name, and that name after its group's title. Names that repeat need the title."""
    lower = [name.strip() for name in lower]
    names, group = [], ""
    for title, name in zip_longest(map(str.strip, upper), lower, fillvalue=""):
        group = title or group
        joined = f"{group} {name}".strip() if name else title
        names.append((name if name and lower.count(name) == 1 else joined, joined))
    return names


def is_units(row: Cells, below: list[Cells]) -> bool:
    """Whether it has nothing but units over the columns of numbers."""
    kinds = zip(row, column_kinds(below), strict=False)
    cells = [cell.strip() for cell, usual in kinds if usual in ("number", "percent") and _kind(cell)]
    return bool(cells) and all(map(UNIT.fullmatch, cells)) and not any(map(FIGURE.fullmatch, cells))


def _kind(cell: str) -> str:
    return next((kind for kind, pattern in KINDS if pattern.fullmatch(cell.strip())), "word")


def _counts_up(cells: Cells) -> bool:
    """Whether its figures number the columns, as in `0,1,2`, `size,10,20,30` and `land,1990,2005`."""
    figures = [cell.strip() for cell in cells if _kind(cell) not in ("word", "")]
    if len(figures) > 1 and all(map(YEAR.fullmatch, figures)) and figures == sorted(set(figures)):
        return True
    if len(figures) < 3 or not all(re.fullmatch(r"\d{1,8}(?:\.\d{1,4})?", figure) for figure in figures):
        return False
    steps = {round(float(later) - float(figure), 4) for figure, later in pairwise(figures)}
    return len(steps) == 1 and min(steps) > 0 and (len(figures) < len(cells) or figures[0] == "0")
