"""When each claim may be sent: within the concurrency, its host's share, and its host's pace."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from collector.store.work import Claim

SWEEP_ABOVE = 2000


@dataclass(slots=True)
class Lane:
    waiting: deque[Claim] = field(default_factory=deque)
    active: int = 0
    last_start: float = -math.inf
    paused_until: float = 0


class Gate:
    """It does no I/O. `give_back` takes the claims that are better queued again than held here."""

    def __init__(self, concurrency: int, give_back: Callable[[Claim], None], lease: float | None) -> None:
        """`lease` is None where this is the run's only process."""
        self.concurrency = concurrency
        self.give_back = give_back
        self.lease = lease
        self.per_host = 1
        self.lanes: dict[str, Lane] = {}
        self.queued: dict[str, Lane] = {}  # those with waiting claims
        self.active = 0
        self.next_turn = math.inf  # by time.monotonic()

    @property
    def load(self) -> int:
        return self.active + sum(len(lane.waiting) for lane in self.queued.values())

    def add(self, claim: Claim) -> None:
        lane = self.lanes.get(claim.host) or self.new_lane(claim.host)
        if claim.start_at < lane.paused_until and time.monotonic() < lane.paused_until:
            self.give_back(claim)
        else:
            lane.waiting.append(claim)
            self.queued[claim.host] = lane

    def new_lane(self, host: str) -> Lane:
        if len(self.lanes) > SWEEP_ABOVE + 3 * self.concurrency:
            idle = [name for name, lane in self.lanes.items() if not lane.active and not lane.waiting]
            for name in sorted(idle, key=lambda name: self.lanes[name].last_start)[: SWEEP_ABOVE // 2]:
                del self.lanes[name]
        self.lanes[host] = Lane()
        return self.lanes[host]

    def admit(self) -> Claim | None:
        """The next claim to send now, from the host with the fewest in flight."""
        while self.active < self.concurrency and (lane := self.readiest(now := time.monotonic())):
            claim = lane.waiting.popleft()
            del self.queued[claim.host]
            if lane.waiting:
                self.queued[claim.host] = lane  # at the back, so that the search ends near the front
            if self.has_missed_turn(claim, now):
                self.give_back(claim)
                continue
            lane.active += 1
            lane.last_start = now
            self.active += 1
            return claim
        return None

    def readiest(self, now: float) -> Lane | None:
        best, self.next_turn = None, math.inf
        for lane in self.queued.values():
            if lane.active >= (best.active if best else self.per_host):
                continue
            claim = lane.waiting[0]
            turn = claim.start_at if self.lease else max(claim.start_at, lane.last_start + claim.gap)
            if turn > now:
                self.next_turn = min(self.next_turn, turn)
            elif (best := lane).active == 0:
                break
        return best

    def has_missed_turn(self, claim: Claim, now: float) -> bool:
        """Among workers the next turn is another's, so a late request would crowd it."""
        if self.lease is None:
            return False
        tolerance = min(claim.gap / 2, max(claim.gap / 10, 0.02)) if claim.gap else math.inf
        return now - claim.start_at > min(max(tolerance, 0.005), self.lease / 2)

    def leave(self, claim: Claim) -> None:
        self.lanes[claim.host].active -= 1
        self.active -= 1

    def hold(self, host: str, seconds: float) -> None:
        """The host asked for a pause or a slower pace, which the store will keep."""
        lane = self.lanes[host]
        lane.paused_until = max(lane.paused_until, time.monotonic() + seconds)
        self.queued.pop(host, None)
        while lane.waiting:
            self.give_back(lane.waiting.popleft())

    def clear(self) -> None:
        for host in list(self.queued):
            self.hold(host, 0)
