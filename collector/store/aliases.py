"""Links that differ only in a session id, or in `scope.ignore_params`, are one request.

A request keeps the key of its URL as found, so keys and cached responses from before still match. Its plainer
keys are stored as aliases, and a later link that has one of them takes that request's key. A session id is
ignored only among links from one seed, since two seeds may each have a search in a session of their own.
"""

from collections.abc import Sequence

from collector.model import Role
from collector.store.frontier import Frontier
from collector.store.results.encoder import NewRequest
from collector.urls import digest

SEEDS = "SELECT {0}, coalesce(seed, id) FROM requests WHERE {0} IN (?)"  # a seed's own `seed` is null
ALIASES = "SELECT alias, key FROM aliases WHERE alias IN (?)"


def resolve_aliases(frontier: Frontier, found: Sequence[tuple[NewRequest, int, int]]) -> dict[bytes, bytes]:
    """The key to use in place of each key that names a known page. `found` is as for `Frontier.add`."""
    db, run = frontier.db, frontier.run
    run.has_aliases = run.has_aliases or any(request.plain_keys for request, _, _ in found)
    if not run.has_aliases:
        return {}
    # One that the scope excludes for its session id must not stand for the same link without it.
    inside = [(request, parent) for request, _, parent in found if not request.outside]
    parents = list({parent for _, parent in inside})
    seeds: dict[int, int] = dict(db.query_among(SEEDS.format("id"), parents))
    wanted = [(request, seeds.get(parent)) for request, parent in inside]
    keys = list({key for request, _ in wanted for key in (request.key, *(request.plain_keys or ()))})
    known: dict[bytes, int | None] = dict(db.query_among(SEEDS.format("key"), keys))
    names = list({name for request, seed in wanted for name in _aliases(request, seed)})
    aliases: dict[bytes, bytes] = dict(db.query_among(ALIASES, names))
    resolved, added = {}, {}
    for request, seed in wanted:
        if request.key in known or request.key in resolved:
            continue
        frontier.require_run_lock()
        if request.role != Role.SEED and (key := _same_page(request, seed, known, aliases)):
            resolved[request.key] = key
            continue
        known[request.key] = seed
        for name in _aliases(request, seed) if request.plain_keys else ():
            if name not in aliases:
                aliases[name] = added[name] = request.key
    db.execute_each("INSERT INTO aliases (alias, key) VALUES (?, ?)", list(added.items()))
    return resolved


def _aliases(request: NewRequest, seed: int | None) -> tuple[bytes, ...]:
    """The name that holds for the whole run, and the one that holds among one seed's links."""
    trimmed, plain = request.plain_keys or (request.key, request.key)
    return (trimmed,) if seed is None else (trimmed, digest(plain.hex(), str(seed)))


def _same_page(
    request: NewRequest, seed: int | None, known: dict[bytes, int | None], aliases: dict[bytes, bytes]
) -> bytes | None:
    trimmed, plain = request.plain_keys or (request.key, request.key)
    if trimmed in known:
        return trimmed
    if seed is not None and known.get(plain) == seed:
        return plain
    return next((aliases[name] for name in _aliases(request, seed) if name in aliases), None)
