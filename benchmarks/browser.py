"""collector beside scrapy-playwright on pages that a script draws, and its memory over many. Linux only."""

import argparse
import ctypes
import json
import os
import re
import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.peers import CRAWLERS, SCRAPY
from benchmarks.processes import COLLECTOR, ENVIRONMENT, machine, scratch_folder, verdict
from collector.fetch.browser.chromium import find_browser

ROWS = 20
SPEED_TARGET, GROWTH_TARGET = 1.5, 1.15
SAMPLE_INTERVAL = 1.0
SET_CHILD_SUBREAPER = 36
PAGE = "<!doctype html><link rel=stylesheet href=/app.css><ul id=l></ul><script src=/app.js></script>"
SCRIPT = """fetch('/api' + location.pathname).then(answer => answer.json()).then(rows => {
    l.innerHTML = rows.map(row => `<li class=card><b>${row.name}</b> <i>${row.price}</i>`).join('') });
""" + "".join(f"function unused{n}(a) {{ return a.map(b => b * {n}) }}\n" for n in range(2000))
SPIDER = """
seeds: {url: "%s/page/{{ n }}", for: {n: {from: 1, to: %d}}}
browser: {wait_for: .card}
each: .card
fields: {name: b, price: i}
http: {rate: 0, concurrency: 4, per_host: 4}
"""
# The peer's browser fetches for itself, so it may reach the site and nothing else.
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def rows_of(page: int) -> list[dict[str, str]]:
    return [{"name": f"Item {page}-{n}", "price": f"{n}.50"} for n in range(ROWS)]


class ScriptedShop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    pages_served = 0

    def do_GET(self) -> None:
        kind, text = {
            "/app.js": ("text/javascript", SCRIPT),
            "/app.css": ("text/css", "li {margin: 1em}"),
        }.get(self.path, ("text/plain", ""))
        if self.path.startswith("/api/"):
            kind, text = "application/json", json.dumps(rows_of(int(self.path.rpartition("/")[2])))
            ScriptedShop.pages_served += 1
        elif self.path.startswith("/page/"):
            kind, text = "text/html", PAGE
        self.send_response(200 if text else 404)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Cache-Control", "max-age=3600")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Nothing is logged."""


class Crawl(NamedTuple):
    seconds: float
    cpu: float
    memory: list[tuple[int, float]]  # pages served so far, and MB in all processes

    @property
    def peak(self) -> float:
        return max(size for _, size in self.memory)


def crawl(name: str, url: str, pages: int, python: str) -> Crawl:
    ScriptedShop.pages_served = 0
    options = {"executable_path": find_browser(), "args": LOOPBACK_ONLY}
    with scratch_folder() as folder, (folder / "log").open("wb") as log:
        (folder / "shop.yaml").write_text(SPIDER % (url, pages))
        command = [*COLLECTOR, "run", "shop.yaml"]
        if name != "collector":
            command = [python, "-m", "scrapy", "runspider", str(CRAWLERS / "scrapy_scripted.py")]
            command += ["-a", f"url={url}", "-a", f"pages={pages}", *(f"--set={item}" for item in SCRAPY)]
        environment = ENVIRONMENT | {"LAUNCH_OPTIONS": json.dumps(options)}
        cpu, began, memory = _children_cpu(), time.perf_counter(), []
        process = subprocess.Popen([*command, "-o", "rows.jsonl"], cwd=folder, env=environment, stderr=log)
        while process.returncode is None:
            memory.append((ScriptedShop.pages_served, _memory_below(os.getpid())))
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_INTERVAL)
        seconds = time.perf_counter() - began
        with suppress(ChildProcessError):
            while os.wait():  # the browser's processes, whose CPU time counts too
                pass
        if process.returncode:
            raise SystemExit(f"{name} failed:\n{(folder / 'log').read_text()[-3000:]}")
        found = sorted(json.loads(line)["name"] for line in (folder / "rows.jsonl").read_text().splitlines())
        if found != sorted(row["name"] for page in range(1, pages + 1) for row in rows_of(page)):
            raise SystemExit(f"{name} wrote {len(found):,} rows, which are not the site's {pages * ROWS:,}.")
    return Crawl(seconds, _children_cpu() - cpu, memory)


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _memory_below(pid: int) -> float:
    """Proportional set size, since a browser's processes share most of theirs."""
    total = 0.0
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                with suppress(OSError):
                    found = re.search(r"^Pss:\s*(\d+)", Path(f"/proc/{child}/smaps_rollup").read_text(), re.M)
                    total += (int(found[1]) / 1024 if found else 0) + _memory_below(int(child))
    return total


def compare(url: str, pages: int, rounds: int, python: str) -> None:
    names = ("collector", "scrapy-playwright")
    results = [[crawl(name, url, pages, python) for name in names] for _ in range(rounds)]
    for name, crawls in zip(names, zip(*results, strict=True), strict=True):
        seconds, cpu, peak = (
            median(getattr(one, key) for one in crawls) for key in ("seconds", "cpu", "peak")
        )
        speed, cost = pages / seconds, 1000 * cpu / pages
        print(f"{name}: {speed:.1f} pages a second, {cost:.0f} ms of CPU a page, {peak:.0f} MB")
    speed = median(peer.seconds / own.seconds for own, peer in results)
    memory = median(own.peak / peer.peak for own, peer in results)
    print(f"{speed:.2f} times its speed ({verdict(speed >= SPEED_TARGET)})")
    print(f"{memory:.2f} times its memory ({verdict(memory <= 1)})")


def watch_memory(url: str, pages: int) -> None:
    samples = crawl("collector", url, pages, sys.executable).memory
    quarters = [
        max((size for done, size in samples if done * 4 // (pages + 1) == n), default=0) for n in range(4)
    ]
    print(
        f"Peak memory in each quarter of {pages:,} pages: {', '.join(f'{size:.0f}' for size in quarters)} MB"
    )
    growth = quarters[3] / quarters[0]
    print(f"The last is {growth:.2f} times the first ({verdict(growth <= GROWTH_TARGET)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["speed", "memory"])
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--memory-pages", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default=sys.executable, help="the one that has scrapy-playwright")
    arguments = parser.parse_args()
    ctypes.CDLL(None).prctl(
        SET_CHILD_SUBREAPER, 1
    )  # so that a process whose parent has ended is still counted
    print(machine())
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedShop) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        if arguments.only != "memory":
            compare(url, arguments.pages, arguments.rounds, arguments.python)
        if arguments.only != "speed":
            watch_memory(url, arguments.memory_pages)


if __name__ == "__main__":
    main()
