"""Could the map have come from loads placed at random? Two tests that shuffle whole sites."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from geoload.core import progress
from geoload.core.threads import in_threads
from geoload.spatial.graph import Graph, sums_by
from geoload.spatial.kernel import compiled
from geoload.spatial.rules import Rule
from geoload.spatial.site_loads import SiteLoads
from geoload.spatial.smoothing import best_smoothing

SIGNIFICANCE = 0.05
SHUFFLES = 999
MAX_EDGES = 20_000
"""The structure test takes a random sample of this many edges from a larger graph."""

THREADED_SITES = 3000
"""On a smaller map, threads would mostly wait for Python's lock."""

_TIE = 1e-9


@dataclass(frozen=True)
class Structure:
    """How alike neighbouring sites are: `observed`, and `by_chance`.

    That is the correlation `of_shapes`, or else how often two of their meters share a type.
    `p_value` is the share of the `shuffles`, and the map itself, that did at least as well.
    Without any neighbours there are no shuffles, both figures are NaN and `p_value` is 1.
    """

    observed: float = np.nan
    by_chance: float = np.nan
    shuffles: int = 0
    p_value: float = 1.0
    of_shapes: bool = False

    @property
    def found(self) -> bool:
        """Whether like loads cluster in space, at the 5% level."""
        return self.p_value <= SIGNIFICANCE


def structure_test(
    graph: Graph, loads: SiteLoads, rng: np.random.Generator, shuffles: int = SHUFFLES
) -> Structure:
    """Compare how alike the two ends of the edges are with what shuffled sites give."""
    if not len(edges := graph.edges):
        return Structure()
    if len(edges) > MAX_EDGES:
        edges = rng.choice(edges, MAX_EDGES, replace=False)
    sites, ends = np.unique(edges, return_inverse=True)
    of_shapes = loads.shapes is not None
    values = loads[sites].departures if of_shapes else loads.shares[sites]
    alike = partial(_mean_product, np.ascontiguousarray(values), ends.reshape(-1, 2))
    observed = alike(np.arange(len(sites)))
    chance = np.array([*_over_shuffles(alike, len(sites), shuffles, rng)])
    p_value = float(p_values_of(observed, chance))
    return Structure(observed, float(chance.mean()), shuffles, p_value, of_shapes)


def _over_shuffles(
    measure: Callable[[np.ndarray], float], sites: int, shuffles: int, rng: np.random.Generator
) -> Iterator[float]:
    orders = (rng.permutation(sites) for _ in range(shuffles))
    return in_threads(measure, orders) if sites >= THREADED_SITES else map(measure, orders)


@compiled
def _mean_product(values: np.ndarray, edges: np.ndarray, placed: np.ndarray) -> float:
    total = 0.0
    for edge in range(len(edges)):
        one, other = placed[edges[edge, 0]], placed[edges[edge, 1]]
        product = 0.0  # Apart from the total, the edges need not wait for each other.
        for column in range(values.shape[1]):
            product += values[one, column] * values[other, column]
        total += product
    return total / len(edges)


def zone_p_values(
    graph: Graph, loads: SiteLoads, zone: np.ndarray, rule: Rule, rng: np.random.Generator
) -> np.ndarray:
    """Return how often the best zone of a shuffled map stands out as much as each real zone.

    A zone was drawn to stand out, so each shuffle has its zones drawn afresh.
    """
    values = loads.departures
    # Left to choose, a shuffle would smooth all detail away and be too easy to beat.
    rule = replace(rule, smoothing=best_smoothing(graph, loads.contrasts(graph)))
    unbordered = rule.bound(graph, graph.components)
    shuffles = 199 if len(graph) <= 2_000 else 99 if len(graph) <= 50_000 else 19

    def best_of(order: np.ndarray) -> float:
        shuffled = loads.shuffled(order)
        # The rule may also end with no border but the barriers and the limits.
        maps = rule.zones(graph, shuffled), unbordered
        return max(_distinctness(shuffled.departures, one).max(initial=0) for one in maps)

    found = _over_shuffles(best_of, len(graph), shuffles, rng)
    best = [next(found) for _ in progress.track(range(shuffles), "Testing zones against chance")]
    return p_values_of(_distinctness(values, zone), np.array(best))


def _distinctness(values: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Return the chi-squared of each zone against all other sites."""
    sites, sums = np.bincount(zone + 1)[1:], sums_by(zone + 1, values)[1:]
    return (sums**2).sum(axis=1) * len(zone) / (sites * np.maximum(len(zone) - sites, 1))


def p_values_of(observed: float | np.ndarray, chance: np.ndarray) -> np.ndarray:
    as_good = len(chance) - np.searchsorted(np.sort(chance), observed - _TIE)
    return np.asarray((1 + as_good) / (1 + len(chance)))
