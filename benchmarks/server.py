"""How quickly `collector serve` answers with 100 spiders and a run of a million records, and its memory."""

import argparse
import json
import re
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx

from benchmarks import nginx
from benchmarks.processes import COLLECTOR, ENVIRONMENT, machine, scratch_folder, verdict

SPIDERS = 100
PER_PAGE = 1000
TARGET_MS = 200
TARGET_MB = 100
COLUMNS = 5  # with source_url
RUN = "/api/spiders/large/runs/1"


def write_folder(root: Path, folder: Path, url: str, records: int) -> None:
    for page in range(records // PER_PAGE):
        rows = (
            {"id": n, "name": f"Item {n * 7919 % records}", "price": n * 31 % 9973 / 100, "kind": f"k{n % 9}"}
            for n in range(page * PER_PAGE, (page + 1) * PER_PAGE)
        )
        (root / f"{page}.txt").write_text(json.dumps(list(rows)))
    seeds = {"url": f"{url}/{{{{ n }}}}.txt", "for": {"n": {"from": 0, "to": records // PER_PAGE - 1}}}
    large = {"seeds": seeds, "format": "json", "each": "@", "http": {"rate": 50}}
    (folder / "large.yaml").write_text(json.dumps(large))
    for n in range(SPIDERS - 1):
        small = {"seeds": f"{url}/any/{n}", "fields": {"title": "h1"}, "schedule": "0 0 29 2 *"}
        (folder / f"small-{n}.yaml").write_text(json.dumps(small))


def milliseconds(client: httpx.Client, path: str) -> float:
    began = time.perf_counter()
    client.get(path).raise_for_status()
    return (time.perf_counter() - began) * 1000


def show(name: str, times: list[float]) -> None:
    median, worst = statistics.median(times), max(times)
    print(f"{name}: median {median:.0f} ms, worst {worst:.0f} ms, {verdict(worst < TARGET_MS)}")


def memory(pid: int, kind: str) -> float:
    return int(re.findall(rf"{kind}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def wait_until(happened: Callable[[], object]) -> None:
    while True:
        with suppress(httpx.ConnectError):
            if happened():
                return
        time.sleep(0.2)


def measure_runs(client: httpx.Client, folder: Path) -> None:
    """One small spider runs, and the others get a copy of its state."""
    client.post("/api/spiders/small-0/runs").raise_for_status()
    wait_until(lambda: client.get("/api/spiders/small-0/runs/1").json()["ended"])
    for n in range(1, SPIDERS - 1):
        shutil.copytree(folder / "runs/small-0", folder / f"runs/small-{n}")
    client.post("/api/spiders/large/runs").raise_for_status()
    live = []
    while (report := client.get(RUN).json())["status"] in ("queued", "running"):
        live.append(milliseconds(client, RUN))
        time.sleep(0.2)
    if not report["ok"]:
        raise SystemExit(f"The large run failed: {report}")
    show("a live report", live)


def measure_reads(client: httpx.Client, folder: Path, records: int) -> None:
    print(f"the first page, which waits for the index: {milliseconds(client, f'{RUN}/records') / 1000:.1f} s")
    began = time.perf_counter()
    wait_until(lambda: len(list(folder.glob("runs/large/index/*.order"))) == COLUMNS)
    print(f"sorting every column, in the background: {time.perf_counter() - began:.1f} s")
    show("the list of spiders", [milliseconds(client, "/api/spiders") for _ in range(20)])
    for query in ("", "sort=-price", "q=4242", "q=item", "q=item+k3&sort=name"):
        offsets = range(0, records, records // 20) if "q=" not in query else [0] * 20
        times = [milliseconds(client, f"{RUN}/records?offset={offset}&{query}") for offset in offsets]
        show(f"a page of records {query}".strip(), times)
    for kind in ("json", "csv"):
        began = time.perf_counter()
        with client.stream("GET", f"{RUN}/records.{kind}") as response:
            chunks = response.raise_for_status().iter_bytes()
            size, first = len(next(chunks)), time.perf_counter() - began
            size += sum(map(len, chunks))
        took = time.perf_counter() - began
        print(f"records.{kind}: {size / 2**20:.0f} MB in {took:.1f} s, the first bytes after {first:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    records = parser.parse_args().records
    print(f"{SPIDERS} spiders and {records:,} records, on {machine()}")
    with scratch_folder() as root, scratch_folder() as folder, nginx.serve(root) as site:
        write_folder(root, folder, site.url, records)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [*COLLECTOR, "serve", str(folder), "--port", str(port), "--no-token"]
        with (
            subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as server,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client,
        ):
            try:
                wait_until(lambda: server.poll() is not None or client.get("/api/spiders"))
                fresh = memory(server.pid, "VmRSS")
                measure_runs(client, folder)
                measure_reads(client, folder, records)
                idle, peak = memory(server.pid, "VmRSS"), memory(server.pid, "VmHWM")
                print(f"memory: {fresh:.0f} MB at the start, {peak:.0f} MB at most")
                print(f"memory when idle again: {idle:.0f} MB, {verdict(idle < TARGET_MB)}")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
