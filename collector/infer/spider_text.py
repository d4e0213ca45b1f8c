"""Writes a proposal as a spider file.

Text from the page is untrusted: it is always quoted or escaped, so it cannot become a template, a YAML key or
the end of a comment.
"""

import re
from typing import Any

from collector.formats import FORMATS, HTML
from collector.infer.proposal import Proposal, Steps
from collector.model import Request
from collector.spider.build.variables import LOOKS_TEMPLATED
from collector.spider.yaml.writing import flow, scalar
from collector.text import counted

COMMENT_WIDTH = 50
DETAIL = "detail"  # the name of the detail pages' type


def spider_text(
    seed: str | Request | dict[str, Any],
    proposal: Proposal,
    pagination: dict[str, Any] | None,
    first: dict[str, Any],
    rows: int,
    sections: dict[str, Any] | None = None,
) -> str:
    """`first` is a record, whose values are shown in comments, and `rows` is how many the page gave.

    `sections` are further top-level mappings, such as `http`.
    """
    format = FORMATS[proposal.format]
    language = format.language
    lines = ["# Written by `collector new`. After an edit, `collector try` shows what it reads.", "seeds:"]
    lines.append(f"  - {flow(_seed(Request(seed) if isinstance(seed, str) else seed))}")
    for name, section in (sections or {}).items():
        lines += [f"{name}:", *(f"  {scalar(key)}: {flow(value)}" for key, value in section.items())]
    lines += _reading_lines(proposal)
    if proposal.locale:
        lines.append(f"locale: {scalar(proposal.locale)}  # how the page writes numbers and dates")
    if proposal.each is not None:
        lines += ["", f"# Each match is a row. The page had {counted(rows, 'row')}."]
        lines.append(f"each: {flow(shorthand(proposal.each, language))}")
        language = _row_language(proposal.each, language)
    if proposal.fields:
        lines += ["", "# What to read from each row." if rows > 1 else "# What to read.", "fields:"]
    lines += _field_lines(proposal, language, first)
    if proposal.where:
        lines += ["", "# Only the rows for which this holds are kept.", f"where: {scalar(proposal.where)}"]
    if pagination:
        block = {key: shorthand(value, format.language) for key, value in pagination.items()}
        lines += ["", "# How to reach the next page. Add max_pages to stop early."]
        lines.append(f"pagination: {flow(block)}")
    if details := proposal.details:
        links = shorthand(details.links, language if language == format.language else "")
        lines += ["", "# Each row is merged with the page that it links to."]
        lines += [
            f"follow: {flow({'links': links, 'page': DETAIL, 'merge': True})}",
            "pages:",
            f"  {DETAIL}:",
        ]
        own = details.proposal
        fields = _field_lines(own, FORMATS[own.format].language, details.record)
        each = [f"each: {flow(own.each)}"] if own.each else []
        lines += [f"    {line}" for line in (*_reading_lines(own), *each, "fields:", *fields)]
    lines += ["", "# A run that loses over half of the records fails, and leaves the outputs as they were."]
    lines.append("expect: {max_drop: 0.5}")
    return "\n".join(lines) + "\n"


def _seed(seed: Request | dict[str, Any]) -> Any:
    if isinstance(seed, dict):
        return seed
    has_body = seed.form is not None or seed.json is not None
    parts = {
        "method": None if has_body or seed.method == "GET" else seed.method,
        "headers": dict(seed.headers) or None,
        "form": None if seed.form is None else dict(seed.form),
        "json": seed.json,
    }
    given = {key: value for key, value in parts.items() if value is not None}
    return {"url": no_template(seed.url), **given} if given else no_template(seed.url)


def _reading_lines(proposal: Proposal) -> list[str]:
    format = {} if FORMATS[proposal.format] == HTML else {"format": proposal.format}
    return [f"{key}: {flow(value)}" for key, value in shorthand(format | proposal.reading, "").items()]


def _field_lines(proposal: Proposal, language: str, record: dict[str, Any]) -> list[str]:
    lines = []
    for name, alternatives in proposal.fields.items():
        short = [shorthand(steps, language) for steps in alternatives]
        line = f"  {scalar(name)}: {flow(short if len(short) > 1 else short[0])}"
        lines.append(line if record.get(name) in (None, "") else f"{line}  # {example_comment(record[name])}")
    return lines


def _row_language(each: Steps, language: str) -> str:
    if "table" in each:
        return "column"
    return "jmespath" if "jmespath" in each or "metadata" in each else language


def no_template(url: str) -> str:
    return re.sub(r"\{(?=[{%#])", "%7B", url)


def shorthand(steps: Any, language: str) -> Any:
    """A selector in its shorthand form where it has one, with template braces escaped."""
    if not isinstance(steps, dict):
        return steps
    inert = dict(steps)
    for key, value in steps.items():
        if isinstance(value, str) and LOOKS_TEMPLATED.search(value):
            inert[key] = value.replace("{", "{{ '{' }}")
    return steps[language] if list(steps) == [language] and inert == steps else inert


def example_comment(value: Any) -> str:
    text = "".join(filter(str.isprintable, " ".join(str(value)[: COMMENT_WIDTH * 4].split())))
    return "e.g. " + (text if len(text) <= COMMENT_WIDTH else text[: COMMENT_WIDTH - 1] + "…")
