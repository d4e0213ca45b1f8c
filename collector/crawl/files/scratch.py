"""A process's temporary files, in the run directory.

Each process has a folder, and holds its lock for as long as it lives. So the next one can tell what a killed
process left behind, and removes it. Only the unfinished downloads are kept, for whoever takes them up again.
"""

import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from collector.files import writing
from collector.store.work import Claim, Outcome

if TYPE_CHECKING:
    from filelock import BaseFileLock

PARTIAL = ".part"


class Scratch:
    """Nothing is made on disk until it is asked for."""

    def __init__(self, directory: Path, leads: bool = False) -> None:
        """`leads`: this process will also judge the run and write its outputs."""
        self.directory, self.leads = directory, leads
        self.drop_partials = False  # on the way out
        self._root = directory.absolute() / "temporary"
        self._own = self._root / secrets.token_hex(8)
        self._lock: BaseFileLock | None = None
        self._in_use: dict[tuple[int, int], Path] = {}

    def __enter__(self) -> Self:
        self.sweep()
        return self

    def __exit__(self, *error: object) -> None:
        if self._lock:
            self._remove(self._own)
            self._lock.release()
        self.sweep(self.drop_partials)

    @property
    def is_in_use(self) -> bool:
        return bool(self._in_use)

    def folder_for(self, claim: Claim) -> Path:
        """The folder, which its first user makes, lasts until the claim's outcome is committed."""
        if self._lock is None:
            with writing(self._root):
                self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._lock = _lock_for(self._own)
                self._lock.acquire()
                self._own.mkdir()
        return self._in_use.setdefault((claim.id, claim.fence), self._own / f"{claim.id}-{claim.fence}")

    def take_partial(self, claim: Claim, name: str) -> Path:
        """The folder of an unfinished download, with what any process has so far put in it."""
        folder = self.folder_for(claim) / f"{name}{PARTIAL}"
        with writing(folder):
            folder.parent.mkdir(exist_ok=True)
        with suppress(OSError):
            (self._root / folder.name).rename(folder)
        return folder

    def release(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes if self._in_use else ():
            if folder := self._in_use.pop((outcome.claim.id, outcome.claim.fence), None):
                self._remove(folder)

    def sweep(self, partials_too: bool = False) -> None:
        """Remove what dead processes left."""
        for path in self._root.glob("*.lock"):
            lock = _lock_for(path.with_suffix(""))
            with suppress(OSError), lock.acquire(blocking=False):  # its Timeout is an OSError
                self._remove(path.with_suffix(""))
            if not path.with_suffix("").exists():
                with suppress(OSError):
                    path.unlink()
        for folder in self._root.glob(f"*{PARTIAL}") if partials_too else ():
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            self._root.rmdir()

    def _remove(self, folder: Path) -> None:
        for partial in list(folder.rglob(f"*{PARTIAL}")):
            with suppress(OSError):
                partial.rename(self._root / partial.name)
        shutil.rmtree(folder, ignore_errors=True)


def _lock_for(folder: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(folder.with_suffix(".lock"), thread_local=False)
