"""Small generated sites, and the plainest possible crawl of them to compare with."""

from dataclasses import dataclass

from hypothesis import strategies as st


@dataclass(frozen=True)
class Node:
    links: tuple[int, ...]
    next: int | None
    fails: bool


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    seeds: tuple[int, ...]
    max_depth: int | None


@st.composite
def graphs(draw):
    names = st.integers(0, draw(st.integers(1, 11)))
    fails = st.sampled_from([False] * 5 + [True])
    node = st.builds(Node, st.lists(names, max_size=4, unique=True).map(tuple), st.none() | names, fails)
    nodes = draw(st.lists(node, min_size=12, max_size=12))
    seeds = draw(st.lists(names, min_size=1, max_size=3))
    return Graph(tuple(nodes), tuple(seeds), draw(st.none() | st.integers(0, 3)))


def shortest_depths(graph, children):
    depth = dict.fromkeys(graph.seeds, 0)
    for _ in graph.nodes:
        for page in list(depth):
            for child, step in children[page]:
                if graph.max_depth is None or depth[page] + step <= graph.max_depth:
                    depth[child] = min(depth.get(child, 99), depth[page] + step)
    return depth


def sequential_crawl(graph, mended=False):
    """The pages that give a record, in output order, and those that fail."""
    works = [mended or not node.fails for node in graph.nodes]
    children = [
        ([(link, 1) for link in node.links] + [(node.next, 0)] * (node.next is not None)) * works[page]
        for page, node in enumerate(graph.nodes)
    ]
    depth, order = shortest_depths(graph, children), []

    def shallowest_parent(page):
        parents = [depth[other] for other in depth if page in dict(children[other])]
        return -1 if page in graph.seeds else min(parents)

    def visit(page):
        order.append(page)
        for child, step in children[page]:
            fits = depth.get(child) == depth[page] + step and shallowest_parent(child) == depth[page]
            if fits and child not in order:
                visit(child)

    for seed in dict.fromkeys(graph.seeds):
        visit(seed)
    return [page for page in order if works[page]], [page for page in order if not works[page]]
