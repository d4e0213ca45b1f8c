"""One request of a download: its body goes to a partial file, from where an earlier request left off.

The partial file is kept with the validator of the response that began it. A server is asked for the rest only
of that very version, so two versions are never joined.
"""

import json
import re
import shutil
import time
from contextlib import closing, suppress
from pathlib import Path

from collector import logs
from collector.extract.documents.sniffing import opening
from collector.fetch.fetcher import FetchError
from collector.fetch.http import compression
from collector.fetch.http.bodies import BLOCK, Read, announced_size, decode_file
from collector.fetch.http.messages import CONTROL
from collector.files import FileWriter, writing
from collector.model import Request, Response
from collector.store.work import SavedFile

PROGRESS_EVERY = 5  # seconds
CONTENT_RANGE = re.compile(r"bytes ([0-9]{1,20})-[0-9]{1,20}/([0-9]{1,20})")


class Transfer:
    """A fetch.http.bodies.Receiver. The response's content is only the file's start."""

    times_silence = True

    def __init__(self, folder: Path, path: str, request: Request, limit: int, have: SavedFile | None) -> None:
        """`have` is the version that is already saved, if there is one."""
        self.folder, self.file = folder, folder / "body"
        self._path, self._url, self._limit = path, without_query(request.url), limit
        self._codings: list[str] = []
        self.offset, self._validator = self._so_far() if request.method == "GET" else (0, "")
        self.headers = {"Accept-Encoding": "identity"}  # a range counts bytes as they are sent
        if self.offset:
            self.headers |= {"Range": f"bytes={self.offset}-", "If-Range": self._validator}
        conditions = {}
        if have and have.url == self._url and request.method == "GET":
            conditions = {"If-None-Match": have.etag, "If-Modified-Since": have.last_modified}
        self.conditions = {
            name: text for name, text in conditions.items() if text and not CONTROL.search(text)
        }
        self.headers |= self.conditions
        self.must_restart = False

    def _so_far(self) -> tuple[int, str]:
        with suppress(OSError, ValueError):
            url, validator = json.loads((self.folder / "version").read_bytes())
            if url == self._url and validator:
                # The last byte is asked for again, since a range past the end is an error.
                return max(0, self.file.stat().st_size - 1), validator
        return 0, ""

    async def receive(self, head: Response, codings: list[str], read: Read) -> bytes:
        is_labelled_gzip = codings in (["gzip"], ["x-gzip"]) and self._path.lower().endswith((".gz", ".tgz"))
        self._codings = [] if is_labelled_gzip else codings
        size, total = self._extent(head)
        room = compression.with_overhead(self._limit) if self._codings else self._limit
        if total > room:
            raise self._too_large()
        with closing(FileWriter(self.file, size)) as file:
            if not size:
                with writing(self.folder):
                    version = [self._url, "" if self._codings else _validator(head)]
                    (self.folder / "version").write_text(json.dumps(version), encoding="ascii")
            shown_at = time.monotonic()
            while chunk := await read():
                size += len(chunk)
                if size > room:
                    raise self._too_large()
                file.write(chunk)
                if time.monotonic() - shown_at > PROGRESS_EVERY:
                    shown_at, whole = time.monotonic(), f" of {_megabytes(total)}" if total else ""
                    logs.say(f"Downloading {self._path}: {_megabytes(size)}{whole}")
        if head.status == 206 and size != total:
            self.must_restart = 0 < self.offset < size - 1 < total  # it got further, so go on from there
            raise FetchError("connection", f"The server sent only {size:,} of the file's {total:,} bytes.")
        return b"" if self._codings else opening(self.file, BLOCK)

    def _extent(self, head: Response) -> tuple[int, int]:
        """Where the body starts in the file, and the file's size, or 0 if that is not known."""
        if head.status != 206:
            return 0, announced_size(head)
        part = CONTENT_RANGE.fullmatch(head.header("content-range") or "")
        is_same = not self.offset or (_validator(head) in ("", self._validator) and not self._codings)
        if part and int(part[1]) == self.offset and is_same:
            return self.offset, int(part[2])
        self.discard()
        self.must_restart = self.offset > 0
        raise FetchError("connection", "The server sent a part of the file that was not asked for.")

    def decode(self) -> None:
        """For a server that compresses although it was asked not to. Raises FetchError."""
        decode_file(self.file, self._codings, self._limit, self._too_large())

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _too_large(self) -> FetchError:
        error = f"The file is larger than {self._limit:,} bytes. Raise limits.max_download to save it."
        return FetchError("too_large", error)


def without_query(url: str) -> str:
    """A redirect to storage often signs the same file's URL afresh each time."""
    return url.partition("?")[0]


def _validator(head: Response) -> str:
    """What `If-Range` may name: a strong ETag, or else the date."""
    etag = head.header("etag") or ""
    validator = etag if etag and not etag.startswith("W/") else head.header("last-modified") or ""
    return "" if CONTROL.search(validator) else validator


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.1f} MB"
