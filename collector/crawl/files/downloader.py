"""The attempts at downloads. Redirects, retries, robots.txt and logins are PageHandler's, as for any page.

A file is in place before its outcome is committed. After a kill between the two, the repeat finds the same
bytes there, and so does no harm.
"""

import errno
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from trio.to_thread import run_sync

from collector import confinement
from collector.crawl.files import saving
from collector.crawl.files.scratch import Scratch
from collector.crawl.files.transfer import Transfer, without_query
from collector.extract.documents.sniffing import opening
from collector.fetch.fetcher import FetchError
from collector.fetch.http.bodies import Receiver
from collector.files import writing
from collector.model import Failure, Response
from collector.spider.definition import Spider
from collector.spider.paths import landing_place, source_of
from collector.store.work import Claim, DownloadState, Outcome, SavedFile, Verdict
from collector.urls import digest

Send = Callable[[Claim, None, Receiver], Awaitable[Response | Failure | Outcome]]
NOT_SAVED = Failure("not_cached", "This file has not been saved here. Run without --offline to fetch it.")
OWN_NAME = "Put a value in `download` that tells them apart, or end it with / to have the files named."
SNIFFED = 4096


class Downloader:
    def __init__(self, spider: Spider, scratch: Scratch) -> None:
        self._spider, self._scratch = spider, scratch

    def is_settled(self, claim: Claim, state: DownloadState) -> bool:
        """Whether no request is needed: the path is not this download's, or the saved file will do."""
        if _is_taken(claim, state) or _objection(claim):
            return True
        saved, page_type = state.saved, self._spider.pages.get(claim.visit.page_type)
        if saved is None or saved.source != _source(claim) or claim.refetch or claim.hops or claim.attempts:
            return False
        revisit = page_type.revisit if page_type and not state.changed else None
        is_fresh = state.reusable or (revisit is not None and time.time() - saved.checked_at < revisit)
        return is_fresh and saving.is_untouched(landing_place(claim.visit.download), saved)

    def resolve(self, claim: Claim, state: DownloadState) -> Outcome:
        """The outcome of a download that is settled, or of an offline one."""
        path = claim.visit.download
        if objection := _objection(claim):
            return _failed(claim, Failure("file", f"It was not saved: {objection}. {confinement.CURE}"))
        if _is_taken(claim, state):
            return _failed(claim, Failure("file", f"Another URL is also to be saved as {path}. {OWN_NAME}"))
        saved = saving.recognize(landing_place(path), state.saved)
        if saved is None or saved.source != _source(claim):
            return _failed(claim, NOT_SAVED)
        return Outcome(claim, Verdict.DONE, download=state._replace(saved=saved))

    async def fetch(self, claim: Claim, state: DownloadState, send: Send) -> tuple[Outcome, Response | None]:
        """Send one request. A redirect comes back as a failure, for the caller to look into."""
        path, source = claim.visit.download, _source(claim)
        saved = await run_sync(saving.recognize, landing_place(path), state.saved, state.changed)
        state = state._replace(saved=saved, changed=None)
        folder = self._scratch.take_partial(claim, digest(path, source).hex())
        have = saved if saved and saved.source == source else None
        transfer = Transfer(folder, path, claim.request, self._spider.limits.max_download, have)
        answer = await send(claim, None, transfer)
        if isinstance(answer, Outcome):
            return answer, None
        if answer.status == 416 and transfer.offset:
            transfer.discard()
            transfer.must_restart = True
        if transfer.must_restart:
            return Outcome(claim, Verdict.RELEASED), None
        if isinstance(answer, Failure):
            return _failed(claim, answer), None
        if answer.status == 304 and have and transfer.conditions:
            transfer.discard()
            unchanged = state._replace(saved=have._replace(checked_at=answer.fetched_at))
            return Outcome(claim, Verdict.DONE, download=unchanged), answer
        page_type = self._spider.pages.get(claim.visit.page_type)
        if page_type and answer.status in page_type.allow_status:
            return Outcome(claim, Verdict.SKIPPED, skip="allow_status"), answer
        if answer.status not in (200, 201, 203, 206):
            from collector.extract.extractor import status_line

            error = f"The server answered {status_line(answer.status)}."
            return _failed(claim, Failure("http_status", error, answer.status)), answer
        try:
            state = await run_sync(self._save, claim, state, transfer, answer)
        except FetchError as error:
            return _failed(claim, replace(error.failure, status=answer.status)), answer
        finally:
            await run_sync(transfer.discard)
        return Outcome(claim, Verdict.DONE, download=state), answer

    def _save(self, claim: Claim, state: DownloadState, transfer: Transfer, head: Response) -> DownloadState:
        """Raises FetchError."""
        path, body = claim.visit.download, transfer.file
        transfer.decode()
        new = SavedFile(
            source=_source(claim),
            url=without_query(head.url),
            sha256=saving.sha256_of(body),
            size=body.stat().st_size,
            modified=0,
            etag=head.header("etag"),
            last_modified=head.header("last-modified"),
            checked_at=head.fetched_at,
        )
        target = landing_place(path)
        try:
            _refuse_web_page(path, body, head, target if state.saved else None)
            if not os.path.lexists(target):
                saving.move_into_place(body, target)
            elif not saving.recognize(target, new):
                _refuse_overwrite(path, saving.recognize(target, state.saved), new)
                if self._scratch.leads:  # a worker will not be there when the run is judged
                    saving.move_into_place(body, saving.waiting_place(self._scratch.directory, path, new))
                    return state._replace(changed=new)
                saving.move_into_place(body, target)
            return state._replace(saved=saving.as_found(target, new))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                with writing(target):
                    raise
            raise FetchError("file", f"It could not be saved as {path}: {error.strerror}.") from None


def _refuse_web_page(path: str, body: Path, head: Response, earlier: Path | None) -> None:
    if not saving.is_html(opening(body, SNIFFED), head.header("content-type") or ""):
        return
    suffix = os.path.splitext(path)[1].lower()
    was_other = not suffix and earlier and not saving.is_html(opening(earlier, SNIFFED), "html")
    if suffix not in saving.HTML_SUFFIXES or was_other:
        raise FetchError(
            "parse",
            f"The server sent a web page, which was not saved as {path}. It may be a login, a challenge or "
            "a page that links to the file. To save the page itself, end the path with .html.",
        )


def _refuse_overwrite(path: str, old: SavedFile | None, new: SavedFile) -> None:
    if old is None:
        cause = "is not as this spider saved it, or is another's"
    elif old.source != new.source:
        cause = "was saved from another URL"
    elif old.size and not new.size:
        cause = "would be replaced by an empty file"
    else:
        return
    raise FetchError("file", f"{path} {cause}, so it was left as it is. Move it away, or change `download`.")


def _objection(claim: Claim) -> str | None:
    bounds = confinement.current()
    return bounds.objection(confinement.Place("write", claim.visit.download)) if bounds else None


def _source(claim: Claim) -> str:
    return source_of(claim.visit.request, claim.visit.session)


def _is_taken(claim: Claim, state: DownloadState) -> bool:
    """A download keeps the path that an earlier run saved it under, even if another was found first."""
    return _source(claim) not in (state.owner, state.saved and state.saved.source)


def _failed(claim: Claim, failure: Failure) -> Outcome:
    return Outcome(claim, Verdict.FAILED, failure=failure)
