import time
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_site import json_reply
from output_parts import Rows, adapter
from python_calamine import CalamineWorkbook

from collector.errors import OutputError, UsageError


def written(path, *datasets):
    adapter("xlsx", [one.name for one in datasets], path=path).write(datasets)
    return openpyxl.load_workbook(path)


def column(tmp_path, values):
    sheet = written(tmp_path / "x.xlsx", Rows([{"x": value} for value in values])).active
    return [(cell.value, cell.data_type) for cell in sheet["A"][1:]]


def test_each_value_has_its_own_type(tmp_path):
    texts = [
        "007",
        "=1+1",
        "{=A1}",
        "https://shop.test/" + "x" * 3000,
        "<r><t>x</t></r>",
        "2025-01-02",
        " a ",
    ]
    assert column(tmp_path, texts) == [(text, "s") for text in texts]
    assert column(tmp_path, [5, 1.5, True, None, 10**15 - 1, 10**15, ["a", 1, True], [{"a": 1}]]) == [
        *[(5, "n"), (1.5, "n"), (True, "b"), (None, "n"), (10**15 - 1, "n")],
        *[("1000000000000000", "s"), ("a; 1; true", "s"), ('[{"a": 1}]', "s")],
    ]


def test_a_column_of_dates_has_real_dates(tmp_path):
    values = ["2025-01-02", "2025-01-02T03:04:05", "2025-01-02T03:04:05+02:00", None, "1850-01-02"]
    assert [value for value, _ in column(tmp_path, values)] == [
        *[datetime(2025, 1, 2), datetime(2025, 1, 2, 3, 4, 5), datetime(2025, 1, 2, 1, 4, 5)],
        *[None, "1850-01-02"],
    ]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1), max_size=5))
def test_any_text_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("xlsx") / "x.xlsx"
    adapter("xlsx", path=path).write([Rows([{"x": text} for text in texts])])
    with CalamineWorkbook.from_path(path) as workbook:
        rows = workbook.get_sheet_by_index(0).to_python()[1:]
    assert [row[0] for row in rows] == texts


def test_each_dataset_has_a_sheet_with_a_frozen_header(tmp_path):
    names = ["a/b", "A:B", "History", "'x'", "n" * 40]
    workbook = written(tmp_path / "x.xlsx", *(Rows([{"by": {"name": "Bo"}}], name) for name in names))
    assert workbook.sheetnames == ["a_b", "A_B (2)", "History (2)", "_x_", "n" * 31]
    assert {(sheet.freeze_panes, sheet["A1"].value, sheet["A2"].value) for sheet in workbook} == {
        ("A2", "by.name", "Bo")
    }


def test_rows_and_columns_past_the_last_go_on_in_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr("collector.adapters.xlsx_file.MAX_ROWS", 2)
    monkeypatch.setattr("collector.adapters.xlsx_file.MAX_COLUMNS", 2)
    workbook = written(
        tmp_path / "x.xlsx", Rows([{"a": n, "b": -n, "source_url": f"u{n}"} for n in (1, 2, 3)])
    )
    assert [list(sheet.values) for sheet in workbook] == [
        [("a", "b"), (1, -1), (2, -2)],
        [("a", "b"), (3, -3)],
        [("source_url",), ("u1",), ("u2",)],
        [("source_url",), ("u3",)],
    ]


def test_the_same_records_give_the_same_bytes(tmp_path):
    versions = []
    for pause in (2, 0):  # a zip's times have a step of two seconds
        adapter("xlsx", path=tmp_path / "x.xlsx").write([Rows([{"a": "2025-01-02", "b": 1}])])
        versions.append((tmp_path / "x.xlsx").read_bytes())
        time.sleep(pause)
    assert versions[0] == versions[1]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "x.xlsx").mkdir()
    with pytest.raises(OutputError, match="folder"):
        adapter("xlsx", path=tmp_path / "x.xlsx").write([Rows([])])


def test_run_export_and_diff_write_workbooks_and_warn_of_a_cut_cell(project, site):
    site.pages["/"] = [json_reply([{"id": 1, "text": text}]) for text in ("a", "😀" * 20_000)]
    project.spider("seeds: SITE/\nformat: json\neach: '@'\nkey: id\noutputs: run.xlsx")
    assert "cut" not in project.run().stderr
    commands = [
        (),
        ("export", "spider.yaml", "-o", "export.xlsx"),
        ("diff", "spider.yaml", "-o", "diff.xlsx"),
    ]
    for command in commands:
        assert '1 cell of "text" had to be cut' in project.run(*command).stderr
    assert (project.folder / "run.xlsx").read_bytes() == (project.folder / "export.xlsx").read_bytes()
    assert openpyxl.load_workbook(project.folder / "run.xlsx").active["B2"].value == "😀" * 16_383
    assert openpyxl.load_workbook(project.folder / "diff.xlsx").active["A2"].value == "changed"


def test_csv_can_start_with_a_bom(tmp_path):
    adapter("csv", path=tmp_path / "x.csv", bom=True).write([Rows([{"é": 1}])])
    assert (tmp_path / "x.csv").read_bytes().startswith("\ufeffé,".encode())
    with pytest.raises(UsageError, match="true or false"):
        adapter("csv", path="x.csv", bom="yes")
