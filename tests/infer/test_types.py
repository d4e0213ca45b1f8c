"""Dates as examples, the page's locale, and the types of fields that have no example."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.infer.examples import Example, Fit

DAYS = ["2025-04-03", "2024-12-25", "2025-01-09"]


def listing(texts, lang=""):
    items = (
        f"<li><h3>Item {name}</h3><p class=when>{text}</p>" for name, text in zip("ABC", texts, strict=True)
    )
    return f"<html lang='{lang}'><ul>{''.join(items)}</ul>"


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("", DAYS),
        ("", ["03/04/2025", "25/12/2024", "09/01/2025"]),
        ("", ["4/3/25", "12/25/24", "1/9/25"]),
        ("en-US", ["03/04/2025", "25/12/2024", "09/01/2025"]),
        ("en", ["Thu, April 3rd, 2025", "Wed, December 25th, 2024", "Thu, January 9th, 2025"]),
        ("de", ["3. April 2025", "25. Dezember 2024", "9. Januar 2025"]),
        ("es", ["3 de abril de 2025", "25 de diciembre de 2024", "9 de enero de 2025"]),
        ("ja", ["2025年4月3日", "2024年12月25日", "2025年1月9日"]),
        ("", ["3 Apr 2025, 12 views", "25 Dec 2024, 1 view", "9 Jan 2025, 0 views"]),
        ("", [f"<time datetime={day}T09:00>last week</time>" for day in DAYS]),
    ],
)
def test_an_iso_date_finds_the_page_s_spelling(infer, lang, texts):
    found = infer(listing(texts, lang), name="Item A", day=DAYS[0])
    assert ([day for _, day in found.rows], found.fields["day"]["type"]) == (DAYS, "date")


def test_an_iso_date_is_found_in_data(infer):
    data = [{"id": n, "at": f"{day}T10:00:00Z"} for n, day in enumerate(DAYS)]
    assert infer(data, day=DAYS[1]).rows == [(day,) for day in DAYS]


@given(
    day=st.dates(date(1970, 1, 1), date(2060, 1, 1)),
    form=st.sampled_from(["%d.%m.%Y", "%b %d, %Y", "%d %B %Y"]),
)
def test_a_date_fits_its_own_spellings_and_not_the_next_day_s(day, form):
    example = Example("day", day.isoformat())
    assert example.may_be_in(day.strftime(form))
    assert example.fit(day.strftime(form)) is Fit.NUMBER
    assert example.fit((day + timedelta(1)).strftime(form)) is None


@pytest.mark.parametrize(
    ("lang", "locale"),
    [("de_de", "de-DE"), ("fr", "fr"), ("en", None), ("zh-Hans", "zh"), ("qq", None), ("{{ x }}", None)],
)
def test_the_locale_is_the_page_s(infer, lang, locale):
    assert infer(listing("xyz", lang), name="Item A").locale == locale


@pytest.mark.parametrize(
    ("texts", "example", "values"),
    [(["1.299 €", "2.500 €", "7 €"], "7", [1299, 2500, 7]), (["$1,299", "$2.50", "$7"], "7", [1299, 2.5, 7])],
)
def test_the_page_s_locale_reads_numbers_unless_they_contradict_it(infer, texts, example, values):
    assert [price for _, price in infer(listing(texts, "de"), name="Item C", price=example).rows] == values


@pytest.mark.parametrize(
    ("lang", "texts", "first"),
    [
        ("", ["03/04/2025", "25/12/2024", "09/01/2025"], "2025-04-03"),
        ("en-US", ["03/04/2025", "05/12/2024", "09/01/2025"], "2025-03-04"),
        ("", ["03/04/2025", "05/12/2024", "09/01/2025"], "03/04/2025"),
        ("", ["Apr 3, 2025 4:30 PM", "Dec 25, 2024 9:00 AM", "Jan 9, 2025 1:00 PM"], "2025-04-03T16:30:00"),
        (
            "",
            ["The board meets on 3 Apr 2025", "It met on 25 Dec 2024", "9 Jan 2025"],
            "The board meets on 3 Apr 2025",
        ),
        ("", ["62,7%", "5,25%", "7%"], 62.7),
        ("", ["007", "008", "120"], "007"),
    ],
)
def test_with_no_example_a_column_is_typed_if_every_value_is_sure(infer, lang, texts, first):
    assert infer(listing(texts, lang)).rows[0] == ("Item A", first)


def test_with_no_example_a_csv_file_is_typed(infer):
    found = infer("name,price,listed\nOak,5.50,25/12/2024\nElm,7,03/04/2025\n")
    assert found.rows == [("Oak", 5.5, "2024-12-25"), ("Elm", 7, "2025-04-03")]


def test_with_no_example_a_table_keeps_its_links(infer):
    row = "<tr><td><a href=/case/{0}>Case {0}</a><td>Open<td><a href=/{0}.pdf><img src=/pdf.png></a>".format
    found = infer(f"<table><tr><th>Case<th>State<th>Ruling{row(1)}{row(2)}{row(3)}</table>")
    assert found.records[1] == {
        "case": "Case 2",
        "state": "Open",
        "url": "https://shop.example/case/2",
        "ruling_url": "https://shop.example/2.pdf",
    }
