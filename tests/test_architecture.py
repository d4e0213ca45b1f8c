"""Imports follow the table in docs/architecture.md, and a class can be found by its name."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
DOC = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
FOLDERS = re.findall(r"^\| `(?:collector/)?(\w+)/` \|", DOC, re.MULTILINE)
ENTRY_POINTS = ["api", "__init__", "__main__"]
FILES = sorted([*ROOT.glob("collector/**/*.py"), *ROOT.glob("adapters/*.py")])


def part_of(path):
    """The folder, or the top-level module, that a file belongs to."""
    return path.relative_to(ROOT).as_posix().removeprefix("collector/").split("/")[0].removesuffix(".py")


def nodes_in(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported_parts(path):
    for node in nodes_in(path):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (prefix + alias.name for alias in node.names)
            yield from (name.split(".")[1] for name in names if name.startswith("collector."))


def layer(part):
    """Top-level modules are shared by all, so they come before every folder."""
    if part in ENTRY_POINTS:
        return len(FOLDERS)
    return FOLDERS.index(part) if part in FOLDERS else -1


def test_the_table_names_every_folder():
    folders = {part_of(path) for path in FILES if path.parent != ROOT / "collector"}
    assert sorted(FOLDERS) == sorted(folders)


def test_imports_point_one_way():
    wrong = [
        f"{path.relative_to(ROOT)} imports {part}"
        for path in FILES
        for part in imported_parts(path)
        if layer(part) > layer(part_of(path))
    ]
    assert wrong == []


def test_no_two_classes_have_one_name():
    files_by_name = defaultdict(list)
    for path in FILES:
        for node in nodes_in(path):
            if isinstance(node, ast.ClassDef):
                files_by_name[node.name].append(str(path.relative_to(ROOT)))
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}
