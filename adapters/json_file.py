"""A JSON array, one record a line."""

from typing import TextIO

from collector.output import Dataset

from .files import FileAdapter


class JsonAdapter(FileAdapter):
    def dump(self, dataset: Dataset, file: TextIO) -> None:
        lines = dataset.lines()
        first = next(lines, None)
        if first is None:
            file.write("[]\n")
            return
        file.write(f"[\n{first}")
        file.writelines(f",\n{line}" for line in lines)
        file.write("\n]\n")
