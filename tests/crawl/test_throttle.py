import time

from collector.crawl.throttle import Throttle
from collector.model import Request, Visit
from collector.store.work import Claim, Schedule


def claim(host, start_at=0.0, gap=0.0):
    request = Request(f"http://{host}/")
    return Claim(
        Visit(request, "start"),
        request,
        id=1,
        fence=1,
        host=host,
        schedule=Schedule(start_at, gap),
        cache_key=b"",
    )


def throttle_with(claims, concurrency=4, lease=None):
    returned = []
    throttle = Throttle(concurrency, returned.append, lease)
    throttle.per_host = 3
    for each in claims:
        throttle.add(each)
    return throttle, returned


def test_the_host_with_the_fewest_in_flight_goes_first():
    throttle, _ = throttle_with([claim("a")] * 5 + [claim("b")] * 5)
    assert [each.host for each in iter(throttle.acquire, None)] == ["a", "b", "a", "b"]


def test_a_gap_is_counted_from_when_the_last_request_really_left():
    throttle, _ = throttle_with([claim("a", gap=1000)] * 2)
    assert len(list(iter(throttle.acquire, None))) == 1
    assert throttle.next_start > time.monotonic() + 900


def test_a_pause_returns_what_was_waiting_and_what_was_on_its_way():
    throttle, returned = throttle_with([claim("a")] * 2)
    throttle.pause("a", 1000)
    throttle.add(claim("a"))
    assert (throttle.acquire(), len(returned)) == (None, 3)


def test_a_worker_that_missed_its_start_time_does_not_send():
    throttle, returned = throttle_with([claim("a", start_at=time.monotonic() - 10, gap=1)], lease=30)
    assert (throttle.acquire(), len(returned)) == (None, 1)


def test_the_time_that_another_process_may_take_is_added_to_the_gap():
    throttle, _ = throttle_with([claim("a", gap=1000)] * 2)
    send_by = throttle.allow_delay(throttle.acquire())
    assert throttle.acquire() is None
    assert throttle.next_start == send_by + 1000


def test_another_process_gets_no_longer_than_other_workers_allow():
    start_at = time.monotonic()
    throttle, _ = throttle_with([claim("a", start_at, gap=1000)], lease=30)
    first = throttle.acquire()
    first.schedule.start_at -= 20
    assert throttle.allow_delay(first) == first.schedule.start_at + 15


def test_a_worker_hands_back_a_spare_claim_that_has_waited_for_a_place(monkeypatch):
    now = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    first, spare = claim("a", start_at=now - 2), claim("a", start_at=now - 2)  # the database is far away
    throttle, returned = throttle_with([first, spare], concurrency=1, lease=30)
    assert throttle.acquire() is first
    now += 1
    throttle.release(first)
    assert throttle.acquire() is None
    assert returned == [spare]
