"""The cookbook's recipes for saving files and for a large CSV."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

from project import Project

from collector.demo.documents import MINUTES
from collector.demo.server import DemoSite

SPIDERS = Path(__file__).parents[2] / "spiders"


def run(project, name):
    project.run("run", str(SPIDERS / name), "--var", f"base={project.site.url}", "--set", "http.rate=0")


def test_save_minutes(tmp_path):
    with DemoSite() as demo:
        run(Project(tmp_path, demo), "save-minutes.yaml")
    rows = list(csv.DictReader((tmp_path / "minutes.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["month"], row["file"]) for row in rows] == [
        (name, f"minutes/{name}.pdf") for name in MINUTES
    ]
    assert all((tmp_path / row["file"]).read_bytes().startswith(b"%PDF-") for row in rows)


def test_large_csv(project, site):
    rows = (f'Firm {n},"£{n:,}.00",{"x" * 100}\n' for n in range(10_500))
    site.pages["/payments.csv"] = "Supplier,Amount,Note\n" + "".join(rows)
    run(project, "large-csv.yaml")
    with closing(sqlite3.connect(project.folder / "payments.db")) as database:
        assert database.execute("SELECT count(*), min(amount) FROM records").fetchone() == (500, 10_000)
