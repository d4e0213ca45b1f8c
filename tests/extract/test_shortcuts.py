"""Each shortcut for the usual case agrees with the general way."""

import io

from hypothesis import given, settings
from hypothesis import strategies as st
from turbohtml import Element

from collector.spider.css import css_problem, parse_css, standard_css
from collector.spider.encodings import open_text

many = settings(max_examples=300)


def joined(*pieces, max_size=8):
    return st.lists(st.sampled_from(pieces), max_size=max_size).map("".join)


@many
@given(
    joined("a", "h1", "-", "1", ".b", ".", "#c", " ", ">", "+", ",", "[d]", "[d=", "[d*=", "'e f'", '"', "]")
)
def test_a_selector_that_loads_can_be_matched(css):
    if css.strip() and css_problem(css) is None:
        for branch in parse_css(css).branches:
            Element("p").matches(standard_css(branch.steps))


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)))
def test_a_file_in_utf8_is_read_as_that(text):
    file, garbling = open_text(io.BytesIO(text.encode()))
    assert (file.read(), garbling) == (text, None)
