from pathlib import Path

import pytest

from collector.errors import UsageError
from collector.model import RunTimes
from collector.results.outputs.destinations import open_adapters
from collector.spider.load import parse_spider

SPIDER = """
vars: {name: shop}
seeds: [{rows_from: in.csv, url: "http://shop.test/{{ row.id }}"}]
fields: {a: h1}
processors: [{use: crawler-html, tag: pages}]
"""


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("id\n1\n")

    def open_them(entries=None, more="", **options):
        spider = parse_spider(SPIDER + more, tmp_path / "spider.json")
        return open_adapters(spider, entries, Path("records.json"), **options)

    return open_them


def test_an_entry_implies_its_adapter(opened):
    entries = ["a.JSON", "a.jsonl", "a.csv", "a.tsv", "a.db", "a.sqlite", "-", "postgres://127.0.0.1/x"]
    assert [each.destination.adapter for each in opened(entries)] == [
        *("json", "jsonl", "csv", "tsv", "sqlite", "sqlite", "stdout", "postgresql")
    ]


def test_own_outputs_are_templates_and_given_ones_are_not(opened, monkeypatch):
    monkeypatch.setenv("FOLDER", "out")
    own = 'outputs: ["{{ env.FOLDER }}/{{ vars.name }}-{{ run.began[:4] }}.db"]'
    assert opened(None, own, run=RunTimes("2025-01-02T03:04:05Z"))[0].files == (Path("out/shop-2025.db"),)
    assert opened(["{{ x }}.db"], own)[0].files == (Path("{{ x }}.db"),)
    assert opened()[0].files == (Path("records.json"), Path("records.pages.json"))


def test_two_datasets_may_share_a_database(opened):
    assert len(opened([{"path": "x.db", "dataset": name} for name in ("records", "pages")])) == 2


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["x.docx"], r"x\.docx.*\.csv"),
        ([""], "empty"),
        (["mysql://me:hunter2@127.0.0.1/x"], "mysql://"),
        ([{"adapter": "avro"}], 'no adapter named "avro"'),
        ([{"adapter": "csv"}], 'needs "path"'),
        ([{"path": "x.csv", "formula": "keep"}], 'no option "formula".*formulas'),
        ([{"path": "x.csv", "formulas": "yes"}], "escape or keep"),
        ([{"path": "x.csv", "dataset": "page"}], "records, pages"),
        (["x.csv", "./x.csv"], "Two outputs"),
        (["x.csv", "x.pages.csv"], "Two outputs"),
        (["x.db", {"path": "x.db", "dataset": "pages"}], "Two outputs"),
        (["-", "-"], "Two outputs"),
        (["in.csv"], "overwrite"),
        (["spider.json"], "overwrite"),
        ([{"adapter": "streamer", "url": "hunter2"}], "http://"),
        ([{"adapter": "streamer", "url": "http://127.0.0.1", "headers": {"A": "hunter2\nB: 1"}}], "one line"),
        ([{"adapter": "elasticsearch", "url": "http://127.0.0.1", "index": "Books"}], "lower-case"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(opened, tmp_path, entries, message):
    with pytest.raises(UsageError, match=message) as raised:
        opened(entries)
    assert "hunter2" not in str(raised.value)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
