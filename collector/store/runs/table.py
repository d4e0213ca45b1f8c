"""The `runs` table. A run is stored as JSON, with every key spelled out as in codec.py."""

import json

from collector.errors import StateError
from collector.spider.definition import DatasetLayout, Http
from collector.store.backends.database import Database
from collector.store.runs.run import (
    Clock,
    Counts,
    History,
    HostDelay,
    LastNumbers,
    ReplayState,
    Run,
    RunLayout,
    RunSettings,
    RunVerdict,
)
from collector.store.runs.tallies import Tally
from collector.store.sessions.codec import run_sessions_facts, run_sessions_from

TALLIES = "ARRAY(SELECT tally FROM tallies WHERE run = number)"


def encode_run(run: Run) -> str:
    """The keys are the stored format: they stay as they are when a field is renamed or moved."""
    facts: dict[str, object] = {
        "number": run.number,
        "began": run.began,
        "previous": run.previous,
        "policy": {
            "rate": run.settings.rate,
            "per_host": run.settings.per_host,
            "backoff": run.settings.backoff,
            "obey_robots": run.settings.obey_robots,
            "max_pages": run.settings.max_pages,
            "max_depth": run.settings.max_depth,
            "offline": run.settings.offline,
        },
        "spider": run.fingerprint,
        "seed_files": run.seed_files,
        "layout": {
            "datasets": {
                name: {"key": each.key, "columns": each.columns} for name, each in run.layout.datasets.items()
            },
            "fields": run.layout.fields,
            "makes_records": run.layout.makes_records,
            "tags": run.layout.tags,
            "incremental": run.layout.incremental,
        },
        "status": run.status,
        "finished": run.finished,
        "clean": run.clean,
        "ended": run.ended,
        "duration": run.clock.duration,
        "command_began": run.clock.command_began,
        "last_commit": run.clock.last_commit,
        "seed_chunks": run.seed_chunks,
        "seeded": run.seeded,
        "replays": run.replay.count,
        "replaying": run.replay.active,
        "shelf": run.replay.held_until,
        "stale_ranks": run.replay.stale_ranks,
        "has_parked": run.has_blocked,
        "robots_ignored": run.robots_ignored,
        "request_count": run.last.request,
        "result_count": run.last.result,
        "task_count": run.last.task,
        "cookie_version": run.last.cookie_version,
        "admitted": run.counts.admitted,
        "waiting": run.counts.waiting,
        "done": run.counts.done,
        "failed": run.counts.failed,
        "records": run.counts.records,
    }
    # Format 2's keys are left out where they say nothing.
    if run.seeds_digest is not None:
        facts["inputs"] = [run.seeds_digest, run.vars_digest]
    if verdict := run.verdict:
        facts["verdict"] = [verdict.shrank, verdict.withheld, verdict.published]
    if (history := run.history) != History():
        facts["history"] = [history.watermark, history.full, history.first_run, history.vars_digests]
    if run.layout.parts:
        facts["spider_parts"] = run.layout.parts
    if run.replay.older_results:
        facts["older_results"] = run.replay.older_results
    if run.reuses_from is not None:
        facts["reuses_from"], facts["reuses_since"] = run.reuses_from, run.reuses_since
    if run.owed is not None:
        facts["owed"] = run.owed
    if run.settings.give_up_after != Http.give_up_after:
        facts["give_up_after"] = run.settings.give_up_after
    if run.has_aliases:
        facts["has_aliases"] = True
    if run.delays:
        facts["delays"] = {host: [delay.answers, delay.seconds] for host, delay in run.delays.items()}
    return json.dumps(facts | run_sessions_facts(run.sessions))


def decode_run(text: str) -> Run:
    facts = json.loads(text)
    settings, layout = facts["policy"], facts["layout"]
    datasets = {
        name: DatasetLayout(key=tuple(each["key"]), columns=tuple(each["columns"]))
        for name, each in layout["datasets"].items()
    }
    seeds_digest, vars_digest = facts.get("inputs", (None, None))
    return Run(
        number=facts["number"],
        began=facts["began"],
        previous=facts["previous"],
        settings=RunSettings(
            rate=settings["rate"],
            per_host=settings["per_host"],
            backoff=settings["backoff"],
            obey_robots=settings["obey_robots"],
            max_pages=settings["max_pages"],
            max_depth=settings["max_depth"],
            offline=settings["offline"],
            give_up_after=facts.get("give_up_after", Http.give_up_after),
        ),
        fingerprint=facts["spider"],
        seed_files=facts["seed_files"],
        layout=RunLayout(
            datasets,
            layout["fields"],
            layout["makes_records"],
            layout["tags"],
            layout["incremental"],
            facts.get("spider_parts", {}),
        ),
        status=facts["status"],
        finished=facts["finished"],
        clean=facts["clean"],
        ended=facts["ended"],
        seed_chunks=facts["seed_chunks"],
        seeded=facts["seeded"],
        has_blocked=facts["has_parked"],
        has_aliases=facts.get("has_aliases", False),
        delays={
            host: HostDelay(answers=answers, seconds=seconds)
            for host, (answers, seconds) in facts.get("delays", {}).items()
        },
        robots_ignored=facts["robots_ignored"],
        sessions=run_sessions_from(facts),
        clock=Clock(facts["duration"], facts["command_began"], facts["last_commit"]),
        replay=ReplayState(
            facts["replays"],
            facts["replaying"],
            facts["shelf"],
            facts["stale_ranks"],
            facts.get("older_results", 0),
        ),
        last=LastNumbers(
            facts["request_count"], facts["result_count"], facts["task_count"], facts["cookie_version"]
        ),
        counts=Counts(facts["admitted"], facts["waiting"], facts["done"], facts["failed"], facts["records"]),
        seeds_digest=seeds_digest,
        vars_digest=vars_digest,
        verdict=RunVerdict(*facts["verdict"]) if "verdict" in facts else None,
        history=History(*facts.get("history", ())),
        reuses_from=facts.get("reuses_from"),
        reuses_since=facts.get("reuses_since"),
        owed=facts.get("owed"),
    )


def no_such_run(db: Database, number: int) -> StateError:
    return StateError(f"Run {number} is no longer in {db.label}. Run the command again for the present one.")


def with_tallies(run: Run, tallies: list[str] | None) -> Run:
    for text in tallies or ():
        Tally.decode(text).add_to(run)
    return run


def _select_runs(db: Database, migrated: bool = False) -> str:
    """Format 1 has no tallies, and is read without being migrated."""
    has_tallies = db.shared and (migrated or db.format_version() > 1)
    return f"SELECT facts, {TALLIES if has_tallies else 'NULL'} FROM runs"


def load_run(db: Database, number: int, lock: bool = False) -> Run:
    if lock:
        db.lock_run()
    for facts, tallies in db.query(f"{_select_runs(db, migrated=lock)} WHERE number = ?", number):
        return with_tallies(decode_run(facts), tallies)
    raise no_such_run(db, number)


def load_runs(db: Database) -> list[Run]:
    rows = db.query(f"{_select_runs(db)} ORDER BY number")
    return [with_tallies(decode_run(facts), tallies) for facts, tallies in rows]


def save_run(db: Database, run: Run) -> None:
    """The run's lock must have been held since it was loaded."""
    if db.shared:
        db.query("DELETE FROM tallies WHERE run = ?", run.number)
    db.query(
        """INSERT INTO runs (number, facts) VALUES (?, ?)
           ON CONFLICT (number) DO UPDATE SET facts = excluded.facts""",
        run.number,
        encode_run(run),
    )
