"""The zone rules: from the load of each site to connected groups of sites."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from geoload.spatial.clear_borders import clear_zones, without_clumps
from geoload.spatial.gradual import BORDER_WORTHS, gradual_zones
from geoload.spatial.graph import Graph
from geoload.spatial.limits import Limits, bounded
from geoload.spatial.merging import absorb_weak, merge_down
from geoload.spatial.site_loads import SiteLoads, zone_types
from geoload.spatial.skater import cut_forest
from geoload.spatial.smoothing import best_smoothing, smooth
from geoload.spatial.spopt_rules import max_p_zones, ward_zones

RULES = ("smooth", "strict", "ward", "max-p")


@dataclass(frozen=True)
class Rule:
    """How zones are drawn. The map, every shuffle and the hold-out all follow the same rule.

    With a `border_worth` the zones are gradual ones. Without, they have only clear borders.
    """

    name: str
    min_meters: int
    n_zones: int | None = None
    smoothing: int | None = None
    limits: Limits = field(default_factory=Limits)
    border_worth: float | None = None

    def among(self, kept: np.ndarray) -> "Rule":
        """Follow `Graph.among`."""
        return replace(self, limits=self.limits.among(kept))

    def reads(self, loads: SiteLoads) -> SiteLoads:
        """The paper's rule knows only the types."""
        return SiteLoads(loads.shares) if self.name == "strict" else loads

    def draws_borders(self, structured: bool) -> bool:
        """The rules that choose their number of zones hold back where there is no structure."""
        return structured or self.name in ("strict", "max-p") or self.n_zones is not None

    def zones(self, graph: Graph, loads: SiteLoads) -> np.ndarray:
        """Return each site's zone from 0, or -1. `n_zones` is met as nearly as it can be.

        Every connected group of `graph` must have `min_meters` meters.
        """
        if self.name == "strict":
            zone = _strict_zones(graph, loads.shares, self.min_meters)
            return self.bound(graph.within(zone), zone)
        values = loads.contrasts(graph)
        smoothed = smooth(graph, values, self.smoothing or best_smoothing(graph, values))
        if self.name == "max-p":
            return self.bound(graph, max_p_zones(graph, smoothed, self.min_meters))
        zone = self._by_load(graph, loads, values, smoothed)
        if self.n_zones is not None:
            zone = merge_down(graph, values, self._cut_up(graph, smoothed, zone), self.n_zones)
        if self.name == "ward":
            zone = ward_zones(graph, smoothed, like=zone)
            zone = absorb_weak(graph, values, zone, self.min_meters, worth=0)
            zone = self._cut_up(graph, smoothed, zone)
        if self.n_zones is None or not self.limits:
            return self.bound(graph, zone)
        # The limits add borders, so some that the load drew have to go.
        while (excess := (split := self.bound(graph, zone)).max() + 1 - self.n_zones) > 0:
            if (drawn := zone.max() + 1) == graph.components.max() + 1:
                return split
            zone = merge_down(graph, values, zone, drawn - max(excess // 2, drawn // 8, 1))
        # Without a neighbour's solar panels, a part can have a higher peak than the whole.
        return self.bound(graph, self._cut_up(graph, smoothed, split))

    def gradual(
        self, graph: Graph, loads: SiteLoads, worths: Iterable[float]
    ) -> Iterator[np.ndarray]:
        """Yield gradual zones for each of the rising `worths` of a border, or `n_zones` of them."""
        assert loads.shapes is not None
        steps = 2 * (self.smoothing or best_smoothing(graph, loads.departures)) - 1
        aims = [(np.inf, self.n_zones) if self.n_zones else (worth, 1) for worth in worths]
        return gradual_zones(graph, loads.shapes, loads.usual, steps, self.min_meters, aims)

    def bound(self, graph: Graph, zone: np.ndarray) -> np.ndarray:
        """Split the zones that exceed the limits."""
        if not self.limits or not (kept := zone >= 0).any():
            return zone
        split = np.full(len(graph), -1)
        limits = self.limits.among(kept)
        split[kept] = bounded(graph.among(kept), zone[kept], limits, self.min_meters)
        return split

    def _by_load(
        self, graph: Graph, loads: SiteLoads, values: np.ndarray, smoothed: np.ndarray
    ) -> np.ndarray:
        """Draw gradual zones where the rule is tuned to them and they are enough, or clear ones."""
        if self.border_worth:
            worths = [one for one in BORDER_WORTHS if one <= self.border_worth]
            *_, zone = self.gradual(graph, loads, worths)
            if zone.max() + 1 >= (self.n_zones or 0):
                return zone
        zone = clear_zones(graph, values, smoothed, self.min_meters)
        if loads.shapes is not None:
            return without_clumps(graph, values, zone)
        # Nothing but their type could tell zones of bare labels apart.
        return graph.within(zone_types(graph, loads.shares, zone)[zone]).components

    def _cut_up(self, graph: Graph, values: np.ndarray, zone: np.ndarray) -> np.ndarray:
        """Make further SKATER cuts, where there are fewer zones than `n_zones`."""
        if self.n_zones is None or not 0 <= zone.max() < self.n_zones - 1:
            return zone
        kept, cut = zone >= 0, np.full(len(graph), -1)
        inner = graph.within(zone).among(kept)
        cut[kept] = cut_forest(inner, values[kept], self.min_meters, n_zones=self.n_zones)
        return cut


def _strict_zones(graph: Graph, shares: np.ndarray, min_meters: int) -> np.ndarray:
    # A tie within a site goes to the type that is rarer in the area.
    runs = graph.within((shares - 1e-9 * shares.mean(axis=0)).argmax(axis=1))
    large = runs.in_large_group(min_meters)
    zone = np.full(len(graph), -1)
    zone[large] = np.unique(runs.components[large], return_inverse=True)[1]
    return zone
