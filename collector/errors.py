"""Errors that end a command. Each message names the cause and the cure, and is shown without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass


class CollectorError(Exception):
    """The base of every error that collector raises on purpose."""

    exit_code = 3


class UsageError(CollectorError):
    """The command, its options or its input files cannot be used as they are."""

    exit_code = 2


@dataclass(frozen=True, order=True)
class Problem:
    """One mistake in a file."""

    file: str
    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message}"


class SpiderError(UsageError):
    """Every mistake found in a spider file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


class StateError(CollectorError):
    """The run's state is locked, damaged, too new, unreachable or out of space."""


class OutputError(CollectorError):
    """An output could not be written. The records are still in the store."""


class LoginError(CollectorError):
    """The site refused the login, or it could not be sent."""


def first_cause(error: BaseException) -> BaseException:
    """Trio gathers errors in groups. One that collector raised on purpose is what the user must see."""
    if isinstance(error, BaseExceptionGroup):
        causes = [first_cause(member) for member in error.exceptions]
        return next((c for c in causes if isinstance(c, CollectorError | OSError | KeyboardInterrupt)), error)
    return error
