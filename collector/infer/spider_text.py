"""Writes a proposal as a spider file.

Text from the page is untrusted: it is always quoted or escaped, so it cannot become a template, a YAML key or
the end of a comment.
"""

import re
from typing import Any

from collector.formats import FORMATS, HTML
from collector.infer.proposal import Proposal, Steps
from collector.spider.build.variables import LOOKS_TEMPLATED
from collector.text import counted

PLAIN = re.compile(r"(?:[^\W\d]|\.[^\W\d]|/)[\w./()=*+>~-]*(?: [\w./()=*+>~-]+)*")
KEYWORDS = frozenset(["true", "false", "null", "yes", "no", "on", "off", "y", "n", ".inf", ".nan"])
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
        lines.append(f"each: {_flow(_short(proposal.each, language))}")
        language = _row_language(proposal.each, language)
    if proposal.fields:
        lines += ["", "# What to read from each row." if rows > 1 else "# What to read.", "fields:"]
    for name, alternatives in proposal.fields.items():
        short = [_short(steps, language) for steps in alternatives]
        line = f"  {scalar(name)}: {_flow(short if len(short) > 1 else short[0])}"
        lines.append(line if first.get(name) in (None, "") else f"{line}  # {_comment(first[name])}")
    if proposal.where:
        lines += ["", "# Only the rows for which this holds are kept.", f"where: {scalar(proposal.where)}"]
    if pagination:
        block = {key: _short(value, format.language) for key, value in pagination.items()}
        lines += ["", "# How to reach the next page. Add max_pages to stop early."]
        lines.append(f"pagination: {_flow(block)}")
    lines += ["", "# A run that loses over half of the records fails, and leaves the outputs as they were."]
    lines.append("expect: {max_drop: 0.5}")
    return "\n".join(lines) + "\n"


def _row_language(each: Steps, language: str) -> str:
    if "table" in each:
        return "column"
    return "jmespath" if "jmespath" in each or "metadata" in each else language


def no_template(url: str) -> str:
    return re.sub(r"\{(?=[{%#])", "%7B", url)


def _short(steps: Any, language: str) -> Any:
    """A selector in its shorthand form where it has one, with template braces escaped."""
    if not isinstance(steps, dict):
        return steps
    inert = dict(steps)
    for key, value in steps.items():
        if isinstance(value, str) and LOOKS_TEMPLATED.search(value):
            inert[key] = value.replace("{", "{{ '{' }}")
    return steps[language] if list(steps) == [language] and inert == steps else inert


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return scalar(value) if isinstance(value, str) else str(value).lower()


def scalar(text: str) -> str:
    if PLAIN.fullmatch(text) and text.lower() not in KEYWORDS:
        return text
    if text.isprintable() and re.search(r'["\\]', text):
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(char: str) -> str:
    return f"\\{char}" if char in '"\\' else char if char.isprintable() else f"\\U{ord(char):08x}"


def _comment(value: Any) -> str:
    text = "".join(filter(str.isprintable, " ".join(str(value)[: COMMENT_WIDTH * 4].split())))
    return "e.g. " + (text if len(text) <= COMMENT_WIDTH else text[: COMMENT_WIDTH - 1] + "…")
