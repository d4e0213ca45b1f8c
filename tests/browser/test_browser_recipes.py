"""The cookbook's browser spiders, against the demo site."""

import csv
from pathlib import Path

import pytest
from project import Project

from collector.demo.server import DemoSite

SPIDERS = Path(__file__).parents[2] / "spiders"


@pytest.mark.parametrize(
    ("name", "output", "word"), [("load-more", "finder.csv", "e"), ("scroll", "gallery.csv", "")]
)
def test_every_plant_is_read(tmp_path, name, output, word):
    with DemoSite() as demo:
        project = Project(tmp_path, demo)
        project.run("run", str(SPIDERS / f"{name}.yaml"), "--var", f"base={demo.url}", "--set", "http.rate=0")
    with (tmp_path / output).open(encoding="utf-8") as file:
        names = [row["name"] for row in csv.DictReader(file)]
    assert names == [plant.name for plant in demo.shop.plants if word in plant.name.lower()]
    assert len(names) > 10
    assert project.json(f"runs/{name}/report.json")["warnings"] == []
