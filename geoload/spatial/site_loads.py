"""What the zone rules know of each site's load: its mix of types, and its shape."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoload.spatial.graph import Graph, sums_by

RARE_SHARE = 0.05
"""Rarer types are weighed as if they had this share, or one odd meter would make a zone."""

STANDS_OUT = 1.25
"""A type can name a zone without being its commonest from this many times the area's share."""

COMPONENTS, MOST_CONTRASTS = 12, 6
"""The components of the shapes that are read, and how many blends of them draw the zones."""

USUAL_SITES = 0.9
"""The other sites count as no odder than these, so that one factory makes no zone."""

LEAST_NOISE = 0.02
"""The share of the variance below which differences between neighbours count as no smaller."""


@dataclass(frozen=True, eq=False)
class SiteLoads:
    """Each site's `shares` of the types, and its meters' mean `shapes` where those are known."""

    shares: np.ndarray
    shapes: np.ndarray | None = None

    def __getitem__(self, sites: np.ndarray) -> SiteLoads:
        return SiteLoads(self.shares[sites], None if self.shapes is None else self.shapes[sites])

    def shuffled(self, order: np.ndarray) -> SiteLoads:
        """Return all sites in another order, with what is known of each so far."""
        moved = SiteLoads(self.shares)
        known = {name: rows for name, rows in vars(self).items() if rows is not None}
        vars(moved).update({name: rows.take(order, axis=0) for name, rows in known.items()})
        return moved

    @cached_property
    def usual(self) -> np.ndarray:
        """The shapes, with the oddest sites drawn towards the median, as far as `USUAL_SITES`."""
        assert self.shapes is not None
        median = np.median(self.shapes[:: 1 + len(self.shapes) // 10_000], axis=0)
        values = self.shapes - median
        sizes = np.sqrt(np.einsum("ij,ij->i", values, values))
        most = max(np.quantile(sizes, USUAL_SITES), sizes.mean(), 1e-12)
        return median + values * (most / np.maximum(sizes, most))[:, None]

    @cached_property
    def departures(self) -> np.ndarray:
        """How each site departs from the area, with a mean square of 1, or of 0."""
        if self.shapes is None:
            return _unit(self.shares / np.sqrt(np.maximum(self.shares.mean(axis=0), RARE_SHARE)))
        return _unit(self.usual)

    def contrasts(self, graph: Graph) -> np.ndarray:
        """Return the departures that neighbours share, scaled so that chance has variance 1.

        Sums of squares then read as chi-squared.
        """
        values = self.departures
        if self.shapes is None:
            return values * np.sqrt(np.count_nonzero(self.shares.any(axis=0)) - 1)
        values = values @ shared_axes(graph, values)
        one, other = graph.edges[:: 1 + len(graph.edges) // 100_000].T
        steps = values.take(other, axis=0) - values.take(one, axis=0)
        noise, axes = np.linalg.eigh(steps.T @ steps / (2 * len(steps) or 1))
        return values @ (axes / np.sqrt(np.maximum(noise, max(noise[-1] / 5, LEAST_NOISE))))


def shared_axes(graph: Graph, values: np.ndarray) -> np.ndarray:
    """Return the few directions in which neighbours are most alike (Wartenberg, 1985)."""
    own_part = values / np.diff(graph.around[0])[:, None]
    products = values.T @ (graph.averaged(values) - own_part)
    shared, axes = (one[..., ::-1] for one in np.linalg.eigh(products + products.T))
    return axes[:, : min(np.count_nonzero(shared > shared[0] / 100) or 1, MOST_CONTRASTS)]


def _unit(values: np.ndarray) -> np.ndarray:
    values = values - values.mean(axis=0)
    variance = np.vdot(values, values) / len(values)
    return values / np.sqrt(variance) if variance > 1e-18 else np.zeros_like(values)


def zone_types(graph: Graph, shares: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Return the type that stands out in each zone against the area, or else its commonest."""
    counts = sums_by(zone, shares * graph.meters[:, None])
    mix, area = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    excess = (mix - area) / np.sqrt(np.maximum(area, RARE_SHARE))
    rows, best = np.arange(len(mix)), excess.argmax(axis=1)
    error = shares.std(axis=0)[best] / np.sqrt(np.bincount(zone))
    clear = mix[rows, best] > np.maximum(STANDS_OUT * area[best], area[best] + 2 * error)
    return np.where(clear, best, mix.argmax(axis=1))
