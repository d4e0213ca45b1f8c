"""What is known of each path that downloads are saved under. It outlives runs, as the files do.

In a run a path belongs to the first download that was found for it. That is settled when the download is
queued, so it does not depend on which one finishes first.
"""

import json
from collections.abc import Iterable, Sequence

from collector.spider.paths import source_of
from collector.store.backends.database import Database
from collector.store.codec import decode_visit, to_json
from collector.store.results.encoder import NewRequest
from collector.store.runs.run import Run
from collector.store.work import Claim, DownloadState, Outcome, SavedFile


def encode_file(file: SavedFile | None) -> str | None:
    if file is None:
        return None
    on_disk = [file.sha256, file.size, file.modified]
    return to_json([file.source, file.url, *on_disk, file.etag, file.last_modified, file.checked_at])


def decode_file(text: str | None) -> SavedFile | None:
    if text is None:
        return None
    source, url, sha256, size, modified, etag, last_modified, checked_at = json.loads(text)
    return SavedFile(
        source=source,
        url=url,
        sha256=sha256,
        size=size,
        modified=modified,
        etag=etag,
        last_modified=last_modified,
        checked_at=checked_at,
    )


def reserve_paths(db: Database, run: Run, requests: Iterable[NewRequest]) -> None:
    owners: dict[str, str] = {}
    for visit in (decode_visit(one.url, one.role, one.visit) for one in requests if not one.outside):
        owners.setdefault(visit.download, source_of(visit.request, visit.session))
    # Writing a path that is taken would lock it, and every page may link to the same file.
    for path, number in db.query_among("SELECT path, run FROM downloads WHERE path IN (?)", list(owners)):
        if number == run.number:
            del owners[path]
    db.execute_each(
        """INSERT INTO downloads (path, run, owner) VALUES (?, ?, ?) ON CONFLICT (path)
           DO UPDATE SET run = excluded.run, owner = excluded.owner WHERE downloads.run <> excluded.run""",
        [(path, run.number, owner) for path, owner in sorted(owners.items())],
    )


def attach_downloads(db: Database, run: Run, claims: Sequence[Claim]) -> None:
    rows = db.query_among(
        "SELECT path, owner, saved, changed, saved_by FROM downloads WHERE path IN (?)",
        [claim.visit.download for claim in claims],
    )
    found = {path: rest for path, *rest in rows}
    for claim in claims:
        owner, saved, changed, saved_by = found[claim.visit.download]
        reusable = run.reuses_from is not None and saved_by >= run.reuses_from and changed is None
        claim.stored = None
        claim.download = DownloadState(owner, decode_file(saved), decode_file(changed), reusable)


def save_downloads(db: Database, run: Run, outcomes: Sequence[Outcome]) -> None:
    states = {outcome.claim.visit.download: outcome.download for outcome in outcomes if outcome.download}
    db.execute_each(
        "UPDATE downloads SET saved = ?, changed = ?, saved_by = ? WHERE path = ?",
        [
            (encode_file(state.saved), encode_file(state.changed), run.number, path)
            for path, state in sorted(states.items())
        ],
    )


def changed_files(db: Database, run: int) -> list[tuple[str, SavedFile | None, SavedFile]]:
    """The paths for which the run has a new version that is not yet in place, with the old and the new."""
    sql = "SELECT path, saved, changed FROM downloads WHERE saved_by = ? AND changed IS NOT NULL"
    rows = db.query(sql, run)
    return [(path, decode_file(old), new) for path, old, text in rows if (new := decode_file(text))]


def mark_replaced(db: Database, path: str, file: SavedFile | None) -> None:
    db.query("UPDATE downloads SET saved = ?, changed = NULL WHERE path = ?", encode_file(file), path)
