"""Zones for a load that changes gradually across the map, with no steps for borders to follow.

A zone stands for its places by the mean of its meters. So these zones are drawn to bring that
mean, odd meters and all, as near as can be to the smoothed load at each of their sites.
"""

import operator
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from geoload.spatial.graph import Graph
from geoload.spatial.kernel import compiled
from geoload.spatial.merging import Merging
from geoload.spatial.skater import cut_forest
from geoload.spatial.smoothing import local_means

BORDER_WORTHS = (0.002, 0.006, 0.018, np.inf)
"""Shares of the smoothed map's variance that a border may be required to explain."""

FIRST_CUTS = 0.001
"""SKATER goes on while a cut explains this share."""

STRAIGHTNESS = 0.06
"""What each edge across a border costs, in mean variances of a smoothed site."""

MOST_ROUNDS = 20


def gradual_zones(
    graph: Graph,
    shapes: np.ndarray,
    usual: np.ndarray,
    steps: int,
    min_meters: int,
    aims: Iterable[tuple[float, int]],
) -> Iterator[np.ndarray]:
    """Yield ever fewer zones: for each aim, the least worth of a border and the fewest zones.

    `usual` are the `shapes` with the odd sites drawn in, and are smoothed over `steps`.
    """
    field = local_means(graph, usual, steps)
    variance = field.var(axis=0).sum() + 1e-12
    zone = cut_forest(graph, field, min_meters, min_gain=FIRST_CUTS * variance * len(graph))
    weights = graph.meters / graph.meters.mean()
    own = np.column_stack([np.ones(len(graph)), field, shapes]) * weights[:, None]
    meters = graph.meters.astype(float)

    def moved(zone: np.ndarray) -> np.ndarray:
        pull = STRAIGHTNESS * variance
        return _move_sites(*graph.around, zone.copy(), own, meters, min_meters, pull)

    zone = moved(zone)
    for worth, fewest in aims:
        holds = partial(operator.lt, worth * variance * len(graph))
        merged = Merging.of(graph, own, zone).one_by_one(_border_losses, holds, fewest)
        yield (zone := moved(merged[zone]))


def _border_losses(zones: Merging) -> np.ndarray:
    return _losses(zones.sums, zones.pairs)


@compiled
def _explained(sums: np.ndarray, other: np.ndarray, sign: float) -> float:
    """Return the field's sum of squares that the mean shape explains, in `sums ± other`."""
    width, total = len(sums) // 2, 0.0
    for at in range(1, width + 1):
        shape = sums[at + width] + sign * other[at + width]
        total += shape * (2 * (sums[at] + sign * other[at]) - shape)
    return total / (sums[0] + sign * other[0])


@compiled
def _gain(sums: np.ndarray, other: np.ndarray, sign: float) -> float:
    return _explained(sums, other, sign) - _explained(sums, other, 0.0)


@compiled
def _losses(sums: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    losses = np.empty(len(pairs))
    for at in range(len(pairs)):
        one, other = sums[pairs[at, 0]], sums[pairs[at, 1]]
        losses[at] = _explained(other, one, 0.0) - _gain(one, other, 1.0)
    return losses


@compiled
def _move_sites(
    starts: np.ndarray,
    linked: np.ndarray,
    zone: np.ndarray,
    own: np.ndarray,
    meters: np.ndarray,
    min_meters: int,
    pull: float,
) -> np.ndarray:
    """Move border sites to the adjacent zone that gains most, keeping zones whole and large."""
    sums, sizes = np.zeros((zone.max() + 1, own.shape[1])), np.zeros(zone.max() + 1)
    for site in range(len(zone)):
        sizes[zone[site]] += meters[site]
        for column in range(own.shape[1]):
            sums[zone[site], column] += own[site, column]
    for _ in range(MOST_ROUNDS):
        settled = True
        for site in range(len(zone)):
            home, around = zone[site], linked[starts[site] : starts[site + 1]]
            best, host = 1e-12, home
            for neighbour in around:
                offer = zone[neighbour]
                if offer != home and sizes[home] - meters[site] >= min_meters:
                    gain = _gain(sums[offer], own[site], 1.0) + _gain(sums[home], own[site], -1.0)
                    for other in around:
                        gain += pull * (zone[other] == offer)
                        gain -= pull * (zone[other] == home and other != site)
                    if gain > best:
                        best, host = gain, offer
            if host != home and not _is_bridge(starts, linked, zone, site):
                zone[site], settled = host, False
                for changed, sign in ((home, -1.0), (host, 1.0)):
                    sizes[changed] += sign * meters[site]
                    for column in range(own.shape[1]):
                        sums[changed, column] += sign * own[site, column]
        if settled:
            break
    return zone


@compiled
def _is_bridge(starts: np.ndarray, linked: np.ndarray, zone: np.ndarray, site: int) -> bool:
    """Tell whether a site's zone would fall apart without it."""
    state = np.zeros(len(zone), np.int8)  # 1: a neighbour to be reached. 2: reached.
    queue, end, wanted = np.empty(len(zone), np.int64), 1, -1
    for neighbour in linked[starts[site] : starts[site + 1]]:
        if neighbour != site and zone[neighbour] == zone[site]:
            state[neighbour], queue[0], wanted = 1, neighbour, wanted + 1
    state[site] = state[queue[0]] = 2
    at = 0
    while wanted and at < end:
        for other in linked[starts[queue[at]] : starts[queue[at] + 1]]:
            if zone[other] == zone[site] and state[other] < 2:
                wanted -= int(state[other])
                state[other], queue[end], end = 2, other, end + 1
        at += 1
    return wanted > 0
