"""Storing filings: their records, and the requests that they lead to."""

from collections.abc import Sequence
from typing import NamedTuple

from collector.model import Role
from collector.store.backends.database import Row
from collector.store.encoder import EncodedResult, NewRequest, rank_after
from collector.store.frontier import Frontier
from collector.store.outlinks import decode_outlinks, encode_outlinks
from collector.store.replay import update_carried


class ResultToStore(NamedTuple):
    encoded_result: EncodedResult
    request: int
    hop: int
    rank: int


def requests_of(encoded_result: EncodedResult) -> list[NewRequest]:
    return [
        entry for part in encoded_result.parts for *_, entries in part.held for entry in entries
    ] + encoded_result.links


def store_results(frontier: Frontier, results: Sequence[ResultToStore]) -> None:
    run = frontier.run
    results = [
        without_inside_probes(frontier, item) if item.encoded_result.source else item for item in results
    ]
    if run.replays:
        update_carried(frontier, (entry for item in results for entry in requests_of(item.encoded_result)))
    targets = frontier.add(
        [
            (entry, rank_after(item.rank, entry.step))
            for item in results
            for entry in requests_of(item.encoded_result)
        ]
    )
    rows: list[Row] = []
    for encoded_result, request, hop, _ in results:
        for number, part in enumerate(encoded_result.parts):
            links = encoded_result.links if number == len(encoded_result.parts) - 1 else []
            run.result_count += 1
            run.records += part.size - len(part.held)
            where = (
                run.root + run.result_count,
                request,
                hop,
                encoded_result.source,
                number,
                encoded_result.page,
            )
            what = (
                part.size,
                encoded_result.retrieved,
                encoded_result.dataset,
                encoded_result.url,
                None if number else encoded_result.notes,
            )
            rows.append((*where, *what, encode_outlinks(part.held, links, targets), part.records))
    frontier.db.execute_each("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def without_inside_probes(frontier: Frontier, item: ResultToStore) -> ResultToStore:
    links = item.encoded_result.links
    inside = frontier.seeded({entry.inside_if_seeded for entry in links if entry.inside_if_seeded})
    kept = [entry for entry in links if entry.role != Role.PROBE or entry.inside_if_seeded not in inside]
    return item._replace(encoded_result=item.encoded_result._replace(links=kept))


def drop_results(frontier: Frontier, condition: str, *parameters: object) -> None:
    """Make room for a replay's results. Pages may have stood under the old ones, so ranks need checking."""
    for count, outlinks in frontier.db.query(
        f"DELETE FROM results WHERE {condition} RETURNING count, outline", *parameters
    ):
        frontier.run.records -= count - len(decode_outlinks(outlinks).held)
        frontier.run.stale_ranks |= outlinks is not None
