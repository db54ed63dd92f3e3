"""Join neighbouring zones whose border explains least."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geoload.spatial.graph import Graph, sums_by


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
        ends = into[self.pairs].astype(np.int64)
        apart = ends[:, 0] != ends[:, 1]
        keys, pair = np.unique(np.sort(ends[apart]) @ [len(sites), 1], return_inverse=True)
        pairs, edges = (
            np.column_stack(np.divmod(keys, len(sites))),
            np.bincount(pair, self.edges[apart]),
        )
        return Merging(sites, meters, sums_by(into, self.sums), pairs, edges)

    def contrasts(self) -> np.ndarray:
        """Return the sum of squares that the border of each pair explains (Ward's criterion)."""
        one, other = self.pairs.T
        means = self.sums / self.sites[:, None]
        gap = ((means[one] - means[other]) ** 2).sum(axis=1)
        return gap / (1 / self.sites[one] + 1 / self.sites[other])

    def joining(self, leaving: np.ndarray, hosts: np.ndarray) -> np.ndarray:
        """Return the new number of each zone once `leaving` have joined their `hosts`."""
        into = np.arange(len(self.sites))
        into[leaving] = hosts
        return np.unique(into, return_inverse=True)[1]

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
            into = zones.joining(*zones.pairs[by_pair.argmin()])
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
        weak = (contrasts < worth) | (zones.meters[zones.pairs] < min_meters).any(axis=1)
        if not weak.any():
            return zone
        pairs = zones.pairs[weak][np.argsort(contrasts[weak], kind="stable")]
        larger_first = zones.sites[pairs[:, 0]] > zones.sites[pairs[:, 1]]
        small, large = np.where(larger_first[:, None], pairs[:, ::-1], pairs).T
        # A zone leaves only by the weakest of all its borders, and not to one that is leaving.
        zones_met, first = np.unique(pairs, return_index=True)
        chosen = (first // 2)[small[first // 2] == zones_met]
        chosen = chosen[~np.isin(large[chosen], small[chosen])]
        into = zones.joining(small[chosen], large[chosen])
        zones, zone = zones.merged(into), into[zone]


def merge_down(graph: Graph, values: np.ndarray, zone: np.ndarray, n_zones: int) -> np.ndarray:
    """Remove the weakest border, one at a time, until `n_zones` are left or no border is."""
    return Merging.of(graph, values, zone).one_by_one(Merging.contrasts, fewest=n_zones)[zone]
