"""Each processor's queue. A page's body is kept until its last task is done."""

from collections.abc import Iterable, Sequence

from collector.store.backends.database import Database
from collector.store.codec import decode_call, decode_visit, encode_call, encode_failure
from collector.store.frontier import Frontier
from collector.store.results.saving import ResultToStore, store_results
from collector.store.schema import FAILED, LEASED, QUEUED
from collector.store.work import Outcome, Task, TaskOutcome, Verdict

BACKLOG_PAGES = 100
BACKLOG_BYTES = 128 * 2**20


def queue_tasks(frontier: Frontier, outcomes: Sequence[Outcome]) -> None:
    calls, tasks = [], []
    for outcome in outcomes:
        if page := outcome.processor_input:
            request, hop, size = outcome.claim.id, outcome.claim.hops, len(page.body)
            calls.append((request, hop, encode_call(page.call), page.body))
            tasks += [(request, hop, tag, QUEUED, size, frontier.now) for tag in page.tags]
    ids = frontier.draw_ids("task", len(tasks))
    frontier.db.execute_each(
        "INSERT INTO calls (request, hop, head, body) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", calls
    )
    frontier.db.execute_each(
        "INSERT INTO tasks (id, request, hop, tag, state, size, ready_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(next(ids), *task) for task in tasks],
    )


def is_backed_up(db: Database, tags: Iterable[str]) -> bool:
    """While a processor is this far behind, nothing more is fetched."""
    backlogs = db.query_each(
        f"""SELECT count(*), sum(size)
            FROM (SELECT size FROM tasks WHERE state = {QUEUED} AND tag = ? LIMIT ?) AS backlog""",
        [(tag, BACKLOG_PAGES) for tag in tags],
    )
    return any(count >= BACKLOG_PAGES or (size or 0) >= BACKLOG_BYTES for [(count, size)] in backlogs)


def claim_tasks(db: Database, wanted: dict[str, int], lease: float) -> list[Task]:
    now = db.now()
    found = db.query_each(
        f"""SELECT id, fence + 1, request, hop, tag, attempts FROM tasks
            WHERE state = {QUEUED} AND tag = ? AND ready_at <= ?
            ORDER BY ready_at, id LIMIT ?{db.skip_locked}""",
        [(tag, now, count) for tag, count in wanted.items() if count > 0],
    )
    rows = [row for group in found for row in group]
    db.execute_each(
        f"UPDATE tasks SET state = {LEASED}, fence = ?, lease_until = ? WHERE id = ?",
        [(fence, now + lease, id) for id, fence, *_ in rows],
    )
    pages = db.query_each(
        """SELECT url, role, visit, head, body FROM calls JOIN requests ON requests.id = calls.request
           WHERE request = ? AND calls.hop = ?""",
        [(request, hop) for _, _, request, hop, *_ in rows],
    )
    tasks = []
    for row, [(url, role, visit, head, body)] in zip(rows, pages, strict=True):
        id, fence, request, hop, tag, attempts = row
        call = decode_call(head)
        tasks.append(Task(id, fence, request, hop, tag, attempts, decode_visit(url, role, visit), call, body))
    return tasks


def commit_tasks(frontier: Frontier, outcomes: Sequence[TaskOutcome]) -> None:
    db = frontier.db
    rows = db.query_among(
        f"""SELECT tasks.id, tasks.fence, rank FROM tasks JOIN requests ON requests.id = tasks.request
            WHERE tasks.id IN (?) AND tasks.state = {LEASED}{db.for_update and " FOR UPDATE OF tasks"}""",
        [outcome.task.id for outcome in outcomes],
    )
    ranks = {(id, fence): rank for id, fence, rank in rows}
    results, done, unfinished = [], [], []
    for outcome in outcomes:
        task = outcome.task
        if (rank := ranks.get((task.id, task.fence))) is None:
            continue
        if outcome.encoded_result:
            results.append(ResultToStore(outcome.encoded_result, task.request, task.hop, rank))
            done.append(task)
        else:
            state = FAILED if outcome.verdict is Verdict.FAILED else QUEUED
            attempts = task.attempts if outcome.verdict is Verdict.RELEASED else task.attempts + 1
            failure = encode_failure(outcome.failure) if outcome.failure else None
            unfinished.append((state, frontier.now + outcome.delay, attempts, failure, task.id))
    store_results(frontier, results)
    db.execute_each(
        "UPDATE tasks SET state = ?, ready_at = ?, attempts = ?, failure = ? WHERE id = ?", unfinished
    )
    db.execute_each("DELETE FROM tasks WHERE id = ?", [(task.id,) for task in done])
    calls = sorted({(task.request, task.hop) for task in done})
    if db.shared:  # or two commits of a page's last tasks would each leave its body to the other
        db.query_each("SELECT 1 FROM calls WHERE request = ? AND hop = ? FOR UPDATE", calls)
    db.execute_each(
        """DELETE FROM calls WHERE request = ? AND hop = ?
           AND NOT EXISTS (SELECT 1 FROM tasks WHERE request = calls.request AND hop = calls.hop)""",
        calls,
    )
