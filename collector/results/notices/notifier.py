"""Deciding which notices a run's ending calls for, and sending those that are due.

Notices are stored before the run is marked finished, and deleted only once they are sent. So a kill can
repeat a notice, but cannot lose one. What was told is stored with them, so an ending that is reached twice
is told once.
"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from collector import logs
from collector.errors import CollectorError, StateError
from collector.fetch.auth.secret_vars import SecretVars
from collector.passwords import mask_passwords
from collector.results.baseline.verdict import warning
from collector.results.collect import RunResults
from collector.results.diff.changes import Change, ChangeCounts, ChangeKind
from collector.results.notices import wording
from collector.results.notices.changes import changes_since_baseline
from collector.results.notices.sending import NoticeError, Sender, recipient_id
from collector.results.report import ENDED, Report
from collector.results.report_files import write_report_json
from collector.spider.definition import Recipient, Spider
from collector.store.opening import make_private
from collector.store.runs.notices import (
    Breakage,
    Notice,
    Told,
    delete_notice,
    load_told,
    queue_notices,
    unsent_notices,
)
from collector.store.store import Store
from collector.text import counted

CHANGES_SHOWN = 5
TOLD_WITHOUT_STORE = "broken-told"  # a file in the run directory, while the store is out of reach


@dataclass
class Notifier:
    store: Store
    spider: Spider
    directory: Path
    offline: bool

    def __post_init__(self) -> None:
        recipients = () if self.offline else self.spider.notify
        self._recipients = {recipient_id(each): each for each in recipients}
        self._report: Report | None = None  # of the ending that this command reached

    def check(self) -> None:
        for recipient in self._recipients.values():
            Sender(self.spider, recipient).check()

    def record(self, results: RunResults, report: Report, owed_error: str | None) -> None:
        """Queue the notices for a run that has been judged, if its crawl has ended."""
        run = results.run
        if not self._recipients or run.status not in ENDED:
            return
        self._report = report
        error = report["error"] or owed_error
        is_suspect = report["shrank"] or report["withheld"]
        breakage = Breakage.RUN if error or is_suspect else Breakage.NONE if report["ok"] else Breakage.PAGES
        before = self._told()
        told = replace(before, ending=[run.began, run.replay.count, run.counts.requested, int(breakage)])
        if told == before and (breakage or not before.breakage):
            return
        texts, summary = {}, wording.ended_text(report)
        if breakage:
            summary = wording.broken_text(report, results.stats.first_failures, error)
            told.breakage = max(breakage, before.breakage)
            if breakage > before.breakage:
                texts["broken"] = summary
        elif before.breakage:
            told.breakage = Breakage.NONE
            texts["recovered"] = summary = wording.recovered_text(report)
        counts, examples = (ChangeCounts(), []) if is_suspect else self._changes(results)
        if counts.has_changes and before.changes != [run.began, *counts]:
            told.changes = [run.began, *counts]
            texts["changed"] = wording.changed_text(report, counts, examples)
            summary += f"\n{texts['changed']}"
        self._queue(told, _notices(self.spider, run.number, texts, summary, counts))

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around a command: tell of an error that ends it with exit 3, and then send all that is due."""
        try:
            if self._recipients and (mark := self.directory / TOLD_WITHOUT_STORE).exists():
                self._queue(replace(self._told(), breakage=Breakage.RUN), [])
                mark.unlink()
            yield
        except SystemExit:  # the server's job found its run finished, perhaps by a process that was killed
            if self._recipients:
                self._send_due()
            raise
        except (CollectorError, OSError) as error:
            if self._recipients and getattr(error, "exit_code", 3) == 3:
                self._record_error(error)
                self._send_due()
            raise
        if self._recipients:
            self._send_due()

    def _told(self) -> Told:
        return self.store.db.read(lambda: load_told(self.store.db))

    def _queue(self, told: Told, notices: list[Notice]) -> None:
        self.store.db.write(lambda: queue_notices(self.store.db, told, notices))

    def _changes(self, results: RunResults) -> tuple[ChangeCounts, list[Change]]:
        kinds: Counter[ChangeKind] = Counter()
        examples: list[Change] = []
        for change in changes_since_baseline(self.store, self.spider, results):
            kinds[change.kind] += 1
            if kinds[change.kind] <= CHANGES_SHOWN:
                examples.append(change)
        # Each kind is shown, however many there are of another.
        while len(examples) > CHANGES_SHOWN:
            commonest = Counter(each.kind for each in examples).most_common(1)[0][0]
            examples.pop(max(at for at, each in enumerate(examples) if each.kind == commonest))
        return ChangeCounts.of(kinds), examples

    def _record_error(self, error: Exception) -> None:
        text = wording.stopped_text(self.spider.name, str(error))
        before, number = Told(), None
        with suppress(StateError):
            before, last = self._told(), self.store.last_run()
            number = last.number if last else None
        if self._report and before.breakage == Breakage.RUN:
            return  # `record` has told of it
        is_told = before.breakage == Breakage.RUN or (self.directory / TOLD_WITHOUT_STORE).exists()
        texts = {} if is_told else {"broken": text}
        notices = _notices(self.spider, number, texts, text, ChangeCounts())
        try:
            self._queue(replace(before, breakage=Breakage.RUN, ending=[time.time()]), notices)
        except StateError:  # as when the disk is full
            _tell_without_store(self.spider, self.directory, notices)

    def _send_due(self) -> None:
        """A recipient that fails gets no later notice either, so that they arrive in order."""
        db = self.store.db
        problems: dict[Recipient, str] = {}
        waiting: Counter[Recipient] = Counter()
        with suppress(StateError):  # what could not be deleted is sent again
            for number, notice in db.read(lambda: unsent_notices(db)).items():
                recipient = self._recipient_of(notice)
                try:
                    if recipient in problems:
                        raise NoticeError(problems[recipient])
                    if recipient:
                        Sender(self.spider, recipient).send(notice.body, notice.key)
                    db.write(partial(delete_notice, db, number))
                except NoticeError as error:
                    assert recipient
                    problems[recipient] = str(error)
                    waiting[recipient] += 1
        for recipient, problem in problems.items():
            self._warn(
                f"{counted(waiting[recipient], 'notice')} could not be sent to "
                f"{Sender(self.spider, recipient).label}: {problem}. The next run will try again."
            )

    def _recipient_of(self, notice: Notice) -> Recipient | None:
        """Where its entry has been edited, as to mend a URL, it goes to the entry that is new since."""
        new = (each for name, each in self._recipients.items() if name not in notice.recipients)
        wanting = (each for each in new if each.when & {notice.body["event"], "always"})
        return self._recipients.get(notice.recipient) or next(wanting, None)

    def _warn(self, message: str) -> None:
        logs.say(f"Warning: {message}", "warning")
        if report := self._report:
            report["warnings"].append(warning(message))
            with suppress(StateError, OSError):
                self.store.save_report(report["run"], report)
                write_report_json(self.directory, report)


@contextmanager
def watching_state(spider: Spider, directory: Path, offline: bool) -> Iterator[None]:
    """Around the opening of the store. State that another run holds is no breakage."""
    try:
        yield
    except StateError as error:
        if not offline and not str(error).startswith("Another process"):
            tell_of_failed_start(spider, directory, str(error))
        raise


def tell_of_failed_start(spider: Spider, directory: Path, error: str, is_told: bool = False) -> None:
    """`is_told` if the store says that the spider is broken already. The next good run has `recovered`."""
    if spider.notify:
        text = wording.stopped_text(spider.name, error)
        texts = {} if is_told or (directory / TOLD_WITHOUT_STORE).exists() else {"broken": text}
        _tell_without_store(spider, directory, _notices(spider, None, texts, text, ChangeCounts()))


def _tell_without_store(spider: Spider, directory: Path, notices: list[Notice]) -> None:
    """Nothing can be queued, so the breakage counts as told only once every recipient has heard."""
    recipients, all_sent = {recipient_id(each): each for each in spider.notify}, True
    for notice in notices:
        sender = Sender(spider, recipients[notice.recipient])
        try:
            sender.send(notice.body, notice.key)
        except NoticeError as error:
            logs.say(f"Warning: a notice could not be sent to {sender.label}: {error}.", "warning")
            all_sent = False
    if all_sent:
        with suppress(OSError):
            make_private(directory)
            (directory / TOLD_WITHOUT_STORE).touch()


def _notices(
    spider: Spider, number: int | None, texts: dict[str, str], summary: str, counts: ChangeCounts
) -> list[Notice]:
    """`texts` are by event. `summary` is for those who want `always`, and get none of these."""
    recipients = {recipient_id(each): each for each in spider.notify}
    mask, notices = SecretVars(spider).mask, []
    for name, recipient in recipients.items():
        wanted = {event: text for event, text in texts.items() if event in recipient.when}
        if not wanted and "always" in recipient.when:
            wanted = {"always": summary}
        for event, text in wanted.items():
            body = {"event": event, "spider": spider.name, "run": number, "text": mask_passwords(mask(text))}
            body |= {"added": counts.added, "removed": counts.removed, "changed": counts.changed}
            notices.append(Notice(name, list(recipients), body))
    return notices
