"""What may be wrong with a proposal, as values that a terminal or a web page can show."""

from dataclasses import dataclass
from enum import StrEnum

from collector.infer.element_paths import ElementPath

MAX_SAMPLES = 3


class DoubtKind(StrEnum):
    NOT_A_LIST = "not_a_list"
    ROWS_LEFT_OUT = "rows_left_out"
    UNLIKE_ROWS = "unlike_rows"
    REPEATED_ROWS = "repeated_rows"
    OTHER_LIST = "other_list"
    EMPTY_VALUES = "empty_values"
    UNLIKE_VALUES = "unlike_values"
    SEVERAL_VALUES = "several_values"
    DETAILS = "details"
    PAGER = "pager"
    SECOND_PAGE = "second_page"


@dataclass(frozen=True)
class Doubt:
    kind: DoubtKind
    message: str  # a sentence. It names no option or button: the cure depends on who shows it
    field: str | None = None
    samples: tuple[str, ...] = ()  # text from the page
    records: tuple[int, ...] = ()  # the places of the records that it is about, from 0
    elements: tuple[ElementPath, ...] = ()  # the rows that it is about, such as those left out
