"""A scratch folder in which tests run the real command."""

import json
import os
import subprocess
import sys
import textwrap

COMMAND = [sys.executable, "-m", "collector"]


class Project:
    def __init__(self, folder, site):
        self.folder = folder
        self.site = site
        self.command = COMMAND

    def spider(self, text, name="spider.yaml"):
        """Write a spider. SITE stands for the site's URL, and it is fast unless it has its own `http`."""
        text = textwrap.dedent(text).replace("SITE", self.site.url)
        fast = "" if "\nhttp:" in text else "\nhttp: {rate: 0, backoff: 0.01}\n"
        (self.folder / name).write_text(text + fast, encoding="utf-8")
        return self.folder / name

    def patch(self, code):
        """Run this code in each later command, before it starts."""
        self.command = [sys.executable, "-c", f"{textwrap.dedent(code)}\nimport collector.__main__"]

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [*self.command, *(arguments or ("run", "spider.yaml"))],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
            **options,
        )

    def run(self, *arguments, exits=0, **options):
        """Run a command, by default `run spider.yaml`, and check its exit status."""
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        assert "Traceback" not in err, err
        assert process.returncode == exits, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def json(self, name):
        return json.loads((self.folder / name).read_text(encoding="utf-8"))

    def records(self, name="runs/spider/records.json"):
        """Without `source_url`."""
        return [{k: v for k, v in record.items() if k != "source_url"} for record in self.json(name)]

    @property
    def report(self):
        return self.json("runs/spider/report.json")

    @property
    def failures(self):
        """Each failed path, with its kind."""
        listed = self.json("runs/spider/failures.json")
        return {failure["url"].removeprefix(self.site.url): failure["kind"] for failure in listed}
