"""collector beside Scrapy and Crawlee on a generated shop: speed, start-up, and what a SIGKILL costs."""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import shop
from benchmarks.nginx import Nginx, serve
from benchmarks.processes import COLLECTOR, Measured, machine, measure, scratch_folder, verdict

CRAWLERS = Path(__file__).parent / "crawlers"
NAMES = ("collector", "scrapy", "scrapy-tuned", "crawlee")
PARTS = ("speed", "kill", "check")
SPEED_TARGETS = {"scrapy": 8, "scrapy-tuned": 5.5, "crawlee": 4.5}
CHECK_ROUNDS = 7
# Beyond its defaults: 16 requests at a time, no log line for each page, and no ports opened.
SCRAPY = (
    "CONCURRENT_REQUESTS_PER_DOMAIN=16",
    "LOG_LEVEL=INFO",
    "TELNETCONSOLE_ENABLED=0",
    "REMOTE_CONTROL_ENABLED=0",
)
TUNED = ("CONCURRENT_ITEMS=1", "TWISTED_REACTOR=twisted.internet.epollreactor.EPollReactor")

Command = list[str | Path]


@dataclass(frozen=True)
class Comparison:
    folder: Path
    python: str  # the one that has the peers
    names: list[str]
    items: int

    def command(self, name: str, url: str, *, durable: bool) -> Command:
        """Each writes records.jsonl. With `durable`, a peer keeps its state on disk as collector does."""
        if name == "collector":
            return [*COLLECTOR, "run", self.spider(url), "-o", "records.jsonl"]
        if name == "crawlee":
            return [self.python, CRAWLERS / "crawlee_shop.py", url, "disk" if durable else "memory"]
        settings = [*SCRAPY, *(TUNED if name == "scrapy-tuned" else ()), *(["JOBDIR=job"] if durable else [])]
        spider: Command = [CRAWLERS / "scrapy_shop.py", "-a", f"url={url}", "-o", "records.jsonl"]
        return [self.python, "-m", "scrapy", "runspider", *spider, *(f"--set={item}" for item in settings)]

    def spider(self, url: str) -> Path:
        path = self.folder / "shop.yaml"
        path.write_text(shop.SPIDER.format(url=url))
        return path

    def empty_folder(self) -> Path:
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        return self.folder / "run"

    def audit(self, folder: Path) -> Counter[str]:
        """How the records written differ from the shop's items."""
        wanted = {tuple(shop.record(number).values()) for number in range(self.items)}
        found = Counter(map(_values, (folder / "records.jsonl").read_bytes().splitlines()))
        return Counter(
            rows=found.total(),
            lost=len(wanted - found.keys()),
            doubled=sum(count - 1 for values, count in found.items() if values in wanted),
            damaged=sum(count for values, count in found.items() if values not in wanted),
        )


def _values(line: bytes) -> tuple[str, ...]:
    try:
        record = json.loads(line)
    except ValueError:
        return ()
    return tuple(record.get(field) for field in shop.FIELDS)


def compare_speed(comparison: Comparison, rounds: int) -> None:
    pages = shop.pages_for(comparison.items)
    print(f"\nSpeed: {pages:,} pages, whole processes in turn, median of {rounds}")
    runs: dict[str, list[Measured]] = {name: [] for name in comparison.names}
    with serve(comparison.folder / "site") as server:
        for _ in range(rounds):
            for name in comparison.names:
                folder = comparison.empty_folder()
                runs[name].append(measure(comparison.command(name, server.url, durable=False), folder))
                print(f"  {name}: {runs[name][-1]}", file=sys.stderr)
                if (audit := comparison.audit(folder)) != Counter(rows=comparison.items):
                    raise SystemExit(f"{name} did not write the shop's records: {dict(audit)}")
    print(f"{'':14}{'seconds':>9}{'pages/s':>9}{'CPU s':>8}{'all MB':>8}  collector is faster by")
    for name, measured in runs.items():
        seconds, cpu = median(run.seconds for run in measured), median(run.cpu for run in measured)
        line = f"{name:14}{seconds:9.2f}{pages / seconds:9,.0f}{cpu:8.2f}"
        line += f"{median(sum(run.peaks) for run in measured):8.0f}"
        if name in SPEED_TARGETS and "collector" in runs:
            ratio = median(
                peer.seconds / own.seconds for peer, own in zip(measured, runs["collector"], strict=True)
            )
            line += f"  {ratio:.2f}x (target {SPEED_TARGETS[name]}x: {verdict(ratio >= SPEED_TARGETS[name])})"
        print(line)
    print("All wrote the same records.")


def compare_kills(comparison: Comparison, kills: int) -> None:
    print(
        f"\nSIGKILL and restart: {comparison.items:,} items, state on disk, up to {kills} kills evenly spread"
    )
    columns = ("kills", "rows", "lost", "doubled", "damaged", "fetched")
    print(f"{'':14}" + "".join(f"{column:>9}" for column in columns))
    with serve(comparison.folder / "site", log=True) as server:
        for name in comparison.names:
            outcome = _kill_and_restart(comparison, server, name, kills)
            print(f"{name:14}" + "".join(f"{outcome[column]:9,}" for column in columns))


def _kill_and_restart(comparison: Comparison, server: Nginx, name: str, kills: int) -> Counter[str]:
    """A crawler that ends by itself, thinking that it is done, is not started again."""
    folder, command = comparison.empty_folder(), comparison.command(name, server.url, durable=True)
    stats: Counter[str] = Counter()

    def is_time() -> bool:
        stats["fetched"] += len(server.new_requests("/item/"))
        return stats["kills"] < kills and stats["fetched"] >= comparison.items * (stats["kills"] + 1) / (
            kills + 1
        )

    while measure(command, folder, kill_when=is_time).killed:
        stats["kills"] += 1
    stats["fetched"] += len(server.new_requests("/item/"))
    return stats + comparison.audit(folder)


def compare_start(comparison: Comparison) -> None:
    check: Command = [*COLLECTOR, "check", comparison.spider("http://127.0.0.1")]
    version = [comparison.python, "-m", "scrapy", "version"]
    times = [[measure(c, comparison.folder).seconds for c in (check, version)] for _ in range(CHECK_ROUNDS)]
    own, peer = map(median, zip(*times, strict=True))
    print(f"\nStart-up, median of {CHECK_ROUNDS}: collector check {own:.3f} s, scrapy version {peer:.3f} s")
    print(f"That is {own / peer:.2f} of its time (target 0.5: {verdict(own / peer <= 0.5)})")


def _versions(python: str, packages: list[str]) -> str:
    code = (
        "import sys, importlib.metadata as m; print(*(f'{p} {m.version(p)}' for p in sys.argv[1:]), sep=', ')"
    )
    found = subprocess.run([python, "-c", code, *packages], capture_output=True, text=True)
    if found.returncode:
        raise SystemExit(f"{python} lacks the peers. Run pip install -e '.[bench]', or pass --peers-python.")
    return found.stdout.strip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=3)
    parser.add_argument(
        "--only", nargs="+", action="extend", choices=NAMES + PARTS, help="crawlers, parts or both"
    )
    parser.add_argument(
        "--peers-python", default=sys.executable, help="the Python that has Scrapy and Crawlee"
    )
    options = parser.parse_args()
    names = [name for name in NAMES if name in (options.only or ())] or list(NAMES)
    parts = [part for part in PARTS if part in (options.only or ())] or list(PARTS)
    python = str(
        Path(shutil.which(options.peers_python) or parser.error("no such --peers-python")).absolute()
    )
    print(machine())
    if peers := sorted({name.partition("-")[0] for name in names} - {"collector"}):
        print(_versions(python, peers))
    with scratch_folder() as folder:
        shop.build(folder / "site", options.items)
        comparison = Comparison(folder, python, names, options.items)
        if "speed" in parts:
            compare_speed(comparison, options.rounds)
        if "kill" in parts:
            compare_kills(comparison, options.kills)
        if "check" in parts and {"collector", "scrapy"} <= set(names):
            compare_start(comparison)


if __name__ == "__main__":
    main()
