"""Which sites are neighbours. The zone rules know nothing else about space."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Graph:
    """Sites 0 to n - 1 with the number of `meters` at each, and (e, 2) `edges`, each pair once."""

    meters: np.ndarray
    edges: np.ndarray

    def __len__(self) -> int:
        return len(self.meters)

    def matrix(self, weights: np.ndarray | None = None) -> sparse.csr_array:
        """Return the edges as a sparse matrix, in one direction only."""
        weights = np.ones(len(self.edges)) if weights is None else weights
        ends = self.edges.astype(np.int32, copy=False).T
        return sparse.csr_array((weights, tuple(ends)), shape=(len(self), len(self)))

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """The matrix that replaces each site's values by their mean over it and its neighbours."""
        each = np.arange(len(self), dtype=np.int32)
        one, other = self.edges.astype(np.int32, copy=False).T
        rows, columns = np.concatenate([one, other, each]), np.concatenate([other, one, each])
        return sparse.csr_array((1 / np.bincount(rows)[rows], (rows, columns)), (len(self),) * 2)

    @cached_property
    def components(self) -> np.ndarray:
        """The connected group of each site, numbered from 0."""
        return _joined(len(self), self.edges.astype(np.int32, copy=False))[0]

    def within(self, labels: np.ndarray) -> Graph:
        """Keep the edges whose two ends have the same label."""
        return Graph(self.meters, self.edges[labels[self.edges[:, 0]] == labels[self.edges[:, 1]]])

    def among(self, kept: np.ndarray) -> Graph:
        """Keep the sites of a boolean mask, renumbered in their order."""
        edges = self.edges[kept[self.edges[:, 0]] & kept[self.edges[:, 1]]]
        return Graph(self.meters[kept], (np.cumsum(kept, dtype=np.int32) - 1)[edges])

    def without(self, gone: np.ndarray) -> Graph:
        """Drop sites, but keep together what they joined, or a street would fall to pieces."""
        rest, place = self.among(~gone), np.cumsum(~gone) - 1
        ends = np.vstack([self.edges, self.edges[:, ::-1]])
        inner, outer = ends[gone[ends[:, 0]] & ~gone[ends[:, 1]]].T
        _, first, gap = np.unique(
            self.within(gone).components[inner], return_index=True, return_inverse=True
        )
        bridges = place[np.column_stack([outer[first][gap], outer])]
        bridges = bridges[np.diff(rest.components[bridges])[:, 0] != 0]
        return Graph(rest.meters, np.vstack([rest.edges, distinct_pairs(bridges)]))

    def in_large_group(self, min_meters: int) -> np.ndarray:
        """Mark the sites whose connected group has at least `min_meters` meters."""
        return np.bincount(self.components, self.meters)[self.components] >= min_meters

    def squared_gaps(self, values: np.ndarray) -> np.ndarray:
        """Return the squared distance between the (n, d) `values` at the ends of each edge."""
        first, second = self.edges.T
        gaps = np.zeros(len(self.edges))
        for column in values.T:
            gaps += (column[first] - column[second]) ** 2
        return gaps

    def spanning_forest(self, values: np.ndarray) -> Graph:
        """Return the minimum spanning forest on the distance between (n, d) `values`."""
        edges = self.edges[np.argsort(self.squared_gaps(values), kind="stable")].astype(
            np.int32, copy=False
        )
        return Graph(self.meters, edges[_joined(len(self), edges)[1]])


# A map is redrawn hundreds of times, and scipy's checks would then take longer than its search.
@numba.njit(cache=True)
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
    low, high = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1).astype(np.int64).T
    return np.column_stack(np.divmod(np.unique(low * 2**32 + high), 2**32))


def sums_by(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add up the rows of (n, d) `values` for each label from 0 to the largest."""
    return _summed(labels.astype(np.int64, copy=False), np.ascontiguousarray(values, float))


@numba.njit(cache=True)
def _summed(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = np.zeros((labels.max() + 1 if len(labels) else 0, values.shape[1]))
    for row in range(len(labels)):
        for column in range(values.shape[1]):
            sums[labels[row], column] += values[row, column]
    return sums


def means_by(
    labels: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Average the rows of `values` for each label. A label without rows has zeros."""
    sums = sums_by(labels, values if weights is None else values * weights[:, None])
    return sums / np.maximum(np.bincount(labels, weights), 1e-300)[:, None]
