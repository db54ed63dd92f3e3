"""Zones whose every border is a step in load that chance cannot explain."""

from dataclasses import replace
from functools import partial

import numpy as np

from geoload.spatial.graph import Graph, means_by, squared_gap, sums_by, table
from geoload.spatial.kernel import compiled
from geoload.spatial.merging import Merging, absorb_weak
from geoload.spatial.skater import cut_forest
from geoload.spatial.smoothing import SMOOTHING_STEPS, smooth

SETTLING_ROUNDS, SHARPENING_ROUNDS = 8, 3

MIN_GAIN = 1.0
"""SKATER goes on while a cut explains as much as one site's chance variance."""

PER_EDGE = 0.4
"""A longer border had more ways to fit the noise, and must explain this much more for each edge."""

OWN_SAY = 0.25
"""Half of what a normal likelihood gives a site's own load, since contrary homes are common."""


def clear_zones(
    graph: Graph, values: np.ndarray, smoothed: np.ndarray, min_meters: int
) -> np.ndarray:
    """Cut the `smoothed` contrasts into pieces, and keep the borders that the `values` bear out."""
    worth = _worth(graph, values)
    absorb = partial(absorb_weak, graph, values, min_meters=min_meters)
    zone = absorb(cut_forest(graph, smoothed, min_meters, min_gain=MIN_GAIN), worth=worth / 2)
    around = smooth(graph, values, SMOOTHING_STEPS[0])
    for needed in (worth / 2, worth):
        zone = absorb(_settle_borders(graph, around, zone), worth=needed, per_edge=PER_EDGE)
    return absorb(_sharpen_borders(graph, values, zone), worth=worth, per_edge=PER_EDGE)


def without_clumps(graph: Graph, values: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Remove the borders that only a few very unlike homes make, as Welch's test would.

    Such homes lie close together now and then, and the zone around them is mixed, not different.
    """
    width = values.shape[1]
    moments = [sums_by(zone, values * column[:, None]) for column in values.T]
    zones = replace(
        Merging.of(graph, values, zone), sums=np.hstack([sums_by(zone, values), *moments])
    )
    worth = _worth(graph, values)
    return zones.one_by_one(partial(_welch, width), lambda strength: strength >= worth)[zone]


def _welch(width: int, zones: Merging) -> np.ndarray:
    """Weigh borders against the zones' spread, from sums of `width` values and their products."""
    means, products = np.split(zones.sums / zones.sites[:, None], [width], axis=1)
    spreads = products.reshape(-1, width, width) - means[:, :, None] * means[:, None]
    gaps = means[zones.pairs[:, 0]] - means[zones.pairs[:, 1]]
    squares = np.square(gaps).sum(axis=1)
    along = np.einsum("pi,psij,pj->ps", gaps, spreads[zones.pairs], gaps)
    doubt = (np.maximum(along, squares[:, None]) / zones.sites[zones.pairs]).sum(axis=1)
    return squares**2 / np.maximum(doubt, 1e-300) - PER_EDGE * zones.edges


def _worth(graph: Graph, values: np.ndarray) -> float:
    """The largest of n chance contrasts grows like 2 log n."""
    return 2 * np.log(len(graph)) + values.shape[1] - 1


def _settle_borders(graph: Graph, around: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Move border sites to the adjacent zone whose mean is nearest to that `around` them.

    Smoothing spreads a rare type well beyond its estate; this draws the border back to it.
    """
    for _ in range(SETTLING_ROUNDS):
        zone, moved = _nearer(graph.edges, around, means_by(zone, around), zone)
        if not moved:
            break
    return graph.within(zone).components


@compiled
def _nearer(
    edges: np.ndarray, around: np.ndarray, means: np.ndarray, zone: np.ndarray
) -> tuple[np.ndarray, bool]:
    chosen, moved = zone.copy(), False
    for edge in range(len(edges)):
        if zone[edges[edge, 0]] != zone[edges[edge, 1]]:
            for end in range(2):
                site, offer = np.int64(edges[edge, end]), zone[edges[edge, 1 - end]]
                gap = squared_gap(around, site, means, offer)
                if gap < squared_gap(around, site, means, chosen[site]):
                    chosen[site], moved = offer, True
    return chosen, moved


def _sharpen_borders(graph: Graph, values: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Let a border site's own load overrule its neighbours, as far as the zones are uniform.

    Each site takes the adjacent zone with the best log-likelihood of its values, plus one for each
    of its neighbours in that zone (a step of iterated conditional modes in a Potts model).
    """
    means = means_by(zone, values)
    # Departures from the zones' means add up to nothing.
    left = values - means.take(zone, axis=0)
    variance = max(np.einsum("ij,ij->j", left, left).max() / len(left), 1e-9)
    for _ in range(SHARPENING_ROUNDS):
        zone = _likeliest(*graph.around, table(values), means, OWN_SAY / variance, zone)
    return graph.within(zone).components


@compiled
def _likeliest(
    starts: np.ndarray,
    linked: np.ndarray,
    values: np.ndarray,
    means: np.ndarray,
    own_say: float,
    zone: np.ndarray,
) -> np.ndarray:
    chosen, votes = zone.copy(), np.zeros(len(means), np.int64)
    for site in range(len(zone)):
        neighbours, least = range(starts[site] + 1, starts[site + 1]), np.inf
        for at in neighbours:
            votes[zone[linked[at]]] += 1
        for at in neighbours:
            offer = zone[linked[at]]
            if votes[offer]:
                cost = own_say * squared_gap(values, site, means, offer) - votes[offer]
                if cost < least or (cost == least and offer < chosen[site]):
                    least, chosen[site] = cost, offer
                votes[offer] = 0
    return chosen
