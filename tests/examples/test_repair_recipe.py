import shutil
from pathlib import Path

from project import Project

from collector.demo.catalogue import redesigned
from collector.demo.server import DemoSite

ROOT = Path(__file__).parents[2]


def test_the_cookbook_shows_what_repair_proposes(tmp_path):
    shutil.copy(ROOT / "spiders/watch.yaml", tmp_path)
    with DemoSite() as demo:
        project = Project(tmp_path, demo)
        spider = ["watch.yaml", f"--var=base={demo.url}", "--set=http.rate=0"]
        project.run("run", *spider)
        demo.shop = redesigned()
        project.run("run", *spider, exits=1)
        shown = project.run("repair", *spider, exits=1)
        changed = [line for line in shown.stdout.splitlines() if line.startswith(("- ", "+ "))]
        said = "\n".join([*changed, shown.stderr.splitlines()[1]])
        assert f"```text\n{said}\n```" in (ROOT / "docs/cookbook.md").read_text(encoding="utf-8")
        project.run("repair", *spider, "--write")
        project.run("run", *spider)
    assert project.json("runs/watch/report.json")["fields"]["records"]["price"] == 1
