"""What the driver takes for the same request."""

import time

import pytest

from collector.fetch.browser.driver.traffic import Traffic


@pytest.mark.parametrize(
    ("url", "is_poll"),
    [
        ("/feed?before=160000000{n}", False),
        ("/item/123456789{n}000", False),
        ("/news?_={now}00{n}", True),
        ("/news?r=0.123456789{n}", True),
    ],
)
def test_only_the_present_time_or_a_random_number_makes_a_repeat(url, is_poll):
    traffic, now = Traffic(None), int(time.time())
    asked = [traffic.start(n, "data", "GET", url.format(n=n, now=now), None, False) for n in range(3)]
    assert [request.is_poll for request in asked] == [False, False, is_poll]
