"""Why no spider can be proposed."""

from collections.abc import Sequence

from collector.errors import CollectorError
from collector.infer.examples import Example


class InferenceError(CollectorError):
    """No spider can be proposed for this page and these examples."""

    exit_code = 1


class NotFoundError(InferenceError):
    """Some examples are not in the page or, where none was given, no list is."""

    def __init__(self, message: str, missing: Sequence[Example], *, scripted: bool) -> None:
        """`scripted`: the page shows signs of being filled in by JavaScript."""
        super().__init__(message)
        self.missing = list(missing)
        self.scripted = scripted
