import pytest

from collector.extract.errors import ConversionError
from collector.extract.values.dates import read_date, read_datetime


@pytest.mark.parametrize(
    ("text", "pattern", "locale", "expected"),
    [
        ("12 มกราคม 2567", None, "th", "2024-01-12"),
        ("12 มกราคม พ.ศ. 2567", None, None, "2024-01-12"),
        ("๑๒ มกราคม ๒๕๖๗", None, "th", "2024-01-12"),
        ("12 ม.ค. 2567", None, "th", "2024-01-12"),
        ("12 มกราคม 2024", None, "th", "2024-01-12"),
        ("29/02/2567", None, "th-TH", "2024-02-29"),
        ("12.01.2567", None, "th", "2024-01-12"),
        ("2567-01-12T10:00:00+07:00", None, "th", "2024-01-12"),
        ("12|01|2567", "%d|%m|%Y", "th", "2024-01-12"),
        ("25670112", None, "th", "2024-01-12"),
        ("令和6年1月12日", None, None, "2024-01-12"),
        ("平成31年4月30日", None, "ja", "2019-04-30"),
        ("令和元年5月1日", None, "ja", "2019-05-01"),
        ("H31.4.30", None, "ja", "2019-04-30"),
        ("中華民國113年1月12日", None, None, "2024-01-12"),
        ("113/01/12", None, "zh-TW", "2024-01-12"),
        ("25 October 1415", None, None, "1415-10-25"),
        ("9999-12-31", None, None, "9999-12-31"),
        ("2024/01/12", None, "fa", "2024-01-12"),
    ],
)
def test_a_year_is_gregorian(text, pattern, locale, expected):
    assert read_date(text, pattern, locale) == expected


@pytest.mark.parametrize(
    ("text", "locale"),
    [
        ("2567-01-12", None),
        ("12 January 2567", None),
        ("12/01/67", "th"),
        ("1402/10/22", None),
        ("۱۴۰۲-۱۰-۲۲", None),
        ("22 دی 1402", "fa"),
        ("1445-07-01", "ar-SA"),
        ("13/07/1445 AH", None),
        ("2080-09-27", "ne"),
        ("13/05/5784", "he"),
    ],
)
def test_a_year_of_another_calendar_is_refused(text, locale):
    with pytest.raises(ConversionError):
        read_date(text, None, locale)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tue, 05 Mar 24 09:30:00 +0200", "2024-03-05T09:30:00+02:00"),
        ("5 Mar 24 09:30 GMT", "2024-03-05T09:30:00+00:00"),
        ("Fri,31 Dec 99 23:59:59 EST", "1999-12-31T23:59:59-05:00"),
        ("Tuesday, 05-Mar-24 09:30:00 GMT", "2024-03-05T09:30:00+00:00"),
        ("Tue, 05 Mar 24", "2024-03-05T00:00:00"),
    ],
)
def test_a_feeds_year_may_have_two_digits(text, expected):
    assert read_datetime(text, None, None) == expected


def test_a_thai_date_may_say_that_its_year_is_gregorian(field):
    assert field("{css: p, type: date}", "<p>15 มกราคม ค.ศ. 2024</p>") == "2024-01-15"
