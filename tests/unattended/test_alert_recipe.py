import json
from pathlib import Path

from project import Project

from collector.demo.catalogue import restocked
from collector.demo.server import DemoSite

ROOT = Path(__file__).parents[2]


def test_the_cookbook_shows_the_notice_that_is_sent(tmp_path, site):
    site.pages["/"] = "ok"
    with DemoSite() as demo:
        command = ["run", str(ROOT / "spiders/alerts.yaml"), f"--var=base={demo.url}", "--set=http.rate=0"]
        Project(tmp_path, demo).run(*command, env={"HOOK": site.url})
        demo.shop = restocked()
        Project(tmp_path, demo).run(*command, env={"HOOK": site.url})
    (text,) = (json.loads(seen.body)["text"] for seen in site.log)
    assert f"```text\n{text}\n```" in (ROOT / "docs/cookbook.md").read_text(encoding="utf-8")
