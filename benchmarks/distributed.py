"""One process against four on a site of many slow hosts, and what a page costs their PostgreSQL."""

import argparse
import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psycopg

from benchmarks import shop
from benchmarks.nginx import serve
from benchmarks.processes import COLLECTOR, ENVIRONMENT, machine, scratch_folder, verdict
from benchmarks.slow_hosts import most_ahead, slow_hosts
from collector.store.backends.postgres import RUN
from tests.postgres_server import PostgresServer, find_programs

PROCESSES = 4
TARGET = 3.2
HOSTS, DELAY, RATE = 100, 0.5, 2
LEEWAY = 0.1  # seconds: a request may leave a tenth of a gap late, and the site notes it later still
SAMPLES_A_SECOND = 100
SPIDER = f"seeds: {{urls_from: urls.txt}}\nfields: {{title: h1}}\nhttp: {{rate: {RATE}}}\n"
LOCK_HOLDERS = f"""
    SELECT count(*) FILTER (WHERE mode = 'ExclusiveLock'), count(*) FILTER (WHERE mode = 'ShareLock')
    FROM pg_locks WHERE locktype = 'advisory' AND classid = {RUN} AND granted
"""


@dataclass(frozen=True)
class Crawl:
    seconds: float  # of the whole `run` command
    database_cpu: float
    locked: float  # seconds for which one transaction had the run's lock to itself
    commits: list[int]  # how many were open, at each sample that found any
    records: bytes

    def costs(self, pages: int) -> str:
        cpu, overlapping = self.database_cpu / pages, sum(count for count in self.commits if count > 1)
        return (
            f"a page costs the database {cpu * 1000:.2f} ms of CPU ({1 / cpu:,.0f} pages/s a core)\n    "
            f"the whole run is locked for {self.locked / pages * 1000:.3f} ms a page; "
            f"{overlapping / (sum(self.commits) or 1):.0%} of the time in commits is beside another, "
            f"with up to {max(self.commits, default=0)} at once"
        )


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, living or dead."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0  # it has just ended
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, map(int, children)))


@contextmanager
def started(folder: Path, command: str, *options: str) -> Iterator["subprocess.Popen[str]"]:
    arguments = [*COLLECTOR, command, "spider.yaml", *options]
    with subprocess.Popen(
        arguments, cwd=folder, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
            said = process.communicate()[1]
        finally:
            process.kill()
    if process.returncode:
        raise SystemExit(f"collector {command} exited with {process.returncode}:\n{said}")


def crawl(server: PostgresServer, folder: Path, processes: int) -> Crawl:
    """The workers are waiting when the clock starts, as they would be on their own machines."""
    url = server.new_database()
    with psycopg.connect(url, autocommit=True) as sampler:

        def database_cpu() -> float:
            return cpu_seconds(server.pid) - cpu_seconds(sampler.info.backend_pid)

        with ExitStack() as team:
            for _ in range(processes - 1):
                team.enter_context(
                    started(folder, "worker", "--state", url, "--wait", "60")
                ).stderr.readline()
            cpu, began, samples = database_cpu(), time.perf_counter(), []
            leader = team.enter_context(started(folder, "run", "--state", url, "-o", "records.jsonl"))
            while leader.poll() is None:
                samples.append(sampler.execute(LOCK_HOLDERS).fetchone())
                time.sleep(random.uniform(0, 2 / SAMPLES_A_SECOND))
            seconds = time.perf_counter() - began
        locked = seconds * sum(alone for alone, _ in samples) / len(samples)
        commits = [sharing for _, sharing in samples if sharing]
        return Crawl(seconds, database_cpu() - cpu, locked, commits, (folder / "records.jsonl").read_bytes())


def compare(server: PostgresServer, folder: Path, per_host: int) -> bool:
    pages, crawls, polite = HOSTS * per_host, [], True
    print(f"{pages:,} pages on {HOSTS} hosts that answer after {DELAY} s, at rate {RATE}")
    with slow_hosts(HOSTS, DELAY) as arrivals:
        (folder / "spider.yaml").write_text(SPIDER)
        (folder / "urls.txt").write_text("".join(f"{url}/{n}\n" for url in arrivals for n in range(per_host)))
        for processes in (1, PROCESSES):
            crawls.append(result := crawl(server, folder, processes))
            gap = min(later - at for times in arrivals.values() for at, later in pairwise(times))
            ahead = max(most_ahead(times, RATE) for times in arrivals.values())
            extra = sum(map(len, arrivals.values())) - pages - HOSTS  # each host's robots.txt is asked for
            polite &= ahead < LEEWAY and not extra
            print(f"  {processes} at work: {result.seconds:.1f} s, {pages / result.seconds:.0f} pages/s")
            print(f"    least gap {gap:.3f} s, at most {ahead:.3f} s ahead of the rate, {extra} sent twice")
            print(f"    {result.costs(pages)}")
            for times in arrivals.values():
                times.clear()
    one, many = crawls
    gain = one.seconds / many.seconds
    same = one.records == many.records and one.records.count(b"\n") == pages
    print(f"  {gain:.2f} times as fast (target {TARGET}): {verdict(gain >= TARGET)}")
    print(f"  the same records: {verdict(same)}; each host within its rate: {verdict(polite)}")
    return gain >= TARGET and same and polite


def flat_out(server: PostgresServer, folder: Path, items: int) -> bool:
    """Near its ceiling a run commits pages in groups, and real pages have bodies and links."""
    shop.build(folder / "site", items)
    pages, whole = shop.pages_for(items), True
    print(f"{pages:,} pages of a shop that answers at once, with {PROCESSES} at work")
    with serve(folder / "site") as site:
        # One list after another gives work to one process at a time. With all as seeds, each has its own.
        for name, lists in (("list by list", 1), ("every list a seed", pages - items)):
            seeds = ", ".join(f'"{site.url}/list/{number + 1}.html"' for number in range(lists))
            rest = shop.SPIDER.format(url=site.url).partition("\n")[2].replace("host: 16", "host: 128")
            (folder / "spider.yaml").write_text(f"seeds: [{seeds}]\n{rest}")
            result = crawl(server, folder, PROCESSES)
            print(f"  {name}: {result.seconds:.1f} s, {pages / result.seconds:.0f} pages/s")
            print(f"    {result.costs(pages)}")
            whole &= result.records.count(b"\n") == items
    print(f"  a record for each item: {verdict(whole)}")
    return whole


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.distributed", description=__doc__)
    parser.add_argument("--pages", type=int, default=24, help=f"on each of the {HOSTS} slow hosts")
    parser.add_argument("--items", type=int, default=12_000, help="in the shop")
    options = parser.parse_args()
    if not (programs := find_programs()):
        raise SystemExit("This benchmark needs PostgreSQL. On Debian: apt install postgresql")
    print(machine())
    with PostgresServer(programs) as server, scratch_folder() as folder:
        met = [compare(server, folder, options.pages), flat_out(server, folder, options.items)]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
