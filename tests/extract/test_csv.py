import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.extract.errors import FormatError
from collector.extract.formats.csv_rows import CsvReader


def rows_of(text):
    return [dict(row) for row in CsvReader(io.StringIO(text, newline=""))]


@pytest.mark.parametrize(
    "text",
    [
        'Item,Price\nTea,"1,5"\nCake,2\n',
        "\ufeffItem;Price\r\nTea;1,5\r\nCake;2",
        "Item\tPrice\rTea\t1,5\rCake\t2\r",
        '# Prices, May\n# Source: us\nItem,Price\nTea,"1,5"\nCake,2\n',
        "sep=|\nItem|Price\nTea|1,5\nCake|2\n",
        "Our prices\n\nItem;Price\nTea;1,5\n\n;\nCake;2\n\n",
        "Our prices;\n;\nItem;Price\nTea;1,5\nCake;2\n",
        "Prices, May, all shops\nItem;Price\nTea;1,5\nCake;2\n",
        'Exported:,2024-05-01\n\nItem,Price\nTea,"1,5"\nCake,2\n',
        ' Item , Price \nTea , "1,5"\n Cake,2 \n',
        "Item;Price;\nTea;1,5;\nCake;2;\n\x1a",
    ],
)
def test_one_sheet_however_it_was_saved(text):
    assert rows_of(text) == [{"Item": "Tea", "Price": "1,5"}, {"Item": "Cake", "Price": "2"}]


@pytest.mark.parametrize(
    "values",
    [["a", "b"], ["1,50", "2,75"], ["https://a.test/1,2", "https://a.test/3"], ["x;y", "z", "w"], ["a,b"]],
)
def test_one_column_is_not_cut(values):
    assert rows_of("\n".join(["name", *values])) == [{"name": value} for value in values]


def test_blank_and_repeated_headers_and_ragged_rows(read):
    extracted = read("format: csv", ",a,a\n1,2,3\n4\n5,6,7,8\n9,9,9\n")
    assert extracted.rows[:3] == [
        {"column_1": "1", "a": "2", "a_2": "3"},
        {"column_1": "4", "a": "", "a_2": ""},
        {"column_1": "5", "a": "6", "a_2": "7", "column_4": "8"},
    ]
    assert [(warning.sample, warning.count) for warning in extracted.warnings] == [("line 3", 2)]


def test_years_can_be_the_header_under_titles():
    text = "Source,Us,\n\nUpdated,2024-03-28,\n\nLand,Code,1960,1961,\nAruba,ABW,1,2,\n"
    assert rows_of(text) == [{"Land": "Aruba", "Code": "ABW", "1960": "1", "1961": "2"}]


def test_a_key_that_no_whole_row_has_is_pointed_out(read):
    assert read("format: csv\nkey: sku", "SKU,n\n1,2\n").warnings[0].sample == "The columns: SKU, n"


def test_a_total_is_kept_and_pointed_out(read):
    extracted = read("format: csv", "item,n\ntea,1\nTotal,1\n")
    assert (len(extracted.rows), extracted.warnings[0].sample) == (2, "Total")


def test_an_open_quote_does_not_swallow_the_rest():
    with pytest.raises(FormatError, match="line 3"):
        rows_of('a,b\n1,2\n3,"4\n5,6\n')


def test_columns_are_found_in_any_case(read):
    spider = "format: csv\nfields: {a: unit price, b: {column: Note, trim: false}, c: {column: Note, css: b}}"
    assert read(spider, ' UNIT_Price ,note\n1," <b>x</b> "\n').rows == [
        {"a": "1", "b": " <b>x</b> ", "c": "x"}
    ]


@pytest.mark.parametrize(
    ("other", "locale", "expected", "warns"),
    [
        ("0,5", "", 1.25, False),
        ("0.5", "", 1250, False),
        ("5", "", 1250, True),
        ("5", "locale: de", 1.25, False),
    ],
)
def test_a_semicolon_files_own_numbers_show_its_decimal_mark(read, other, locale, expected, warns):
    extracted = read(
        f"format: csv\n{locale}\nfields: {{n: {{column: n, type: number}}}}", f"k;n\na;1,250\nb;{other}\n"
    )
    assert (extracted.rows[0]["n"], bool(extracted.warnings)) == (expected, warns)


CELLS = st.text('ab1 ,;"\n|é', max_size=6).map(str.strip)


@given(
    st.integers(2, 4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.data(),
)
def test_what_the_csv_module_writes_is_read_back(width, delimiter, quoting, data):
    header = ["name", "note", "size", "code"][:width]
    rows = data.draw(st.lists(st.lists(CELLS, min_size=width, max_size=width).filter(any), max_size=6))
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([header, *rows])
    assert rows_of(text.getvalue()) == [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    "titles",
    [
        ['"Open house', "Plain", 'The "Big" one'],
        ['"Open house', "Plain", '12"'],
        ['"Weird" Al', "Plain", '"Last'],
        ['"', '"', "x"],
        ['"Never closed', "a", "b"],
    ],
)
@pytest.mark.parametrize("line", ["{n}\t{title}\t1999\n", "{n}\t1999\t{title}\r\n"])
def test_a_quote_in_a_tsv_cell_is_text(titles, line):
    lines = [line.format(n=n, title=title) for n, title in enumerate(titles)]
    rows = rows_of(line.format(n="id", title="title").replace("1999", "year") + "".join(lines))
    assert [row["title"] for row in rows] == titles


def test_a_tsv_file_from_a_spreadsheet_keeps_its_quoting():
    rows = rows_of('a\tb\n1\t"two\nlines"\n"x\ty"\t"say ""hi"""\n')
    assert rows == [{"a": "1", "b": "two\nlines"}, {"a": "x\ty", "b": 'say "hi"'}]


def test_a_stray_quote_between_commas_swallows_no_rows():
    rows = rows_of('id,title\n1,"Open house\n2,Plain\n3,The "Big" one\n')
    assert [row["title"] for row in rows] == ['"Open house', "Plain", 'The "Big" one']


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-01,10.25\n2024-03-02,10.75\n",
        "Tea;1,5\nCake;2\n",
        "1,2,3\n4,5,6\n",
        "1\tAnn\t\n2\tBob\tx\n",
        "https://a.test/1\nhttps://a.test/2\n",
        "Ann,ann@a.test\nBob,bob@a.test\n",
        "2024-03-01,n/a,3\n2024-03-02,5,4\n",
        "A1,Oak\nB2,Elm\n",
        "1 Mar 2024,Oak\n2 Mar 2024,Elm\n",
        "Jaws,1975\nAlien,1979\n",
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(read, text):
    extracted = read("format: csv", text)
    assert [next(iter(row)) for row in extracted.rows] == ["column_1"] * 2
    assert "no header" in extracted.warnings[0].message


@pytest.mark.parametrize(
    "header", ["land,1990,2000,2010", "land,1/22/20,1/23/20,1/24/20", ",0,1,2", "size,10,20,30", "a,b,c,5"]
)
def test_a_header_may_hold_figures(header):
    assert len(rows_of(f"{header}\nx,7,4,9\ny,3,8,1\n")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "age,0-4,5-9\nx,5,6\ny,1,2",
        "land,10%,50%\nx,5,6\ny,1,2",
        "land,2019,2021\nx,1999,2005\ny,2010,2030",
        "day,1,3,6\n2024-01-01,5,5,5\n2024-01-02,5,5,5",
        "id,,price\nA,x,free\nB,y,5",
    ],
)
def test_a_header_that_resembles_its_rows_is_still_the_header(text):
    assert [next(iter(row)) for row in rows_of(text)] == [text.partition(",")[0]] * 2


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Details,,Values,\nsku,name,price,stock", ["sku", "name", "price", "stock"]),
        ("Item,Item,Values,Values\nsku,name,price,stock", ["sku", "name", "price", "stock"]),
        ("sku,name,Votes,\n,,For,Against", ["sku", "name", "For", "Against"]),
        (",,2023,2024\nsku,name,n,n", ["sku", "name", "2023 n", "2024 n"]),
    ],
)
def test_a_header_of_two_rows(header, names):
    assert [list(row) for row in rows_of(f"{header}\nA1,Oak,5,7\nB2,Elm,6,8\n")] == [names] * 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,mass,cost\n,kg,EUR\nx,1,2\n", ["a row of units", ""]),
        ("a,mass,cost\ntext,(kg),[€]\nx,1,2\n", ["a row of units", ""]),
        ("a,mass,cost\nx,n/a,\ny,1,2\n", ["", ""]),
        ("a,b,n\nx,y,1\n,Subtotal,1\nGrand Total:,,1\nSource: us,,\n", ["", "a total", "a total", ""]),
        ("a,n\nTotal Recall,1\n", [""]),
    ],
)
def test_rows_that_may_be_no_data_are_marked(text, expected):
    assert [row.looks_like for row in CsvReader(io.StringIO(text))] == expected


@pytest.mark.parametrize("header", ["size,38,40,44", "x,0.5,1.0,1.5", "Country,7,3,12"])
def test_a_header_of_figures_over_figures(header):
    assert [list(row) for row in rows_of(f"{header}\nS,7,4,9\nM,3,8,1\n")] == [header.split(",")] * 2


@pytest.mark.parametrize("header", ["a,b,c", '"a","b","c"'])
@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (r'"the \"Ritz\", Paris"', 'the "Ritz", Paris'),
        (r'"a \"b\""', 'a "b"'),
        ('"the "Ritz" hotel"', 'the "Ritz" hotel'),
        ('"say "hi""', 'say "hi"'),
        (r'"C:\"', "C:\\"),
    ],
)
def test_quotes_inside_a_cell_that_are_not_doubled(header, cell, text):
    rows = rows_of(f'{header}\n{cell},"x ""y""",z\nd,e,f\n')
    assert rows == [{"a": text, "b": 'x "y"', "c": "z"}, {"a": "d", "b": "e", "c": "f"}]
