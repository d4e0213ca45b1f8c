"""Storing results: their records, and the requests that they lead to."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from collector.model import Role
from collector.store.aliases import resolve_aliases
from collector.store.backends.database import Row
from collector.store.frontier import Frontier
from collector.store.replay import requeue_stale, update_carried
from collector.store.results.downloads import reserve_paths
from collector.store.results.encoder import EncodedResult, NewRequest, rank_after
from collector.store.results.large import read_batches
from collector.store.results.outlinks import Edge, decode_outlinks, encode_outlinks

INSERT = """INSERT INTO results
        (id, request, hop, source, part, page, count, retrieved, dataset, url, notes, outline, records)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""


class ResultToStore(NamedTuple):
    result: EncodedResult
    request: int
    hop: int
    rank: int
    first_part: int = 0


def store_results(frontier: Frontier, items: Sequence[ResultToStore]) -> None:
    _store(frontier, items)
    for item in items:
        part = len(item.result.parts)
        for batch in read_batches(item.result.batches) if item.result.batches else ():
            _store(frontier, [item._replace(result=batch, first_part=part)])
            part += len(batch.parts)


def _store(frontier: Frontier, items: Sequence[ResultToStore]) -> None:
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
    if downloads := [request for request, *_ in found if request.slot]:
        reserve_paths(frontier.db, run, downloads)
    targets = frontier.add(found)
    targets.update((key, targets[other]) for key, other in same.items())
    rows: list[Row] = []
    ids = frontier.draw_ids("result", sum(len(item.result.parts) for item in items))
    for result, request, hop, _, first in items:
        for number, part in enumerate(result.parts, first):
            links = result.links if number == first + len(result.parts) - 1 else []
            run.counts.records += part.size - _waiting(links for *_, links in part.held)
            where = (next(ids), request, hop, result.source, number, result.page)
            what = (part.size, result.retrieved, result.dataset, result.url, None if number else result.notes)
            rows.append((*where, *what, encode_outlinks(part.held, links, targets), part.records))
    frontier.db.execute_each(INSERT, rows)


def _waiting(held: Iterable[Sequence[NewRequest | Edge]]) -> int:
    """How many held rows may give way to another page's records. One that only has downloads will not."""
    return len([links for links in held if not (links and all(link.slot for link in links))])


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
        frontier.run.counts.records -= count - _waiting(
            edges for _, edges in decode_outlinks(outlinks).held.values()
        )
        if outlinks is not None:
            frontier.run.replay.stale_ranks = True
    frontier.db.query(f"DELETE FROM results WHERE {condition}", *parameters)
