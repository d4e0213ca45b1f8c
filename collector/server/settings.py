"""The options of `collector serve`."""

from dataclasses import dataclass
from pathlib import Path

from collector.confinement import RUNS

TOKEN_VARIABLE = "COLLECTOR_TOKEN"
STATE_VARIABLE = "COLLECTOR_STATE"  # stands for --state


@dataclass(frozen=True)
class ServerSettings:
    folder: Path  # absolute, with links resolved
    host: str = "127.0.0.1"
    port: int = 8420
    jobs: int = 4
    state: str | None = None
    allow_programs: bool = False
    env_names: frozenset[str] = frozenset()
    allowed_hosts: frozenset[str] = frozenset()
    no_token: bool = False

    @property
    def own_directory(self) -> Path:
        """For the token, the queue and the runs' logs. No spider's name begins with a dot."""
        return self.folder / RUNS / ".server"
