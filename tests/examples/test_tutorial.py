"""Follows the tutorial and the README: a YAML block becomes the spider, and a console block is typed."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml
from ports import free_port
from project import COMMAND

ROOT = Path(__file__).parents[2]


class Reader:
    def __init__(self, folder, port):
        self.folder = folder
        self.port = port
        self.server = ExitStack()
        self.status = 0
        self.has_edited = False

    def edit(self, text):
        spider = self.folder / "plants.yaml"
        if spider.exists() and not self.has_edited:
            assert yaml.safe_load(spider.read_text(encoding="utf-8")) == yaml.safe_load(text)
        self.has_edited = True
        spider.write_text(text, encoding="utf-8")

    def type(self, line):
        if line == "echo $?":
            status, self.status = self.status, 0
            return str(status)
        assert self.status == 0, f"The command before `{line}` failed, and the tutorial does not say so."
        program, *arguments = shlex.split(line)
        if program == "head":
            return subprocess.check_output([program, *arguments], cwd=self.folder, encoding="utf-8")
        return self.serve(arguments) if program == "python" else self.run(arguments)

    def follow(self, page):
        text = (ROOT / page).read_text(encoding="utf-8").replace(":8765", f":{self.port}")
        for kind, block in re.findall(r"```(yaml|console)\n(.*?)```", text, re.DOTALL):
            if kind == "yaml":
                self.edit(block)
                continue
            for line, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                output = self.type(line)
                assert shows(output, expected), f"$ {line}\n{output}"
        assert self.status == 0

    def run(self, arguments):
        both = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        result = subprocess.run(
            [*COMMAND, *arguments], cwd=self.folder, encoding="utf-8", timeout=120, **both
        )
        self.status = result.returncode
        return result.stdout

    def serve(self, arguments):
        self.server.close()
        command = [sys.executable, *arguments, "--port", self.port]
        process = self.server.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.server.callback(process.kill)
        return process.stdout.readline()


def shows(output, expected):
    """Whether the pieces between the ellipses come in order, however they are spaced."""
    pieces = (re.escape(" ".join(piece.split())) for piece in expected.split("…"))
    return re.search(".*".join(pieces), " ".join(output.split()))


def test_the_tutorial_goes_as_it_says(tmp_path):
    reader = Reader(tmp_path, str(free_port()))
    with reader.server:
        reader.follow("docs/tutorial.md")
    assert "Rowan,26.5,," in (tmp_path / "plants.csv").read_text(encoding="utf-8")
    assert "Christmas Rose" in (tmp_path / "last-week.json").read_text(encoding="utf-8")


def test_the_readme_goes_as_it_says(tmp_path):
    reader = Reader(tmp_path, str(free_port()))
    with reader.server:
        reader.type("python -m collector.demo")
        reader.follow("README.md")
    assert len((tmp_path / "plants.csv").read_text(encoding="utf-8").splitlines()) == 25
