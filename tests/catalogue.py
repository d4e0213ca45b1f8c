"""A site of lists and items, and ways to watch a crawl of it."""

import os
import signal
import time
from contextlib import suppress

from local_site import Reply

SPIDER = """
seeds: [SITE/list/0]
pagination: {next: a.next}
follow: {links: a.item, page: item}
pages: {item: {fields: {title: h1}}}
"""


def stock(site, lists, per_list=10, delay=lambda: 0):
    """Fill the site, and give the records that a crawl of it should."""
    for page in range(lists):
        items = range(page * per_list, (page + 1) * per_list)
        links = "".join(f'<a class=item href="/item/{item}">.</a>' for item in items)
        site.pages[f"/list/{page}"] = links + f"<a class=next href={page + 1}>.</a>" * (page + 1 < lists)
        site.pages |= {f"/item/{item}": Reply(f"<h1>Item {item}</h1>", delay=delay()) for item in items}
    return [{"title": f"Item {item}"} for item in range(lists * per_list)]


def wait_until(condition, *processes):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        for process in processes:
            assert process.poll() is None, process.communicate()[1]
        time.sleep(0.002)


def wait_for_requests(site, count, *processes):
    target = len(site.log) + count
    wait_until(lambda: len(site.log) >= target, *processes)


def stop(process, how=signal.SIGKILL):
    """Signal its whole group, as a terminal does, and give what it said."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, how)
    return process.communicate(timeout=60)[1]
