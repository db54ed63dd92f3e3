"""Could the map have come from types placed at random? Two tests that shuffle whole sites."""

from dataclasses import dataclass, replace

import numpy as np

from geoload.core import progress
from geoload.spatial.graph import Graph, sums_by
from geoload.spatial.rules import Rule, best_smoothing, standardize

SIGNIFICANCE = 0.05
SHUFFLES = 999
MAX_EDGES = 20_000
"""The structure test takes a random sample of this many edges from a larger graph."""

_TIE = 1e-9


@dataclass(frozen=True)
class Structure:
    """How often two meters at neighbouring sites share a type: `observed`, and `by_chance`.

    `p_value` is the share of the `shuffles`, and the map itself, that did at least as well.
    Without any neighbours there are no shuffles, both shares are NaN and `p_value` is 1.
    """

    observed: float = np.nan
    by_chance: float = np.nan
    shuffles: int = 0
    p_value: float = 1.0

    @property
    def found(self) -> bool:
        """Whether types cluster in space, at the 5% level."""
        return self.p_value <= SIGNIFICANCE


def structure_test(graph: Graph, shares: np.ndarray, rng: np.random.Generator) -> Structure:
    """Compare the share of like-typed edges with that of shuffled sites."""
    if not len(graph.edges):
        return Structure()
    edges = graph.edges
    if len(edges) > MAX_EDGES:
        edges = rng.choice(edges, MAX_EDGES, replace=False)
    sites, ends = np.unique(edges, return_inverse=True)
    linked = Graph(graph.meters[sites], ends.reshape(-1, 2)).matrix()
    shares = shares[sites]

    def alike(order: np.ndarray) -> float:
        placed = shares.take(order, axis=0)
        return float((placed * (linked @ placed)).sum() / len(edges))

    observed = alike(np.arange(len(sites)))
    chance = np.array([alike(rng.permutation(len(sites))) for _ in range(SHUFFLES)])
    return Structure(observed, float(chance.mean()), SHUFFLES, float(p_values_of(observed, chance)))


def zone_p_values(
    graph: Graph, shares: np.ndarray, zone: np.ndarray, rule: Rule, rng: np.random.Generator
) -> np.ndarray:
    """Return how often the best zone of a shuffled map stands out as much as each real zone.

    A zone was drawn to stand out, so each shuffle has its zones drawn afresh.
    """
    values = standardize(shares)
    # Left to choose, a shuffle would smooth all detail away and be too easy to beat.
    rule = replace(
        rule, smoothing=best_smoothing(graph, values), limits=rule.limits.in_meters(graph, zone)
    )
    unbordered = rule.bound(graph, graph.components)
    shuffles = 199 if len(graph) <= 2_000 else 99 if len(graph) <= 50_000 else 19
    best = []
    for _ in progress.track(range(shuffles), "Testing zones against chance"):
        order = rng.permutation(len(graph))
        drawn = _distinctness(values[order], rule.zones(graph, shares[order]))
        # The rule may also end with no border but the barriers and the limits.
        best.append(max([0, *drawn, *_distinctness(values[order], unbordered)]))
    return p_values_of(_distinctness(values, zone), np.array(best))


def _distinctness(values: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Return the chi-squared of each zone against all other sites."""
    sites, sums = np.bincount(zone + 1)[1:], sums_by(zone + 1, values)[1:]
    return (sums**2).sum(axis=1) * len(zone) / (sites * np.maximum(len(zone) - sites, 1))


def p_values_of(observed: float | np.ndarray, chance: np.ndarray) -> np.ndarray:
    as_good = len(chance) - np.searchsorted(np.sort(chance), observed - _TIE)
    return np.asarray((1 + as_good) / (1 + len(chance)))
