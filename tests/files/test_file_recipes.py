"""The cookbook's recipes for saving files and for a large CSV."""

import sqlite3
from contextlib import closing
from pathlib import Path

SPIDERS = Path(__file__).parents[2] / "spiders"


def run(project, name):
    project.run("run", str(SPIDERS / name), "--var", f"base={project.site.url}", "--set", "http.rate=0")


def test_save_minutes(project, site):
    meeting = "<div class=meeting><h2>{}</h2><time>4 March 2026</time>{}</div>"
    site.pages["/meetings"] = meeting.format("Parks/Trees", "<a href=1.pdf>PDF</a>") + meeting.format(
        "Roads", ""
    )
    site.pages["/1.pdf"] = "%PDF-1.4"
    run(project, "save-minutes.yaml")
    assert (project.folder / "minutes/Parks_Trees/2026-03-04.pdf").read_text() == "%PDF-1.4"
    assert (project.folder / "minutes.csv").read_text(encoding="utf-8-sig").splitlines()[1:] == [
        f"Parks/Trees,2026-03-04,minutes/Parks_Trees/2026-03-04.pdf,{site.url}/meetings",
        f"Roads,2026-03-04,,{site.url}/meetings",
    ]


def test_large_csv(project, site):
    rows = (f'Firm {n},"£{n:,}.00",{"x" * 100}\n' for n in range(10_500))
    site.pages["/payments.csv"] = "Supplier,Amount,Note\n" + "".join(rows)
    run(project, "large-csv.yaml")
    with closing(sqlite3.connect(project.folder / "payments.db")) as database:
        assert database.execute("SELECT count(*), min(amount) FROM records").fetchone() == (500, 10_000)
