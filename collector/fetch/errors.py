"""The exception that ends a request inside the HTTP client."""

from collector.model import Failure, FailureKind


class FetchError(Exception):
    """Carries a Failure out to `Client.send`, which returns it."""

    def __init__(self, kind: FailureKind, error: str, status: int | None = None) -> None:
        super().__init__(error)
        self.failure = Failure(kind, error, status)
