"""The example spiders that read documents, through the real command."""

import csv
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from project import Project

from collector.demo.documents import STORIES
from collector.demo.server import DemoSite

SPIDERS = Path(__file__).parents[2] / "spiders"


@pytest.fixture
def run(tmp_path):
    """Gives the rows that a spider wrote, without `source_url`."""

    def rows(name, output):
        settings = [] if name == "saved" else ["--var", f"base={demo.url}", "--set", "http.rate=0"]
        project = Project(tmp_path, demo)
        project.run("run", str(SPIDERS / f"{name}.yaml"), *settings)
        assert project.json(f"runs/{name}/report.json")["warnings"] == []
        if output.endswith(".xlsx"):
            return [list(row[:-1]) for row in openpyxl.load_workbook(tmp_path / output).active.values]
        lines = (tmp_path / output).read_text(encoding="utf-8").splitlines()
        return (
            [row[:-1] for row in csv.reader(lines)]
            if output.endswith(".csv")
            else list(map(json.loads, lines))
        )

    with DemoSite() as demo:
        yield rows


def test_minutes(run):
    assert run("minutes", "decisions.csv") == [
        ["\ufeffmonth", "item", "decision"],
        ["March", "1", "the new glasshouse was approved."],
        ["March", "2", "the café will open on Sundays."],
        ["April", "1", "peat will no longer be sold."],
    ]


def test_workbook(run):
    header, *rows = run("workbook", "stock.xlsx")
    assert header == ["Bin", "Plant", "Units", "Price", "Counted"]
    assert rows[0] == ["004", "Silver Birch", 12, 34, datetime(2026, 3, 1)]
    assert (sum(row[2] for row in rows), min(row[2] for row in rows) > 0) == (668, True)


def test_archive(run):
    rows = run("archive", "sales.csv")
    assert list(map(" ".join, rows)) == [
        "year month sold",
        "2024 1 310",
        "2024 2 295",
        "2025 1 342",
        "2025 2 328",
    ]


def test_names(run):
    rows = run("names", "order.xlsx")
    assert rows == [["Plant", "Wanted", "price"], ["Silver Birch", 2, 34], ["English Lavender", 12, 7.5]]


def test_saved(run):
    assert run("saved", "saved.csv")[1:] == [
        ["birch.html", "Silver Birch", "32.0"],
        ["rowan.html", "Rowan", "28.5"],
    ]


def test_news(run):
    for record, story in zip(run("news", "news.jsonl"), STORIES.values(), strict=True):
        assert (record["title"], record["author"], record["date"]) == story[:3]
        assert record["text"].endswith("\n".join(story.paragraphs))
