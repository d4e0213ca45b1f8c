"""The tables, and the steps from each format version to the next.

The ids of requests, results and tasks are `run << 40 | n`, with n counted from 1, so a run's rows are one
range of each table. On PostgreSQL n comes from a sequence: it may have gaps, and is not in commit order.
"""

from typing import Final

from collector.errors import StateError
from collector.store.backends.database import Database

RUN_SHIFT: Final = 40

# The states of a request. A task is QUEUED, LEASED or FAILED, and is deleted when it is done.
WAITING: Final = 0  # beyond max_pages
QUEUED: Final = 1
LEASED: Final = 2
BLOCKED: Final = 3  # behind another request for the same page, whose response it will share
DONE: Final = 4
FAILED: Final = 5
SKIPPED: Final = 6
PARKED: Final = -1  # behind another request of its own session

# `turn` marks the one request of an own session that may be in the queue (see turns.py).
# With `session IS NOT NULL`, SQLite would walk the index of all sessions in place of the small one.
NEWLY_QUEUED: Final = f"length(session) > 0 AND turn = 0 AND state = {QUEUED}"
TURN_ENDED: Final = f"turn = 1 AND state <> {QUEUED} AND state <> {LEASED}"

FORMAT_1 = f"""
CREATE TABLE owner (absolute TEXT NOT NULL, relative TEXT NOT NULL);

CREATE TABLE runs (number BIGINT PRIMARY KEY, facts TEXT NOT NULL, report TEXT);

CREATE TABLE requests (
    id {{id}} PRIMARY KEY,
    key {{blob}} NOT NULL UNIQUE,
    state SMALLINT NOT NULL,
    rank BIGINT NOT NULL,
    host TEXT NOT NULL,
    ready_at DOUBLE PRECISION NOT NULL,
    role TEXT NOT NULL,
    follower SMALLINT NOT NULL,
    skip TEXT,
    site TEXT,
    refetch SMALLINT NOT NULL DEFAULT 0,
    fence BIGINT NOT NULL DEFAULT 0,
    lease_until DOUBLE PRECISION,
    attempts INTEGER NOT NULL DEFAULT 0,
    hops INTEGER NOT NULL DEFAULT 0,
    finished_at DOUBLE PRECISION,
    url TEXT NOT NULL,
    visit TEXT NOT NULL,
    hop TEXT,
    failure TEXT
);
CREATE INDEX requests_queued ON requests (host, ready_at, id) WHERE state = {QUEUED};
CREATE INDEX requests_leased ON requests (host) WHERE state = {LEASED};
CREATE INDEX requests_waiting ON requests (id) WHERE state = {WAITING};
CREATE INDEX requests_site ON requests (site) WHERE site IS NOT NULL;
CREATE INDEX requests_parked ON requests (key) WHERE state = {BLOCKED};

CREATE TABLE hosts (
    host TEXT PRIMARY KEY,
    due DOUBLE PRECISION,
    next_slot DOUBLE PRECISION NOT NULL DEFAULT 0,
    crawl_delay DOUBLE PRECISION NOT NULL DEFAULT 0,
    slowdown DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX hosts_due ON hosts (due) WHERE due IS NOT NULL;

CREATE TABLE seeded (name TEXT PRIMARY KEY, by_redirect SMALLINT NOT NULL);

CREATE TABLE robots (
    origin TEXT PRIMARY KEY,
    run BIGINT NOT NULL,
    failed SMALLINT NOT NULL,
    file TEXT NOT NULL
);

CREATE TABLE cookies (name TEXT PRIMARY KEY, version BIGINT NOT NULL, cookie TEXT);
CREATE INDEX cookies_version ON cookies (version);

CREATE TABLE results (
    id {{id}} PRIMARY KEY,
    request BIGINT NOT NULL,
    hop INTEGER NOT NULL,
    source INTEGER NOT NULL,
    part INTEGER NOT NULL,
    page {{blob}} NOT NULL,
    count INTEGER NOT NULL,
    retrieved DOUBLE PRECISION NOT NULL,
    dataset TEXT NOT NULL,
    url TEXT NOT NULL,
    notes TEXT,
    outline TEXT,
    records {{blob}} NOT NULL
);
CREATE INDEX results_request ON results (request, id);

CREATE TABLE tasks (
    id {{id}} PRIMARY KEY,
    request BIGINT NOT NULL,
    hop INTEGER NOT NULL,
    tag TEXT NOT NULL,
    state SMALLINT NOT NULL,
    size BIGINT NOT NULL,
    ready_at DOUBLE PRECISION NOT NULL,
    fence BIGINT NOT NULL DEFAULT 0,
    lease_until DOUBLE PRECISION,
    attempts INTEGER NOT NULL DEFAULT 0,
    failure TEXT
);
CREATE INDEX tasks_request ON tasks (request);
CREATE INDEX tasks_state ON tasks (state, tag, ready_at, id);

CREATE TABLE calls (
    request BIGINT NOT NULL,
    hop INTEGER NOT NULL,
    head TEXT NOT NULL,
    body {{blob}} NOT NULL,
    PRIMARY KEY (request, hop)
);

CREATE TABLE responses (
    key {{blob}} PRIMARY KEY,
    run BIGINT NOT NULL,
    replay INTEGER NOT NULL,
    good SMALLINT NOT NULL,
    status INTEGER NOT NULL,
    fetched_at DOUBLE PRECISION NOT NULL,
    packed {{blob}} NOT NULL
);

CREATE TABLE cursors (
    run BIGINT NOT NULL,
    output TEXT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (run, output)
);

CREATE TABLE archive (id {{id}} PRIMARY KEY, dataset TEXT NOT NULL, records {{blob}} NOT NULL)
"""

FORMAT_2 = """
CREATE TABLE watermarks (name TEXT PRIMARY KEY, value TEXT NOT NULL);

ALTER TABLE responses ADD COLUMN empty SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE responses ADD COLUMN withheld SMALLINT NOT NULL DEFAULT 0;

CREATE TABLE sessions (name TEXT PRIMARY KEY, state TEXT NOT NULL);
ALTER TABLE requests ADD COLUMN session TEXT;
ALTER TABLE requests ADD COLUMN turn SMALLINT NOT NULL DEFAULT 0;
CREATE INDEX requests_session ON requests (session, state, ready_at, id) WHERE session IS NOT NULL;
CREATE INDEX requests_newly_queued ON requests (id) WHERE length(session) > 0 AND turn = 0 AND state = 1;
CREATE INDEX requests_turn_ended ON requests (id) WHERE turn = 1 AND state <> 1 AND state <> 2;

CREATE TABLE notified (state TEXT NOT NULL);
CREATE TABLE notices (
    id BIGINT PRIMARY KEY,
    recipient TEXT NOT NULL,
    recipients TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL
);

ALTER TABLE hosts ADD COLUMN worked TEXT;
ALTER TABLE hosts ADD COLUMN failing TEXT;

CREATE TABLE downloads (
    path TEXT PRIMARY KEY,
    run BIGINT NOT NULL,
    owner TEXT NOT NULL,
    saved TEXT,
    changed TEXT,
    saved_by BIGINT NOT NULL DEFAULT 0
);
ALTER TABLE responses ADD COLUMN in_parts SMALLINT NOT NULL DEFAULT 0;
CREATE TABLE bodies (
    key {blob} NOT NULL,
    part INTEGER NOT NULL,
    data {blob} NOT NULL,
    PRIMARY KEY (key, part)
);

ALTER TABLE requests ADD COLUMN seed BIGINT;
CREATE TABLE aliases (alias {blob} PRIMARY KEY, key {blob} NOT NULL);

CREATE TABLE tallies (
    run BIGINT NOT NULL,
    writer BIGINT NOT NULL,
    tally TEXT NOT NULL,
    PRIMARY KEY (run, writer)
);
CREATE TABLE wakeups (host TEXT NOT NULL, due DOUBLE PRECISION NOT NULL);
CREATE INDEX wakeups_host ON wakeups (host)
"""
COMPRESSED = {"responses": "packed", "bodies": "data", "calls": "body", "archive": "records"}

# A released step never changes: a new format is a new step.
MIGRATIONS = [FORMAT_1, FORMAT_2]


def check_format(db: Database) -> int:
    version = db.format_version()
    if version > len(MIGRATIONS):
        raise StateError(
            f"{db.label} was written by a newer collector (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}), and was left as it is. Upgrade collector, or keep the state somewhere else."
        )
    return version


def migrate(db: Database) -> bool:
    """Whether there was anything to do."""
    version = check_format(db)
    if version == len(MIGRATIONS):
        return False
    db.set_format_version(len(MIGRATIONS))
    for step in MIGRATIONS[version:]:
        for statement in step.format(blob=db.blob, id=db.id).split(";"):
            db.query(statement)
    for table, column in COMPRESSED.items():
        db.store_as_is(table, column)
    return True
