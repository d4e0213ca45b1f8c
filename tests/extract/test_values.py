from datetime import date

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from collector.extract.errors import ConversionError
from collector.extract.values.dates import read_date, read_datetime
from collector.extract.values.locales import decimal_mark
from collector.extract.values.numbers import read_integer, read_number

LOCALES = st.sampled_from(["en-US", "en-GB", "en-IN", "de", "fr", "sv", "pt-BR", "pl"])


def number(text, locale="en"):
    return read_number(text, lambda: decimal_mark(locale))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$12,345.60", 12345.6),
        ("12.345,60 kr", 12345.6),
        ("12 345,6", 12345.6),
        ("1.234.567", 1234567),
        ("CHF 1’234.50", 1234.5),
        ("1,234", 1234),
        ("1.234", 1.234),
        ("0,125", 0.125),
        ("1234,567", 1234.567),
        ("1,5", 1.5),
        ("$.99", 0.99),
        ("Rs.500", 500),
        ("In stock (7 left).", 7),
        ("-€4", -4),
        ("€-4", -4),
        ("-US$4", -4),
        ("− 4", -4),
        ("Price - 4", 4),
        ("Model X-4", 4),
        ("4,-", 4),
        ("1.299,- €", 1299),
        ("R1 299", 1299),
        ("- 5,00 €", -5),
        ("- 5 rooms", 5),
        ("USD - 5", 5),
        ("ALL (25)", 25),
        ("USB 3 m", 3),
        ("-\u200e5", -5),
        ("－5", -5),
        ("1.5m", 1.5),
        ("5 miles", 5),
        ("(1,234)", 1234),
        ("007", 7),
        ("2.5e3", 2500),
        ("40 m²", 40),
        ("256MB", 256),
        ("١٢٫٥", 12.5),
        ("9" * 30, int("9" * 30)),
    ],
)
def test_numbers(text, expected):
    assert number(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "none",
        "3 of 4",
        "10-20",
        "1/2",
        "1½",
        "1.2.3",
        "1,23,4",
        "12 34",
        "A4 500 sheets",
        "$19⁹⁹",
        "100,00 €-",
        "1e999",
        "100.00-",
        "#DIV/0!",
        True,
        {},
    ],
)
def test_what_is_not_one_number_is_refused(text):
    with pytest.raises(ConversionError):
        number(text)


def test_an_integer_has_no_fraction():
    assert read_integer("12345678901234567890.00", lambda: ".") == 12345678901234567890
    with pytest.raises(ConversionError, match="fraction"):
        read_integer(1.5, lambda: ".")


@given(st.decimals(-(10**9), 10**9, places=3), LOCALES)
def test_a_number_written_in_a_locale_is_read_back(value, locale):
    assert number(format_decimal(value, locale=locale.replace("-", "_")), locale) == float(value)


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("2024-03-04T23:30:00-05:00", None, "2024-03-04"),
        ("2024/3/4", "de", "2024-03-04"),
        ("20240304", None, "2024-03-04"),
        ("25/03/2024", None, "2024-03-25"),
        ("03/25/2024", None, "2024-03-25"),
        ("03/03/2024", None, "2024-03-03"),
        ("03/04/2024", "en-US", "2024-03-04"),
        ("03.04.24", "de", "2024-04-03"),
        ("Posted on Monday, March 4th, 2024 at 9:15 pm", None, "2024-03-04"),
        ("4-Mar-24", None, "2024-03-04"),
        ("4. März 2024", "de", "2024-03-04"),
        ("4 de marzo de 2024", None, "2024-03-04"),
        ("2024年3月4日", None, "2024-03-04"),
        ("2024년 3월 4일", None, "2024-03-04"),
        ("1º de março de 2024", "pt", "2024-03-01"),
        ("4 Mar 24", None, "2024-03-04"),
    ],
)
def test_dates(text, locale, expected):
    assert read_date(text, None, locale) == expected


@pytest.mark.parametrize(
    ("value", "pattern", "expected"),
    [
        ("2024-03-04", None, "2024-03-04T00:00:00"),
        ("2024-03-04T10:00:00Z", None, "2024-03-04T10:00:00+00:00"),
        ("2024-03-04 10:00:00 UTC", None, "2024-03-04T10:00:00+00:00"),
        ("Mon, 04 Mar 2024 10:00:05 -0330", None, "2024-03-04T10:00:05-03:30"),
        ("Mon, 04 Mar 2024 10:00:05 EST", None, "2024-03-04T10:00:05-05:00"),
        ("March 4, 2024 12:05 AM", None, "2024-03-04T00:05:00"),
        ("4 March 2024, 3pm", None, "2024-03-04T15:00:00"),
        ("4 mars 2024 à 14h30", None, "2024-03-04T14:30:00"),
        ("25.03.2024 14.30 Uhr", None, "2024-03-25T14:30:00"),
        ("25/3/2024, 3:00 p. m.", None, "2024-03-25T15:00:00"),
        ("2024年3月4日 下午3:00", None, "2024-03-04T15:00:00"),
        ("March 4, 2024 at noon", None, "2024-03-04T12:00:00"),
        ("2024-03-04+01:00", None, "2024-03-04T00:00:00+01:00"),
        ("Mon Mar 04 10:00:00 +0000 2024", None, "2024-03-04T10:00:00+00:00"),
        ("04/Mar/2024:10:00:00 +0100", None, "2024-03-04T10:00:00+01:00"),
        ("4.3.2024 10 EST", "%d.%m.%Y %H %Z", "2024-03-04T10:00:00-05:00"),
        (1709546400, None, "2024-03-04T10:00:00+00:00"),
        ("1709546400000", None, "2024-03-04T10:00:00+00:00"),
        ("04|03|24 10h", "%d|%m|%y %Hh", "2024-03-04T10:00:00"),
    ],
)
def test_datetimes(value, pattern, expected):
    assert read_datetime(value, pattern, None) == expected


@pytest.mark.parametrize(
    ("text", "pattern", "locale"),
    [
        ("03/04/2024", None, None),
        ("03.04.2024", None, "en"),
        ("03/25/2024", None, "en-GB"),
        ("Sunday 03 04 2024", None, None),
        ("30 February 2024", None, None),
        ("2024-13-01", None, None),
        ("March 2024", None, None),
        ("4 March", None, None),
        ("4 March", "%d %B", None),
        ("24-03-15", None, None),
        ("4 March 2024 10:00-11:00", None, None),
        ("4 March 2024 10am-11am", None, None),
        ("4 March 2024 10am-11", None, None),
        ("03/04/24", None, "en-CA"),
        ("yesterday", None, None),
        ("3-5 March 2024", None, None),
        ("4 March 2024 10:00 IST", None, None),
        ("2024-03-04", "%d/%m/%Y", None),
        (2024, None, None),
    ],
)
def test_an_unsure_date_is_refused(text, pattern, locale):
    with pytest.raises(ConversionError):
        read_datetime(text, pattern, locale)


def test_a_pattern_reads_the_locales_months():
    assert read_date("Dezember 2024", "%B %Y", "de") == "2024-12-01"
    assert read_date("mar, 5 mar 2024", "%a, %d %b %Y", "es") == "2024-03-05"


def test_the_locales_word_for_pm_counts():
    assert read_datetime("4/3/2024 3:00 μ.μ.", None, "el") == "2024-03-04T15:00:00"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<img src=a.png>", "https://shop.test/list/a.png"),
        ("files/a.pdf", "https://shop.test/list/files/a.pdf"),
        ("https://a.test", "https://a.test/"),
        ("n/a", None),
        ("Not listed", None),
        ("www.a.test", None),
    ],
)
def test_words_are_no_relative_url(read, cell, expected):
    extracted = read("fields: {x: {css: p, type: url}}", f"<p>{cell}</p>")
    assert (extracted.rows[0]["x"], len(extracted.warnings)) == (expected, int(expected is None))


@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)), LOCALES, st.sampled_from(["short", "medium", "long"]))
def test_a_date_written_in_a_locale_is_read_back(day, locale, style):
    assert read_date(format_date(day, style, locale.replace("-", "_")), None, locale) == day.isoformat()


# Later years may be Buddhist or Hebrew ones.
@given(st.dates(date(1900, 1, 1), date(2400, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"]))
def test_without_a_locale_a_date_is_right_or_refused(day, pattern):
    if day.day <= 12 and day.day != day.month:
        with pytest.raises(ConversionError, match="day-first"):
            read_date(day.strftime(pattern), None, None)
    else:
        assert read_date(day.strftime(pattern), None, None) == day.isoformat()


@given(st.text("0123456789.,-−/: eTZ+'٣", max_size=25))
def test_any_text_converts_or_is_refused(text):
    for convert in (number, lambda value: read_datetime(value, None, None)):
        try:
            assert convert(text) is not None
        except ConversionError:
            continue
