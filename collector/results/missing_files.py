"""A record holds a download's path only if the file was saved. Otherwise it is written with null there."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from collector.model import Slot
from collector.store.codec import decode_lines, encode_lines

REASONS = {
    "robots": "robots.txt disallows it",
    "scope": "it is outside scope.domains, or matches scope.exclude",
    "allow_status": "it answered with a status in allow_status",
}


class MissingFile(NamedTuple):
    slot: Slot
    path: str


def skip_warning(reason: str) -> str:
    return f"A file was not downloaded: {REASONS.get(reason, 'its URL leads to no file')}."


def without_missing(block: bytes, missing: Sequence[MissingFile]) -> bytes:
    records = [json.loads(line) for line in decode_lines(block)]
    for record in records:
        for slot, path in missing:
            # A helper field is not there, and a page that the row was merged into may have replaced it.
            with suppress(LookupError, TypeError):
                holder: Any = record
                for key in slot[:-1]:
                    holder = holder[key]
                if holder[slot[-1]] == path:
                    holder[slot[-1]] = None
    return encode_lines(records)
