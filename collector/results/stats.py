"""Counting what a walk meets: pages, failures, skips and warnings."""

import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from collector.model import Record, Role
from collector.passwords import PasswordFilter, mask_passwords
from collector.results.redirects import RedirectCounter
from collector.results.remedies import may_pass
from collector.store.codec import decode_failure, decode_visit
from collector.store.results.encoder import PAGE_KEY_SIZE
from collector.store.results.outlinks import Edge
from collector.store.results.views import PlainPage, StoredPage
from collector.store.runs.run import Run
from collector.store.schema import DONE, FAILED, SKIPPED
from collector.text import counted

USUAL_NOTES = '{"rows":true}'
EXAMPLES = 3
FAILURES_SHOWN = 50
DISTINCT_WARNINGS = 200
NOTABLE_DELAY = 60  # seconds; in a short run, a tenth of it
CHAIN_CAME_BACK = (
    "Pagination ended although its `while` held: the next page had been read already. Rows may be missing."
)
ROBOTS_IGNORED = "robots.txt was ignored, because http.robots is `ignore`."
OFFLINE = "The run was offline: it read stored pages, which the site may since have changed."
OLDER_RECORDS = (
    "Some records were made by an earlier version of the spider than the replay used. "
    "`collector run --reuse` makes them all again from the stored pages."
)
CHOICES = (ROBOTS_IGNORED, OFFLINE)


class Stats:
    def __init__(
        self,
        on_failure: Callable[[Record], None] = lambda failure: None,
        successful: int = 0,
        pending: int = 0,
    ) -> None:
        self.on_failure, self.successful, self.pending = on_failure, successful, pending
        self.empty = self.record_pages = self.held_records = self.older_records = 0
        self.has_pages = False
        self.passwords = PasswordFilter()
        self.failed: set[int] = set()
        self.failure_kinds: Counter[str] = Counter()
        self.replayable: Counter[str] = Counter()
        self.first_failures: list[Record] = []
        self.skipped: Counter[str] = Counter()
        self.skipped_examples: defaultdict[str, list[str]] = defaultdict(list)
        self.pagination_ended: Counter[str] = Counter()
        self.warnings: dict[tuple[str, str | None], Record] = {}
        self.redirects = RedirectCounter()
        self.rule_links: Counter[str] = Counter()
        self.rule_skips: Counter[str] = Counter()
        self.success_times, self.failure_times = array("d"), array("d")

    def add_page(
        self, page: StoredPage, url: str, found_on: str | None, repeats: bool, paginated: bool
    ) -> None:
        self.has_pages = True
        if page.state == FAILED and page.failure and not repeats:
            self._add_failure(page, url, found_on, page.failure, page.attempts)
        for task in page.tasks:
            if task.state == FAILED and task.failure:
                self._add_failure(page, url, found_on, task.failure, task.attempts)
        if paginated and page.state in (SKIPPED, FAILED) and not page.results:
            self.pagination_ended[page.skip or "failed"] += 1
        if page.follower:
            return
        if page.state == SKIPPED or repeats:
            self._add_skip(page.skip or "same_page", url)
        elif page.role == Role.SITEMAP:
            return
        elif page.state == FAILED or any(task.state == FAILED for task in page.tasks):
            self.failure_times.append(page.finished_at or 0)
        elif page.state == DONE and not page.tasks:
            self.successful += 1
            self.success_times.append(page.finished_at or 0)
        else:
            self.pending += 1

    def add_plain_pages(self, steps: Sequence[tuple[PlainPage, Edge]]) -> None:
        self.has_pages = True
        self.successful += len(steps)
        self.success_times.extend([page.finished_at or 0 for page, _ in steps])
        self.redirects.add_direct([edge.rule for _, edge in steps])

    def _add_failure(
        self, page: StoredPage, url: str, found_on: str | None, stored: str, attempts: int
    ) -> None:
        failure, visit = decode_failure(stored), decode_visit(page.url, page.role, page.visit)
        carried = {name: value for name, value in visit.carried.items() if not name.startswith("_")}
        entry = {
            "url": url,
            "kind": failure.kind,
            "error": mask_passwords(failure.error),
            "status": failure.status,
            "attempts": attempts,
            "page": visit.page_type,
            "found_on": found_on,
            "carried": self.passwords.data(carried),
        }
        if page.role != Role.SITEMAP:
            self.failed.add(hash(page.key[:PAGE_KEY_SIZE]))
        self.failure_kinds[failure.kind] += 1
        if may_pass(failure):
            self.replayable[failure.kind] += 1
        if self.failure_kinds[failure.kind] <= FAILURES_SHOWN:
            self.first_failures.append(entry)
        self.on_failure(entry)

    def _add_skip(self, reason: str, url: str) -> None:
        self.skipped[reason] += 1
        if len(self.skipped_examples[reason]) < EXAMPLES:
            self.skipped_examples[reason].append(url)

    def add_repeated_request(self, page: StoredPage, url: str) -> None:
        """The page's chain ends, since its next page stands elsewhere."""
        self.pagination_ended["repeated_request"] += 1
        if any(json.loads(result.notes).get("more") for result in page.results if result.notes):
            self.warn(CHAIN_CAME_BACK, sample=url, url=url)

    def add_links(self, edges: Sequence[Edge], skipped: bytearray) -> None:
        for edge in edges:
            self.rule_links[edge.rule] += 1
            if skipped[edge.target]:
                self.rule_skips[edge.rule] += 1

    def add_notes(self, text: str | None, url: str | None) -> None:
        if text is None:
            return
        if text == USUAL_NOTES:
            self.record_pages += 1
            return
        notes: dict[str, Any] = json.loads(text)
        if notes.get("rows"):
            self.record_pages += 1
        if notes.get("empty"):
            self.empty += 1
        if "chain_end" in notes:
            self.pagination_ended[notes["chain_end"]] += 1
        self.skipped.update(notes.get("skipped"))
        self.rule_links.update(notes.get("skipped_by_rule"))
        self.rule_skips.update(notes.get("skipped_by_rule"))
        for message, field, sample, count in notes.get("warnings", ()):
            self.warn(mask_passwords(message), field, sample and mask_passwords(sample), count, url)

    def warn(
        self,
        message: str,
        field: str | None = None,
        sample: str | None = None,
        count: int = 1,
        url: str | None = None,
    ) -> None:
        if (message, field) not in self.warnings and len(self.warnings) >= DISTINCT_WARNINGS:
            message, field, sample = "There were more kinds of warning than are listed.", None, message
        first = {"message": message, "field": field, "sample": sample, "count": 0, "url": url}
        self.warnings.setdefault((message, field), first)["count"] += count

    def warn_of_run(self, run: Run) -> None:
        if run.robots_ignored:
            self.warn(ROBOTS_IGNORED)
        if run.settings.offline:
            self.warn(OFFLINE)
        if self.older_records:
            self.warn(OLDER_RECORDS, count=self.older_records)
        if run.seeded and not self.has_pages:
            self.warn("The seeds gave no URL to fetch. Check their files, ranges and `where`.")
        duration = run.clock.elapsed(run.clock.last_commit)
        for host, delay in sorted(run.delays.items()):
            if delay.seconds >= min(NOTABLE_DELAY, max(0.9, duration / 10)):
                self.warn(
                    f"{host} held the run up: it asked {counted(delay.answers, 'time')} for a pause or a "
                    "slower pace (429, 503 or Retry-After). A lower http.rate may be quicker."
                )
        for message in self.redirects.warnings():
            self.warn(message)
        for rule, count in self.rule_links.items():
            if rule and self.rule_skips[rule] == count:
                cure = "Check its match and exclude, the scope, max_depth and robots.txt."
                self.warn(f"Every link of {rule} was skipped. {cure}", count=count)
