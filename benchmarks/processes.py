"""Running a command, and measuring it with all the processes that it starts. Linux only."""

import os
import platform
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from select import select

COLLECTOR = (sys.executable, "-m", "collector")
POLL = 0.05
# Nothing may leave loopback: no proxy, and no download of the public suffix list by Scrapy's tldextract.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
ENVIRONMENT["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles the peers, but not an editable install


@dataclass(frozen=True)
class Measured:
    began: float  # seconds since the epoch
    seconds: float
    cpu: float  # of all its processes
    peaks: list[float]  # each process's peak memory in MB, in the order that they started
    killed: bool

    @property
    def peak(self) -> float:
        return max(self.peaks, default=0.0)

    def __str__(self) -> str:
        memory = " + ".join(f"{peak:.0f}" for peak in self.peaks)
        return f"{self.seconds:.2f} s, CPU {self.cpu:.2f} s, peak memory {memory} MB"


def measure(
    command: Sequence[str | Path], folder: Path, *, kill_when: Callable[[], bool] | None = None
) -> Measured:
    """Run it to its end, or send SIGKILL once `kill_when` holds. A command that fails ends the benchmark."""
    folder.mkdir(exist_ok=True)
    peaks: dict[int, list[float]] = {}
    log = folder / "output.log"
    os.sync()  # or it would wait for the disk to take what was written before it
    cpu, began, started = _children_cpu(), time.time(), time.perf_counter()
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=output, start_new_session=True
        )
    ended, killed = os.pidfd_open(process.pid), True
    try:
        while not (kill_when and kill_when()):
            _note_peaks(process.pid, peaks)
            if select([ended], [], [], POLL)[0]:
                killed = False
                break
        seconds = time.perf_counter() - started
    finally:
        os.close(ended)
        os.killpg(process.pid, signal.SIGKILL)  # it is not yet reaped, so the group is still ours
        process.wait()
    if process.returncode and not killed:
        shown = " ".join(map(str, command))
        raise SystemExit(f"{shown} exited with {process.returncode}:\n{log.read_text()[-3000:]}")
    # A child that was seen only once may have been between fork and exec, with its parent's memory.
    lasting = [seen[-1] for pid, seen in peaks.items() if len(seen) > 1 or pid == process.pid]
    return Measured(began, seconds, _children_cpu() - cpu, lasting, killed)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _note_peaks(pid: int, peaks: dict[int, list[float]]) -> None:
    """The kernel keeps each high-water mark, so polling misses only a process's last moments."""
    with suppress(OSError):  # it may end at any time
        if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks.setdefault(pid, []).append(int(peak[1]) / 1024)
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                _note_peaks(int(child), peaks)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="collector-bench-") as folder:
        yield Path(folder)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    processor = model[1] if model else platform.machine()
    return f"{cores} cores of {processor}, Python {platform.python_version()}, load {load:.1f} at the start"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
