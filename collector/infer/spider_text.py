"""Writes a proposal as a spider file.

Text from the page is untrusted: it is always quoted or escaped, so it cannot become a template, a YAML key or
the end of a comment.
"""

import re
from typing import Any

from collector.formats import FORMATS, HTML
from collector.infer.proposal import Proposal, Steps
from collector.spider.build.variables import LOOKS_TEMPLATED
from collector.spider.yaml.writing import flow, scalar
from collector.text import counted

COMMENT_WIDTH = 50


def spider_text(
    url: str, proposal: Proposal, pagination: dict[str, Any] | None, first: dict[str, Any], rows: int
) -> str:
    """`first` is a record, whose values are shown in comments, and `rows` is how many the page gave."""
    format = FORMATS[proposal.format]
    language = format.language
    lines = ["# Written by `collector new`. After an edit, `collector try` shows what it reads.", "seeds:"]
    lines.append(f"  - {scalar(no_template(url))}")
    if format != HTML:
        lines.append(f"format: {proposal.format}")
    if proposal.locale:
        lines.append(f"locale: {scalar(proposal.locale)}  # how the page writes numbers and dates")
    if proposal.each is not None:
        lines += ["", f"# Each match is a row. The page had {counted(rows, 'row')}."]
        lines.append(f"each: {flow(shorthand(proposal.each, language))}")
        language = _row_language(proposal.each, language)
    if proposal.fields:
        lines += ["", "# What to read from each row." if rows > 1 else "# What to read.", "fields:"]
    for name, alternatives in proposal.fields.items():
        short = [shorthand(steps, language) for steps in alternatives]
        line = f"  {scalar(name)}: {flow(short if len(short) > 1 else short[0])}"
        lines.append(line if first.get(name) in (None, "") else f"{line}  # {example_comment(first[name])}")
    if proposal.where:
        lines += ["", "# Only the rows for which this holds are kept.", f"where: {scalar(proposal.where)}"]
    if pagination:
        block = {key: shorthand(value, format.language) for key, value in pagination.items()}
        lines += ["", "# How to reach the next page. Add max_pages to stop early."]
        lines.append(f"pagination: {flow(block)}")
    lines += ["", "# A run that loses over half of the records fails, and leaves the outputs as they were."]
    lines.append("expect: {max_drop: 0.5}")
    return "\n".join(lines) + "\n"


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
