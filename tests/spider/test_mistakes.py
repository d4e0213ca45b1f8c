import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.errors import SpiderError
from collector.spider.load import parse_spider

SEEDS = "seeds: https://a.example/\n"
FIELD = "fields:\n  a: "


def problems(text):
    with pytest.raises(SpiderError) as caught:
        parse_spider(text if "seeds" in text else SEEDS + text, "shop.yaml")
    return [str(problem).removeprefix("shop.yaml:") for problem in caught.value.problems]


YAML_SLIPS = [
    (FIELD + "h1\n  a: h2", "4:3", "already on line 3"),
    (FIELD + "div #id", "3:6", '"div #id"'),
    (FIELD + "\n    css: #id", "4:9", '"#id"'),
    (FIELD + "{css: #id}", "3:12", '"#id"'),
    (FIELD + "{css: h1, h2}", "3:16", '"h1, h2"'),
    (FIELD + "{css: a[href]}", "3:12", '"a[href]"'),
    (FIELD + "{regex: \\d{2}}", "3:14", "'\\d{2}'"),
    (FIELD + '{regex: "\\d+"}', "3:14", "single quotes: '\\d+'"),
    (FIELD + "{label: Price:}", "3:14", '"Price:"'),
    (FIELD + "> li", "3:6", '"> li"'),
    (FIELD + "“h1”", "3:6", "curly"),
    (FIELD + "\n    css: [href]", "4:10", "quotes"),
    (FIELD + "!!python/name:os.getcwd ''", "3:6", "YAML tag"),
    (FIELD + "*other", "3:6", "alias"),
    ("fields:\n\ta: h1", "3:1", "tab"),
    ("fields:\n  a: h1\n\tb: h2", "4:1", "tab"),
    ("name:\xa0shop\nkeep_runs: 1", "2:6", "no-break space"),
    ("fields:\n  \xa0a: h1", "3:3", "no-break space"),
    ("```yaml\n" + SEEDS, "1:1", "Markdown"),
    ("fields: {a:h1}", "2:9", "space after the colon"),
    ("fields: {a: h1\nkey: a", "2:9", "Close the bracket"),
    ("description: 'a", "2:14", "Close the quote"),
    ("description: a\0", "2:15", "U+0000"),
    ("seeds: {{ vars.a }}", "1:8", "Put quotes around"),
    ("seeds:\n- {{ vars.a }}/x", "2:3", "Put quotes around"),
    ("seeds: [https://a.example/{{ n }}]", "1:9", '"https://a.example/{{ n }}"'),
    ("---\nname: b", "2:1", "second YAML document"),
    ("- seeds", "1:1", "not a mapping"),
]
AGAINST_THE_SCHEMA = [
    (FIELD + "{ccs: h1}", "3:7", 'unknown key "ccs". Did you mean "css"?'),
    ("rate: 5", "2:1", 'under "http"'),
    ("cache: yes", "2:8", "true or false"),
    ("http: {rate: '1,200'}", "2:14", "a number of requests"),
    ("limits: {max_pages: 1.000}", "2:21", "whole number"),
    ("limits: {max_time: 2 months}", "2:20", "duration"),
    ("limits: {max_time: 2M}", "2:20", "duration"),
    ("description: #1 shop", "2:13", "as a comment"),
    ("each:", "2:6", "is empty"),
    ("http: {timeout: 0}", "2:8", "cannot be 0"),
    ("http: {headers: {A B: c}}", "2:18", "header name"),
    ("limits: {max_time: soon}", "2:20", "duration"),
    ("format: jsn\nfields: {a: 'b[0]'}", "2:9", 'Did you mean "json"?'),
    ("name: ../up", "2:7", "letters, digits"),
    ("name: '{{/../up'", "2:7", "letters, digits"),
    ("dataset: a/b", "2:10", "letters, digits"),
    ("# seeds\nfields: {a: b}", "2:1", 'no "seeds"'),
    ("follow: {link: a}", "2:10", 'Did you mean "links"?'),
    ("pagination: {next: a, param: p}", "2:23", "cannot be used together"),
]
AGAINST_SENSE = [
    (FIELD + "[data-id]", "3:6", '"[data-id]"'),
    (FIELD + "[itemprop=name]", "3:6", '"[itemprop=name]"'),
    (FIELD + "{css:h1}", "3:6", '"css: h1"'),
    (FIELD + "{column: A}", "3:7", "each: {table: ...}"),
    ("seeds: http://a/\nschema: {_id: {selector: p}}", "2:10", 'leading "_"'),
    (FIELD + "a@href", "3:6", "attr:"),
    (FIELD + "a[href=/x]", "3:6", "quotes around the attribute"),
    (FIELD + ".md:flex", "3:6", "backslash"),
    (FIELD + "{jmespath: 'b[?c == \"d\"]'}", "3:17", "'d' for text"),
    (FIELD + "{jmespath: 'b[?c == true]'}", "3:17", "`true`"),
    (FIELD + "{jmespath: 'b[?c > 5]'}", "3:17", "backticks"),
    (FIELD + "{replace: {(a): $1}}", "3:17", "\\1"),
    (FIELD + "{type: date, pattern: '%d/%M/%Y'}", "3:28", "The month is %m"),
    (FIELD + "{type: datetime, pattern: '%x %I:%M'}", "3:32", "Add %p"),
    (FIELD + "p\nwhere: '{{ a = 1 }}'", "4:8", "=="),
    ("fields: {a-b: p}\nwhere: '{{ a-b }}'", "3:8", 'the field "a-b"'),
    ("seeds: {url: 'http://a/', json: '{\"a\": 1}'}", "1:33", "one JSON string"),
    ("seeds: {url: 'http://a/', for: {n: 1..5}}", "1:36", "{from: 1, to: 5}"),
    ("seeds: {url: 'http://a/', for: {n: [1]}, page: p}\nwhere: '{{ n }}'\npages: {p: {}}", "2:8", '"page"'),
    (FIELD + "h1[[", "3:6", "not a CSS selector"),
    (FIELD + "{xpath: '//['}", "3:14", "not an XPath"),
    (FIELD + "{regex: (}", "3:14", "not a regular expression"),
    (FIELD + "{replace: {a: '\\1'}}", "3:17", "cannot replace"),
    (FIELD + "{jmespath: a-b}", "3:17", "not a JMESPath"),
    (FIELD + "{jmespath: lenght(a)}", "3:17", 'Did you mean "length"?'),
    (FIELD + "{type: date, pattern: DD/MM}", "3:28", "strptime"),
    (FIELD + "{pattern: '%Y'}", "3:7", "type: date"),
    (FIELD + "{css: a, xpath: b}", "3:15", 'with "css"'),
    (FIELD + "{value: a, attr: b}", "3:17", 'with "value"'),
    (FIELD + "p\neach: li\nfollow: {links: a, query: {q: '{{ a }}'}}", "5:31", "once for the page"),
    (FIELD + "{attr: null}", "3:13", "cannot be null"),
    (FIELD + "'{{ b }}'", "3:6", "{value: ...}"),
    (FIELD + "{value: '{{ b'}", "3:14", "not valid"),
    (FIELD + "{value: '{{ page.url | uper }}'}", "3:14", 'Did you mean "upper"?'),
    (FIELD + "{value: '{{ b }}'}\n  b: p", "3:14", "Move it above"),
    (FIELD + "{value: '{{ vars.b }}'}", "3:14", '"vars.b" is not defined'),
    (FIELD + "{value: '{{ page.uri }}'}", "3:14", 'Did you mean "url"?'),
    (FIELD + "{value: '{{ env.A }}'}", "3:14", '"env" cannot be used here'),
    (FIELD + "{label: '{{ env.A }}'}", "3:14", '"env" cannot be used here'),
    (FIELD + "p\nwhere: a > 1", "4:8", "one {{ }}"),
    (FIELD + "p\nkey: A", "4:6", 'Did you mean "a"?'),
    (FIELD + "p\nexpect: {filled: {records.b: 1}}", "4:19", 'no field "b"'),
    (FIELD + "p\nincremental: true", "4:14", '"key"'),
    (FIELD + "p\nprocessors: {url: x}", "4:13", '"tag"'),
    (FIELD + "p\npages: {b: {dataset: Records, fields: {a: p}}}", "4:22", "only by case"),
    (FIELD + "p\nkey: a\npages: {b: {key: c, fields: {c: p}}}", "5:18", "already has the key"),
    ("fields: {source_url: a}", "2:10", "every record"),
    ("each: [li, {table: table}]\nfields: {a: b}", "3:13", "Name its step"),
    ("each: {until: h2}", "2:8", 'needs "css"'),
    ("locale: elvish", "2:9", "not a locale"),
    ("encoding: base64", "2:11", "not a character encoding"),
    ("vars: {a: '{{ env.A }}'}", "2:11", "not a template"),
    ("http: {headers: {A: '{{ env | list }}'}}", "2:21", "env.NAME"),
    ("follow: {links: a, page: iten}\npages: {item: {}}", "2:26", 'Did you mean "item"?'),
    ("follow: {links: a, merge: true}", "2:9", "cycle"),
    (
        "follow: {links: a, page: b, merge: true}\npages: {b: {follow: {links: a, page: start}}}",
        "2:9",
        "cycle",
    ),
    ("pages: {start: {}}", "2:9", "top level"),
    ("pagination: {next: a, step: 2}", "2:23", "no effect"),
    ("pagination: {param: p, start: a}", "2:31", "whole number"),
    ("pagination: {url: /p/2}", "2:19", "{{ n }}"),
    ("processors: [{use: spellchecker}, {use: spellchecker}]", "2:35", 'another "tag"'),
    ("auth: {bearer: a, query: {b: c}}", "2:19", "cannot be used together"),
    ("auth: {bearer: a, origins: a.example}", "2:28", "not an origin"),
    ("scope: {domains: a.example/shop}", "2:18", "not a host name"),
    ("outputs: {dataset: a}", "2:10", "where it goes"),
    ("seeds: a.example", "1:8", "https://"),
    ("seeds: 'https://a.example/{{ env.A }}'", "1:8", '"env" cannot be used here'),
    ("seeds: 'https://a.example/{{ row.id }}'", "1:8", '"row" is not defined'),
    ("seeds: {urls_from: absent.txt}", "1:20", "no file"),
    ("seeds: {page: start}", "1:8", 'no "url"'),
    ("seeds: {url: 'http://a/', form: {}, json: 1}", "1:37", "both a body"),
    ("seeds: {url: 'http://a/', carry: row}", "1:34", "no row"),
    ("seeds: {url: 'http://a/', for: {n: {from: 2, to: 1}}}", "1:36", "no values"),
    ("seeds: {url: 'http://a/', for: {n: {from: 2023-02-29, to: 2024-01-01}}}", "1:36", "not a date"),
]


@pytest.mark.parametrize(("text", "place", "says"), YAML_SLIPS + AGAINST_THE_SCHEMA + AGAINST_SENSE)
def test_one_mistake_gives_one_message_at_its_place(text, place, says):
    [problem] = problems(text)
    assert problem.startswith(f"{place}: ")
    assert says in problem


@pytest.mark.parametrize("line", ["h1 # note", "'div #id' #note", "a#id", "{css: h1} #note"])
def test_a_real_comment_is_allowed(line):
    assert parse_spider(f"{SEEDS}{FIELD}{line}\nkeep_runs: 2 #few", "shop.yaml").keep_runs == 2


def test_mistakes_of_every_kind_are_shown_at_once():
    text = "fields:\n  a: {css: a[b]}\n  b: {ccs: p}\n  b: p\n  c: 'p[['\nfollow: {links: a, page: x}"
    assert [problem.split(":")[0] for problem in problems(text)] == ["3", "4", "5", "6", "7"]


def test_an_hhy_config_has_errors_at_its_own_lines():
    text = (
        '{"seeds": ["a"],\n"paralelism": 2,\n"schema": {\n"a": {"selector": "p[["},\n"b": {"value": "attr"}}}'
    )
    assert [problem.split(":")[0] for problem in problems(text)] == ["1", "2", "4", "5"]


def doubling(first, pattern, times):
    return f"vars:\n  a0: &a0 {first}\n" + "".join(
        f"  a{n + 1}: &a{n + 1} {pattern.replace('X', f'*a{n}')}\n" for n in range(times)
    )


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("#" * (5 << 20), "larger than 4 MB"),
        ("vars: " + "[" * 100_000, "deep"),
        ("vars: " + "{a: " * 60 + "}" * 60, "more than 50 deep"),
        (doubling("x", "[X]", 60), "more than 50 deep"),
        (doubling("x", "[X, X]", 40), "aliases"),
        (doubling("x" * 100_000, "[X, X]", 10), "aliases"),
        ("vars: &a {b: *a}", "alias"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_past_the_limits_is_refused(text, says):
    assert says in problems(text)[0]


def test_messages_cannot_steer_the_terminal():
    assert "\x1b" not in problems('"\\e[2J": 1')[0]


WHOLE = """\
vars: {base: "https://a.example", n: 2}
seeds: [{url: "{{ vars.base }}/{{ n }}", for: {n: {from: 1, to: 3}}, carry: {c: "{{ n + 1 }}"}}]
each: {css: li, until: h2}
key: a
fields:
  a: [p, {label: x, replace: {a: b}, map: {a: 1}}]
  b: {css: i, fields: {c: ""}}
pagination: {param: p, in: header, start: 1}
follow:
  - {links: a, page: item, merge: true, match: x}
pages: {item: {format: json, revisit: 7d, each: b}}
auth: {oauth2: {token_url: a, client_id: b, client_secret: c, scope: [d]}}
limits: {max_body: 1MB, max_time: 5}
scope: {domains: a.example}
expect: {filled: {a: 1}}
processors: [{use: crawler-html, config: {validate: true}, pages: item}]
outputs: [{path: a.csv}]
"""
VALUES = [
    "",
    "null",
    "[]",
    "{}",
    "0",
    "-1",
    "x",
    "[[x]]",
    "{x: y}",
    "'{{ vars.n }}'",
    "'{{ vars }}'",
    "1e999",
]


def test_any_value_in_any_place_loads_or_is_explained():
    assert parse_spider(WHOLE, "shop.yaml")
    for found in re.finditer(r'(?<=: )(?=("[^"]*"|\{[^{}]*\}|\[[^\[\]]*\]|[\w.-]+))', WHOLE):
        for value in VALUES:
            with contextlib.suppress(SpiderError):
                parse_spider(WHOLE[: found.start(1)] + value + WHOLE[found.end(1) :], "shop.yaml")


@settings(max_examples=200)
@given(st.integers(0, len(WHOLE)), st.integers(0, 9), st.text("{}[]:,#&*!|>'\"\\\t\n -x", max_size=3))
def test_a_damaged_file_loads_or_has_a_place_for_each_problem(start, length, typed):
    try:
        parse_spider(WHOLE[:start] + typed + WHOLE[start + length :], "shop.yaml")
    except SpiderError as error:
        lines = str(error).splitlines()
    else:
        lines = []
    assert all(re.fullmatch(r"shop\.yaml:[1-9]\d*:[1-9]\d*: .+[.?]", line) for line in lines)
