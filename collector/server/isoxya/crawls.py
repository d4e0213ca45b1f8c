"""The life of a crawl. It is a spider file of its own, run once through the server's queue.

A crawl is stored with its job, and its ending with its child crawls, each in one transaction. The queue
starts a job again after a kill, and the run resumes. So every crawl that was accepted ends exactly once.
"""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any
from uuid import uuid4

from collector import logs
from collector.errors import CollectorError
from collector.files import replacing
from collector.server.hosts import host_key
from collector.server.isoxya.hrefs import crawl_href, site_url
from collector.server.isoxya.resources import (
    Crawl,
    CrawlStatus,
    PageList,
    Plugin,
    Resources,
    Site,
    Window,
    microseconds_now,
)
from collector.server.isoxya.spiders import LIST_FILE, is_local, spider_name, spider_of
from collector.server.jobs import Job, JobQueue, JobSpec
from collector.server.settings import ServerSettings
from collector.server.stores import existing_store
from collector.spider.load import parse_spider
from collector.store.results.views import RunView
from collector.store.runs.run import Run
from collector.store.store import Store
from collector.urls import origin_of, resolve

SPIDER_FILE = "crawl.yaml"
SHORTEST_WAIT, LONGEST_WAIT = 2, 600  # seconds, between tries of a crawl that could not go on
MAX_TRIES = 100  # about half a day. The queue counts no further
MAX_REFUSED_TRIES = 6
REFUSAL = re.compile(r"\) answered (?!408|409|425|429)[34]\d\d")  # a streamer's, which waiting will not mend


class Crawls:
    def __init__(self, settings: ServerSettings, queue: JobQueue) -> None:
        self._settings, self._queue = settings, queue
        self.resources = Resources(queue)

    def start(self, site: Site, request: dict[str, Any], parent: Crawl | None = None) -> Crawl:
        """`request` is whole, and its references exist. Raises SpiderError if it makes no spider."""
        resources = self.resources
        with resources.transaction():
            began = resources.next_time(Crawl)
            crawl = Crawl(began, site.url, json.dumps(request), parent.created if parent else None)
            listed = resources.find(PageList, **request["list"]) if request["list"] else None
            if listed and not resources.count_urls(listed):
                return resources.save(replace(crawl, status="completed", ended=began, pages=0, pages_done=0))
            # Anyone can put a link on a public page, so such a link must not lead into this network.
            public_only = parent is not None and not site.posted and not is_local(parent.site)
            plugins = (self._plugins(request[kind]) for kind in ("processors", "streamers"))
            spider = spider_of(crawl, site, next(plugins), next(plugins), public_only)
            spec = self._spec(crawl)
            self._write_files(spec, json.dumps(spider, indent=2), listed)
            self._queue.add(_key(crawl), spec)
            return resources.save(crawl)

    def cancel(self, crawl: Crawl) -> Crawl:
        """One that has ended stays as it is."""
        run = self.run_of(crawl)
        with self.resources.transaction():
            self._queue.stop(_key(crawl))
            return self._end(crawl, "canceled", run)

    def run_of(self, crawl: Crawl) -> Run | None:
        with self._open(crawl) as store:
            return next(iter(store.runs()), None) if store else None

    def advance(self) -> None:
        """End the crawls whose runs have finished, and try again those that could not go on."""
        active = {job.key for job in self._queue.active()}
        for crawl in reversed(self.resources.page(Crawl, Window(), status="pending")):
            job = None if _key(crawl) in active else self._queue.last(_key(crawl))
            if job is None or job.is_active:
                continue
            try:
                run = self.run_of(crawl)
                if run and run.finished:
                    self._conclude(crawl, run)
                elif self._is_hopeless(job):
                    self._give_up(crawl, job, run)
                elif _is_due(crawl, job):
                    self._retry(crawl, job, run)
            except (CollectorError, OSError) as error:
                logs.say(f"The crawl {crawl_href(crawl.site, crawl.created)} is held up: {error}", "error")

    def _is_hopeless(self, job: Job) -> bool:
        most = MAX_REFUSED_TRIES if REFUSAL.search(job.error or "") else MAX_TRIES
        return self._queue.count(job.key) >= most

    def _give_up(self, crawl: Crawl, job: Job, run: Run | None) -> None:
        """It is not `completed`, since a streamer lacks some of its data."""
        with self.resources.transaction():
            self._end(crawl, "canceled", run)
        logs.say(
            f"The crawl {crawl_href(crawl.site, crawl.created)} is canceled after "
            f"{self._queue.count(job.key)} tries. To finish it later, run this in the served folder: "
            f"collector resume {job.spec.file} --dir {job.spec.directory}"
            + (", with the server's --state." if self._settings.state else ""),
            "error",
        )

    def _retry(self, crawl: Crawl, job: Job, run: Run | None) -> None:
        """`run` would in time give up on a streamer and start afresh, which `resume` never does."""
        with self.resources.transaction():
            if self._is_pending(crawl):
                self._queue.add(job.key, replace(job.spec, command="resume" if run else "run"))

    def _conclude(self, crawl: Crawl, run: Run) -> None:
        external = self._external_links(crawl, run) if crawl.asked["validate"] else {}
        with self.resources.transaction():
            if self._is_pending(crawl):
                for url, pages in sorted(external.items()):
                    self._start_child(crawl, url, pages)
                self._end(crawl, "limited" if run.status == "limited" else "completed", run)

    def _start_child(self, parent: Crawl, url: str, pages: list[str]) -> None:
        resources = self.resources
        site = resources.find(Site, url=url) or resources.save(Site(resources.next_time(Site), url))
        listed = self.new_list(site, parent)
        resources.add_urls(listed, pages)
        own = {"list": {"href": listed.href}, "depth_max": 1, "pages_max": None, "validate": False}
        self.start(site, parent.asked | own, parent)

    def new_list(self, site: Site, crawl: Crawl | None = None) -> PageList:
        created = self.resources.next_time(PageList)
        return self.resources.save(
            PageList(created, f"/list/{uuid4()}", site.url, crawl.created if crawl else None)
        )

    def _external_links(self, crawl: Crawl, run: Run) -> dict[str, list[str]]:
        """By site."""
        links: dict[str, list[str]] = defaultdict(list)
        with self._open(crawl) as store:
            assert store
            for url in store.db.read(RunView(store.db, run).skipped_urls):
                if (site := site_url(url)) and site != crawl.site:
                    links[site].extend(pages_of(site, [url]))
        return links

    def _end(self, crawl: Crawl, status: CrawlStatus, run: Run | None) -> Crawl:
        if self._is_pending(crawl):
            pages, done = (run.counts.admitted, run.counts.requested) if run else (0, 0)
            ended = max(microseconds_now(), crawl.created)
            self.resources.save(replace(crawl, status=status, ended=ended, pages=pages, pages_done=done))
        return self.resources.find(Crawl, created=crawl.created) or crawl

    def _is_pending(self, crawl: Crawl) -> bool:
        return self.resources.find(Crawl, created=crawl.created, status="pending") is not None

    def _plugins(self, references: list[dict[str, str]]) -> list[Plugin]:
        return list(filter(None, (self.resources.find(Plugin, **each) for each in references)))

    def _spec(self, crawl: Crawl) -> JobSpec:
        own = self._settings.own_directory / "isoxya" / str(crawl.created)
        directory = os.path.relpath(own, self._settings.folder)
        host = host_key(resolve(crawl.site) or crawl.site)
        return JobSpec(os.path.join(directory, SPIDER_FILE), directory, spider_name(crawl), hosts=[host])

    def _write_files(self, spec: JobSpec, spider: str, listed: PageList | None) -> None:
        """The list is copied, so that pages added to it later do not change a run that has begun."""
        path = self._settings.folder / spec.file
        parse_spider(spider, path, reads_seeds=False)
        if listed:
            with replacing(path.with_name(LIST_FILE)) as file:
                file.writelines(f"{json.dumps({'url': url})}\n" for url in self.resources.urls(listed))
        with replacing(path) as file:
            file.write(spider)

    def _open(self, crawl: Crawl) -> AbstractContextManager[Store | None]:
        spec = self._spec(crawl)
        return existing_store(spec.name, self._settings.folder / spec.directory, self._settings.state)


def pages_of(site: str, references: list[str]) -> Iterator[str]:
    """The site's own pages among them, without any user name or password."""
    for url in filter(None, (resolve(reference, f"{site}/") for reference in references)):
        if site_url(url) == site:
            yield f"{origin_of(url)}/{url.split('/', 3)[3]}"


def _key(crawl: Crawl) -> str:
    return f"isoxya/{crawl.created}"


def _is_due(crawl: Crawl, job: Job) -> bool:
    """Each wait is half as long as the crawl had been going, within bounds."""
    wait = (job.accepted - crawl.created / 1e6) / 2
    return abs(time.time() - job.accepted) >= min(max(wait, SHORTEST_WAIT), LONGEST_WAIT)
