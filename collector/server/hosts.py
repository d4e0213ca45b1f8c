"""The hosts of a spider's seeds, so that two runs do not press on one site together."""

import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from urllib.parse import urlsplit

from collector.errors import UsageError
from collector.model import RunTimes
from collector.seeds.stream import combinations, stream_seeds
from collector.spider.definition import Spider
from collector.text import timestamp

SAMPLED = 200  # of each seed's combinations, and of its file's lines


def host_key(url: str) -> str:
    """The host and any port that is not the scheme's own, with or without `www.`."""
    return urlsplit(url).netloc.rpartition("@")[2].lower().removeprefix("www.")


def seed_hosts(spider: Spider) -> list[str]:
    """From the first seeds of each entry. One that cannot be read is for the run to report."""
    hosts: set[str] = set()
    times = RunTimes(timestamp(time.time()))
    for seed in (seed for seed in spider.seeds if not seed.files):
        count = 1 if seed.urls_from or seed.rows_from else SAMPLED
        for chosen in islice(combinations(list(seed.combinations.items())), count):
            loops = {name: (value,) for name, value in chosen.items()}
            one = replace(seed, combinations=dict(loops), where=None, carry_row=False)
            with suppress(UsageError, OSError):
                for chunk in islice(stream_seeds(replace(spider, seeds=(one,)), times, SAMPLED), 1):
                    hosts.update(host_key(link.visit.request.url) for link in chunk.links)
    return sorted(hosts)
