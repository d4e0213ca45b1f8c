"""Running `hunspell -a` with one dictionary.

Given several, hunspell suggests from whichever last knew a word, so a page's result would depend on the pages
before it. It is asked about one run of non-space characters at a time: its words never cross a space, no line
outgrows its buffer, and an answer, which can take it a tenth of a second, can be remembered.
"""

import re
import subprocess
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

from collector.processors.builtins.dictionaries import hunspell_environment

CACHE_SIZE = 100_000
MISTAKE = re.compile(r"& (?P<miss>\S+) \d+ (?P<at>\d+): (?P<suggestions>.*)|# (?P<none>\S+) (?P<at_none>\d+)")


@dataclass(frozen=True, slots=True)
class Misspelling:
    word: str
    index: int  # in the text that was checked, from 0
    suggestions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CheckResult:
    mistakes: tuple[Misspelling, ...]
    known: bool  # it has words, and all are right


class Hunspell:
    def __init__(self, dictionary: Path) -> None:
        self._dictionary = dictionary
        self._process = self._start()
        self.check = lru_cache(CACHE_SIZE)(self._check)

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            ["hunspell", "-a", "-i", "utf-8", "-d", self._dictionary.name],
            cwd=self._dictionary.parent,  # -d would split a path at a comma
            env={**hunspell_environment(), "DICPATH": "."},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        cast("IO[bytes]", process.stdout).readline()  # its greeting
        return process

    def _check(self, text: str) -> CheckResult:
        lines = self._ask(text)
        mistakes = tuple(_mistake(match, text) for line in lines if (match := MISTAKE.fullmatch(line)))
        return CheckResult(mistakes, known=bool(lines) and not mistakes)

    def _ask(self, text: str) -> list[str]:
        if self._process.poll() is not None:
            self._process = self._start()
        requests, answers = cast("tuple[IO[bytes], IO[bytes]]", (self._process.stdin, self._process.stdout))
        requests.write(f"^{text}\n".encode())  # the caret makes the rest text, whatever it starts with
        requests.flush()
        lines = []
        while (line := answers.readline()) != b"\n":
            if not line:
                status = self._process.wait()
                raise ChildProcessError(f"hunspell ended with status {status} on {self._dictionary.name}")
            lines.append(line.decode(errors="replace").rstrip("\n"))
        return lines


def _mistake(match: re.Match[str], text: str) -> Misspelling:
    """Some builds count bytes, so the offset only says where to stop looking for the word."""
    word, offset = match["miss"] or match["none"], int(match["at"] or match["at_none"])
    index = text.rfind(word, 0, offset - 1 + len(word))
    suggestions = tuple(match["suggestions"].split(", ")) if match["miss"] else ()
    return Misspelling(word, index if index >= 0 else offset - 1, suggestions)
