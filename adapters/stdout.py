"""JSON Lines on standard output, in UTF-8 whatever the locale."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

from collector import logs
from collector.errors import OutputError
from collector.output import Dataset, Delivery, Destination, RefusedError, StreamAdapter, json_line

from .files import output_errors
from .jsonl_file import encoded_lines

LINES_PER_WRITE = 500
TERMINAL_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # those that JSON leaves unescaped


class StdoutAdapter(StreamAdapter):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        destination.allow()
        self.streams = destination.options.get("ordered") is False
        self._pipe_closed = False

    @property
    def label(self) -> str:
        dataset = self.destination.options.get("dataset")
        return f"standard output ({dataset})" if dataset else "standard output"

    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        self._print(line for each in datasets if self.destination.takes(each.name) for line in each.lines())
        return [self.label]

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        taken = (delivery for delivery in deliveries if self.destination.takes(delivery.dataset))
        try:
            self._print(json_line(record) for delivery in taken for record in delivery.records)
        except OutputError as error:  # half a line cannot be taken back, so no second attempt may follow it
            raise RefusedError(str(error)) from error

    def _print(self, lines: Iterable[str]) -> None:
        escaped = (TERMINAL_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", line) for line in lines)
        while not self._pipe_closed and (batch := list(islice(escaped, LINES_PER_WRITE))):
            with output_errors(self.label):
                self._send(encoded_lines(batch))

    def _send(self, lines: bytes) -> None:
        if sys.stdout is None:
            raise OSError("it is closed")
        try:
            sys.stdout.flush()
            if hasattr(sys.stdout, "buffer"):
                sys.stdout.buffer.write(lines)
            else:  # a notebook, or redirect_stdout
                sys.stdout.write(lines.decode())
            sys.stdout.flush()
        except OSError as error:
            logs.silence(sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                raise
            self._pipe_closed = True
