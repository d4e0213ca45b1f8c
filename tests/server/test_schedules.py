import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest
from served import NUMBERS, Served, until

from collector.errors import SpiderError
from collector.server.jobs import JobQueue
from collector.server.schedules import Timetable, next_time
from collector.spider.definition import CronSchedule
from collector.spider.load import parse_spider
from collector.text import timestamp


def spider(line=""):
    return parse_spider(f"seeds: http://a.example/\n{line}", "a.yaml")


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("30  7 * * MON-fri", CronSchedule("30 7 * * MON-fri")),
        ("'@Daily'", CronSchedule("0 0 * * *")),
        ("{cron: '*/5 * * * *', zone: europe/london}", CronSchedule("*/5 * * * *", "Europe/London")),
    ],
)
def test_a_schedule_is_read_and_is_no_change_to_a_run(written, expected):
    assert spider(f"schedule: {written}").schedule == expected
    assert spider(f"schedule: {written}").fingerprint == spider().fingerprint


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("61 7 * * *", "bad minute"),
        ("0 0 30 2 *", "day-of-month"),
        ("every day", "five parts"),
        ("0 0 7 * * *", "five parts"),
        ("*/5 * * * *", "quot"),
        ("@daily", "quot"),
        ("{zone: UTC}", "cron"),
        ("{cron: '@daily', zone: London}", '"Europe/London"'),
        ("{cron: '@daily', zone: ../x}", "not a time zone"),
    ],
)
def test_a_bad_schedule_is_explained(written, said):
    with pytest.raises(SpiderError, match=f"a.yaml:2:.*{said}"):
        spider(f"schedule: {written}")


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2026-03-28T01:30:00Z", "2026-03-29T01:00:00Z"),  # 01:30 is skipped, so it runs at the jump
        ("2026-10-24T00:30:00Z", "2026-10-25T00:30:00Z"),
        ("2026-10-25T00:30:01Z", "2026-10-26T01:30:00Z"),  # 01:30 comes twice, and runs once
        ("2026-10-25T01:10:00Z", "2026-10-26T01:30:00Z"),
    ],
)
def test_summer_time_neither_skips_nor_doubles_a_run(after, expected):
    assert timestamp(next_time(CronSchedule("30 1 * * *", "Europe/London"), at(after))) == expected


def test_a_clock_that_is_set_back(tmp_path):
    daily, seven = CronSchedule("0 7 * * *", "UTC"), at("2026-05-02T07:00:00Z")
    with closing(JobQueue(tmp_path / "queue.db")) as queue:
        timetable = Timetable(queue)
        timetable.restart("a", daily, seven + 1)
        assert timetable.due("a", daily, seven - 600) == seven + 86400
        assert timetable.due("a", daily, seven - 86400 * 30 - 600) == seven - 86400 * 30


def test_missed_times_make_one_run(project):
    project.spider(NUMBERS % 1 + "schedule: '@yearly'", "a.yaml")
    project.spider("seeds: [", "broken.yaml")
    (project.folder / "runs/.server").mkdir(parents=True)
    with closing(JobQueue(project.folder / "runs/.server/queue.db")) as queue:
        Timetable(queue).restart("a", CronSchedule("0 0 1 1 *"), time.time() - 5 * 366 * 86400)
    with Served(project.folder) as server:
        until(lambda: server.get("a/runs"))
        server.reaches("a/runs/1")
        server.kill()
        server.start()
        listed = server.get("/api/spiders")[0]
        assert at(listed["next_run"]) > time.time()
        assert (listed["schedule"], listed["last_run"]["run"]) == ("0 0 1 1 *", 1)


def test_a_scheduled_run_that_cannot_start_is_told_once_and_recovers(server, project, other_site):
    def make_due():
        with closing(sqlite3.connect(project.folder / "runs/.server/queue.db", timeout=60)) as db, db:
            db.execute("UPDATE schedules SET since = 1")

    def told(count):
        until(lambda: len(other_site.log) >= count)
        return [json.loads(seen.body) for seen in other_site.log]

    other_site.pages["/hook"] = "ok"
    good = f"{NUMBERS % 1}schedule: '@yearly'\nnotify: {other_site.url}/hook\n"
    project.spider(good + "auth: {bearer: '{{ env.NOT_SET }}'}", "a.yaml")
    until(lambda: server.get("/api/spiders")[0]["next_run"])
    make_due()
    assert "NOT_SET" in told(1)[0]["text"]
    server.reaches("a/runs/1", "interrupted")
    project.spider(good, "a.yaml")
    server.run("a")

    project.spider(good + "feilds: {}", "a.yaml")
    make_due()
    assert "feilds" in told(3)[2]["text"]
    project.spider(good, "a.yaml")
    assert [notice["event"] for notice in told(4)] == ["broken", "recovered"] * 2
