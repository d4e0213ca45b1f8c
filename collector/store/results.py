"""Storing results: their records, and the requests that they lead to."""

from collections.abc import Sequence
from typing import NamedTuple

from collector.model import Role
from collector.store.aliases import resolve_aliases
from collector.store.backends.database import Row
from collector.store.encoder import EncodedResult, rank_after
from collector.store.frontier import Frontier
from collector.store.outlinks import decode_outlinks, encode_outlinks
from collector.store.replay import requeue_stale, update_carried

INSERT = """
    INSERT INTO results
        (id, request, hop, source, part, page, count, retrieved, dataset, url, notes, outline, records)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""


class ResultToStore(NamedTuple):
    result: EncodedResult
    request: int
    hop: int
    rank: int


def store_results(frontier: Frontier, items: Sequence[ResultToStore]) -> None:
    run = frontier.run
    items = [without_inside_probes(frontier, item) if item.result.source else item for item in items]
    found = [
        (request, rank_after(item.rank, request.step), item.request)
        for item in items
        for request in item.result.requests
    ]
    same = resolve_aliases(frontier, found)
    if same:
        found = [(one._replace(key=same.get(one.key, one.key)), rank, parent) for one, rank, parent in found]
    if run.replay.count:
        update_carried(frontier, (request for request, *_ in found))
    if run.sessions.has_own:
        requeue_stale(frontier, (request for request, *_ in found))
    targets = frontier.add(found)
    targets.update((key, targets[other]) for key, other in same.items())
    rows: list[Row] = []
    for result, request, hop, _ in items:
        for number, part in enumerate(result.parts):
            links = result.links if number == len(result.parts) - 1 else []
            run.last.result += 1
            run.counts.records += part.size - len(part.held)
            where = (run.root + run.last.result, request, hop, result.source, number, result.page)
            what = (part.size, result.retrieved, result.dataset, result.url, None if number else result.notes)
            rows.append((*where, *what, encode_outlinks(part.held, links, targets), part.records))
    frontier.db.execute_each(INSERT, rows)


def without_inside_probes(frontier: Frontier, item: ResultToStore) -> ResultToStore:
    links = item.result.links
    inside = frontier.seeded({link.inside_if_seeded for link in links if link.inside_if_seeded})
    kept = [link for link in links if link.role != Role.PROBE or link.inside_if_seeded not in inside]
    return item._replace(result=item.result._replace(links=kept))


def drop_results(frontier: Frontier, condition: str, *parameters: object) -> None:
    """Make room for a replay's results. Pages may have stood under the old ones, so ranks need checking."""
    for count, outlinks in frontier.db.query(
        f"SELECT count, outline FROM results WHERE {condition}", *parameters
    ):
        frontier.run.counts.records -= count - len(decode_outlinks(outlinks).held)
        if outlinks is not None:
            frontier.run.replay.stale_ranks = True
    frontier.db.query(f"DELETE FROM results WHERE {condition}", *parameters)
