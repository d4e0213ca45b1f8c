import gzip
import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbooks import ods, ods_cell, ods_row, xlsx, zipped

SPIDER = "format: xlsx\n"
HEADER, ELM, OAK = ["Name", "Units", "Price"], ["Elm", 3, 1.5], ["Oak", 4, 2.25]
ROWS = [dict(zip(HEADER, row, strict=True)) for row in (ELM, OAK)]
CLEAN = xlsx([HEADER, ELM, OAK])


def messages(extracted):
    return " ".join(f"{one.message} {one.sample}" for one in extracted.warnings)


def test_cells_keep_their_types(read):
    cells = {
        "code": ("007", "007"),
        "count": (42, 42),
        "share": (0.1, 0.1),
        "none": (None, None),
        "flag": (False, False),
        "day": (date(2025, 10, 1), "2025-10-01"),
        "moment": (datetime(2025, 10, 1, 8, 30), "2025-10-01T08:30:00"),
        "rounded": (datetime(2025, 10, 1, 7, 59, 59, 997000), "2025-10-01T08:00:00"),
        "hour": (time(8, 30), "08:30:00"),
        "padded": (" Zoë ", "Zoë"),
    }
    [row] = read(SPIDER, xlsx([list(cells), [cell for cell, _ in cells.values()]])).rows
    assert repr(row) == repr({name: value for name, (_, value) in cells.items()})


@pytest.mark.parametrize(
    ("rows", "merges"),
    [
        ([["Stock in March"], [], HEADER, ELM, OAK], []),
        ([["Stock in March"], HEADER, ELM, OAK], ["A1:C1"]),
        ([["Stock"], ["Counted by hand"], HEADER, ELM, OAK], ["A1:C1", "A2:C2"]),
        ([[], [], [None, None, *HEADER], [None, None, *ELM], [], [None, None, *OAK]], []),
        ([["Stock"], [], [None, *HEADER], [None, *ELM], [None, *OAK]], []),
        ([["Name", None, "Units", "Price"], ["Elm", None, 3, 1.5], ["Oak", None, 4, 2.25]], []),
        ([["Name", None, "Units", "Price"], ["Elm", None, 3, 1.5], ["Oak", None, 4, 2.25]], ["A1:B1"]),
        ([["Name", "In stock"], [None, "Units", "Price"], ELM, OAK], ["A1:A2", "B1:C1"]),
        ([["Name", "In stock"], [None, "Units", "Price"], ELM, OAK], []),
        ([["Stock"], ["Name", "In stock"], [None, "Units", "Price"], ELM, OAK], ["A1:C1", "A2:A3", "B2:C2"]),
        ([[None, "In stock"], HEADER, ELM, OAK], ["B1:C1"]),
        ([[" Name ", "Units\n", "Price"], ELM, OAK], []),
    ],
)
def test_a_sheet_as_people_lay_it_out_reads_like_a_clean_one(read, rows, merges):
    extracted = read(SPIDER, xlsx(rows, merges=merges))
    assert (extracted.rows, extracted.warnings) == (ROWS, [])


def test_names_that_repeat_take_their_groups_title(read):
    rows = [["Town", 2024, None, 2025], [None, "Men", "Women", "Men", "Women"], ["York", 1, 2, 3, 4]]
    extracted = read(SPIDER, xlsx(rows, merges=["A1:A2", "B1:C1", "D1:E1"]))
    assert extracted.rows == [
        {"Town": "York", "2024 Men": 1, "2024 Women": 2, "2025 Men": 3, "2025 Women": 4}
    ]


def test_a_merged_header_does_not_take_a_row_of_words(read):
    rows = [["Name", None, "Town"], ["Ann", "Lee", "York"], ["Bo", "Ray", "Hull"]]
    assert [row["Town"] for row in read(SPIDER, xlsx(rows, merges=["A1:B1"])).rows] == ["York", "Hull"]


def test_a_cell_merged_downwards_belongs_to_each_row(read):
    rows = [["Region", "Town"], ["North", "York"], [None, "Hull"], [None, "Bath"]]
    assert [row["Region"] for row in read(SPIDER, xlsx(rows, merges=["A2:A3"])).rows] == [
        "North",
        "North",
        None,
    ]


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ([ELM, OAK, ["Total", 7, 3.75]], "row 4: Total, 7, 3.75"),
        ([ELM, ["Subtotal", 3], OAK, ["Subtotal", 4], [], ["Grand total", 7]], "is the total"),
        ([ELM, OAK, [], ["Source: the stock book"], ["* estimated"]], "is a note"),
    ],
)
def test_totals_and_notes_are_left_out_with_a_warning(read, rows, says):
    extracted = read(SPIDER, xlsx([HEADER, *rows]))
    assert extracted.rows == ROWS
    assert says in messages(extracted)


def test_a_row_that_only_looks_like_a_total_or_a_note_is_kept(read):
    extracted = read(SPIDER, xlsx([HEADER, ELM, ["Total", 9, 4], [], ["Note: none left"], OAK, [], ["Yew"]]))
    assert [row["Name"] for row in extracted.rows] == ["Elm", "Total", "Note: none left", "Oak", "Yew"]
    assert "looks like a total" in messages(extracted)


def test_a_formula_gives_its_value_and_an_error_a_warning(read):
    def formulas(workbook, sheet):
        sheet.write_formula("B2", "=1+2", None, 3)
        sheet.write_formula("C2", "=1/0", None, "#DIV/0!")

    extracted = read(SPIDER, xlsx([HEADER, ["Elm"]], edit=formulas))
    assert extracted.rows == [{"Name": "Elm", "Units": 3, "Price": None}]
    assert [one.sample for one in extracted.warnings] == ["C2: #DIV/0!"]


def test_a_formula_that_was_never_calculated_is_a_warning(read):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in (HEADER, ["Elm", 3, "=B2/2"]):
        workbook.active.append(row)
    workbook.save(file)
    extracted = read(SPIDER, file.getvalue())
    assert extracted.rows == [{"Name": "Elm", "Units": 3, "Price": None}]
    assert "no stored value" in messages(extracted)


def test_a_sheet_without_a_header_keeps_its_first_row(read):
    extracted = read(SPIDER, xlsx([ELM, OAK]))
    assert [row["column_1"] for row in extracted.rows] == ["Elm", "Oak"]
    assert "no header" in messages(extracted)


def test_an_empty_sheet_is_an_empty_page(read):
    extracted = read(SPIDER, xlsx([]))
    assert (extracted.rows, extracted.empty, extracted.failure) == ([], True, None)


@pytest.mark.parametrize(
    ("sheet", "n"), [(None, 1), ("May", 2), ("' may '", 2), (2, 2), ("'2'", 2), (2024, 3)]
)
def test_a_sheet_is_found_by_name_or_number(read, sheet, n):
    body = xlsx(**{name: [["n"], [n]] for n, name in enumerate(("April", "May", "2024"), 1)})
    assert read(SPIDER + (f"sheet: {sheet}" if sheet else ""), body).rows == [{"n": n}]


def test_a_hidden_sheet_is_found_only_by_name(read):
    def hide(workbook, sheet):
        sheet.activate()
        workbook.worksheets()[0].hide()

    body = xlsx(Lists=[["n"], [1]], Data=[["n"], [2]], edit=hide)
    assert (read(SPIDER, body).rows, read(SPIDER + "sheet: Lists", body).rows) == ([{"n": 2}], [{"n": 1}])


def test_a_first_sheet_that_looks_like_a_cover_is_a_warning(read):
    cover, table = [["Exported today"], ["By the stock system"]], [HEADER, ELM]
    assert "The others: Data" in messages(read(SPIDER, xlsx(About=cover, Data=table)))
    assert not read(SPIDER + "sheet: 1", xlsx(About=cover, Data=table)).warnings
    assert not read(SPIDER, xlsx(Data=table, About=cover)).warnings


def test_a_missing_sheet_lists_the_others(read):
    failure = read(SPIDER + "sheet: June", xlsx(April=[], May=[])).failure
    assert (failure.kind, failure.error) == (
        "parse",
        'The workbook has no sheet "June". Its sheets: April, May',
    )


def test_fields_name_columns_and_convert_cells(read):
    fields = "fields: {a: name, b: {column: Units, type: text}, c: {column: Price, type: number}}"
    assert read(SPIDER + fields, CLEAN).rows[0] == {"a": "Elm", "b": "3", "c": 1.5}
    assert "Name, Units, Price" in messages(read(SPIDER + "fields: {a: Cost}", CLEAN))


def test_ods_and_a_gzipped_workbook_are_read(read):
    rows = [ods_row([*map(ods_cell, row), ods_cell(None, 16000)]) for row in (HEADER, ELM, OAK)]
    assert read(SPIDER, ods(*rows, ods_row([ods_cell(None, 16384)], 1_048_000))).rows == ROWS
    assert read(SPIDER, gzip.compress(CLEAN)).rows == ROWS


def padded(body, size):
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped(parts | {"xl/styles.xml": parts["xl/styles.xml"] + b" " * size})


BOMBS = {
    "last cell": lambda: xlsx([HEADER], edit=lambda _, sheet: sheet.write("XFD1048576", 1)),
    "far cell": lambda: xlsx([HEADER], edit=lambda _, sheet: sheet.write("CA1000000", 1)),
    "padding": lambda: padded(CLEAN, 9_000_000),
    "shared text": lambda: xlsx([["x" * 30_000]] * 400),
    "ods cells": lambda: ods(ods_row([ods_cell(1, 90)], 1_000_000)),
    "ods gap": lambda: ods(
        ods_row([ods_cell(1)]), ods_row([], 10**6), ods_row([ods_cell(None, 90), ods_cell(1)])
    ),
    "ods text": lambda: ods(ods_row([ods_cell("x" * 30_000)], 400)),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_before_it_is_loaded(read, bomb, monkeypatch):
    monkeypatch.delattr("collector.extract.documents.workbooks.SheetReader")
    assert read(SPIDER + "limits: {max_body: 1MB}", BOMBS[bomb]()).failure.kind == "too_large"


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (CLEAN[:900], "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(2000), "damaged"),
        (
            b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(900) + "EncryptedPackage".encode("utf-16-le"),
            "encrypted",
        ),
        (ods(manifest="<manifest:encryption-data/>"), "encrypted"),
        (zipped({"a.csv": "a"}), "`unzip"),
        (b"%PDF-1.4\n\0\1", "`format: pdf`"),
        (b"name,n\nElm,3\n", "`format: csv`"),
        (b"<html><table><tr><td>Elm", "`format: html`"),
        (b"", "empty"),
        (bytes(range(256)), "not a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_good_workbook_fails_in_a_sentence(read, body, says):
    failure = read(SPIDER, body).failure
    assert (failure.kind, says in failure.error) == ("parse", True), failure.error
    assert failure.error.isascii()
    assert "\\x" not in failure.error


@given(st.integers(0, len(CLEAN)), st.binary(max_size=8), st.integers(0, 8))
def test_damage_anywhere_gives_the_rows_or_a_failure(read, place, junk, lost):
    extracted = read(SPIDER, CLEAN[:place] + junk + CLEAN[place + lost :])
    assert extracted.rows == ROWS or extracted.failure.kind in ("parse", "too_large")
