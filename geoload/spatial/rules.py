"""The zone rules: from each site's shares of the types to connected groups of sites."""

from dataclasses import dataclass, field, replace

import numpy as np

from geoload.spatial.graph import Graph, distinct_pairs, sums_by
from geoload.spatial.limits import Limits, bounded
from geoload.spatial.skater import cut_forest
from geoload.spatial.spopt_rules import max_p_zones, ward_zones

RULES = ("smooth", "strict", "ward", "max-p")

SMOOTHING_STEPS = (3, 5, 8, 12, 18, 27)

SETTLING_ROUNDS = 8

RARE_SHARE = 0.05
"""Rarer types are weighed as if they had this share, or one odd meter would make a zone."""

MIN_GAIN = 1.0
"""SKATER goes on while a cut explains as much as one site's variance in one type."""

STANDS_OUT = 1.25
"""A type can name a zone without being its commonest from this many times the area's share."""


@dataclass(frozen=True)
class Rule:
    """How zones are drawn. The map, every shuffle and the hold-out all follow the same rule."""

    name: str
    min_meters: int
    n_zones: int | None = None
    smoothing: int | None = None
    limits: Limits = field(default_factory=Limits)

    def among(self, kept: np.ndarray) -> "Rule":
        """Follow `Graph.among`."""
        return replace(self, limits=self.limits.among(kept))

    def draws_borders(self, structured: bool) -> bool:
        """The rules that choose their number of zones hold back where types show no structure."""
        return structured or self.name in ("strict", "max-p") or self.n_zones is not None

    def zones(self, graph: Graph, shares: np.ndarray) -> np.ndarray:
        """Return each site's zone from 0, or -1. `n_zones` is met as nearly as it can be.

        Every connected group of `graph` must have `min_meters` meters.
        """
        if self.name == "strict":
            zone = _strict_zones(graph, shares, self.min_meters)
            return self.bound(graph.within(zone), zone)
        values = standardize(shares)
        smoothed = _smooth(graph, values, self.smoothing or best_smoothing(graph, values))
        if self.name == "max-p":
            return self.bound(graph, max_p_zones(graph, smoothed, self.min_meters))
        zone = _smooth_zones(graph, shares, values, smoothed, self.min_meters)
        if self.n_zones is not None:
            zone = _merge_down(graph, values, self._cut_up(graph, smoothed, zone), self.n_zones)
        if self.name == "ward":
            zone = ward_zones(graph, smoothed, like=zone)
            zone = _absorb_weak(graph, values, zone, self.min_meters, worth=0)
            zone = self._cut_up(graph, smoothed, zone)
        if self.n_zones is None or not self.limits:
            return self.bound(graph, zone)
        # The limits add borders, so some that the types drew have to go.
        while (excess := (split := self.bound(graph, zone)).max() + 1 - self.n_zones) > 0:
            if (drawn := zone.max() + 1) == graph.components.max() + 1:
                return split
            zone = _merge_down(graph, values, zone, drawn - max(excess // 2, drawn // 8, 1))
        # Without a neighbour's solar panels, a part can have a higher peak than the whole.
        return self.bound(graph, self._cut_up(graph, smoothed, split))

    def bound(self, graph: Graph, zone: np.ndarray) -> np.ndarray:
        """Split the zones that exceed the limits."""
        if not self.limits or not (kept := zone >= 0).any():
            return zone
        split = np.full(len(graph), -1)
        limits = self.limits.among(kept)
        split[kept] = bounded(graph.among(kept), zone[kept], limits, self.min_meters)
        return split

    def _cut_up(self, graph: Graph, values: np.ndarray, zone: np.ndarray) -> np.ndarray:
        """Make further SKATER cuts, where there are fewer zones than `n_zones`."""
        if self.n_zones is None or not 0 <= zone.max() < self.n_zones - 1:
            return zone
        kept, cut = zone >= 0, np.full(len(graph), -1)
        inner = graph.within(zone).among(kept)
        cut[kept] = cut_forest(inner, values[kept], self.min_meters, n_zones=self.n_zones)
        return cut


def _smooth_zones(
    graph: Graph, shares: np.ndarray, values: np.ndarray, smoothed: np.ndarray, min_meters: int
) -> np.ndarray:
    # The largest of n chance contrasts grows like 2 log n.
    worth = 2 * np.log(len(graph)) + values.shape[1] - 1
    pieces = cut_forest(graph, smoothed, min_meters, min_gain=MIN_GAIN)
    zone = graph.within(sums_by(pieces, smoothed).argmax(axis=1)[pieces]).components
    zone = _absorb_weak(graph, values, zone, min_meters, worth)
    zone = _sharpen_borders(graph, shares, _settle_borders(graph, values, zone))
    zone = _absorb_weak(graph, values, zone, min_meters, worth)
    return graph.within(zone_types(graph, shares, zone)[zone]).components


def standardize(shares: np.ndarray) -> np.ndarray:
    """Return each site's departure from the area's shares, with rare types weighed up.

    The variances add up to the degrees of freedom, so sums of squares read as chi-squared.
    """
    area = shares.mean(axis=0)
    values = (shares - area) / np.sqrt(np.maximum(area, RARE_SHARE))
    variance = (values**2).sum() / len(values)
    if variance < 1e-18:
        return np.zeros_like(values)
    return values * np.sqrt((np.count_nonzero(area) - 1) / variance)


def zone_types(graph: Graph, shares: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Return the type that stands out in each zone against the area, or else its commonest."""
    counts = sums_by(zone, shares * graph.meters[:, None])
    mix, area = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    excess = (mix - area) / np.sqrt(np.maximum(area, RARE_SHARE))
    rows, best = np.arange(len(mix)), excess.argmax(axis=1)
    error = shares.std(axis=0)[best] / np.sqrt(np.bincount(zone))
    clear = mix[rows, best] > np.maximum(STANDS_OUT * area[best], area[best] + 2 * error)
    return np.where(clear, best, mix.argmax(axis=1))


def _strict_zones(graph: Graph, shares: np.ndarray, min_meters: int) -> np.ndarray:
    # A tie within a site goes to the type that is rarer in the area.
    runs = graph.within((shares - 1e-9 * shares.mean(axis=0)).argmax(axis=1))
    large = runs.in_large_group(min_meters)
    zone = np.full(len(graph), -1)
    zone[large] = np.unique(runs.components[large], return_inverse=True)[1]
    return zone


def _smooth(graph: Graph, values: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        values = graph.averaging @ values
    return values


def best_smoothing(graph: Graph, values: np.ndarray) -> int:
    """Return the number of smoothing steps that best predicts every fifth site from the others."""
    hidden = np.arange(len(graph)) % 5 == 0
    spread = np.column_stack([values, np.ones(len(graph))]) * ~hidden[:, None]
    least_error, best = np.inf, 0
    for steps in SMOOTHING_STEPS:
        spread = _smooth(graph, spread, steps - best)
        guess = spread[hidden, :-1] / np.maximum(spread[hidden, -1:], 1e-12)
        if (error := ((guess - values[hidden]) ** 2).sum()) >= least_error:
            break
        least_error, best = error, steps
    return best


def _settle_borders(graph: Graph, values: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Move border sites to the adjacent zone whose mix is nearest to that around them.

    Smoothing spreads a rare type well beyond its estate; this draws the border back to it.
    """
    around, zone = _smooth(graph, values, SMOOTHING_STEPS[0]), zone.copy()
    first, second = graph.edges.T
    for _ in range(SETTLING_ROUNDS):
        means = sums_by(zone, around) / np.maximum(np.bincount(zone), 1)[:, None]
        border = graph.edges[zone[first] != zone[second]]
        site, offered = border.ravel(), zone[border[:, ::-1].ravel()]
        staying = ((around[site] - means[zone[site]]) ** 2).sum(axis=1)
        moving = ((around[site] - means[offered]) ** 2).sum(axis=1)
        better = np.flatnonzero(moving < staying)
        if not better.size:
            break
        better = better[np.argsort(moving[better], kind="stable")]
        movers, best = np.unique(site[better], return_index=True)
        zone[movers] = offered[better[best]]
    return graph.within(zone).components


def _sharpen_borders(graph: Graph, shares: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Let a border site's own types overrule its neighbours, as far as the zones are pure.

    Each site takes the adjacent zone with the best log-likelihood of its types, plus one for each
    of its neighbours in that zone (a step of iterated conditional modes in a Potts model).
    """
    counts = sums_by(zone, shares) + 0.5
    log_mix = np.log(counts / counts.sum(axis=1, keepdims=True))
    ends = np.vstack([graph.edges, graph.edges[:, ::-1]]).astype(np.int64)
    on_border = np.zeros(len(graph), dtype=bool)
    on_border[ends[zone[ends[:, 0]] != zone[ends[:, 1]], 0]] = True
    site, neighbour = ends[on_border[ends[:, 0]]].T
    offers, votes = np.unique(site * len(counts) + zone[neighbour], return_counts=True)
    site, offered = np.divmod(offers, len(counts))
    order = np.argsort(-votes - (shares[site] * log_mix[offered]).sum(axis=1), kind="stable")
    movers, best = np.unique(site[order], return_index=True)
    zone = zone.copy()
    zone[movers] = offered[order[best]]
    return graph.within(zone).components


@dataclass(frozen=True, eq=False)
class _Zones:
    """Zones while they merge: their sites, meters, summed values and neighbouring pairs."""

    sites: np.ndarray
    meters: np.ndarray
    sums: np.ndarray
    pairs: np.ndarray

    @classmethod
    def of(cls, graph: Graph, values: np.ndarray, zone: np.ndarray) -> "_Zones":
        return cls(np.ones(len(graph)), graph.meters, values, graph.edges).merged(zone)

    def merged(self, into: np.ndarray) -> "_Zones":
        sites, meters = np.bincount(into, self.sites), np.bincount(into, self.meters)
        return _Zones(sites, meters, sums_by(into, self.sums), distinct_pairs(into[self.pairs]))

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


def _absorb_weak(
    graph: Graph, values: np.ndarray, zone: np.ndarray, min_meters: int, worth: float
) -> np.ndarray:
    """Join zones to their most similar larger neighbour until all are large and distinct."""
    zones = _Zones.of(graph, values, zone)
    while True:
        contrasts = zones.contrasts()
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


def _merge_down(graph: Graph, values: np.ndarray, zone: np.ndarray, n_zones: int) -> np.ndarray:
    """Remove the weakest border, one at a time, until `n_zones` are left or no border is."""
    zones = _Zones.of(graph, values, zone)
    final = np.arange(len(zones.sites))
    while len(zones.sites) > n_zones and len(zones.pairs):
        into = zones.joining(*zones.pairs[zones.contrasts().argmin()])
        zones, final = zones.merged(into), into[final]
    return final[zone]
