"""A JSON array, one record a line."""

from typing import TextIO

from collector.output import Dataset

from .batches import line_blocks
from .files import FileAdapter


class JsonAdapter(FileAdapter):
    def dump(self, dataset: Dataset, file: TextIO) -> None:
        before = b"[\n"
        for block in line_blocks(dataset):
            file.buffer.write(before + block.replace(b"\n", b",\n"))
            before = b",\n"
        file.buffer.write(b"[]\n" if before == b"[\n" else b"\n]\n")
