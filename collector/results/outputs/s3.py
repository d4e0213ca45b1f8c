"""Any file output, sent to S3. Its adapter writes into a temporary folder, and each file is then uploaded.

S3 shows an object only once its upload is complete, so a reader or a kill never meets half of one.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from collector.errors import OutputError, UsageError
from collector.extras import require_extra
from collector.output import Adapter, Dataset, Destination
from collector.text import printable, shorten

S3_URL = re.compile(r"(?i:s3)://([\w.-]+)/([^\x00-\x1f]*[^/\x00-\x1f])")
STEM = "output"  # of the local files: a key need not be a legal file name
# Without one of these, obstore asks a cloud machine's metadata service, and elsewhere fails after the crawl.
CREDENTIALS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
)
ADVICE = "Check the bucket, AWS_REGION, AWS_ENDPOINT_URL, and that the keys may write there."


def is_s3(place: object) -> bool:
    return isinstance(place, str) and place.lower().startswith("s3://")


class S3Output(Adapter):
    def __init__(self, destination: Destination, kind: type[Adapter]) -> None:
        super().__init__(destination)
        require_extra("s3", "obstore", "An s3:// output")
        match = S3_URL.fullmatch(destination.text("url"))
        if not match or {"", ".", ".."}.intersection(match[2].split("/")):
            raise UsageError("An S3 output is written s3://bucket/folder/name.csv, with no keys in it.")
        self._kind, self._bucket, self._key = kind, match[1], PurePosixPath(match[2])
        self._keys = [self._key_of(path) for path in self._local(Path()).files]
        self.urls = [self._url(key) for key in self._keys]
        self.label = ", ".join(self.urls)
        has_half = bool(os.environ.get("AWS_ACCESS_KEY_ID")) != bool(os.environ.get("AWS_SECRET_ACCESS_KEY"))
        if has_half or not any(map(os.environ.get, CREDENTIALS)):
            raise UsageError(
                f"{self.label} needs credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )

    def may_exist(self) -> bool:
        """True as well if S3 cannot say, so that a bad run never replaces an object."""
        with suppress(OutputError), self._open_bucket() as bucket:
            for key in self._keys:
                with suppress(FileNotFoundError):
                    bucket.head(key)
                    return True
            return False
        return True

    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        with self._open_bucket() as bucket, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            local = self._local(Path(folder))
            for path in local.files if local.shares_files else ():  # a database is updated, not replaced
                with suppress(FileNotFoundError):
                    chunks = bucket.get(self._key_of(path))
                    with path.open("wb") as file:
                        file.writelines(chunks)
            local.write(datasets)
            self.warnings = local.warnings
            written = {self._key_of(path): path for path in sorted(Path(folder).glob(f"{STEM}*"))}
            for key, path in written.items():
                bucket.put(key, path, max_concurrency=4)
        return [self._url(key) for key in written]

    def _local(self, folder: Path) -> Adapter:
        options = {name: value for name, value in self.destination.options.items() if name != "url"}
        options["path"] = str(folder / f"{STEM}{self._key.suffix}")
        return self._kind(replace(self.destination, options=options))

    def _key_of(self, local: Path) -> str:
        return str(self._key.with_name(self._key.stem + local.name.removeprefix(STEM)))

    def _url(self, key: str) -> str:
        return f"s3://{self._bucket}/{key}"

    @contextmanager
    def _open_bucket(self) -> Iterator[Any]:
        from obstore.exceptions import BaseError
        from obstore.store import S3Store

        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or ""
        try:
            yield S3Store(
                self._bucket,
                config={"endpoint": endpoint} if endpoint else None,
                client_options={"allow_http": endpoint.lower().startswith("http://"), "timeout": "5m"},
                retry_config={"max_retries": 4, "retry_timeout": timedelta(minutes=3)},
            )
        except (BaseError, OSError) as error:
            text = str(error).partition("\n\nDebug source")[0]
            said = re.search("<Message>(.*?)</Message>", text)  # the rest of an answer can quote the key's id
            cause = printable(shorten(said[1] if said else text, 300)).rstrip(".")
            raise OutputError(f"Could not write {self.label}: {cause}. {ADVICE}") from error
