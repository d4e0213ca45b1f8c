"""The built wheel holds all that the command needs, under one top-level name."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from catalogue import SPIDER, stock

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "collector": "collector",
    **{name: f"collector/{name}" for name in ("adapters", "schemas", "spiders")},
}


def test_the_wheel_is_whole_and_runs_outside_the_checkout(project, site, tmp_path_factory):
    source, installed = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for folder in PACKAGES:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    wanted = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in PACKAGES.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
        wheel.extractall(installed)
    expected = stock(site, 1)
    project.spider(SPIDER)
    project.run(env={"PYTHONPATH": str(installed)})
    assert project.records() == expected
