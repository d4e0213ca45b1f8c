import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.spider.yaml.in_place import typed_value, with_value

PRICE = ("fields", "price")


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ("# é\neach:   .card  # one\n", ("each",), ".tile", "# é\neach:   .tile  # one\n"),
        ("\ufeffeach: a\r\nkey: b", ("each",), "#x", '\ufeffeach: "#x"\r\nkey: b'),
        ("each: >\n  a\n\nkey: b\n", ("each",), "c", "each: c\n\nkey: b\n"),
        ("f: { css: 'a',  all: true }", ("f",), {"css": "b", "all": True}, "f: { css: b,  all: true }"),
        ("f: {css: a, attr: b}", ("f",), {"label": "c"}, "f: {label: c}"),
        (
            "f:\r\n  css: a  # why\r\n  attr: b\r\n  type: url\r\ng: 1\r\n",
            ("f",),
            {"css": "a", "type": "url", "regex": "c"},
            "f:\r\n  css: a  # why\r\n  type: url\r\n  regex: c\r\ng: 1\r\n",
        ),
        ("f:\n  css: a  # why\n  all: x\n", ("f",), ["b", "c"], "f:\n  # why\n    [b, c]\n"),
        ("f:\n- a\n- b\ng: c\n", ("f",), "d", "f:\n  d\ng: c\n"),
        ("f:\n  - a\n  - b\n", ("f",), ["c"], "f:\n  - c\n"),
        ("follow: {links: a}", ("follow", 0, "links"), "b", "follow: {links: b}"),
        (
            "follow:\n- links: a\n- links: b\n",
            ("follow", 1, "links"),
            "c",
            "follow:\n- links: a\n- links: c\n",
        ),
        ("a: &s {x: p, z: q}\nb: *s\n", ("b", "x"), "r", "a: &s {x: p, z: q}\nb: {x: r, z: q}\n"),
        ("a: &s p\nb: *s\n", ("a",), "r", "a: &s r\nb: *s\n"),
        ("a: &s {x: p}\nb:\n  <<: *s\n", ("b", "x"), "r", "a: &s {x: p}\nb:\n  <<: *s\n  x: r\n"),
    ],
)
def test_only_what_differs_is_rewritten(before, path, value, after):
    assert with_value(before, path, value) == after


def test_json_stays_json():
    text = json.dumps({"fields": {"price": {"css": ".a", "default": 0}}}, indent="\t")
    value = [typed_value(text, PRICE) | {"css": css} for css in (".b", ".c")]
    assert json.loads(with_value(text, PRICE, value))["fields"]["price"][1] == {"css": ".c", "default": 0}


TEXTS = st.text("ab #:,{}[]'\"é😀-", min_size=1, max_size=6)
STEPS = st.dictionaries(st.sampled_from(["css", "attr", "regex"]), TEXTS, min_size=1)
SELECTORS = TEXTS | STEPS | st.lists(TEXTS | STEPS, min_size=1, max_size=3)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(SELECTORS, SELECTORS, st.sampled_from([True, False, None]), st.sampled_from(["\n", "\r\n"]))
def test_any_selector_replaces_any_other(old, new, flow_style, newline):
    def spider(price):
        return {"fields": {"name": "h1", "price": price, "last": "p"}, "key": "name"}

    style = {"default_flow_style": flow_style, "line_break": newline, "allow_unicode": True}
    text = yaml.safe_dump(spider(old), sort_keys=False, **style)
    edited = with_value(text, PRICE, new)
    assert yaml.safe_load(edited) == spider(new)
    assert edited.count("\n") == edited.count(newline)
