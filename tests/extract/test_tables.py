import pytest
from hypothesis import given
from hypothesis import strategies as st

WHOLE = "each: {table: table}"


def test_several_header_rows_and_blank_or_repeated_headers(read):
    page = """<table><tr><td rowspan=2><th colspan=2>Votes<th rowspan=2>Note<th rowspan=2>Note
        <tr><th>For<th>Against<tr><th>Hill<td>1<td>2<td colspan=2>x<tr><td>Dale<td>3</table>"""
    assert read(WHOLE, page).rows == [
        {"column_1": "Hill", "Votes For": "1", "Votes Against": "2", "Note": "x", "Note_2": "x"},
        {"column_1": "Dale", "Votes For": "3", "Votes Against": None, "Note": None, "Note_2": None},
    ]
    assert read(WHOLE + "\nfields: {a: against, b: votes  FOR}", page).rows[0] == {"a": "2", "b": "1"}


def test_sections_blank_rows_and_repeated_headers_are_no_rows(read):
    page = """<table><thead><tr><th>A<th>B<tbody><tr><td>0<td>0<tr><th colspan=99>North<tr><td>1<td>2
        <tr><td>&nbsp;<td><tr><th>A<th>B<tr><td colspan=2>South
        <tr><td>3<td><table><tr><td>in<td>side</table></table>"""
    assert read("each: {table: body > table}", page).rows == [
        {"A": "0", "B": "0", "section": None},
        {"A": "1", "B": "2", "section": "North"},
        {"A": "3", "B": "in side", "section": "South"},
    ]


def test_header_rows_without_spans_and_a_span_past_the_edge(read):
    page = "<table><tr><th>Item<th>Mass<tr><th><th>kg<tr><td>Tea<td colspan=99>2"
    assert read(WHOLE, page).rows == [{"Item": "Tea", "Mass kg": "2"}]


def test_a_table_without_th_loses_no_row_of_figures(read):
    assert read(WHOLE, "<table><tr><td>Name<td>Age<tr><td>Bo<td>3").rows == [{"Name": "Bo", "Age": "3"}]
    assert len(read(WHOLE, "<table><tr><td>Al<td>2<tr><td>Bo<td>3").rows) == 2


@pytest.mark.parametrize(
    "rows",
    [
        "<tr><td>A<th>B<tr><td>x<td>1<tr><td>y<td>2",
        "<thead><tr><td>A<td>B<tr><td>x<td>1<tr><td>y<td>2",
        "<thead><tr><th>A<th>B<tr><td><input><td><tbody><tr><td>x<td>1<tr><td>y<td>2",
        "<tr><th>A<th>B<tr><th>x<th>1<tr><td>y<td>2",
        "<tr><th>A<th>B<tr><th>x<th>1<tr><th>y<th>2",
        "<tr><td>A<td>B<tr><td>x<td>1<tr><td>A<td>B<tr><td>y<td>2",
    ],
)
def test_one_table_however_its_header_is_marked(read, rows):
    extracted = read(WHOLE, f"<table>{rows}</table>")
    assert (extracted.rows, extracted.warnings) == ([{"A": "x", "B": "1"}, {"A": "y", "B": "2"}], [])


def test_a_header_of_years_or_under_a_title(read):
    assert read(WHOLE, "<table><tr><td>2023<td>2024<tr><td>1<td>5").rows == [{"2023": "1", "2024": "5"}]
    assert read(WHOLE, "<table><tr><td>Title<tr><th>A<th>B<tr><td>1<td>2").rows[-1] == {"A": "1", "B": "2"}


def test_a_first_row_that_may_be_data_is_kept_or_named(read):
    assert len(read(WHOLE, "<table><tr><td>Tea<td>5 kg<tr><td>Rice<td>12 kg").rows) == 2
    words = "<table><tr><td>Al<td>Rome<tr><td>Bo<td>Oslo<tr><td>Cy<td>Bern"
    assert [(warning.sample, warning.count) for warning in read(WHOLE, words).warnings] == [("Al, Rome", 1)]
    assert read(WHOLE + "\nfields: {a: column_1}", words).warnings[0].sample == "The columns: Al, Rome"


def test_a_stray_cell_does_not_make_a_section_a_row(read):
    page = "<table><tr><th>A<th>B<tr><td colspan=2>North<tr><td>1<td>2<tr><td>3<td>4<td>new"
    assert [row["section"] for row in read(WHOLE, page).rows] == ["North", "North"]


def test_a_row_answers_to_css_and_names_a_missing_column(read):
    spider = (
        "each: {table: div}\nfields: {id: {attr: id}, link: {css: a, attr: href}, part: section, x: Prize}"
    )
    extracted = read(spider, "<div><table><tr><th>Name<th>Price<tr id=r><td><a href=/a>A</a><td>1")
    assert extracted.rows == [{"id": "r", "link": "/a", "part": None, "x": None}]
    assert [(warning.field, warning.sample) for warning in extracted.warnings] == [
        ("x", "The columns: Name, Price")
    ]


@given(st.integers(1, 6), st.data())
def test_spans_are_filled_in(read, height, data):
    width = 4
    grid = [[None] * width for _ in range(height)]
    page = "<table><tr>" + "".join(f"<th>c{x}" for x in range(width))
    for y in range(height):
        page += "<tr>"
        for x in (x for x in range(width) if grid[y][x] is None):
            free = next((n for n in range(x, width) if grid[y][n]), width) - x
            across, down = (
                (1, 1) if x == 0 else (data.draw(st.integers(1, free)), data.draw(st.integers(1, 3)))
            )
            page += f"<td colspan={across} rowspan={down}>{y}.{x}"
            for row in grid[y : y + down]:
                row[x : x + across] = [f"{y}.{x}"] * across
    assert [list(row.values()) for row in read(WHOLE, page).rows] == grid
