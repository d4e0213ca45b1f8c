"""When each spider's schedule is next due.

The queue's file holds the moment since which a schedule has not fired. What is due is worked out from that,
so any number of missed times make one run, and a clock that is set back repeats none.
"""

from datetime import datetime
from functools import lru_cache
from math import inf
from zoneinfo import ZoneInfo

from cronsim import CronSim
from tzlocal import get_localzone

from collector.server.jobs import JobQueue
from collector.spider.definition import CronSchedule

WRONG_CLOCK = 3 * 3600  # a clock set back by more was wrong, and what it said is forgotten


@lru_cache(maxsize=1024)
def next_time(schedule: CronSchedule, after: float) -> float:
    zone = ZoneInfo(schedule.zone) if schedule.zone else get_localzone()
    times = (moment.timestamp() for moment in CronSim(schedule.cron, datetime.fromtimestamp(after, zone)))
    # In an hour that the clocks repeat, cronsim can give a fixed time's first pass, which is over.
    return next((time for time in times if time > after), inf)


class Timetable:
    def __init__(self, queue: JobQueue) -> None:
        self._queue = queue

    def due(self, key: str, schedule: CronSchedule, now: float) -> float:
        """A schedule that is new or has changed counts from now."""
        rows = self._queue.query("SELECT schedule, since FROM schedules WHERE key = ?", key)
        if rows and rows[0][0] == _text(schedule) and rows[0][1] < now + WRONG_CLOCK:
            return next_time(schedule, rows[0][1])
        self.restart(key, schedule, now)
        return next_time(schedule, now)

    def restart(self, key: str, schedule: CronSchedule, now: float) -> None:
        self._queue.query("INSERT OR REPLACE INTO schedules VALUES (?, ?, ?)", key, _text(schedule), now)

    def keep_only(self, keys: set[str]) -> None:
        for (key,) in self._queue.query("SELECT key FROM schedules"):
            if key not in keys:
                self._queue.query("DELETE FROM schedules WHERE key = ?", key)


def _text(schedule: CronSchedule) -> str:
    return f"{schedule.cron} {schedule.zone or ''}"
