"""`python -m collector.demo.tour`: crawl the demo shop with the real command, and show what it wrote."""

import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table

from collector.demo.server import DemoSite
from collector.text import counted

FOLDER = Path("demo-output")
SPIDER = "shop.yaml"
CSV_LINES = 6
QUERY = (
    "SELECT kind, count(*) AS plants, min(price) AS cheapest, sum(stock) AS stock FROM records GROUP BY kind"
)


def crawl(console: Console) -> int:
    text = files("collector.spiders").joinpath(SPIDER).read_text(encoding="utf-8")
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / SPIDER).write_text(text, encoding="utf-8")
    console.rule(f"The spider: spiders/{SPIDER}", align="left")
    console.print(Syntax(text, "yaml", theme="ansi_dark", background_color="default", word_wrap=True))
    with DemoSite() as site:
        # The port differs each time, so a tour that was interrupted cannot be resumed.
        command = ["collector", "run", SPIDER, "--var", f"base={site.url}", "--restart"]
        console.rule(f"The crawl, in {FOLDER}/", align="left")
        console.print(f"$ {shlex.join(command)}", soft_wrap=True)
        return subprocess.run([sys.executable, "-m", *command], cwd=FOLDER, check=False).returncode


def show_csv(console: Console, path: Path) -> None:
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    console.rule(f"The CSV file: {path}", align="left")
    console.print(*lines[:CSV_LINES], sep="\n", soft_wrap=True)
    console.print(f"… and {counted(len(lines) - CSV_LINES, 'more line')}\n")


def show_database(console: Console, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        result = database.execute(QUERY)
        table = Table(*(column[0] for column in result.description))
        for row in result:
            table.add_row(*map(str, row))
    console.rule(f"The database: {path}", align="left")
    console.print(QUERY, table, sep="\n")


def main() -> int:
    console = Console(markup=False, highlight=False)
    if status := crawl(console):
        return status
    console.print()
    show_csv(console, FOLDER / "shop.csv")
    show_database(console, FOLDER / "shop.db")
    console.print(
        f"\nOpen {FOLDER}/runs/shop/report.html for the report. Next: docs/tutorial.md.", soft_wrap=True
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
