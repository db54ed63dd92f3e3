"""Upper limits on a zone, and how zones that exceed them are split."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csgraph

from geoload.core.errors import count
from geoload.spatial.graph import Graph

REPAIRS = 24
"""How often the pieces that came out too small are joined to a neighbour and split anew."""

REPAIRS_WITHIN = 4
"""In this many of the repairs, the borders between the first zones stay where they are."""

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Limits:
    """The most that a zone may hold.

    `peaks_kw` takes each site's group from 0, or -1, and returns each group's coincident peak.
    """

    max_meters: float = np.inf
    max_peak_kw: float = np.inf
    peaks_kw: Callable[[np.ndarray], np.ndarray] | None = None

    def __bool__(self) -> bool:
        return bool(min(self.max_meters, self.max_peak_kw) < np.inf)

    def __str__(self) -> str:
        given = {"--max-meters": self.max_meters, "--max-peak-kw": self.max_peak_kw}
        return " and ".join(f"{flag} {most:g}" for flag, most in given.items() if most < np.inf)

    def among(self, kept: np.ndarray) -> Limits:
        """Follow `Graph.among`."""
        if (peaks_kw := self.peaks_kw) is None:
            return self

        def of_kept(group: np.ndarray) -> np.ndarray:
            spread = np.full(len(kept), -1)
            spread[kept] = group
            return peaks_kw(spread)

        return replace(self, peaks_kw=of_kept)

    def in_meters(self, graph: Graph, zone: np.ndarray) -> Limits:
        """Restate the peak as the number of meters that reach it in such zones as these.

        A shuffle then has zones as large as the map's, without adding up any readings.
        """
        if self.peaks_kw is None:
            return self
        kw_per_meter = self.peaks_kw(zone).clip(_ROUNDING).sum() / graph.meters[zone >= 0].sum()
        return Limits(min(self.max_meters, np.floor(self.max_peak_kw / kw_per_meter + _ROUNDING)))

    def fill(self, graph: Graph, zone: np.ndarray) -> np.ndarray:
        """Return each zone's size as a share of the limit that it comes nearest to."""
        fill = np.bincount(zone, graph.meters) / self.max_meters
        if self.peaks_kw is None:
            return fill
        return np.maximum(fill, self.peaks_kw(zone) / self.max_peak_kw)

    def excess(self, meters: int, peak_kw: float) -> str:
        """Say which limit a site exceeds."""
        if meters > self.max_meters:
            return f"{count(meters, 'meter')}, against --max-meters {self.max_meters:g}"
        return f"a peak of {peak_kw:,.2f} kW, against --max-peak-kw {self.max_peak_kw:g}"


def bounded(graph: Graph, zone: np.ndarray, limits: Limits, min_meters: int) -> np.ndarray:
    """Split connected zones until all are within the limits. Sites that fit nowhere get -1.

    Splitting looks at the graph and the load alone, so it finds no contrast in the types.
    """
    rng = np.random.default_rng(0)
    inner = graph.within(zone)
    zone, changed = zone.copy(), np.ones(len(graph), dtype=bool)
    for repair in range(REPAIRS + 1):
        # Where even halves are always too small, one full zone leaves the fewest meters over.
        even = repair < REPAIRS
        pieces = _split(graph.among(changed), zone[changed], limits.among(changed), rng, even)
        zone[changed] = np.where(pieces < 0, -1, pieces + zone.max() + 1)
        zone = renumbered(zone)
        meters = np.bincount(zone + 1, graph.meters)[zone + 1]
        small = (zone >= 0) & (meters < min_meters)
        if not small.any() or repair == REPAIRS:
            break
        joined = _join_small(inner if repair < REPAIRS_WITHIN else graph, zone, small, rng)
        zone, changed = joined, np.isin(joined, joined[small])
    return renumbered(np.where(small, -1, zone))


def renumbered(zone: np.ndarray) -> np.ndarray:
    """Number zones from 0 without gaps, and keep -1.

    >>> renumbered(np.array([7, -1, 3, 7])).tolist()
    [1, -1, 0, 1]
    """
    return np.unique(np.append(zone, -1), return_inverse=True)[1][:-1] - 1


def _split(
    graph: Graph, zone: np.ndarray, limits: Limits, rng: np.random.Generator, even: bool
) -> np.ndarray:
    """Return pieces within the limits, however small, and -1 for a site that exceeds them alone."""
    zone = renumbered(zone)
    fill = limits.fill(graph, zone)
    sites, meters = np.bincount(zone), np.bincount(zone, graph.meters)
    over = ((fill > 1) & (sites > 1))[zone]
    result = np.where(fill[zone] > 1, -1, zone)
    if over.any():
        # Peaks do not add up, so the pieces are planned by meters and then measured.
        weights = graph.meters * (np.maximum(fill, 1 + 2 * _ROUNDING) / meters)[zone]
        part = graph.among(over)
        planned = _portions(part, renumbered(zone[over]), weights[over], rng, even)
        pieces = _split(part, planned, limits.among(over), rng, even)
        result[over] = np.where(pieces < 0, -1, pieces + len(fill))
    return result


def _portions(
    graph: Graph, zone: np.ndarray, weights: np.ndarray, rng: np.random.Generator, even: bool
) -> np.ndarray:
    """Cut zones across their longest way until each weighs one at most, or is a single site."""
    while True:
        total, sites = np.bincount(zone, weights), np.bincount(zone)
        parts = np.where(sites > 1, np.ceil(total - _ROUNDING), 1).clip(1)
        if (parts == 1).all():
            return zone
        graph = graph.within(zone)
        order, starts = _from_end_to_end(graph, zone, rng), np.cumsum(sites) - sites
        before = np.cumsum(weights[order]) - (weights[order] / 2 if even else _ROUNDING)
        target = np.cumsum(total) - total + parts // 2 * (total / parts if even else 1)
        near = np.empty(len(zone), dtype=bool)
        near[order] = before < target[zone[order]]
        near[order[starts]] = parts > 1
        zone = graph.within(near).components


def _from_end_to_end(graph: Graph, zone: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Order the sites by zone, and then from one far end of their zone to the other."""
    # Uneven steps break ties, and let a second attempt cut elsewhere.
    steps = graph.matrix(rng.uniform(1, 1.5, len(graph.edges)))
    last = np.cumsum(np.bincount(zone)) - 1
    away = [rng.random(len(zone))]
    for _ in range(3):
        ends = np.lexsort((away[-1], zone))[last]
        away.append(csgraph.dijkstra(steps, directed=False, indices=ends, min_only=True))
    return np.lexsort((away[2], (away[2] - away[3]).round(6), zone))


def _join_small(
    graph: Graph, zone: np.ndarray, small: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Join each zone of `small` sites with a neighbour drawn by lot."""
    ends = np.vstack([graph.edges, graph.edges[:, ::-1]])
    pairs = zone[ends[small[ends[:, 0]]]]
    pairs = rng.permutation(pairs[(pairs[:, 0] != pairs[:, 1]) & (pairs[:, 1] >= 0)])
    chosen = pairs[np.unique(pairs[:, 0], return_index=True)[1]]
    return np.append(Graph(np.zeros(zone.max() + 1), chosen).components, -1)[zone]
