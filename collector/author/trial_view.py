"""Prints the result of `collector try`: data on stdout, and remarks on stderr."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from collector.author.trial import Trial
from collector.model import Record, Request
from collector.passwords import PasswordFilter, mask_passwords
from collector.results import glossary
from collector.spider.definition import Spider
from collector.text import counted, printable, shorten

RECORDS_SHOWN = 50
LINKS_SHOWN = 20
PIPE_WIDTH = 200
NARROWEST_COLUMN = 12


def as_json(trial: Trial) -> str:
    page = trial.page
    result = {
        "records": [{**record, "source_url": trial.source} for record in page.records],
        "links": [link.visit.request.url for link in page.links],
        "next": page.extracted.next.request.url if page.extracted.next else None,
    }
    return json.dumps(_passwords(trial).data(result), indent=2)


def overview(spider: Spider, trial: Trial) -> dict[str, object]:
    """For the web app: the first records, and the remarks that name no command."""
    page, extracted = trial.page, trial.page.extracted
    records = page.own_records(spider)
    result = {
        "url": trial.source,
        "error": extracted.failure.error if extracted.failure and page.failed else None,
        "total": len(records),
        "records": records[:RECORDS_SHOWN],
        "links": len(page.links),
        "next": extracted.next.request.url if extracted.next else None,
        "remarks": list(_findings(trial)),
    }
    return dict(_passwords(trial).data(result))


def _passwords(trial: Trial) -> PasswordFilter:
    page, passwords = trial.page, PasswordFilter()
    visits = [page.visit, page.extracted.next, *(link.visit for link in page.links)]
    for url in (page.url, *(visit.request.url for visit in visits if visit)):
        passwords.requested(url)
    return passwords


def show(spider: Spider, trial: Trial) -> None:
    console = Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else PIPE_WIDTH
    )
    page = trial.page
    page_type = spider.pages[page.visit.page_type]
    heading = f'{mask_passwords(trial.source)} as page type "{page_type.name}"'
    console.print(printable(heading), style="bold", soft_wrap=True)
    if page_type.has_rows:
        records = _passwords(trial).data(page.own_records(spider))
        kind = f"{counted(len(records), 'row')} to merge with linked pages" if page_type.merges else None
        console.print(f"\n{kind or counted(len(records), 'record')}", style="bold")
        _show_records(console, records)
    if page_type.follow:
        console.print(f"\n{counted(len(page.links), 'link')}", style="bold")
        for link in page.links[:LINKS_SHOWN]:
            console.print(
                printable(f"  {link.visit.page_type}  {_request(link.visit.request)}"), soft_wrap=True
            )
        _show_rest(console, len(page.links) - LINKS_SHOWN)
    if page_type.browser and page.extracted.chain_end and not page_type.pagination:
        console.print("\nEnd of the list", style="bold")
        console.print(f"  {glossary.ending_meaning(page.extracted.chain_end)}", soft_wrap=True)
    if page_type.pagination:
        following, end = page.extracted.next, page.extracted.chain_end or "no_next"
        words = _request(following.request) if following else f"None. {glossary.ending_meaning(end)}"
        console.print("\nNext page", style="bold")
        console.print(printable(f"  {words}"), soft_wrap=True)


def _findings(trial: Trial) -> Iterator[str]:
    page, extracted = trial.page, trial.page.extracted
    if extracted.failure:
        yield f"{trial.source} failed ({extracted.failure.kind}). {extracted.failure.error}"
    if trial.source != page.url and (page.links or extracted.next):
        yield f"The file's links were resolved as if it were at {page.url}"
    for reason, count in sorted((+extracted.skipped).items()):
        yield f"Skipped {count:,} ({reason}): {glossary.skip_meaning(reason)}"
    for warning in extracted.warnings:
        field = f" for {warning.field}" if warning.field else ""
        times = f" ({warning.count:,} times)" if warning.count > 1 else ""
        yield f"Warning{field}{times}: {warning.message}" + (
            f"\n  {warning.sample}" if warning.sample else ""
        )
    for miss in trial.misses:
        yield "\n  ".join([miss.summary, *miss.hints])


def remarks(spider: Spider, trial: Trial) -> Iterator[str]:
    """Paragraphs on what failed, was skipped or found nothing."""
    page = trial.page
    yield from _findings(trial)
    if spider.processors and not page.failed:
        yield (
            "Processors are not called here, so their data and links are not shown. To see one page's: "
            f"collector run {shlex.quote(str(spider.path))} --set limits.max_pages=1 --dir trial -o -"
        )
    others = [name for name, other in spider.pages.items() if other.has_rows and name != page.visit.page_type]
    if others and not page.failed and not page.records:
        yield f"For a page type that has fields, add {' or '.join(f'--page {name}' for name in others)}."


def _show_records(console: Console, records: Sequence[Record]) -> None:
    """Side by side if the columns fit, else one record under another."""
    shown = records[:RECORDS_SHOWN]
    columns = list(dict.fromkeys(name for record in shown for name in record))
    if len(shown) > 1 and len(columns) * NARROWEST_COLUMN <= console.width:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 2))
        for name in columns:
            table.add_column(Text(printable(name)), overflow="fold")
        for record in shown:
            table.add_row(*(_cell(record.get(name), 60) for name in columns))
        console.print(table)
    else:
        for number, record in enumerate(shown):
            table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
            table.add_column(style="bold", overflow="fold")
            table.add_column(overflow="fold")
            for name, value in record.items():
                table.add_row(Text(printable(name)), _cell(value, 300))
            console.line(min(number, 1))
            console.print(table)
    _show_rest(console, len(records) - len(shown))


def _show_rest(console: Console, count: int) -> None:
    if count > 0:
        console.print(f"  … and {count:,} more, which --json lists")


def _cell(value: object, width: int) -> Text:
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return Text(printable(shorten(text, width)), style="dim" if value is None else "")


def _request(request: Request) -> str:
    url = mask_passwords(request.url)
    if request.method == "GET":
        return url
    body = request.json if request.form is None else dict(request.form)
    sent = "" if body is None else shorten(json.dumps(body, ensure_ascii=False), 160)
    return f"{request.method} {url} {sent}".rstrip()
