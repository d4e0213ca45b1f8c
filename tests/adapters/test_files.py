import csv
import json
import os
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from output_parts import PAGE, Rows, adapter, delivery

from collector.errors import OutputError


def table(path, delimiter=","):
    with open(path, newline="", encoding="utf-8") as file:
        return [row[:-1] for row in csv.reader(file, delimiter=delimiter)]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("records", [[], [{"a": "é\ud800\0\u2028", "b": 2**70}, {"a": None, "b": [1]}]])
def test_json_and_jsonl_keep_every_value(tmp_path, records):
    adapter("json", path=tmp_path / "new/x.json").write([Rows(records)])
    adapter("jsonl", path=tmp_path / "x.jsonl").write([Rows(records)])
    assert (
        json.loads((tmp_path / "new/x.json").read_bytes()) == lines(tmp_path / "x.jsonl") == [*Rows(records)]
    )


@pytest.mark.parametrize(
    ("declared", "options", "files"),
    [
        (["books"], {}, ["x.json"]),
        (["records", "books"], {}, ["x.json", "x.books.json"]),
        (["a", "../b"], {}, ["x.a.json", "x...%2Fb.json"]),
        (["records", "books"], {"dataset": "books"}, ["x.json"]),
    ],
)
def test_files_are_named_by_the_declared_datasets(tmp_path, declared, options, files):
    output = adapter("json", declared, path=tmp_path / "x.json", **options)
    assert output.write([Rows([], name) for name in declared]) == [str(tmp_path / name) for name in files]
    assert sorted(os.listdir(tmp_path)) == sorted(files)


def test_a_dataset_that_the_spider_no_longer_declares_is_still_written(tmp_path):
    adapter("jsonl", path=tmp_path / "x.jsonl").write([Rows([]), Rows([{"a": 1}], "old")])
    assert lines(tmp_path / "x.old.jsonl") == [{"a": 1, "source_url": PAGE}]


def test_a_spider_without_datasets_gets_an_empty_file(tmp_path):
    adapter("json", (), path=tmp_path / "x.json").write([])
    assert json.loads((tmp_path / "x.json").read_text()) == []


def test_no_file_is_replaced_when_one_cannot_be(tmp_path):
    (tmp_path / "x.json").write_text("earlier")
    (tmp_path / "x.b.json").mkdir()
    with pytest.raises(OutputError, match=r"x\.b\.json: it is a folder"):
        adapter("json", ("records", "b"), path=tmp_path / "x.json").write([Rows([{"a": 1}]), Rows([], "b")])
    assert (tmp_path / "x.json").read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["x.b.json", "x.json"]


def test_csv_has_every_column_with_objects_dotted_and_lists_as_json(tmp_path):
    records = [
        {"u": None, "ok": True, "u.n": "own"},
        {"u": {"n": "Zoë", "at": {"x": -1.5}}, "tags": ["é", 1], "size": {"cm": 3}},
        {"ok": False, "size": "large"},
    ]
    adapter("tsv", path=tmp_path / "x.tsv").write([Rows(records)])
    assert table(tmp_path / "x.tsv", "\t") == [
        ["u.n", "u.at.x", "ok", "u.n_2", "tags", "size", "size.cm"],
        ["", "", "true", "own", "", "", ""],
        ["Zoë", "-1.5", "", "", '["é", 1]', "", "3"],
        ["", "", "false", "", "", "large", ""],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", "\r1", " =1", "-1+cmd|'x'!A0"])
def test_csv_defuses_formulas_in_cells_and_headers(tmp_path, text):
    adapter("csv", path=tmp_path / "x.csv").write([Rows([{text: text}])])
    adapter("csv", path=tmp_path / "kept.csv", formulas="keep").write([Rows([{text: text}])])
    assert table(tmp_path / "x.csv") == [[f"'{text}"]] * 2
    assert table(tmp_path / "kept.csv") == [[text]] * 2


@pytest.mark.parametrize("text", ["-5", "-1,299.50", "+3%", "-1e5", "+44 (0)20 7946-0958", "-", "a=b"])
def test_csv_leaves_numbers_and_phone_numbers(tmp_path, text):
    adapter("csv", path=tmp_path / "x.csv").write([Rows([{"a": text}])])
    assert table(tmp_path / "x.csv")[1] == [text]


@given(st.lists(st.text(st.sampled_from('a,"\r\n\t é\0'))))
def test_csv_reads_back(tmp_path, texts):
    adapter("csv", path=tmp_path / "x.csv", formulas="keep").write([Rows([{"a": text} for text in texts])])
    assert table(tmp_path / "x.csv")[1:] == [[text] for text in texts]


def test_unordered_jsonl_starts_afresh_at_its_first_record_and_not_before(tmp_path):
    path = tmp_path / "x.jsonl"
    path.write_text('{"old": 1}\n')
    output = adapter("jsonl", path=path, ordered=False)
    output.deliver([delivery(1, [])])
    assert output.streams
    assert lines(path) == [{"old": 1}]
    output.deliver([delivery(2, [{"n": 2}])])
    output.deliver([delivery(3, [{"n": 3}]), delivery(3, [{"n": 0}], "other")])
    assert lines(path) == [{"n": 2}, {"n": 3}]


def test_unordered_jsonl_does_not_double_a_batch_that_is_offered_again(tmp_path):
    output = adapter("jsonl", ("records", "b"), path=tmp_path / "x.jsonl", ordered=False)
    batch = [delivery(1, [{"n": 1}]), delivery(1, [{"n": 2}], "b")]
    (tmp_path / "x.b.jsonl").mkdir()
    with pytest.raises(OutputError):
        output.deliver(batch)
    (tmp_path / "x.b.jsonl").rmdir()
    output.deliver(batch)
    assert lines(tmp_path / "x.jsonl") + lines(tmp_path / "x.b.jsonl") == [{"n": 1}, {"n": 2}]


def test_stdout_is_json_that_cannot_steer_a_terminal(capfd):
    text = "é\x1b[2J\x9b\u202e\ud800"
    adapter("stdout").write([Rows([{"a": text}])])
    printed = capfd.readouterr().out
    assert printed.strip().isprintable()
    assert json.loads(printed) == {"a": text, "source_url": PAGE}


class ManyRows(Rows):
    def __iter__(self):
        return ({"id": n, "text": "x" * 2000, "source_url": PAGE} for n in range(4000))


@pytest.mark.parametrize("name", ["json", "jsonl", "csv", "sqlite"])
def test_records_are_never_all_in_memory(tmp_path, name):
    output = adapter(name, path=tmp_path / "x")
    tracemalloc.start()
    try:
        output.write([ManyRows([{"id": 0, "text": ""}], key=("id",))])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "x").stat().st_size / 8
