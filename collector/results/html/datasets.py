"""What the run collected: how often each field has a value, and the first records."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from collector.model import Record
from collector.results.html import wording
from collector.results.html.elements import SafeHtml, element, link, note, section, table
from collector.results.report import Report
from collector.text import counted, shorten
from collector.urls import WEB_SCHEMES

FIELDS_SHOWN = 60
CELL_WIDTH = 90
URL_WIDTH = 40
SHORT_CELL = 24  # up to this many characters stay on one line


def datasets(report: Report, samples: Mapping[str, Sequence[Record]]) -> Iterator[SafeHtml]:
    empty_last = sorted(report["datasets"].items(), key=lambda item: not item[1])
    for index, (name, count) in enumerate(empty_last, 1):
        title = "Records" if name == "records" else f"Records in “{name}”"
        if not count:
            yield section(title, note("None were collected."), name=f"dataset-{index}")
            continue
        fields, records = report["fields"].get(name, {}), samples.get(name, ())
        yield section(title, _fill_rates(fields, count), _samples(records, count), name=f"dataset-{index}")


def _fill_rates(fields: Mapping[str, float], count: int) -> Iterator[SafeHtml]:
    if not fields:
        return
    yield element("h3", f"Fields with a value, in {counted(count, 'record')}")
    yield element("dl", (_fill_rate(*item) for item in islice(fields.items(), FIELDS_SHOWN)), class_="fill")
    if len(fields) > FIELDS_SHOWN:
        yield note(f"report.json has {len(fields) - FIELDS_SHOWN:,} more.")


def _fill_rate(field: str, share: float) -> SafeHtml:
    bar = element("span", element("i", style=f"width:{share:.1%}"), class_="meter")
    tone = None if share == 1 else "mixed" if share else "bad"
    return element("div", element("dt", field), element("dd", bar, wording.percent(share)), class_=tone)


def _samples(records: Sequence[Record], count: int) -> Iterator[SafeHtml]:
    if not records:
        return
    columns = list(dict.fromkeys(name for record in records for name in record))
    columns.sort(key=lambda name: name == "source_url")
    shown = columns[:FIELDS_SHOWN]
    yield element("h3", f"The first {len(records)} of {count:,}" if count > len(records) else "Every record")
    yield table(shown, ([_cell(record.get(name)) for name in shown] for record in records), "records")
    if len(columns) > len(shown):
        yield note(f"The outputs have {counted(len(columns) - len(shown), 'more column')}.")


def _cell(value: object) -> SafeHtml:
    if value is None:
        return element("td", "null", class_="null")
    if isinstance(value, str) and value.startswith(WEB_SCHEMES) and " " not in value:
        address = value.partition("://")[2]  # a column's URLs differ at the end
        text = address if len(address) <= URL_WIDTH else f"…{address[1 - URL_WIDTH :]}"
        return element("td", link(value, text), class_="short")
    text = shorten(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), CELL_WIDTH)
    if type(value) in (int, float):
        return element("td", text, class_="number")
    return element("td", text, class_="short" if len(text) <= SHORT_CELL else "long")
