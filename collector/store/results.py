"""Storing filings: their records, and the requests that they lead to."""

from collections.abc import Sequence
from typing import NamedTuple

from collector.model import Role
from collector.store.backends.database import Row
from collector.store.encoder import Entry, Filing, rank_after
from collector.store.frontier import Frontier
from collector.store.outlinks import decode_outline, encode_outline
from collector.store.replay import renew_carried


class Placed(NamedTuple):
    filing: Filing
    request: int
    hop: int
    rank: int


def entries_of(filing: Filing) -> list[Entry]:
    return [entry for part in filing.parts for *_, entries in part.held for entry in entries] + filing.links


def store_filings(frontier: Frontier, placed: Sequence[Placed]) -> None:
    run = frontier.run
    placed = [without_needless_probes(frontier, item) if item.filing.source else item for item in placed]
    if run.replays:
        renew_carried(frontier, (entry for item in placed for entry in entries_of(item.filing)))
    targets = frontier.add(
        [(entry, rank_after(item.rank, entry.step)) for item in placed for entry in entries_of(item.filing)]
    )
    rows: list[Row] = []
    for filing, request, hop, _ in placed:
        for number, part in enumerate(filing.parts):
            links = filing.links if number == len(filing.parts) - 1 else []
            run.result_count += 1
            run.records += part.size - len(part.held)
            where = (run.root + run.result_count, request, hop, filing.source, number, filing.page)
            what = (
                part.size,
                filing.retrieved,
                filing.dataset,
                filing.url,
                None if number else filing.notes,
            )
            rows.append((*where, *what, encode_outline(part.held, links, targets), part.records))
    frontier.db.execute_each("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def without_needless_probes(frontier: Frontier, item: Placed) -> Placed:
    links = item.filing.links
    inside = frontier.seeded({entry.inside_if_seeded for entry in links if entry.inside_if_seeded})
    kept = [entry for entry in links if entry.role != Role.PROBE or entry.inside_if_seeded not in inside]
    return item._replace(filing=item.filing._replace(links=kept))


def drop_results(frontier: Frontier, condition: str, *parameters: object) -> None:
    """Make room for a replay's results. Pages may have stood under the old ones, so ranks need checking."""
    for count, outline in frontier.db.query(
        f"DELETE FROM results WHERE {condition} RETURNING count, outline", *parameters
    ):
        frontier.run.records -= count - len(decode_outline(outline).held)
        frontier.run.stale_ranks |= outline is not None
