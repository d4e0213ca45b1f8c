"""A field's selector must suit the rows that are built otherwise than the example's."""

import pytest

from collector.extract.formats.html import parse_html
from collector.infer.examples import Example
from collector.infer.fields.selectors import MAX_SIBLINGS, FieldSearch


def cards(*bodies):
    return "".join(f"<div class=item><h3>Item {'ABCD'[n]}</h3>{body}</div>" for n, body in enumerate(bodies))


def column(found):
    return [row[-1] for row in found.rows]


SALES = {
    "utility class": ("<span>${}</span>", "<span class=line-through>$19.99</span> <span>${}</span>"),
    "style": ("<span>${}</span>", "<span style='text-decoration:line-through'>$19.99</span><span>${}</span>"),
    "struck first": ("<p>${}</p>", "<p><s>$19.99</s> ${}</p>"),
    "struck last": ("<p>${}</p>", "<p>${} <del>$19.99</del></p>"),
    "other classes": ("<b class=regular>${}</b>", "<b class=was>$19.99</b><b class=now>${}</b>"),
}


@pytest.mark.parametrize(("name", "price"), [("Item A", "5.50"), ("Item B", "9.99")])
@pytest.mark.parametrize("kind", SALES)
def test_the_price_is_the_one_to_pay(infer, kind, name, price):
    plain, sale = SALES[kind]
    html = cards(plain.format("5.50"), sale.format("9.99"), plain.format("7.25"))
    assert column(infer(html, name=name, price=price)) == [5.5, 9.99, 7.25]


def test_a_round_price_is_not_read_from_its_whole_part(infer):
    price = "<i>${0}.{1}</i><p><span class=price-whole>{0}</span><sup>{1}</sup></p>".format
    assert column(infer(cards(price(8, "00"), price(9, "50")), price="8.00")) == [8, 9.5]


def test_a_missing_part_is_not_taken_from_its_neighbour(infer):
    pay, town = "<p class='note pay'>{}</p>".format, "<p class='note town'>{}</p>".format
    html = cards(pay("Good") + town("Ely"), town("Rye"), pay("Fair") + town("Hay"))
    assert column(infer(html, name="Item A", wage="Good")) == ["Good", None, "Fair"]


def test_a_figure_is_known_by_its_unit(infer):
    facts = "<ul><li><b>2</b> beds<li><b>1</b> bath<li><b>70</b> sqm</ul>"
    html = cards(facts, "<ul><li><b>3</b> beds<li><b>90</b> sqm</ul>", facts)
    assert column(infer(html, name="Item A", size="70")) == [70, 90, 70]


def test_of_equal_figures_the_one_that_the_field_is_named_after_is_meant(infer):
    facts = "<span>{} votes</span><span>{} answers</span>".format
    assert column(infer(cards(facts(2, 2), facts(5, 3)), name="Item A", answers="2")) == [2, 3]


def test_a_class_may_have_a_suffix_in_some_rows(infer):
    by = "<p class=by><a class={}>{}</a></p>".format
    html = cards(by("user", "ann"), by("user-staff", "bo"), by("user", "cy"))
    assert column(infer(html, name="Item A", who="ann")) == ["ann", "bo", "cy"]


def test_facts_with_icons_are_no_list_of_tags(infer):
    fact = "<span class=flex><svg class=icon-{}></svg>{}</span>".format
    pay, town, age = fact("pay", "Good"), fact("pin", "Ely"), fact("clock", "Today")
    html = cards(pay + town + age, town + age, town)
    assert column(infer(html, name="Item A", town="Ely")) == ["Ely"] * 3


def test_a_row_s_own_name_is_no_label(infer):
    rows = [("Test", "Marks it"), ("Before", "Runs before a Test"), ("After", "Runs after a Test")]
    html = "<table>" + "".join(f"<tr><th>{name}<td>{about}" for name, about in rows) + "</table>"
    assert infer(html, name="Test", about="Marks it").rows == rows


def test_a_term_is_read_whole_though_the_example_is_all_bold(infer):
    html = "<dl><dt><b>-a</b><dd>All<dt><b>-o</b> <i>file</i><dd>Out<dt>-q<dd>Hush</dl>"
    assert infer(html, flag="-a", means="All").rows == [("-a", "All"), ("-o file", "Out"), ("-q", "Hush")]


def test_a_description_is_read_whole_though_the_example_is_one_paragraph(infer):
    html = cards("<div class=about><p>Short.</p></div>", "<div class=about><p>Long.</p><p>More.</p></div>")
    assert column(infer(html, name="Item A", text="Short.")) == ["Short.", "Long. More."]


def test_a_part_is_not_taken_from_a_later_definition(infer):
    html = "<dl><dt>Oak<dd>A <i class=note>Hard</i><dt>Elm<dd>B<dt>Ash<dd>C <i class=note>Pale</i></dl>"
    assert column(infer(html, name="Oak", note="Hard")) == ["Hard", None, "Pale"]


def test_a_footnote_is_no_part_of_a_linked_name(infer):
    html = """<table><tr><th>Town<th>People<tr><td><a href=/e>Ely</a><td>5
        <tr><td><a href=/r>Rye</a><sup><a href=#n>[a]</a></sup><td>7</table>"""
    assert column(infer(html, town="Ely")) == ["Ely", "Rye"]


@pytest.mark.parametrize(
    ("between", "is_found"), [(MAX_SIBLINGS, True), (MAX_SIBLINGS + 1, False), (1500, False)]
)
def test_a_chain_of_siblings_is_never_too_long_to_compile(between, is_found):
    root = parse_html(f"<h3>Oak</h3>{'<p>text</p>' * between}<p class=cost>5</p>")
    row, target = root.select("h3, .cost")
    found = FieldSearch(row, target, [row], Example("price", "5")).best()
    assert (found and found.picks) == ([target] if is_found else None)
