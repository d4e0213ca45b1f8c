"""The throttle: when each claim may be sent, within the concurrency limits and its host's rate limit.

The store schedules start times. The throttle never sends before them, and never sends two requests closer
together to make up for a late one, so that a stall in this process does not become a burst at the host.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from collector.store.work import Claim

MAX_IDLE_SLOTS = 2000
MAX_DELAY = 0.05  # seconds that another process may take to send a request
MAX_WAIT = 0.25  # seconds for a place here, during which another worker may learn that the host wants a pause


@dataclass(slots=True)
class HostSlot:
    waiting: deque[Claim] = field(default_factory=deque)
    active: int = 0
    last_start: float = -math.inf
    paused_until: float = 0
    last_added: float = 0


class Throttle:
    """It does no I/O. `requeue` gets the claims that it will not send: late ones, and a paused host's."""

    def __init__(self, concurrency: int, requeue: Callable[[Claim], None], lease: float | None) -> None:
        """`lease` is None where this is the run's only process."""
        self.concurrency = concurrency
        self._requeue = requeue
        self._lease = lease
        self.per_host = 1
        self._slots: dict[str, HostSlot] = {}
        self.queued: dict[str, HostSlot] = {}  # those with waiting claims
        self.active = 0
        self.next_start = math.inf  # by time.monotonic()

    @property
    def load(self) -> int:
        return self.active + sum(len(slot.waiting) for slot in self.queued.values())

    def add(self, claim: Claim, first: bool = False) -> None:
        slot = self._slots.get(claim.host) or self._new_slot(claim.host)
        if claim.schedule.start_at < slot.paused_until and time.monotonic() < slot.paused_until:
            self._requeue(claim)
        else:
            (slot.waiting.appendleft if first else slot.waiting.append)(claim)
            self.queued[claim.host], slot.last_added = slot, time.monotonic()

    def _new_slot(self, host: str) -> HostSlot:
        if len(self._slots) > MAX_IDLE_SLOTS + 3 * self.concurrency:
            idle = [name for name, slot in self._slots.items() if not slot.active and not slot.waiting]
            for name in sorted(idle, key=lambda name: self._slots[name].last_start)[: MAX_IDLE_SLOTS // 2]:
                del self._slots[name]
        self._slots[host] = HostSlot()
        return self._slots[host]

    def acquire(self) -> Claim | None:
        """The next claim to send now, from the host with the fewest in flight."""
        while self.active < self.concurrency and (slot := self._next_slot(now := time.monotonic())):
            claim = slot.waiting.popleft()
            del self.queued[claim.host]
            if slot.waiting:
                self.queued[claim.host] = slot  # at the back, so that the search ends near the front
            if now > self._latest_start(claim):
                self._requeue(claim)
                continue
            slot.active += 1
            slot.last_start = now
            self.active += 1
            return claim
        return None

    def _next_slot(self, now: float) -> HostSlot | None:
        best, self.next_start = None, math.inf
        for slot in self.queued.values():
            if slot.active >= (best.active if best else self.per_host):
                continue
            schedule = slot.waiting[0].schedule
            start = max(schedule.start_at, -math.inf if self._lease else slot.last_start + schedule.gap)
            if start > now:
                self.next_start = min(self.next_start, start)
            elif (best := slot).active == 0:
                break
        return best

    def _latest_start(self, claim: Claim) -> float:
        """Another worker may have the next start time, so a late request would break the rate limit."""
        if self._lease is None:
            return math.inf
        gap, start_at = claim.schedule.gap, claim.schedule.start_at
        if gap:
            tolerance = min(gap / 2, max(gap / 10, 0.02))
        else:
            tolerance = max(0, self._slots[claim.host].last_added - start_at) + MAX_WAIT
        return start_at + min(max(tolerance, 0.005), self._lease / 2)

    def allow_delay(self, claim: Claim) -> float:
        """The last moment to send the claim just acquired. Its host's next one keeps the gap from then."""
        slot, gap = self._slots[claim.host], claim.schedule.gap
        send_by = min(slot.last_start + min(gap / 10 or MAX_DELAY, MAX_DELAY), self._latest_start(claim))
        if gap:
            slot.last_start = send_by
        return send_by

    def release(self, claim: Claim) -> None:
        self._slots[claim.host].active -= 1
        self.active -= 1

    def pause(self, host: str, seconds: float) -> None:
        """Requeue the host's waiting claims, and those that arrive during the pause."""
        slot = self._slots[host]
        slot.paused_until = max(slot.paused_until, time.monotonic() + seconds)
        self.queued.pop(host, None)
        while slot.waiting:
            self._requeue(slot.waiting.popleft())

    def clear(self) -> None:
        for host in list(self.queued):
            self.pause(host, 0)
