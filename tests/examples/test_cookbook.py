"""Each example spider against the demo site, through the real command."""

import csv
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from project import Project
from served import Served

from collector.demo.catalogue import redesigned, restocked
from collector.demo.server import DemoSite

ROOT = Path(__file__).parents[2]
RECIPES = [
    "shop",
    "api",
    "table",
    "sitemap",
    "search",
    "lookup",
    "related",
    "members",
    "register",
    "minutes",
    "workbook",
    "archive",
    "names",
    "saved",
    "news",
    "save-minutes",
    "large-csv",
    "load-more",
    "scroll",
    "feed",
    "changed",
    "watch",
    "alerts",
    "daily",
]


@pytest.fixture
def project(tmp_path):
    with DemoSite() as demo:
        yield Project(tmp_path, demo)


def run(project, name):
    spider = str(ROOT / "spiders" / f"{name}.yaml")
    project.run("run", spider, "--var", f"base={project.site.url}", "--set", "http.rate=0")
    report = project.json(f"runs/{name}/report.json")
    assert report["warnings"] == []
    return report


def lines(project, name):
    return (project.folder / name).read_text(encoding="utf-8-sig").replace(project.site.url, "").splitlines()


def test_shop(project):
    run(project, "shop")
    rows = list(csv.DictReader(lines(project, "shop.csv")))
    assert [(row["sku"], row["name"], float(row["price"]), int(row["stock"])) for row in rows] == [
        (plant.sku, plant.name, float(plant.price), plant.stock) for plant in project.site.shop.plants
    ]
    with closing(sqlite3.connect(project.folder / "shop.db")) as database:
        assert database.execute("SELECT count(*), sum(stock) FROM records").fetchone() == (24, 668)


def test_api(project):
    assert run(project, "api")["stats"]["pagination_ended"] == {"no_cursor": 1}
    written = lines(project, "plants.jsonl")
    assert len(written) == 24
    assert json.loads(written[18]) == {
        "sku": "P-119",
        "name": "Christmas Rose",
        "price": 11.5,
        "in_stock": False,
        "source_url": "/api/plants?after=P-110",
    }


def test_table(project):
    run(project, "table")
    assert lines(project, "delivery.csv") == [
        "region,zone,parcel,standard,express,source_url",
        "Mainland,South,Pots,3.95,7.5,/delivery",
        "Mainland,South,Trees,12.0,19.0,/delivery",
        "Mainland,North,Pots,4.95,8.5,/delivery",
        "Mainland,North,Trees,15.0,24.0,/delivery",
        "Offshore,Islands,Pots,11.0,11.0,/delivery",
    ]


def test_changed(project):
    assert run(project, "changed")["stats"]["requested_pages"] == 24
    assert run(project, "changed")["stats"]["requested_pages"] == 4
    assert len(lines(project, "plants.csv")) == 25


def test_sitemap(project):
    run(project, "sitemap")
    assert lines(project, "updated.csv") == [
        "updated,name,botanical,height_cm,source_url",
        "2026-03-21,Wild Cherry,Prunus avium,1800,/shop/wild-cherry",
        "2026-03-22,Honeysuckle,Lonicera periclymenum,600,/shop/honeysuckle",
        "2026-03-23,Sea Holly,Eryngium maritimum,50,/shop/sea-holly",
        "2026-03-24,Fennel,Foeniculum vulgare,180,/shop/fennel",
    ]


def test_search(project):
    run(project, "search")
    assert lines(project, "found.csv") == [
        "word,name,price,source_url",
        "rose,Rosemary,4.95,/search/results",
        "rose,Dog Rose,9.0,/search/results",
        "rose,Guelder Rose,12.75,/search/results",
        "rose,Christmas Rose,11.5,/search/results",
        "holly,Sea Holly,6.8,/search/results",
    ]


def test_lookup(project):
    run(project, "lookup")
    assert lines(project, "quote.csv") == [
        "sku,quantity,bed,name,price,cost,source_url",
        "P-102,6,Front border,English Lavender,7.5,45.0,/api/plants/P-102",
        "P-109,1,Lawn,Rowan,31.0,31.0,/api/plants/P-109",
        "P-999,2,Pond,,,,/api/plants/P-999",
        "P-108,12,Path,Thyme,3.5,42.0,/api/plants/P-108",
    ]


def test_related(project):
    run(project, "related")
    with closing(sqlite3.connect(project.folder / "related.db")) as database:
        joined = database.execute(
            "SELECT name, kind, stock FROM plants JOIN facts ON plant = name"
        ).fetchall()
    assert joined[0] == ("Silver Birch", "Tree", 12)
    assert joined == [
        (plant.name, plant.kind, plant.stock) for plant in project.site.shop.plants[: len(joined)]
    ]


def test_feed(project):
    run(project, "feed")
    project.site.shop = restocked()
    run(project, "feed")
    records = project.records("arrivals.json")
    assert [record["title"] for record in records] == ["Fennel", "Sea Holly", "Honeysuckle", "Bay"]
    assert records[2] == {
        "id": "P-122",
        "title": "Honeysuckle",
        "link": f"{project.site.url}/shop/honeysuckle",
        "published": "2026-03-22T09:00:00+00:00",
    }


def test_watching_and_mending(project):
    watch = [str(ROOT / "spiders/watch.yaml"), "--var", f"base={project.site.url}", "--set", "http.rate=0"]
    run(project, "watch")
    project.site.shop = restocked()
    assert project.run("run", *watch, "--quiet").stderr == ""
    project.run("diff", *watch, "--exit-code", "-o", "changes.csv", exits=1)
    cookbook = (ROOT / "docs/cookbook.md").read_text(encoding="utf-8").replace("http://127.0.0.1:8765", "")
    assert "```text\n" + "\n".join(lines(project, "changes.csv")) + "\n```" in cookbook
    prices = lines(project, "prices.csv")
    project.site.shop = redesigned()
    assert "was withheld" in project.run("run", *watch, "--quiet", exits=1).stderr
    project.site.shop = restocked()  # the mended selector would find nothing on a page fetched now
    project.run("run", *watch, "--reuse", "--set", "fields.price.css=.price-now")
    assert project.json("runs/watch/report.json")["outputs"] == ["prices.csv"]
    assert lines(project, "prices.csv") == prices


def test_daily(project):
    folder = project.folder / "served"
    folder.mkdir()
    for name in ("daily.yaml", "watch.yaml"):
        shutil.copy(ROOT / "spiders" / name, folder)
    with Served(folder) as server:
        assert server.get("/api/spiders")[0]["next_run"].endswith(":30:00Z")
        report = server.run("daily", vars={"base": project.site.url})
    assert len(lines(project, f"served/prices/{report['began'][:10]}.csv")) == 25


def test_the_cookbook_shows_each_spider_as_it_is():
    blocks = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/cookbook.md").read_text(encoding="utf-8"), re.DOTALL
    )
    assert blocks == [(ROOT / "spiders" / f"{name}.yaml").read_text(encoding="utf-8") for name in RECIPES]


def test_the_tour_shows_the_csv_and_the_database(tmp_path):
    command = [sys.executable, "-m", "collector.demo.tour"]
    env = {**os.environ, "COLUMNS": "100"}
    result = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", timeout=120
    )
    assert result.returncode == 0, result.stderr
    assert "P-101,Silver Birch,Tree,34.0,12," in result.stdout
    assert re.search(r"Herb\W+6\W+2.95\W+302", result.stdout)
    assert (tmp_path / "demo-output/runs/shop/report.html").exists()
