"""SKATER: cut a minimum spanning forest where the sum of squares falls most."""

import heapq

import numba
import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph

from geoload.core.errors import InputError, count
from geoload.spatial.graph import Graph, distinct_pairs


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
    sites, parent, tree_sizes = _rooted(graph.spanning_forest(values))
    # Columns: sites, meters, values. Centring keeps the sums exact under a large offset.
    own = np.column_stack([np.ones(len(graph)), graph.meters, values - values.mean(axis=0)])[sites]
    below, moved = np.empty_like(own), np.zeros(len(graph), dtype=np.bool_)
    trees: list[tuple[float, int, int, np.ndarray]] = []

    def offer(nodes: np.ndarray) -> None:
        gain, node = _best_cut(nodes, parent, own, below, float(min_meters))
        heapq.heappush(trees, (-gain, nodes[0], node, nodes))

    for nodes in np.split(np.arange(len(graph)), np.cumsum(tree_sizes)[:-1]):
        offer(nodes)
    while len(trees) < n_zones and -trees[0][0] >= min_gain:
        _, _, node, nodes = heapq.heappop(trees)
        _mark_branch(nodes, parent, node, moved)
        branch = moved[nodes]
        offer(nodes[branch])
        offer(nodes[~branch])
    labels = np.empty(len(graph), dtype=np.int64)
    for label, members in enumerate(sorted((sites[tree[3]] for tree in trees), key=np.min)):
        labels[members] = label
    return labels


def _rooted(forest: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Order sites tree by tree, parents first. Also return parents' places and trees' sizes."""
    top = len(forest)
    roots = np.unique(forest.components, return_index=True)[1]
    # One extra site above all roots lets a single search visit every tree.
    edges = np.vstack([forest.edges, np.column_stack([np.full_like(roots, top), roots])])
    joined = Graph(np.zeros(top + 1), edges).matrix()
    order, parent = csgraph.breadth_first_order(joined, top, directed=False)
    sites = order[1:][np.argsort(forest.components[order[1:]], kind="stable")]
    place = np.zeros(top + 1, dtype=np.int64)
    place[sites] = np.arange(top)
    return sites, place[parent[sites]], np.bincount(forest.components)


@numba.njit(cache=True)
def _best_cut(
    nodes: np.ndarray, parent: np.ndarray, own: np.ndarray, below: np.ndarray, min_meters: float
) -> tuple[float, int]:
    """Return the gain of a tree's best cut and the node under it, or -1 twice if there is none."""
    columns, root = own.shape[1], nodes[0]
    for node in nodes:
        for column in range(columns):
            below[node, column] = own[node, column]
    for at in range(len(nodes) - 1, 0, -1):
        for column in range(columns):
            below[parent[nodes[at]], column] += below[nodes[at], column]
    best_gain, best_balance, best_node = -1.0, 0.0, -1
    for at in range(1, len(nodes)):
        node = nodes[at]
        if below[node, 1] < min_meters or below[root, 1] - below[node, 1] < min_meters:
            continue
        inside, outside = below[node, 0], below[root, 0] - below[node, 0]
        gap = 0.0
        for column in range(2, columns):
            total = below[node, column]
            gap += (total / inside - (below[root, column] - total) / outside) ** 2
        balance = inside * outside / (inside + outside)
        gain = balance * gap
        if gain > best_gain or (gain == best_gain and balance > best_balance):
            best_gain, best_balance, best_node = gain, balance, node
    return best_gain, best_node


@numba.njit(cache=True)
def _mark_branch(nodes: np.ndarray, parent: np.ndarray, top: int, moved: np.ndarray) -> None:
    moved[nodes[0]] = False
    for at in range(1, len(nodes)):
        moved[nodes[at]] = nodes[at] == top or moved[parent[nodes[at]]]
