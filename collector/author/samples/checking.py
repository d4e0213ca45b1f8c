"""`collector test`: read the samples again, offline, and name what differs."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from collector.author.samples import file
from collector.author.samples.file import Sample
from collector.author.samples.results import results_of
from collector.crawl.parsers.pool import ParserPool
from collector.errors import UsageError
from collector.model import Failure, Record
from collector.spider.definition import Spider

MAX_LISTED = 10
VALUE_WIDTH = 100
ABSENT = "absent"

Pair = tuple[int, Record | None, Record | None]  # a position from 1, what was there and what is


async def check(spider: Spider) -> list[tuple[Sample, list[str]]]:
    """Each sample with its differences."""
    path = file.path_for(spider)
    if not path.exists():
        raise UsageError(f"There is no {path.name}. Add --record to make it.")
    samples = file.load(path)
    async with ParserPool(spider, samples[0].run) as parsers:
        return [(sample, await _check(spider, parsers, sample)) for sample in samples]


async def _check(spider: Spider, parsers: ParserPool, sample: Sample) -> list[str]:
    if sample.visit.page_type not in spider.pages:
        return [f'The spider no longer has the page type "{sample.visit.page_type}".']
    results = await parsers.call(results_of, sample)
    return [results.error] if isinstance(results, Failure) else list(differences(sample.results, results))


def differences(before: Record, after: Record) -> Iterator[str]:
    was, now = before["failure"], after["failure"]
    if now and (not was or was["kind"] != now["kind"]):
        yield f"The page now fails ({now['kind']}). {now['error']}"
        if now["kind"] != "required":
            return
    elif was and not now:
        yield f"The page no longer fails ({was['kind']})."
    if before["dataset"] != after["dataset"] and before["records"]:
        yield f"dataset: was {before['dataset']}, now {after['dataset']}"
    yield from _record_differences(before["records"], after["records"])
    yield from _link_differences(before["links"], after["links"])
    if _text(before["next"]) != _text(after["next"]):
        yield f"next page: was {_request(before['next'])}, now {_request(after['next'])}"


def _record_differences(before: Sequence[Record], after: Sequence[Record]) -> Iterator[str]:
    """A field is named once, with its first change."""
    changes: defaultdict[str, list[str]] = defaultdict(list)
    unpaired = []
    for position, was, now in _changed_pairs(before, after):
        if was is None or now is None:
            unpaired.append(
                f"record {position} is {'new' if was is None else 'gone'}: {_shown(_text(was or now))}"
            )
            continue
        for name in {**was, **now}:
            old, new = (_text(record[name]) if name in record else ABSENT for record in (was, now))
            if old != new:
                changes[name].append(f"{_contrast(old, new)} (record {position}")
    if len(before) != len(after):
        yield f"records: were {len(before):,}, now {len(after):,}"
    for name, found in changes.items():
        yield f"{name}: {found[0]}{f' and {len(found) - 1:,} more' if len(found) > 1 else ''})"
    yield from _first_few(unpaired, "records")


def _link_differences(before: Sequence[Record], after: Sequence[Record]) -> Iterator[str]:
    old, new = ({_text(link): link for link in links} for links in (before, after))
    lines = [f"link gone: {_request(link)}" for key, link in old.items() if key not in new]
    lines += [f"link new: {_request(link)}" for key, link in new.items() if key not in old]
    yield from _first_few(lines, "links")
    if not lines and _text(before) != _text(after):
        yield "links: the same ones, in another order or number"


def _changed_pairs(before: Sequence[Record], after: Sequence[Record]) -> Iterator[Pair]:
    """Lined up as a text diff would, so that one lost row does not make every later one differ."""
    matcher = SequenceMatcher(None, list(map(_text, before)), list(map(_text, after)))
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            for offset, (was, now) in enumerate(
                zip_longest(before[old_start:old_end], after[new_start:new_end]), 1
            ):
                yield (new_start if was is None else old_start) + offset, was, now


def _first_few(lines: list[str], noun: str) -> Iterator[str]:
    yield from lines[:MAX_LISTED]
    if len(lines) > MAX_LISTED:
        yield f"… and {len(lines) - MAX_LISTED:,} more {noun}"


def _request(request: Record | None) -> str:
    if request is None:
        return "none"
    rest = "".join(f" {name}={_shown(_text(part))}" for name, part in request.items() if name != "url")
    return f"{request['url']}{rest}"


def _contrast(old: str, new: str) -> str:
    """Long values are shown from just before their first difference."""
    shared = next(index for index, (was, now) in enumerate(zip_longest(old, new)) if was != now)
    start = shared - VALUE_WIDTH // 4 if shared > VALUE_WIDTH // 2 else 0
    return f"was {_shown(old, start)}, now {_shown(new, start)}"


def _shown(text: str, start: int = 0) -> str:
    end = start + VALUE_WIDTH
    return f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}"


def _text(value: object) -> str:
    """Compared as JSON, in which 1, 1.0 and true all differ."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
