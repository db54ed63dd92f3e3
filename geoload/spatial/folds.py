"""Zones of a graph and their types: on all sites, and again without a tenth of them."""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from geoload.spatial.graph import Graph, sums_by
from geoload.spatial.permutation import SHUFFLES, Structure, structure_test
from geoload.spatial.rules import Rule
from geoload.spatial.site_loads import SiteLoads, zone_types
from geoload.spatial.tuning import tuned

FOLDS, MOST_DEALS = 10, 2
ENOUGH_SITES = 600
"""Fewer sites are dealt out more than once, since one deal leaves too much to chance."""
ENOUGH_HIDDEN = 2000


@dataclass(frozen=True, eq=False)
class Fit:
    """The `zone` of each site, from 0 by falling size or -1, and the `types` of the zones.

    `border_worth` is what the rule was tuned to.
    """

    zone: np.ndarray
    types: np.ndarray
    structure: Structure
    border_worth: float | None = None


@dataclass(frozen=True, eq=False)
class Sites:
    """All that zones are drawn from."""

    graph: Graph
    loads: SiteLoads
    xy_m: np.ndarray

    def among(self, kept: np.ndarray) -> "Sites":
        if kept.all():
            return self
        return Sites(self.graph.among(kept), self.loads[kept], self.xy_m[kept])

    def fit(self, rule: Rule, rng: np.random.Generator, shuffles: int = SHUFFLES) -> Fit:
        """Test for structure and draw zones. Groups of too few meters take no part."""
        zone, large = np.full(len(self.graph), -1), self.graph.in_large_group(rule.min_meters)
        if not large.any():
            return Fit(zone, np.empty(0, dtype=int), Structure())
        sites, rule = self.among(large), rule.among(large)
        graph, loads, shares = sites.graph, rule.reads(sites.loads), sites.loads.shares
        structure = structure_test(graph, loads, rng, shuffles)
        if rule.draws_borders(structure.found):
            rule = tuned(rule, graph, loads, sites.xy_m)
            drawn = rule.zones(graph, loads)
        else:
            drawn = rule.bound(graph, graph.components)

        counts = sums_by(drawn + 1, shares * graph.meters[:, None])[1:]
        if rule.name != "strict" and structure.found and (zoned := drawn >= 0).any():
            types = zone_types(graph.among(zoned), shares[zoned], drawn[zoned])
        else:
            types = counts.argmax(axis=1)
        by_size = np.argsort(-counts.sum(axis=1).round(), kind="stable")
        zone[large] = np.append(np.argsort(by_size), -1)[drawn]
        return Fit(zone, types[by_size], structure, rule.border_worth)


@dataclass(frozen=True, eq=False)
class Folds:
    """The sites that each fold keeps `hidden`. Zones drawn without them owe them nothing."""

    sites: Sites
    hidden: np.ndarray
    rng: np.random.Generator
    _fits: dict[tuple[int, str], Fit] = field(default_factory=dict)

    @classmethod
    def of(cls, sites: Sites, rng: np.random.Generator) -> "Folds":
        return cls(sites, dealt_folds(len(sites.graph), rng), rng)

    def without(self, number: int, rule: Rule) -> Fit:
        """Draw zones without one fold, whose sites get the zone -1."""
        if (number, rule.name) not in self._fits:
            kept, sites = ~self.hidden[number], self.sites
            rest = Sites(sites.graph.without(~kept), sites.loads[kept], sites.xy_m[kept])
            fit, zone = rest.fit(rule.among(kept), deepcopy(self.rng), 99), np.full(len(kept), -1)
            zone[kept] = fit.zone
            self._fits[number, rule.name] = Fit(zone, fit.types, fit.structure)
        return self._fits[number, rule.name]


def dealt_folds(sites: int, rng: np.random.Generator) -> np.ndarray:
    """Return a row for each fold, which marks a tenth of the sites. A large map needs few."""
    deals = np.clip(ENOUGH_SITES // max(sites, 1), 1, MOST_DEALS)
    folds = FOLDS - 1 - np.arange(min(FOLDS, -(-ENOUGH_HIDDEN * FOLDS // max(sites, 1))))
    return np.vstack([rng.permutation(sites) % FOLDS == folds[:, None] for _ in range(deals)])
