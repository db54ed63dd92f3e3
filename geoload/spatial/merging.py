"""Join neighbouring zones whose border explains least."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geoload.spatial.graph import Graph, squared_gap, sums_by
from geoload.spatial.kernel import compiled


@dataclass(frozen=True, eq=False)
class Merging:
    """Zones while they merge: their sites, meters, summed values and the edges between pairs."""

    sites: np.ndarray
    meters: np.ndarray
    sums: np.ndarray
    pairs: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, graph: Graph, values: np.ndarray, zone: np.ndarray) -> "Merging":
        each = np.ones(len(graph.edges))
        return cls(np.ones(len(graph)), graph.meters, values, graph.edges, each).merged(zone)

    def merged(self, into: np.ndarray) -> "Merging":
        sites, meters = np.bincount(into, self.sites), np.bincount(into, self.meters)
        pairs, edges = _merged_pairs(self.pairs, self.edges, into.astype(np.int64), len(sites))
        return Merging(sites, meters, sums_by(into, self.sums), pairs, edges)

    def contrasts(self) -> np.ndarray:
        """Return the sum of squares that the border of each pair explains (Ward's criterion)."""
        return _contrasts(self.pairs, self.sums / self.sites[:, None], self.sites)

    def one_by_one(
        self,
        strengths: Callable[["Merging"], np.ndarray],
        holds: Callable[[float], bool] = lambda _: False,
        fewest: int = 1,
    ) -> np.ndarray:
        """Remove the weakest border until it `holds` or the `fewest` zones are left.

        Return the new number of each zone.
        """
        zones, final = self, np.arange(len(self.sites))
        while len(zones.sites) > fewest and len(zones.pairs):
            if holds((by_pair := strengths(zones)).min()):
                break
            (leaving, host), into = zones.pairs[by_pair.argmin()], np.arange(len(zones.sites))
            into[leaving] = host
            into -= into > leaving
            zones, final = zones.merged(into), into[final]
        return final


def absorb_weak(
    graph: Graph,
    values: np.ndarray,
    zone: np.ndarray,
    min_meters: int,
    worth: float,
    per_edge: float = 0,
) -> np.ndarray:
    """Join zones to their most similar larger neighbour until all are large and distinct.

    A border must explain `worth`, and `per_edge` more for each edge across it.
    """
    zones = Merging.of(graph, values, zone)
    while True:
        contrasts = zones.contrasts() - per_edge * zones.edges
        into = _absorbing(
            zones.pairs, contrasts, zones.sites, zones.meters < min_meters, worth + 0.0
        )
        if into.max() + 1 == len(into):
            return zone
        zones, zone = zones.merged(into), into[zone]


def merge_down(graph: Graph, values: np.ndarray, zone: np.ndarray, n_zones: int) -> np.ndarray:
    """Remove the weakest border, one at a time, until `n_zones` are left or no border is."""
    return Merging.of(graph, values, zone).one_by_one(Merging.contrasts, fewest=n_zones)[zone]


@compiled
def _merged_pairs(
    pairs: np.ndarray, edges: np.ndarray, into: np.ndarray, zones: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair of different new zones once, the lower first, and its summed edges."""
    merged, summed, count = np.zeros(pairs.shape, np.int32), np.zeros(len(pairs)), 0
    # The pairs of each zone with lower ones are chained: its latest, and the one before each.
    latest, before = np.zeros(zones, np.int64), np.zeros(len(pairs), np.int64)
    for pair in range(len(pairs)):
        one, other = into[pairs[pair, 0]], into[pairs[pair, 1]]
        if one != other:
            low, high = min(one, other), max(one, other)
            at = latest[high] - 1
            while at >= 0 and merged[at, 0] != low:
                at = before[at] - 1
            if at < 0:
                at, count = count, count + 1
                merged[at, 0], merged[at, 1] = low, high
                before[at], latest[high] = latest[high], count
            summed[at] += edges[pair]
    return merged[:count], summed[:count]


@compiled
def _contrasts(pairs: np.ndarray, means: np.ndarray, sites: np.ndarray) -> np.ndarray:
    contrasts = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        one, other = np.int64(pairs[pair, 0]), np.int64(pairs[pair, 1])
        contrasts[pair] = squared_gap(means, one, means, other) / (
            1 / sites[one] + 1 / sites[other]
        )
    return contrasts


@compiled
def _absorbing(
    pairs: np.ndarray, contrasts: np.ndarray, sites: np.ndarray, too_small: np.ndarray, worth: float
) -> np.ndarray:
    """Return each zone's new number after one round of joining a larger neighbour.

    A zone leaves only by the weakest of all its borders, and not to one that is leaving.
    """
    weakest, host = np.zeros(len(sites), np.int64) - 1, np.arange(len(sites))
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        if contrasts[pair] < worth or too_small[one] or too_small[other]:
            small, large = (other, one) if sites[one] > sites[other] else (one, other)
            for zone in (small, large):
                if weakest[zone] < 0 or contrasts[pair] < contrasts[weakest[zone]]:
                    weakest[zone], host[zone] = pair, large
    into, count = np.zeros(len(sites), np.int64), 0
    for zone in range(len(sites)):
        if host[zone] == zone or host[host[zone]] != host[zone]:
            into[zone], count = count, count + 1
    for zone in range(len(sites)):
        if host[host[zone]] == host[zone]:
            into[zone] = into[host[zone]]
    return into
