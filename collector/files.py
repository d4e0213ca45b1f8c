"""Writing files: replacing one so that nobody meets half of it, and filling a temporary one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from collector.errors import StateError


def partial_path(path: Path) -> Path:
    """The name is fixed, so what a kill leaves behind is reused and removed by the next write."""
    return path.with_name(f".{path.name}.partial")


@contextmanager
def replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        with partial.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A disk that is full stops the run, and must not be taken for a failure of the network."""
    try:
        yield
    except OSError as error:
        raise StateError(
            f"Could not write to {path}: {error.strerror}. Free some space there, or use --dir, and run the "
            "command again; nothing is lost."
        ) from None


class FileWriter:
    """Writes from `offset` on. Nothing is buffered, so a kill loses none of what has arrived."""

    def __init__(self, path: Path, offset: int = 0) -> None:
        self._path = path
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab")
            self._file.truncate(offset)

    def write(self, data: bytes) -> None:
        with writing(self._path):
            self._file.write(data)
            self._file.flush()

    def close(self) -> None:
        with writing(self._path):
            self._file.close()
