"""Putting a finished download in its place: whole or not at all, and never over a file that is not ours.

A new version of a file waits in the run directory until the run is known to be good, as its outputs do.
"""

import errno
import hashlib
import os
import re
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from collector.errors import OutputError
from collector.files import partial_path
from collector.spider.paths import landing_place
from collector.store.backends.database import Database
from collector.store.results.downloads import changed_files, mark_replaced
from collector.store.work import SavedFile
from collector.urls import digest

CHANGED = "changed-files"
HTML_SUFFIXES = ("", ".html", ".htm", ".xhtml", ".shtml")
PROLOGUE = rb"(?is)(?:\xef\xbb\xbf)?\s*+(?>(?:<\?xml[^>]*>|<!--.*?-->)\s*)*+"
HTML_DOCUMENT = re.compile(PROLOGUE + rb"<(?:!doctype\s+html|html)[\s>]")
HTML_FRAGMENT = re.compile(PROLOGUE + rb"<(?:head|body|title|meta|script|div|form|center|h[1-3]|p)[\s>]")


def is_html(start: bytes, content_type: str) -> bool:
    """Servers call all kinds of file HTML, so the label counts only where the bytes agree."""
    return bool(HTML_DOCUMENT.match(start) or ("html" in content_type.lower() and HTML_FRAGMENT.match(start)))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_untouched(target: Path, file: SavedFile) -> bool:
    """Whether the file is as it was saved, going by its size and its time."""
    with suppress(OSError):
        facts = target.stat()
        return (facts.st_size, facts.st_mtime_ns) == (file.size, file.modified)
    return False


def recognize(target: Path, *versions: SavedFile | None) -> SavedFile | None:
    """The version that is at the path, if any is."""
    for file in filter(None, versions):
        if is_untouched(target, file):
            return file
        with suppress(OSError):
            if target.stat().st_size == file.size and sha256_of(target) == file.sha256:
                return as_found(target, file)
    return None


def as_found(target: Path, file: SavedFile) -> SavedFile:
    return file._replace(modified=target.stat().st_mtime_ns)


def move_into_place(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        _sync(source).replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = partial_path(target)  # only a rename within one file system is atomic
        try:
            _sync(shutil.copyfile(source, beside)).replace(target)
        finally:
            beside.unlink(missing_ok=True)
        source.unlink()


def _sync(path: Path) -> Path:
    with path.open("ab") as file:
        os.fsync(file.fileno())
    return path


def waiting_place(directory: Path, path: str, file: SavedFile) -> Path:
    return directory / CHANGED / digest(path, file.sha256).hex()


def replace_changed_files(db: Database, run: int, directory: Path) -> None:
    """Put the run's new versions in place. It is safe to repeat. A file that was since edited is left."""
    for path, old, new in db.read(lambda: changed_files(db, run)):
        target, waiting = landing_place(path), waiting_place(directory, path, new)
        found = recognize(target, old, new)
        try:
            if waiting.exists() and (found or not target.exists()):
                move_into_place(waiting, target)
                found = as_found(target, new)
        except OSError as error:
            raise OutputError(
                f"Could not replace {path} with its new version: {error.strerror}. "
                "Mend that and run the command again; nothing is lost."
            ) from None
        db.write(partial(mark_replaced, db, path, found or old))
    shutil.rmtree(directory / CHANGED, ignore_errors=True)
