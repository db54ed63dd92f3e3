"""SKATER: cut a minimum spanning forest where the sum of squares falls most."""

import heapq

import numpy as np
from numpy.typing import ArrayLike

from geoload.core.errors import InputError, count
from geoload.spatial.graph import Graph, distinct_pairs
from geoload.spatial.kernel import compiled


def skater(values: ArrayLike, edges: ArrayLike, n_zones: int = 20, min_size: int = 5) -> np.ndarray:
    """Split a graph into connected zones of similar values (Assunção and others, 2006).

    Parameters
    ----------
    values
        An (n, d) array, used as given: scale the columns first where their units differ.
    edges
        An (e, 2) array of row numbers. Direction and repeats do not matter.
    n_zones
        The number of zones. Each separate part of the graph counts as one at least.
    min_size
        The fewest rows in a zone.

    Returns
    -------
    numpy.ndarray
        The zone of each row, numbered from 0 in order of first appearance.

    Examples
    --------
    >>> skater([[0], [0], [5], [5]], [[0, 1], [1, 2], [2, 3]], n_zones=2, min_size=1).tolist()
    [0, 0, 1, 1]
    """
    table = np.asarray(values, dtype=float)
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or not table.size or not np.isfinite(table).all():
        raise InputError("values must be an (n, d) array of finite numbers. Fill or drop gaps.")
    if n_zones < 1 or min_size < 1 or n_zones % 1:
        raise InputError("n_zones and min_size must be whole numbers of 1 or more.")
    graph = Graph(np.ones(len(table)), _checked_edges(edges, len(table)))
    if small := int(np.count_nonzero(~graph.in_large_group(min_size))):
        raise InputError(
            f"The graph has {count(small, 'row')} in parts smaller than min_size={min_size}. "
            "Drop those rows, add edges or lower min_size."
        )
    if n_zones < (parts := graph.components.max() + 1):
        raise InputError(f"The graph has {parts} separate parts. Set n_zones to {parts} or more.")
    labels = cut_forest(graph, table, min_size, n_zones=n_zones)
    if (most := labels.max() + 1) < n_zones:
        raise InputError(
            f"No cut is left after {count(most, 'zone')} of {min_size} or more rows. "
            f"Set n_zones from {parts} to {most}, or lower min_size."
        )
    return labels


def _checked_edges(edges: ArrayLike, rows: int) -> np.ndarray:
    pairs = np.asarray(edges)
    if not pairs.size:
        return np.empty((0, 2), dtype=int)
    if pairs.shape[1:] != (2,) or (pairs % 1).any() or pairs.min() < 0 or pairs.max() >= rows:
        raise InputError(f"edges must be an (e, 2) array of row numbers from 0 to {rows - 1}.")
    return distinct_pairs(pairs)


def cut_forest(
    graph: Graph,
    values: np.ndarray,
    min_meters: int,
    *,
    n_zones: float = np.inf,
    min_gain: float = 0.0,
) -> np.ndarray:
    """Cut until there are `n_zones`, or no cut gains `min_gain` and leaves `min_meters` a side."""
    sites, parent = _rooted(*graph.spanning_forest(values).around)
    # Columns: sites, meters, values. Centring keeps the sums exact under a large offset.
    own = np.empty((len(graph), 2 + values.shape[1]))
    own[:, 0], own[:, 1] = 1, graph.meters[sites]
    own[:, 2:] = values.take(sites, axis=0) - values.mean(axis=0)
    return _cut(sites, parent, own, float(min_meters), float(n_zones), float(min_gain))


@compiled
def _rooted(starts: np.ndarray, linked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order a forest's sites so that each branch is a run. Also return parents' places, or -1."""
    size, placed = len(starts) - 1, 0
    sites, parent = np.zeros(size, np.int64), np.zeros(size, np.int64)
    stack, seen = np.zeros((size, 2), np.int64), np.zeros(size, np.bool_)
    for root in range(size):
        stack[0, 0], stack[0, 1], waiting = root, -1, int(not seen[root])
        while waiting:
            waiting -= 1
            site = stack[waiting, 0]
            sites[placed], parent[placed], seen[site] = site, stack[waiting, 1], True
            for at in range(starts[site], starts[site + 1]):
                if not seen[linked[at]]:
                    stack[waiting, 0], stack[waiting, 1] = linked[at], placed
                    waiting += 1
            placed += 1
    return sites, parent


@compiled
def _cut(
    sites: np.ndarray,
    parent: np.ndarray,
    below: np.ndarray,
    min_meters: float,
    n_zones: float,
    min_gain: float,
) -> np.ndarray:
    """Return each site's tree. `below` comes with each node's row, and gets its branch's sums."""
    ends = np.zeros(len(parent), np.int64)
    for node in range(len(parent) - 1, -1, -1):
        ends[node] = node + below[node, 0]
        if parent[node] >= 0:
            _add(below, parent[node], node, 1.0)
    roots = [node for node in range(len(parent)) if parent[node] < 0]
    trees = [_best_cut(root, parent, ends, below, min_meters) for root in roots]
    heapq.heapify(trees)
    while len(trees) < n_zones and -trees[0][0] >= min_gain:
        _, root, node = heapq.heappop(trees)
        above, parent[node] = parent[node], -1
        while above >= 0:
            _add(below, above, node, -1.0)
            above = parent[above]
        heapq.heappush(trees, _best_cut(root, parent, ends, below, min_meters))
        heapq.heappush(trees, _best_cut(node, parent, ends, below, min_meters))
    tree = np.zeros(len(parent), np.int64)
    for node in range(len(parent)):
        tree[sites[node]] = node if parent[node] < 0 else tree[sites[parent[node]]]
    numbers, count = np.zeros(len(parent), np.int64), 0
    for site in range(len(tree)):
        if not numbers[tree[site]]:
            numbers[tree[site]] = count = count + 1
        tree[site] = numbers[tree[site]] - 1
    return tree


@compiled
def _add(below: np.ndarray, above: int, node: int, sign: float) -> None:
    for column in range(below.shape[1]):
        below[above, column] += sign * below[node, column]


@compiled
def _best_cut(
    root: int, parent: np.ndarray, ends: np.ndarray, below: np.ndarray, min_meters: float
) -> tuple[float, int, int]:
    """Return minus the gain of a tree's best cut, or 1 without any, its root and the cut node."""
    best_gain, best_balance, best_node, node = -1.0, 0.0, -1, root + 1
    while node < ends[root]:
        if parent[node] < 0 or below[node, 1] < min_meters:
            node = ends[node]
            continue
        if below[root, 1] - below[node, 1] >= min_meters:
            inside, whole = below[node, 0], below[root, 0]
            gap = 0.0
            for column in range(2, below.shape[1]):
                gap += (below[node, column] * whole - below[root, column] * inside) ** 2
            balance = inside * (whole - inside)
            gain = gap / (balance * whole)
            if gain > best_gain or (gain == best_gain and balance > best_balance):
                best_gain, best_balance, best_node = gain, balance, node
        node += 1
    return -best_gain, root, best_node
