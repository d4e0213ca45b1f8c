"""What has been told of a spider's runs, and the notices not yet sent. Only the leader writes them."""

import json
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any
from uuid import uuid4

from collector.store.backends.database import Database


class Breakage(IntEnum):
    NONE = 0
    PAGES = 1  # exit 1, with the outputs written
    RUN = 2  # the run shrank, was withheld or could not go on


@dataclass
class Told:
    breakage: Breakage = Breakage.NONE  # the worst since the last recovery
    ending: list[Any] = field(default_factory=list)  # identifies the last ending, so that it is told once
    changes: list[Any] = field(default_factory=list)  # the last run with changes, and their counts


@dataclass(frozen=True)
class Notice:
    recipient: str  # a digest, since a URL may hold a secret
    recipients: list[str]  # all that the spider had at the time
    body: dict[str, Any]
    key: str = field(default_factory=lambda: uuid4().hex)  # by which a receiver knows a repeat


def load_told(db: Database) -> Told:
    text = db.value("SELECT state FROM notified")
    if text is None:
        return Told()
    state = json.loads(text)
    return Told(Breakage(state["breakage"]), state["ending"], state["changes"])


def queue_notices(db: Database, told: Told, notices: list[Notice]) -> None:
    """Call it in one transaction. If that is repeated after an outage, it adds nothing."""
    if load_told(db) == told:
        return
    state = {"breakage": int(told.breakage), "ending": told.ending, "changes": told.changes}
    db.query("DELETE FROM notified")
    db.query("INSERT INTO notified (state) VALUES (?)", json.dumps(state))
    first = (db.value("SELECT max(id) FROM notices") or 0) + 1
    db.execute_each(
        "INSERT INTO notices (id, recipient, recipients, body, key) VALUES (?, ?, ?, ?, ?)",
        [
            (number, notice.recipient, json.dumps(notice.recipients), json.dumps(notice.body), notice.key)
            for number, notice in enumerate(notices, first)
        ],
    )


def unsent_notices(db: Database) -> dict[int, Notice]:
    """By id, oldest first."""
    rows = db.query("SELECT id, recipient, recipients, body, key FROM notices ORDER BY id")
    return {
        number: Notice(to, json.loads(others), json.loads(body), key)
        for number, to, others, body, key in rows
    }


def delete_notice(db: Database, number: int) -> None:
    db.query("DELETE FROM notices WHERE id = ?", number)
