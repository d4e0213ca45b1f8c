"""Data inside a page: JSON-LD and microdata, and JSON or JavaScript literals in scripts and attributes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from turbohtml import Element

from collector.extract.formats.html import select_elements
from collector.infer.formats.json_rows import JsonLayout
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Proposal, Steps
from collector.infer.simple_selectors import id_selectors, identifier, quoted

NAME = r"""(?<![\w$])[A-Za-z_$][\w$]{0,60}"""
OPENING = re.compile(
    rf"""({NAME})(["']?\]?\s*[=:]\s*|\(\s*)(?=\[\s*[\[{{]|\{{\s*["'\w$]+.{{0,80}}?:)""", re.DOTALL
)
STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
BRACKETS = re.compile(rf"{STRING}|[\[\]{{}}]")
DEPTH_CHANGES = {"[": 1, "{": 1, "]": -1, "}": -1}
MAX_SOURCES = 40


@dataclass(frozen=True)
class Source:
    steps: Steps  # those that find the data, before `jmespath`
    data: Any

    def at(self, expression: str) -> Steps:
        return {**self.steps, "metadata" if "metadata" in self.steps else "jmespath": expression}

    def proposal(self, layout: JsonLayout) -> Proposal:
        each = self.at(layout.each) if layout.each else None
        fields = {
            name: [steps if each and "from" not in steps else self.whole_field(steps)]
            for name, steps in layout.fields.items()
        }
        return Proposal("html", each, fields)

    def whole_field(self, steps: Steps) -> Steps:
        """A field's steps from the page's root, for use outside the data's rows."""
        return self.at(steps["jmespath"]) | {key: value for key, value in steps.items() if key != "jmespath"}


def find_sources(parsed: ParsedPage) -> list[Source]:
    """The data is read by the extractor itself, so a spider with the same steps sees the same."""
    candidates: list[Steps] = [{"metadata": "@"}]
    for script in parsed.document.select("script:not([src], [type*='ld+json'])"):
        candidates += (
            [{"metadata": "{nextjs: nextjs}"}] if "__next_f" in script.text else _in_script(parsed, script)
        )
    for element in parsed.document.select("body *"):
        for name in element.attrs:
            if len(value := element.attr(name) or "") > 40 and re.match(r'\s*(?:\[\s*)?\{\s*"', value):
                candidates.append({"css": f"[{identifier(name)}]", "attr": name})
    candidates = list({repr(steps): steps for steps in candidates}.values())[:MAX_SOURCES]
    fields = {
        f"source{n}": [steps if "metadata" in steps else {**steps, "jmespath": "@"}]
        for n, steps in enumerate(candidates)
    }
    found = next(iter(parsed.page.records(Proposal("html", None, fields))), {})
    pairs = zip(candidates, map(found.get, fields), strict=True)
    return [Source(steps, data) for steps, data in pairs if isinstance(data, dict | list)]


def _in_script(parsed: ParsedPage, script: Element) -> Iterator[Steps]:
    text = script.text
    if re.match(r"\s*[\[{]", text):
        options = [f"script{selector.css}" for selector in id_selectors(script)]
        names = [name for name in script.attrs if name != "nonce"]
        options += [f"script[{name}={quoted(script.attr(name) or '')}]" for name in names]
        keys = re.findall(r'"(\w{3,30})"\s*:', text[:2000])[:9]
        options += [*(f"script:contains({quoted(key)})" for key in keys), "script"]
        own = (css for css in options if select_elements(parsed.document, css)[:1] == [script])
        yield from ({"css": css} for css in islice(own, 1))
        return
    for name in re.findall(rf"({NAME})\s*[=:]\s*JSON\.parse\(", text):
        yield {"css": "script", "regex": rf"{re.escape(name)}\s*[=:]\s*JSON\.parse\(({STRING})"}
    end = 0
    for match in OPENING.finditer(text):
        if match.start() >= end:
            end = _end_of_literal(text, match.end())
            sign = re.sub(r"\\\s|\s", "", re.escape(match[2].strip()))
            sign = re.sub(r"[=:]$", r"\\s*\g<0>", sign)
            if end - match.end() > 30:
                opening = re.escape(text[match.end()])
                yield {"css": "script", "regex": rf"{re.escape(match[1])}{sign}\s*({opening}.*)"}


def _end_of_literal(text: str, start: int) -> int:
    depth = 0
    for token in BRACKETS.finditer(text, start):
        depth += DEPTH_CHANGES.get(token[0], 0)
        if not depth:
            return token.end()
    return start
