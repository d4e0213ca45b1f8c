"""Mends a page type's `each` and fields.

A selector is replaced only if another gives back clearly more known values. One that still finds values
where no other does better is left alone: the values have changed, and the markup has not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

from collector.infer.formats.json_paths import key_expression
from collector.infer.proposal import Proposal, Steps
from collector.infer.repair.candidates import field_candidates, from_steps, list_proposals
from collector.infer.repair.fixes import FINDING, Fix, Replacement, Unmended, only
from collector.infer.repair.known import Column, KnownRecords, value_key
from collector.infer.repair.narrowing import with_field, without_other_lists
from collector.infer.repair.sample import SamplePage
from collector.model import Record
from collector.spider.definition import PageType, Selector, Selectors

SEARCHED_PAGES = 2  # of a list. Candidates are judged on every sample
MAX_EACH = 4  # replacements that are tried with all the fields
CLEARLY = 0.25  # the share of known values by which a replacement must beat a selector that finds values
LEAST_GIVEN_BACK = 1 / 3  # fewer may be equal by chance
MANY_ROWS = 10
COMBINED = 4  # the best candidates, whose pairs are tried as alternatives


@dataclass
class Reading:
    """The samples' rows under one `each`, and what each field reads from them."""

    each: Replacement | None  # None: the spider's own
    rows: list[list[Any]]  # by sample
    columns: dict[str, Column] = field(default_factory=dict)
    replacements: dict[str, Replacement] = field(default_factory=dict)
    matched: list[Record | None] = field(default_factory=list)  # the known record that each row is

    @property
    def count(self) -> int:
        return sum(map(len, self.rows))


class RowMender:
    def __init__(self, page_type: PageType, samples: Sequence[SamplePage], known: KnownRecords) -> None:
        self._type, self._samples, self._known = page_type, samples, known
        self._fields = checked_fields(page_type, known)
        own = [sample.known.records for sample in samples if sample.known]
        self._earlier = [record for records in own for record in records] if own else known.records
        self._expected = round(len(self._earlier) * len(samples) / len(own or known.pages))
        self._is_list = bool(page_type.each) or page_type.format.rows_are_lines

    def mend(self) -> tuple[list[Fix], list[Unmended]]:
        if not self._fields or not self._earlier:
            return [], []
        current = self._read(None)
        if self._is_healthy(current) and not self._doubted(current):
            return [], []
        searched = self._samples[:SEARCHED_PAGES] if self._type.each else ()
        proposals = [one for page in searched for one in list_proposals(page, self._known, [*self._fields])]
        is_healthy = self._is_healthy(current) and any(current.matched)
        best = self._with_fields(current, proposals)
        if not is_healthy:
            eaches = list({repr(one.each): one.each for one in proposals if one.each}.values())[:MAX_EACH]
            others = [self._with_fields(self._read(_each(steps)), proposals) for steps in eaches]
            others += [narrower for one in others for narrower in self._narrowed(one)]
            other = max(filter(self._is_plausible, others), key=self._rank, default=None)
            best = other if other and self._beats(other, best) else best
        return list(self._fixes(best)), list(self._unmended(best))

    def _read(self, each: Replacement | None, fields: dict[str, Selectors] | None = None) -> Reading:
        selectors = each.selectors(self._type.each) if each else self._type.each
        reading = Reading(each, [sample.rows(selectors) for sample in self._samples])
        reading.columns = {name: self._column(reading, one) for name, one in (fields or self._fields).items()}
        reading.matched = self._match(reading, reading.columns)
        return reading

    def _column(self, reading: Reading, selectors: Selectors) -> Column:
        pairs = zip(self._samples, reading.rows, strict=True)
        return [value for sample, rows in pairs for value in sample.column(rows, selectors)]

    def _match(self, reading: Reading, columns: dict[str, Column]) -> list[Record | None]:
        matched = self._known.match(columns, reading.count)
        if self._is_list:
            return matched
        own = (sample.known.records[:1] if sample.known else [] for sample in self._samples)
        return [next(iter(records), voted) for records, voted in zip(own, matched, strict=True)]

    def _with_fields(self, reading: Reading, proposals: list[Proposal]) -> Reading:
        """Rows are matched with records by the likeliest column of each field, and then each is chosen."""
        doubted = self._doubted(reading) if any(reading.matched) else list(self._fields)
        options = {name: self._options(reading, name, proposals) for name in doubted}
        likeliest = dict(reading.columns)
        for name, found in options.items():
            columns = [reading.columns[name], *(column for _, column in found)]
            likeliest[name] = max(columns, key=lambda column: self._known.distinct_hits(name, column))
        reading.matched = self._match(reading, likeliest)
        for name, found in options.items():
            if choice := self._choose(reading, name, found):
                reading.replacements[name], reading.columns[name] = choice
        return reading

    def _narrowed(self, reading: Reading) -> Iterator[Reading]:
        each = reading.each.alternatives[0] if reading.each else {}
        if list(each) != ["css"]:
            return
        mended = {name: one.selectors(self._fields[name]) for name, one in reading.replacements.items()}
        fields = self._fields | mended
        options = list(without_other_lists(self._samples[0].root, reading.rows[0], reading.matched))
        with_gaps = [
            name for name in fields if self._share_before(name) == 1 and None in reading.columns[name]
        ]
        options += [
            css
            for one in (each["css"], *options)
            for name in with_gaps
            for css in with_field(one, fields[name])
        ]
        for css in options:
            yield replace(self._read(_each({"css": css}), fields), replacements=reading.replacements)

    def _options(
        self, reading: Reading, name: str, proposals: list[Proposal]
    ) -> list[tuple[Replacement, Column]]:
        old = self._fields[name]
        each = reading.each.alternatives[0] if reading.each else _steps_of(self._type.each)
        own = [one for one in proposals if name in one.fields and one.each == each]
        found = [candidate for one in own for candidate in from_steps(one.fields[name])][:1]
        pages = list(zip(self._samples, reading.rows, strict=True))
        for sample, rows in pages[: SEARCHED_PAGES if self._is_list else None]:
            found += field_candidates(sample, each, rows, self._known, name, old)
        found += [candidate for one in proposals for candidate in from_steps(one.fields.get(name, []))]
        distinct = {repr(one): one for one in found if one.alternatives}
        read = [(one, self._column(reading, one.selectors(old))) for one in distinct.values()]
        struck = [column for one, column in read if one.is_struck]
        useful = ((one, column) for one, column in read if self._known.distinct_hits(name, column))
        return [(replace(one, is_struck=column in struck), column) for one, column in useful]

    def _choose(
        self, reading: Reading, name: str, options: list[tuple[Replacement, Column]]
    ) -> tuple[Replacement, Column] | None:
        def merit(option: tuple[Replacement, Column]) -> tuple[int, bool, bool]:
            replacement, column = option
            score = self._agreed(reading, name, column) - self._invented(reading, name, column)
            return score, replacement.keeps_cutting, not replacement.is_struck

        is_empty, old = self._is_empty(reading, name), self._fields[name]
        known = self._comparable(reading, name)
        least = max(min(2, known), known * LEAST_GIVEN_BACK, 1)
        # When a sale begins, the known prices are struck out, and the price to pay is still what is meant.
        current = [one for one in options if not one[0].is_struck]
        if not is_empty or any(merit(one)[0] >= least for one in current):
            options = current
        ranked = sorted(options, key=merit, reverse=True)
        different = list({repr(column): (one, column) for one, column in reversed(ranked)}.values())
        for (first, _), (second, _) in permutations(sorted(different, key=merit)[-COMBINED:], 2):
            if first.keeps_cutting == second.keeps_cutting:
                both = Replacement([*first.alternatives, *second.alternatives], first.keeps_cutting)
                pair = (both, self._column(reading, both.selectors(old)))
                if merit(pair)[0] >= merit(ranked[0])[0] + (1 if len(old) > 1 else 2):
                    ranked.insert(0, pair)
        if not ranked:
            return None
        before = self._agreed(reading, name, reading.columns[name])
        needed = max(least, before + 1) if is_empty else before + max(2, known * CLEARLY)
        return ranked[0] if merit(ranked[0])[0] >= needed else None

    def _agreed(self, reading: Reading, name: str, column: Column) -> int:
        return sum(self._agrees(name, *pair) for pair in zip(reading.matched, column, strict=True))

    def _agrees(self, name: str, record: Record | None, value: Any) -> bool:
        is_known = record is not None and self._known.is_filled(name, record.get(name))
        return bool(record and is_known and value_key(record[name]) == value_key(value))

    def _invented(self, reading: Reading, name: str, column: Column) -> int:
        """The values that a column has where the record had none."""
        filled = self._known.is_filled
        pairs = ((one, value) for one, value in zip(reading.matched, column, strict=True) if one)
        return sum(
            name in one and filled(name, value) and not filled(name, one[name]) for one, value in pairs
        )

    def _comparable(self, reading: Reading, name: str) -> int:
        return sum(self._known.is_filled(name, record.get(name)) for record in reading.matched if record)

    def _share_before(self, name: str) -> float:
        return sum(self._known.is_filled(name, one.get(name)) for one in self._earlier) / len(self._earlier)

    def _is_empty(self, reading: Reading, name: str) -> bool:
        """Whether it is filled less than half as often as it was."""
        filled = sum(self._known.is_filled(name, value) for value in reading.columns[name])
        return filled * 2 < self._share_before(name) * min(reading.count, self._expected)

    def _doubted(self, reading: Reading) -> list[str]:
        def differs(name: str) -> bool:
            agreed = self._agreed(reading, name, reading.columns[name])
            return not agreed or agreed <= self._comparable(reading, name) * (1 - CLEARLY)

        return [name for name in self._fields if self._is_empty(reading, name) or differs(name)]

    def _is_healthy(self, reading: Reading) -> bool:
        has_rows = reading.count > self._expected * (1 - CLEARLY)
        has_blanks = self._blank_rows(reading) > reading.count * CLEARLY and not self._drops_rows
        return has_rows and not has_blanks and not any(self._is_empty(reading, name) for name in self._fields)

    @property
    def _drops_rows(self) -> bool:
        was_blank = any(
            not any(self._known.is_filled(*item) for item in one.items()) for one in self._earlier
        )
        return was_blank or self._type.where is not None

    def _blank_rows(self, reading: Reading) -> int:
        rows = zip(*reading.columns.values(), strict=True)
        return sum(not any(map(self._known.is_filled, reading.columns, values)) for values in rows)

    def _rank(self, reading: Reading) -> tuple[int, int, int, int]:
        agreed = sum(self._agreed(reading, name, column) for name, column in reading.columns.items())
        always = (column for name, column in reading.columns.items() if self._share_before(name) == 1)
        gaps = sum(column.count(None) for column in always)
        surplus = max(0, reading.count - self._expected)
        return agreed, -self._blank_rows(reading) - gaps, -surplus, -len(reading.replacements)

    def _is_plausible(self, reading: Reading) -> bool:
        """A few known names under "recently viewed" on an error page are not the list."""
        has_every_field = not any(self._is_empty(reading, name) for name in self._fields)
        is_sizable = reading.count * (4 if has_every_field else 2) >= self._expected
        is_swollen = reading.count > max(self._expected, MANY_ROWS) * 4
        return is_sizable and not is_swollen and self._given_back(reading) >= min(2, len(self._earlier))

    def _beats(self, other: Reading, current: Reading) -> bool:
        ours, theirs = self._rank(current)[0], self._rank(other)[0]
        fewer_blanks = self._blank_rows(current) - self._blank_rows(other) > current.count * CLEARLY
        is_cleaner = fewer_blanks and theirs >= ours and not self._drops_rows
        return is_cleaner or (theirs > ours and theirs >= ours * (1 + CLEARLY))

    def _given_back(self, reading: Reading) -> int:
        """The known records of which the rows have any value."""
        columns = reading.columns.items()
        return sum(
            any(self._agrees(name, record, column[row]) for name, column in columns)
            for row, record in enumerate(reading.matched)
        )

    def _fixes(self, reading: Reading) -> Iterator[Fix]:
        if reading.each:
            found = self._given_back(reading)
            yield Fix(
                ("each",), reading.each, found, max(found, self._expected), others=reading.count - found
            )
        for name, replacement in reading.replacements.items():
            agreed = self._agreed(reading, name, reading.columns[name])
            yield Fix(("fields", name), replacement, agreed, self._comparable(reading, name))

    def _unmended(self, reading: Reading) -> Iterator[Unmended]:
        if not reading.count:
            yield Unmended(("each",), "It finds no row, and no list in the page has the known records.")
            return
        for name in self._fields:
            # A few values of a rare field, such as a badge, may just have gone.
            share = self._share_before(name)
            is_missed = share >= 0.5 or share * min(reading.count, self._expected) >= 5
            if is_missed and name not in reading.replacements and self._is_empty(reading, name):
                reason = "It finds few values or none, and no other selector gives back the known ones."
                yield Unmended(("fields", name), reason)


def checked_fields(page_type: PageType, known: KnownRecords) -> dict[str, Selectors]:
    """The fields that are read from the page and had values. A row that is kept whole has its columns."""
    if page_type.whole_rows:
        is_tabular = page_type.format.language == "column" or any(one.table for one in page_type.each)
        return {
            name: (Selector(column=name) if is_tabular else Selector(jmespath=key_expression(name)),)
            for name in known.filled_names
        }
    return {
        name: selectors
        for name, selectors in (page_type.fields or {}).items()
        if name in known.filled_names and all(one.value is None for one in selectors)
    }


def _each(steps: Steps) -> Replacement:
    return Replacement([only(steps, (*FINDING, "regex"))], keeps_cutting=False)


def _steps_of(each: Selectors) -> Steps | None:
    if not each:
        return None
    return {key: value for key in (*FINDING, "regex") if (value := getattr(each[0], key, None))}
