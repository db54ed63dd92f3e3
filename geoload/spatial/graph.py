"""Which sites are neighbours. The zone rules know nothing else about space."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from geoload.spatial.kernel import compiled


@dataclass(frozen=True, eq=False)
class Graph:
    """Sites 0 to n - 1 with the number of `meters` at each, and (e, 2) `edges`, each pair once."""

    meters: np.ndarray
    edges: np.ndarray

    def __post_init__(self) -> None:
        # numba compiles again for each other kind of array.
        object.__setattr__(self, "edges", np.ascontiguousarray(self.edges, np.int32).reshape(-1, 2))

    def __len__(self) -> int:
        return len(self.meters)

    def matrix(self, weights: np.ndarray | None = None) -> sparse.csr_array:
        """Return the edges as a sparse matrix, in one direction only."""
        weights = np.ones(len(self.edges)) if weights is None else weights
        return sparse.csr_array((weights, tuple(self.edges.T)), shape=(len(self), len(self)))

    @cached_property
    def around(self) -> tuple[np.ndarray, np.ndarray]:
        """`starts` and `linked`, which has a run for each site: itself, then its neighbours."""
        return _runs(len(self), self.edges)

    def averaged(self, values: np.ndarray) -> np.ndarray:
        """Replace each site's (n, d) values by their mean over it and its neighbours."""
        return _averaged(*self.around, table(values))

    @cached_property
    def components(self) -> np.ndarray:
        """The connected group of each site, numbered from 0."""
        return _joined(len(self), self.edges)[0]

    def within(self, labels: np.ndarray) -> Graph:
        """Keep the edges whose two ends have the same label."""
        ends = labels.take(self.edges)
        return Graph(self.meters, self.edges.compress(ends[:, 0] == ends[:, 1], axis=0))

    def among(self, kept: np.ndarray) -> Graph:
        """Keep the sites of a boolean mask, renumbered in their order."""
        ends = kept.take(self.edges)
        edges = self.edges.compress(ends[:, 0] & ends[:, 1], axis=0)
        return Graph(self.meters[kept], (np.cumsum(kept, dtype=np.int32) - 1).take(edges))

    def without(self, gone: np.ndarray) -> Graph:
        """Drop sites, but keep together what they joined, or a street would fall to pieces."""
        rest, place = self.among(~gone), np.cumsum(~gone) - 1
        inner, outer = self.leaving(gone).T
        _, first, gap = np.unique(
            self.within(gone).components[inner], return_index=True, return_inverse=True
        )
        bridges = place[np.column_stack([outer[first][gap], outer])]
        bridges = bridges[np.diff(rest.components[bridges])[:, 0] != 0]
        return Graph(rest.meters, np.vstack([rest.edges, distinct_pairs(bridges)]))

    def leaving(self, marked: np.ndarray) -> np.ndarray:
        """Return the edges from a `marked` site to one that is not, with the marked one first."""
        one, other = marked.take(self.edges).T
        return np.vstack([self.edges[one & ~other], self.edges[other & ~one][:, ::-1]])

    def in_large_group(self, min_meters: int) -> np.ndarray:
        """Mark the sites whose connected group has at least `min_meters` meters."""
        return np.bincount(self.components, self.meters)[self.components] >= min_meters

    def squared_gaps(self, values: np.ndarray) -> np.ndarray:
        """Return the squared distance between the (n, d) `values` at the ends of each edge."""
        return _squared_gaps(self.edges, table(values))

    def spanning_forest(self, values: np.ndarray) -> Graph:
        """Return the minimum spanning forest on the distance between (n, d) `values`."""
        # Each edge's number replaces the last bits of its gap: a stable argsort is far slower.
        last_bits = (1 << len(self.edges).bit_length()) - 1
        keys = self.squared_gaps(values).view(np.int64) & ~last_bits | np.arange(len(self.edges))
        edges = self.edges.take(np.sort(keys) & last_bits, axis=0)
        return Graph(self.meters, edges.compress(_joined(len(self), edges)[1], axis=0))


def table(values: np.ndarray) -> np.ndarray:
    """Return (n, d) values as the one kind of array for which the loops are compiled."""
    flags = values.flags
    is_plain = flags.c_contiguous and flags.writeable and values.dtype == float
    return values if is_plain else np.array(values, float, order="C")


@compiled
def _runs(sites: int, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts, linked = np.zeros(sites + 1, np.int64), np.zeros(sites + 2 * len(edges), np.int32)
    for edge in range(len(edges)):
        starts[edges[edge, 0] + 1] += 1
        starts[edges[edge, 1] + 1] += 1
    free = np.zeros(sites, np.int64)
    for site in range(sites):
        starts[site + 1] += starts[site] + 1
        linked[starts[site]], free[site] = site, starts[site] + 1
    for edge in range(len(edges)):
        for end in range(2):
            linked[free[edges[edge, end]]] = edges[edge, 1 - end]
            free[edges[edge, end]] += 1
    return starts, linked


@compiled
def _averaged(starts: np.ndarray, linked: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add up four columns at once: the processor can foresee no run's length."""
    means, last = np.empty(values.shape), values.shape[1] - 1
    for first in range(0, last + 1, 4):
        a, b = np.uint64(first), np.uint64(min(first + 1, last))
        c, d = np.uint64(min(first + 2, last)), np.uint64(min(first + 3, last))
        for site in range(len(values)):
            in_a = in_b = in_c = in_d = 0.0
            for at in range(np.uint64(starts[site]), np.uint64(starts[site + 1])):
                row = np.uint32(linked[at])
                in_a, in_b = in_a + values[row, a], in_b + values[row, b]
                in_c, in_d = in_c + values[row, c], in_d + values[row, d]
            share = 1 / (starts[site + 1] - starts[site])
            means[site, a], means[site, b] = in_a * share, in_b * share
            means[site, c], means[site, d] = in_c * share, in_d * share
    return means


@compiled
def squared_gap(ones: np.ndarray, one: int, others: np.ndarray, other: int) -> float:
    """Return the squared distance between a row of `ones` and a row of `others`."""
    total = 0.0
    for column in range(ones.shape[1]):
        total += (ones[one, column] - others[other, column]) ** 2
    return total


@compiled
def _squared_gaps(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    gaps = np.zeros(len(edges))
    for edge in range(len(edges)):
        gaps[edge] = squared_gap(values, np.int64(edges[edge, 0]), values, np.int64(edges[edge, 1]))
    return gaps


@compiled
def _joined(sites: int, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join the ends of each edge in turn. Return the groups, and the edges that joined two."""
    parent, joining = np.arange(sites), np.zeros(len(edges), np.bool_)
    for edge in range(len(edges)):
        one, other = edges[edge, 0], edges[edge, 1]
        while parent[one] != one:
            parent[one] = parent[parent[one]]
            one = parent[one]
        while parent[other] != other:
            parent[other] = parent[parent[other]]
            other = parent[other]
        parent[max(one, other)], joining[edge] = min(one, other), one != other
    groups = 0
    for site in range(sites):
        is_root = parent[site] == site
        parent[site] = groups if is_root else parent[parent[site]]
        groups += is_root
    return parent, joining


def distinct_pairs(pairs: np.ndarray) -> np.ndarray:
    """Return each unordered pair of two different numbers once.

    >>> distinct_pairs(np.array([[2, 0], [0, 2], [1, 1]])).tolist()
    [[0, 2]]
    """
    one, other = pairs.astype(np.int64).T
    keys = (np.minimum(one, other) * 2**32 + np.maximum(one, other))[one != other]
    keys.sort()  # np.unique would hash them first, which is far slower.
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], 2**32))


def sums_by(
    labels: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Add up the rows of (n, d) `values` for each label from 0 to the largest."""
    weights = np.empty(0) if weights is None else np.array(weights, float)
    return _summed(labels.astype(np.int64, copy=False), table(values), weights)


@compiled
def _summed(labels: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((labels.max() + 1 if len(labels) else 0, values.shape[1]))
    for row in range(len(labels)):
        weight = weights[row] if len(weights) else 1.0
        for column in range(values.shape[1]):
            sums[labels[row], column] += values[row, column] * weight
    return sums


def means_by(
    labels: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Average the rows of `values` for each label. A label without rows has zeros."""
    sums = sums_by(labels, values, weights)
    return sums / np.maximum(np.bincount(labels, weights), 1e-300)[:, None]
