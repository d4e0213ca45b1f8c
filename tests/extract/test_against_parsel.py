"""On well-formed pages, selectors find what parsel finds."""

import parsel
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.extract.formats.html import parse_html
from collector.extract.formats.trees import PageCache
from collector.extract.selectors.css import compile_css
from collector.extract.selectors.xpath import compile_xpath
from collector.spider.css import css_problem, xpath_problem

TAGS = st.sampled_from(["div", "span", "section"])
TREES = st.recursive(
    st.sampled_from(["tea", "cake", "x y"]),
    lambda children: st.builds(
        lambda tag, name, inside: f'<{tag} class="{name}" id="@">{"".join(inside)}</{tag}>',
        TAGS,
        st.sampled_from(["a", "b", "a b"]),
        st.lists(children, max_size=4),
    ),
    max_leaves=20,
)
COMPOUNDS = st.builds(
    str.__add__,
    st.sampled_from(["div", "span", ".a", "div.b"]),
    st.sampled_from(
        ["", "", ":first-child", ":nth-child(2)", ":not(.a)", ":contains('tea')", "[class!='a']"]
    ),
)
CHAINS = st.builds(
    lambda first, rest: first + "".join(map("".join, rest)),
    COMPOUNDS,
    st.lists(st.tuples(st.sampled_from([" ", " > ", "+", " ~ "]), COMPOUNDS), max_size=2),
)
PSEUDO_ELEMENTS = st.sampled_from(["::attr(id)", "::text", " ::text", " ::attr(id)"])
SELECTORS = st.lists(st.builds(str.__add__, CHAINS, PSEUDO_ELEMENTS), min_size=1, max_size=2).map(", ".join)


def select(node, css):
    return list(compile_css(css).select(node, PageCache()))


def page_of(trees):
    parts = "".join(trees).split("@")
    return "<!doctype html><body>" + "".join(f"{part}n{n}" for n, part in enumerate(parts))


PAGES = st.lists(TREES, min_size=3, max_size=6).map(page_of)


@given(PAGES, st.lists(SELECTORS, min_size=5, max_size=5))
def test_css(page, selectors):
    for css in selectors:
        assert css_problem(css) is None
        assert select(parse_html(page), css) == parsel.Selector(text=page).css(css).getall()


@given(PAGES, st.sampled_from([">", "+", "~"]), COMPOUNDS)
def test_css_from_a_row(page, combinator, compound):
    oracle = parsel.Selector(text=page)
    for row in parse_html(page).select("div"):
        css = f"{combinator} {compound}::attr(id)"
        assert select(row, css) == oracle.css(f"#{row.attr('id')} {css}").getall()


@given(PAGES)
def test_xpath_from_a_row(page):
    paths = ["./span/@id", ".//text()", "following-sibling::span[1]/@id", "//*[has-class('b')]/@id", "../@id"]
    for axis in ("following", "preceding", "following-sibling", "preceding-sibling"):
        paths += [f"{axis}::div[1]/@id", f"{axis}::*[@class='a'][1]/text()", f"{axis}::span/@id"]
    memo = PageCache()
    for ours, theirs in zip(
        parse_html(page).select("div"), parsel.Selector(text=page).css("div"), strict=True
    ):
        for path in paths:
            assert list(compile_xpath(path).select(ours, memo)) == theirs.xpath(path).getall()


@pytest.mark.parametrize("css", ["h1[[", "a,", "a >", "a > > b", "a::before", "a::text b", "//a", "li:eq(1)"])
def test_bad_css_is_named(css):
    assert css in css_problem(css)


@pytest.mark.parametrize("xpath", ["a[", "nothing(1)", "//"])
def test_bad_xpath_is_named(xpath):
    assert xpath in xpath_problem(xpath)
