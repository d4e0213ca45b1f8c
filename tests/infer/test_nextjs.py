"""Data that the Next.js App Router sends in pieces."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.extract.formats.html import parse_html
from collector.extract.formats.nextjs import read_nextjs

TREES = [{"name": "Oak", "price": 5}, {"name": "Élm 🌳", "price": 7.5}, {"name": "Ash", "price": 2}]


def line(name, value):
    return f"{name}:{json.dumps(value, ensure_ascii=False)}\n"


def element(kind, **props):
    return ["$", kind, None, props]


def page(*lines, size=40):
    stream = '1:I[57,["12","static/chunks/12.js"],"default"]\n:HL["/a.css","style"]\n' + "".join(lines)
    pieces = (
        json.dumps([1, stream[n : n + size]]).replace("<", "\\u003c") for n in range(0, len(stream), size)
    )
    calls = "".join(f"<script>self.__next_f.push({piece})</script>" for piece in pieces)
    return (
        f"<html><body><div id=app></div><script>(self.__next_f=self.__next_f||[]).push([0])</script>{calls}"
    )


def read(html):
    warnings = []
    return read_nextjs(parse_html(html), lambda message, *_: warnings.append(message)), warnings


MENU = element("$L1", links=[{"name": "Home"}, {"name": "Help"}])


@pytest.mark.parametrize(
    "lines",
    [
        [line("0", element("main", children=[MENU, element("$L1", trees=TREES)]))],
        [line("a", TREES[1]), line("0", element("$L1", data={"trees": [TREES[0], "$a", TREES[2]]}))],
        [line("0", element("ul", children=[MENU, *(element("$L1", tree=tree) for tree in TREES)]))],
        [line("0", element("$L1", answer="$@2b")), line("2b", {"trees": TREES})],
    ],
)
def test_a_list_in_the_pieces_is_found_and_read(infer, lines):
    expected = [(tree["name"], tree["price"]) for tree in TREES]
    assert infer(page(*lines), name="Oak", price="5").rows == expected


def test_the_selector_does_not_depend_on_the_component_s_place(infer):
    found = infer(page(line("0", element("main", children=[MENU, element("$L1", trees=TREES)]))), name="Ash")
    assert found.each == {"metadata": "nextjs[].trees[]"}


def test_texts_references_and_special_values_are_filled_in():
    text = "Two lines,\n2:with “quotes” and $1"
    props = {"about": "$c", "cost": "$$5", "at": "$D2025-04-03", "id": "$n12", "gone": "$undefined"}
    props |= {"first": "$0:props:all:0", "all": ["Oak"]}
    html = page(f"c:T{len(text.encode()):x},{text}", line("0", element("$L1", **props)))
    expected = {"about": text, "cost": "$5", "at": "2025-04-03", "id": 12, "first": "Oak", "all": ["Oak"]}
    assert read(html) == ([expected], [])


def test_references_that_circle_or_multiply_end():
    assert read(page(line("0", element("$L1", a="$2")), line("2", {"b": "$2"})))[0] == [{"a": {"b": None}}]
    doubling = [line(f"{n:x}", [f"${n + 1:x}"] * 2) for n in range(2, 60)]
    assert read(page(*doubling)) == ([], ["The page's Next.js data could not be read."])


@given(name=st.text().filter(lambda text: not text.startswith("$")), size=st.integers(1, 60))
def test_a_value_survives_any_cut_into_pieces(name, size):
    assert read(page(line("0", element("$L1", name=name)), size=size)) == ([{"name": name}], [])


@given(st.text('0123abcT:,$LD@[]{}"\n', max_size=60))
def test_a_damaged_stream_never_raises(stream):
    assert isinstance(read(page(stream))[0], list)
