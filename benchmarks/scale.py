"""How time and memory grow with the size of a crawl. Peak memory is listed by process, the command first."""

import argparse
import csv
import json
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import shop
from benchmarks.nginx import Nginx, serve
from benchmarks.processes import COLLECTOR, Measured, machine, measure, scratch_folder, verdict
from benchmarks.slow_hosts import most_ahead, slow_hosts

MILLION = 1_000_000
MEMORY_LIMIT = 300  # MB in any one process
FILE_MEMORY_LIMIT = 200  # likewise, for one large file
MB = 2**20
LINEAR = 11  # times as long for ten times the size
RUN = (*COLLECTOR, "run", "spider.yaml", "-o", "records.jsonl")
FAST = {"rate": 0, "concurrency": 16, "per_host": 16}
JITTER = 0.05  # seconds by which the test server may notice a request late


def pages(folder: Path, scale: float) -> None:
    """The shop with 5,000 items and with 50,000."""
    small, large = _tenfold(folder, round(50_000 * scale), _crawl_shop)
    growth = large.peak / small.peak
    print(f"  {growth:.2f}x the memory (target 1.3x: {verdict(growth <= 1.3)})")


def seeds(folder: Path, scale: float) -> None:
    """A million seeds from a file, all fetched, against the time that a page of the shop takes."""

    def crawl(folder: Path, count: int) -> Measured:
        with serve(folder / "site") as server:
            _list_spider(folder, (f"{server.url}/any/{number}" for number in range(count)))
            return _run(folder, count)

    _, large = _tenfold(folder, count := round(MILLION * scale), crawl)
    own = large.seconds / count
    shops = median(_crawl_shop(folder / f"shop-{turn}", 5000).seconds for turn in range(3))
    shops /= shop.pages_for(5000)
    print(f"  {own * 1e6:.0f} µs a page, and {shops * 1e6:.0f} in the shop ({verdict(own <= shops)})")


def start(folder: Path, scale: float) -> None:
    """The first request of a new run with a million seeds, against a whole run of one page."""
    count = round(MILLION * scale)
    with serve(folder / "site", log=True) as server:
        _list_spider(folder / "one", [f"{server.url}/any/0"])
        _list_spider(folder, (f"{server.url}/any/{number}" for number in range(count)))
        small = _run(folder / "one", 1)
        wait = _first_request(folder, server)
    print(f"  one page: {small}\n  first page of {count:,} after {wait:.2f} s:", end=" ")
    print(f"{wait / small.seconds:.2f}x the small run (target 4x: {verdict(wait <= 4 * small.seconds)})")


def sessions(folder: Path, scale: float) -> None:
    """100,000 seeds with a session each, whose second page shows the cookie that the first one set."""

    def crawl(folder: Path, count: int) -> Measured:
        with serve(folder / "site") as server:
            urls = (f"{server.url}/visit/{number}" for number in range(count))
            seeds = [{"urls_from": "urls.txt", "session": "own", "page": "first"}]
            _list_spider(
                folder, urls, seeds=seeds, pages={"first": {"follow": {"links": "a", "page": "start"}}}
            )
            measured = _run(folder, count)
        with (folder / "records.jsonl").open() as lines:
            if any(json.loads(line)["title"] != f"/visit/{number}" for number, line in enumerate(lines)):
                raise SystemExit("A session was sent another's cookie.")
        return measured

    small, large = _tenfold(folder, round(100_000 * scale), crawl)
    growth = large.peak / small.peak
    print(f"  {growth:.2f}x the memory (target 1.3x: {verdict(growth <= 1.3)})")


def paused(folder: Path, scale: float) -> None:
    """5,000 pages of one host, alone and with a million URLs queued for a host that has asked for a pause."""
    count = max(100, round(5000 * scale))
    spans = {}

    def crawl(folder: Path, queued: int) -> Measured:
        times: list[float] = []

        def all_fetched() -> bool:
            times.extend(server.new_requests("/any/"))
            return len(times) >= count

        with serve(folder / "site", log=True) as server:
            busy = (f"{server.other_url}/busy/{number}" for number in range(queued))
            _list_spider(folder, busy, (f"{server.url}/any/{number}" for number in range(count)))
            measured = measure(RUN, folder, kill_when=all_fetched)
        spans[queued] = times[-1] - times[0]
        return measured

    crawl(folder, 0)
    _tenfold(folder, queued := round(MILLION * scale), crawl)
    alone, beside = spans[0], spans[queued]
    print(f"  the other host's {count:,} pages took {alone:.2f} s alone, and {beside:.2f} s beside the queue")


def export(folder: Path, scale: float) -> None:
    """A million records, 1,000 to a page, collected and then exported."""

    def crawl(folder: Path, count: int) -> Measured:
        (folder / "site").mkdir()
        starts = range(0, count, 1000)
        for start in starts:
            rows = [shop.record(number) for number in range(start, min(start + 1000, count))]
            (folder / f"site/{start}.json").write_text(json.dumps(rows))
        with serve(folder / "site") as server:
            urls = (f"{server.url}/{start}.json" for start in starts)
            _list_spider(folder, urls, format="json", each="@", key="sku", fields={f: f for f in shop.FIELDS})
            return _run(folder, count)

    def write(folder: Path, count: int) -> Measured:
        measured = measure([*COLLECTOR, "export", "spider.yaml", "-o", name], folder)
        _expect_records(folder / name, count)
        return measured

    _tenfold(folder, round(MILLION * scale), crawl)
    for name in ("out.jsonl", "out.csv", "out.db"):
        print(f"  export -o {name}")
        _tenfold(folder, round(MILLION * scale), write)


def chain(folder: Path, scale: float) -> None:
    """A chain of 50,000 pages, each known only from the one before."""

    def crawl(folder: Path, length: int) -> Measured:
        (folder / "site").mkdir()
        for number in range(1, length + 1):
            link = f'<a href="{number + 1}.html">next</a>' if number < length else ""
            (folder / f"site/{number}.html").write_text(f"<h1>{number}</h1>{link}")
        with serve(folder / "site") as server:
            _list_spider(folder, [f"{server.url}/1.html"], pagination={"next": "a"})
            return _run(folder, length)

    _tenfold(folder, round(50_000 * scale), crawl)


def hosts(folder: Path, scale: float) -> None:
    """200 hosts that answer after 100 ms, 128 requests at a time, at most 8 a second to each."""
    count, delay, concurrency, rate, each = 200, 0.1, 128, 8, max(5, round(200 * scale))
    with slow_hosts(count, delay) as arrivals:
        urls = (f"{url}/{number}" for url in arrivals for number in range(each))
        _list_spider(folder, urls, http={"concurrency": concurrency, "rate": rate})
        measured = _run(folder, count * each)
    requests = sum(map(len, arrivals.values()))
    speed, by_latency, by_core = requests / measured.seconds, concurrency / delay, requests / measured.cpu
    share = speed / min(by_latency, by_core)
    ahead = max(most_ahead(times, rate) for times in arrivals.values())
    print(f"  {requests:,} requests: {measured}")
    print(f"  {speed:,.0f} a second; latency allows {by_latency:,.0f}, and one core {by_core:,.0f}")
    print(f"  {share:.0%} of the lesser (target 80%: {verdict(share >= 0.8)})")
    print(f"  at most {ahead:.3f} s ahead of the rate (within {JITTER} s: {verdict(ahead <= JITTER)})")


def resume(folder: Path, scale: float) -> None:
    """The first request of a resumed run with a million URLs pending, against a whole run of ten pages."""
    count = round(MILLION * scale)
    with serve(folder / "site", log=True) as server:
        _list_spider(folder / "small", (f"{server.url}/any/{number}" for number in range(10)))
        fresh = _run(folder / "small", 10)
        _queue_and_stop(folder, server, count)
        wait = _first_request(folder, server)
    print(f"  ten pages: {fresh}")
    print(f"  first page after {wait:.2f} s: {wait / fresh.seconds:.2f}x the small run", end=" ")
    print(f"(target 2x: {verdict(wait <= 2 * fresh.seconds)})")


def rows(folder: Path, scale: float) -> None:
    """One CSV file of 200 MB and one of JSON lines, each read, cached and written out."""
    size = round(200 * MB * scale)
    (folder / "site").mkdir()
    for format in ("csv", "jsonl"):
        path = folder / f"site/rows.{format}"
        count = _write_rows(path, size)
        with serve(folder / "site") as server:
            keys = {"format": format, "max_results": count, "limits": {"max_body": 2 * size}}
            _list_spider(folder / format, [f"{server.url}/{path.name}"], fields=None, **keys)
            print(
                f"  {count:,} rows of {format}: {_within_file_limit(_run(folder / format, count))}",
                flush=True,
            )
        path.unlink()
        shutil.rmtree(folder / format)


def download(folder: Path, scale: float) -> None:
    """One download of 2 GB."""
    size = round(2048 * MB * scale)
    (folder / "site").mkdir()
    with (folder / "site/large.bin").open("wb") as file:
        file.truncate(size)
    with serve(folder / "site") as server:
        seeds = [{"url": f"{server.url}/large.bin", "download": "large.bin"}]
        _list_spider(folder, seeds=seeds, limits={"max_download": size})
        print(f"  {_within_file_limit(_run(folder, 1))}")
    if (folder / "large.bin").stat().st_size != size:
        raise SystemExit("The file is not whole.")


def _crawl_shop(folder: Path, items: int) -> Measured:
    shop.build(folder / "site", items)
    with serve(folder / "site") as server:
        (folder / "spider.yaml").write_text(shop.SPIDER.format(url=server.url))
        return _run(folder, items)


def _first_request(folder: Path, server: Nginx) -> float:
    """The seconds from the command's start to its first page."""
    server.new_requests()
    times: list[float] = []

    def has_asked() -> bool:
        times.extend(server.new_requests("/any/"))
        return bool(times)

    began = measure(RUN, folder, kill_when=has_asked).began
    return times[0] - began


def _write_rows(path: Path, size: int) -> int:
    """Returns how many rows it took."""
    with path.open("w", newline="") as file:
        writer, count = csv.DictWriter(file, list(shop.record(0))), 0
        if path.suffix == ".csv":
            writer.writeheader()
        while file.tell() < size:
            records = [shop.record(number) for number in range(count, count + 1000)]
            count += len(records)
            if path.suffix == ".csv":
                writer.writerows(records)
            else:
                file.writelines(json.dumps(record) + "\n" for record in records)
    return count


def _within_file_limit(measured: Measured) -> str:
    return f"{measured} (target {FILE_MEMORY_LIMIT}: {verdict(measured.peak < FILE_MEMORY_LIMIT)})"


def _queue_and_stop(folder: Path, server: Nginx, count: int) -> None:
    """Seeds are queued in order, so all are in once the last, on another host, has been asked for."""
    urls = (f"{server.url}/any/{number}" for number in range(count))
    _list_spider(folder, urls, [f"{server.other_url}/any/last"])
    slow = (*RUN, "--set", "http.rate=20")
    measured = measure(slow, folder, kill_when=lambda: bool(server.new_requests("/any/last")))
    print(f"  queueing {count:,}: {measured}")


def _list_spider(folder: Path, *lists: Iterable[str], **keys: Any) -> None:
    folder.mkdir(exist_ok=True)
    with (folder / "urls.txt").open("w") as listing:
        listing.writelines(f"{url}\n" for urls in lists for url in urls)
    spider = {"seeds": [{"urls_from": "urls.txt"}], "fields": {"title": "h1"}, "http": FAST, **keys}
    given = {key: value for key, value in spider.items() if value is not None}
    (folder / "spider.yaml").write_text(json.dumps(given))


def _run(folder: Path, records: int) -> Measured:
    measured = measure(RUN, folder)
    _expect_records(folder / "records.jsonl", records)
    return measured


def _expect_records(path: Path, wanted: int) -> None:
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            found = database.execute("select count(*) from records").fetchone()[0]
    else:
        with path.open("rb") as lines:
            found = sum(1 for _ in lines) - (path.suffix == ".csv")
    if found != wanted:
        raise SystemExit(f"{path.name} holds {found:,} records instead of {wanted:,}.")


def _tenfold(folder: Path, size: int, job: Callable[[Path, int], Measured]) -> tuple[Measured, Measured]:
    """Measure a job at a tenth of its size, and then in full."""
    runs = []
    for count in (max(1, size // 10), size):
        (folder / str(count)).mkdir(exist_ok=True)
        runs.append(job(folder / str(count), count))
        print(f"  {count:>9,}: {runs[-1]}", flush=True)
    small, large = runs
    growth = large.seconds / small.seconds
    print(f"  {growth:.1f}x the time (target {LINEAR}x: {verdict(growth <= LINEAR)});", end=" ")
    print(
        f"largest process {large.peak:.0f} MB (target {MEMORY_LIMIT}: {verdict(large.peak < MEMORY_LIMIT)})"
    )
    return small, large


MEASURES = {
    job.__name__: job
    for job in (pages, seeds, start, sessions, paused, export, chain, hosts, resume, rows, download)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scale",
        description=__doc__,
        epilog="\n".join(f"{name:10}{job.__doc__}" for name, job in MEASURES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all of those below")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes: 0.01 is a quick try")
    options = parser.parse_args()
    if unknown := set(options.names) - MEASURES.keys():
        parser.error(f"no measure is called {', '.join(sorted(unknown))}")
    print(machine() + (f"; sizes times {options.scale:g}" if options.scale != 1 else ""))
    for name in options.names or MEASURES:
        print(f"\n{name}: {MEASURES[name].__doc__}", flush=True)
        with scratch_folder() as folder:
            MEASURES[name](folder, options.scale)


if __name__ == "__main__":
    main()
