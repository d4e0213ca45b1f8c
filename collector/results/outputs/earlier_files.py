"""A file that grows during the crawl is overwritten before its run can be judged, so a copy is kept.

The copy lies beside the file until a run has been judged, and so outlasts a kill. An empty copy says that
there was nothing to keep, whatever a killed command has written since.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from collector.errors import OutputError
from collector.files import partial_path


class EarlierFile:
    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))
        self._copy = self._path.with_name(f".{self._path.name}.earlier")

    def existed(self) -> bool:
        """Before the run began to write it."""
        return self._copy.stat().st_size > 0 if self._copy.exists() else self._path.exists()

    def save(self) -> None:
        if self._copy.exists() or not self._path.parent.is_dir():
            return
        with self._as_output_error():
            if self._path.is_file():
                Path(shutil.copy2(self._path, partial_path(self._copy))).replace(self._copy)
            else:
                self._copy.touch()

    def restore(self) -> None:
        if self._copy.exists() and self.existed():
            with self._as_output_error():
                self._copy.replace(self._path)

    def discard(self) -> None:
        if self._copy.exists():
            with self._as_output_error():
                self._copy.unlink()

    @contextmanager
    def _as_output_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(
                f"Could not use {self._copy}, which keeps the earlier records until the run is judged: "
                f"{error.strerror}. Put that right and run the command again."
            ) from error
