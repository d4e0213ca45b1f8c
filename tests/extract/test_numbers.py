"""Scales, signs, currencies without cents, and digits in separate elements."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.extract.values.numbers import read_integer


@pytest.fixture
def number(read):
    """The number in some markup, or None if a warning says that it cannot be known."""

    def value(markup, steps="css: p"):
        extracted = read(f"fields:\n  x: {{{steps}, type: number}}", f"<p>{markup}</p>")
        found = extracted.rows[0]["x"]
        assert bool(extracted.warnings) == (found is None)
        return found

    return value


SCALED = {
    "1.2k": 1200,
    "1.2K": 1200,
    "12 k": 12_000,
    "10k+": 10_000,
    "1.1M": 1_100_000,
    "1.2B": 1_200_000_000,
    "4.35k": 4350,
    "1.2345k": 1234.5,
    "-1.5k": -1500,
    "3 million": 3_000_000,
    "about 1.5 Billion people": 1_500_000_000,
    "a $3-million deal": 3_000_000,
    "1,200 million": 1_200_000_000,
    "£1.5m": 1_500_000,
    "$2bn": 2_000_000_000,
    "$1.2T": 1_200_000_000_000,
    "$5MM": 5_000_000,
    "$50k/yr": 50_000,
    "$5m/year": 5_000_000,
    "$80k a year": 80_000,
    "USD 5m": 5_000_000,
    "5m USD": 5_000_000,
    "45 k€": 45_000,
    "3 MEUR": 3_000_000,
    "1,2 M€": 1_200_000,
    "1,5 Millionen": 1_500_000,
    "2 Mio. €": 2_000_000,
    "2,5 Milliarden": 2_500_000_000,
    "2 millones": 2_000_000,
    "2,5 тыс. руб.": 2500,
    "3만원": 30_000,
    "1.5万": 15_000,
    "3千万円": 30_000_000,
    "₹2.5 Cr": 25_000_000,
    "₹45 L": 4_500_000,
    "5 lakh": 500_000,
    "Rp 1,5 juta": 1_500_000,
    "12 K followers": 12_000,
    "2.5m views": 2_500_000,
    "2.5 M monthly listeners": 2_500_000,
    "1,2 M de vues": 1_200_000,
    "3k stars": 3000,
    "8K badgers": 8000,
}
UNITS = {"2.5m": 2.5, "2.5 m long": 2.5, "3 m cable": 3, "2700 K": 2700, "2700K": 2700, "12 K": 12}
UNITS |= {"2700 K bulbs": 2700, "5 km": 5, "5kg": 5, "9 m/s": 9, "512 B": 512, "5 mm": 5, "2 t": 2, "5 L": 5}
UNITS |= {"$5 T-shirt": 5, "$5/m": 5, "€9 m²": 9, "5千克": 5, "4.7 kΩ": 4.7, "3 mills": 3, "5 min": 5}
UNITS |= {"5m read": 5, "2m video": 2, "4m play area": 4, "5 MD": 5}
UNITS |= {"3 m lengths": 3, "6 m kayaks": 6, "2.5m cables": 2.5, "400m hurdles": 400, "12 mi": 12}
SIGNED = {"($5.00)": -5, "$(1,234)": -1234, "(5,00 €)": -5, "(5.00) USD": -5, "($1.2M)": -1_200_000}
SIGNED |= {"Add-on ($5.00)": 5, "(12)": 12, "(1.2k)": 1200}
WHOLE = {"Rp 45.500": 45_500, "Rp45.500": 45_500, "Rp. 45.500,-": 45_500, "IDR 45,500": 45_500}
WHOLE |= {"45.500₫": 45_500, "45.500 đ": 45_500, "CLP $12.990": 12_990, "1.990 Ft": 1990, "¥1,200": 1200}
WHOLE |= {"KWD 1.250": 1.25, "$3.499": 3.499, "6.125 ft": 6.125}
UNSURE = [
    "2.5m pilgrims",
    "18k gold",
    "4K TV",
    "221B",
    "5 mil",
    "2 billones",
    "2 thousand million",
    "3 dozen",
]
UNSURE += ["$19.99 M"]
UNSURE += ["Rp 5 M", "5 T€", "$20 M size", "$5.00 CR", "(4.50)", "₩45.500", "1万2千", "3兆円", "1k-2k"]


@pytest.mark.parametrize(
    ("text", "expected"), (SCALED | UNITS | SIGNED | WHOLE | dict.fromkeys(UNSURE)).items()
)
def test_scales_units_signs_and_currencies(number, text, expected):
    assert number(text) == expected


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [("5 mil", "es", 5000), ("1 Billion", "de", None), ("¥1,200", "de", 1200), ("1.200 ¥", "de", 1200)],
)
def test_the_locale_settles_a_scale(number, text, locale, expected):
    assert number(text, f"css: p, locale: {locale}") == expected


@given(st.integers(0, 10**7))
def test_scaling_is_exact(hundredths):
    assert read_integer(f"{hundredths // 100}.{hundredths % 100:02}k", lambda: ".") == hundredths * 10


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("$19<sup>99</sup>", 19.99),
        ("<sup>$</sup><b>1,299</b><sup>00</sup>", 1299),
        ("1.299<sup>95</sup> €", 1299.95),
        ("£<span>4</span><span class=price-fraction>50</span>", 4.5),
        ("<a href=/mug>$19<sup>99</sup></a>", 19.99),
        ("<span hidden>$19<sup>99</sup></span>", 19.99),
        ("<a href=/a>4</a><a href=/b>5</a>", None),
        ("$19<sup>.99</sup>", 19.99),
        ("<span>19<span>,</span></span><span>99</span> €", 19.99),
        ("<b>1</b>,<b>204</b>", 1204),
        ("<b>1</b>&nbsp;<b>204</b>", 1204),
        ("1<span class=gap> </span>204", 1204),
        ("<b>$</b>1<!-- -->2<wbr>0", 120),
        ("<span style='display: none'>007</span>42", 42),
        ("<span hidden>007</span> 420", 420),
        ("42<span class=sortkey>007</span>", 42),
        ("1,204<sup><a href=#n>3</a></sup>", 1204),
        ("$20<a href=#n><sup>12</sup></a>", 20),
        ("1,204.<sup class=reference>3</sup>", 1204),
        ("1,204<sup>3</sup>", None),
        ("10<sup>12</sup>", None),
        ("$3.49<sup>9</sup>", None),
        ("$3.49<sup>12</sup>", None),
        ("<del>30</del><ins>25</ins>", None),
        ("<del>300</del> <ins>250</ins>", None),
        ("<s>300</s>&nbsp;250", None),
        ("<span>300</span> <span>250</span>", None),
        ("<span>4</span><span>5</span>", None),
        ("12<br>500", None),
        ("4 <i class=icon></i> 120", None),
        ("4<img src=a.png>12", None),
    ],
)
def test_digits_of_separate_elements_are_not_glued(number, markup, expected):
    assert number(markup) == expected


@pytest.mark.parametrize(
    ("markup", "steps", "expected"),
    [
        ("$19<sup>99</sup>", r"css: p, regex: '[\d.]+'", 19.99),
        ("$19<sup>99</sup>", r"css: p, replace: {'(\d\d)$': '.\1'}", 19.99),
        ("<del>30</del><ins>25</ins>", r"css: p, regex: '\d+$'", 25),
        ("<b>Price:</b> $19<sup>99</sup>", "label: Price", 19.99),
        ("<i itemscope><b itemprop=n>$19<sup>99</sup></b></i>", "metadata: 'microdata[0].n'", 19.99),
    ],
)
def test_other_steps_see_the_digits_apart(number, markup, steps, expected):
    assert number(markup, steps) == expected


def test_text_is_left_as_it_is(field):
    assert field("p", "<p>$19<sup>99</sup>") == "$1999"


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("R$ 1,2 mi", "pt-BR", 1_200_000),
        ("R$ 3 bi", "pt-BR", 3_000_000_000),
        ("12 B görüntüleme", "tr", 12_000),
        ("1,2B", "tr", 1200),
        ("15 bin TL", "tr", 15_000),
        ("12 mille", "fr", 12_000),
        ("3 milj. kr", "sv", 3_000_000),
        ("10RB terjual", "id", 10_000),
        ("5 minutos", "pt", 5),
    ],
)
def test_scales_of_one_language(number, text, locale, expected):
    assert number(text, f"css: p, locale: {locale}") == expected


@pytest.mark.parametrize("xpath", ["normalize-space(//p)", "string(//p[1])", "normalize-space()"])
def test_xpaths_own_text_glues_no_digits(number, xpath):
    assert number("$19<sup>99</sup>", f"xpath: '{xpath}'") == 19.99
    assert number("<del>30</del><ins>25</ins>", f"xpath: '{xpath}'") is None
