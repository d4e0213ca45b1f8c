"""When each claim may be sent: within the concurrency, its host's share, and its host's pace."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from collector.store.work import Claim

SWEEP_ABOVE = 2000


@dataclass(slots=True)
class HostSlot:
    waiting: deque[Claim] = field(default_factory=deque)
    active: int = 0
    last_start: float = -math.inf
    paused_until: float = 0


class Throttle:
    """It does no I/O. `give_back` takes the claims that are better queued again than held here."""

    def __init__(self, concurrency: int, give_back: Callable[[Claim], None], lease: float | None) -> None:
        """`lease` is None where this is the run's only process."""
        self.concurrency = concurrency
        self.give_back = give_back
        self.lease = lease
        self.per_host = 1
        self.slots: dict[str, HostSlot] = {}
        self.queued: dict[str, HostSlot] = {}  # those with waiting claims
        self.active = 0
        self.next_turn = math.inf  # by time.monotonic()

    @property
    def load(self) -> int:
        return self.active + sum(len(slot.waiting) for slot in self.queued.values())

    def add(self, claim: Claim) -> None:
        slot = self.slots.get(claim.host) or self.new_slot(claim.host)
        if claim.schedule.start_at < slot.paused_until and time.monotonic() < slot.paused_until:
            self.give_back(claim)
        else:
            slot.waiting.append(claim)
            self.queued[claim.host] = slot

    def new_slot(self, host: str) -> HostSlot:
        if len(self.slots) > SWEEP_ABOVE + 3 * self.concurrency:
            idle = [name for name, slot in self.slots.items() if not slot.active and not slot.waiting]
            for name in sorted(idle, key=lambda name: self.slots[name].last_start)[: SWEEP_ABOVE // 2]:
                del self.slots[name]
        self.slots[host] = HostSlot()
        return self.slots[host]

    def admit(self) -> Claim | None:
        """The next claim to send now, from the host with the fewest in flight."""
        while self.active < self.concurrency and (slot := self.readiest(now := time.monotonic())):
            claim = slot.waiting.popleft()
            del self.queued[claim.host]
            if slot.waiting:
                self.queued[claim.host] = slot  # at the back, so that the search ends near the front
            if self.has_missed_turn(claim, now):
                self.give_back(claim)
                continue
            slot.active += 1
            slot.last_start = now
            self.active += 1
            return claim
        return None

    def readiest(self, now: float) -> HostSlot | None:
        best, self.next_turn = None, math.inf
        for slot in self.queued.values():
            if slot.active >= (best.active if best else self.per_host):
                continue
            claim = slot.waiting[0]
            turn = (
                claim.schedule.start_at
                if self.lease
                else max(claim.schedule.start_at, slot.last_start + claim.schedule.gap)
            )
            if turn > now:
                self.next_turn = min(self.next_turn, turn)
            elif (best := slot).active == 0:
                break
        return best

    def has_missed_turn(self, claim: Claim, now: float) -> bool:
        """Among workers the next turn is another's, so a late request would crowd it."""
        if self.lease is None:
            return False
        tolerance = (
            min(claim.schedule.gap / 2, max(claim.schedule.gap / 10, 0.02))
            if claim.schedule.gap
            else math.inf
        )
        return now - claim.schedule.start_at > min(max(tolerance, 0.005), self.lease / 2)

    def leave(self, claim: Claim) -> None:
        self.slots[claim.host].active -= 1
        self.active -= 1

    def hold(self, host: str, seconds: float) -> None:
        """The host asked for a pause or a slower pace, which the store will keep."""
        slot = self.slots[host]
        slot.paused_until = max(slot.paused_until, time.monotonic() + seconds)
        self.queued.pop(host, None)
        while slot.waiting:
            self.give_back(slot.waiting.popleft())

    def clear(self) -> None:
        for host in list(self.queued):
            self.hold(host, 0)
