"""Reads the files that `files` seeds name, and no others: whatever URL it is given is only looked up."""

import mimetypes
import os
import time
from functools import cached_property
from pathlib import Path

import trio

from collector.model import Attempt, Failure, Request, Response, Role
from collector.spider.definition import Spider

NOT_A_SEED = Failure("file", "It is not among the files that the spider's `files` names on this machine.")
MAX_COPIED = 1 << 20  # a larger file is read by the parser process itself


class FileFetcher:
    def __init__(self, spider: Spider) -> None:
        self._spider = spider

    async def send_for(self, attempt: Attempt) -> Response | Failure:
        """Links, redirects and templates give only http URLs. This holds even if one of them did not."""
        is_seed = attempt.visit.role is Role.SEED and not attempt.hops
        return await self.send(attempt.request) if is_seed else NOT_A_SEED

    async def send(self, request: Request, **_: object) -> Response | Failure:
        return await trio.to_thread.run_sync(self._read, request.url)

    @cached_property
    def _paths(self) -> dict[str, Path]:
        return {path.as_uri(): path for seed in self._spider.seeds for path in seed.local_files()}

    def _read(self, url: str) -> Response | Failure:
        path, limit = self._paths.get(url), self._spider.limits.max_body
        if path is None:
            return NOT_A_SEED
        try:
            with path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                if size > limit:
                    error = f"The file is larger than {limit:,} bytes. Raise limits.max_body."
                    return Failure("too_large", error)
                content = file.read() if size <= MAX_COPIED else path
        except OSError as error:
            return Failure("file", f"The file cannot be read: {error.strerror}.")
        media_type = mimetypes.types_map.get(path.suffix.lower(), "application/octet-stream")
        return Response(url, 200, (("Content-Type", media_type),), content, time.time())
