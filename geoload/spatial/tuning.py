"""Choose how finely to draw zones, by which choice best predicts the shapes of hidden sites."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from geoload.spatial.gradual import BORDER_WORTHS
from geoload.spatial.graph import Graph, means_by
from geoload.spatial.limits import Limits
from geoload.spatial.permutation import SIGNIFICANCE
from geoload.spatial.rules import Rule
from geoload.spatial.site_loads import SiteLoads
from geoload.spatial.sites import nearest

FOLDS, ENOUGH_HIDDEN = 5, 1000
FEWEST_SITES, MOST_SITES = 25, 20_000
"""A larger city has so many sites that every border worth drawing is a clear one."""

LEAST_SKILL, PLAIN_CHOICES = 0.05, 3
"""Where fine zones explain less of hidden sites, they trace noise: only the plainest may be had."""


def tuned(rule: Rule, graph: Graph, loads: SiteLoads, xy_m: np.ndarray) -> Rule:
    """Return the rule with clear borders only, or with gradual zones of some `border_worth`."""
    if (
        rule.name != "smooth"
        or loads.shapes is None
        or not FEWEST_SITES <= len(graph) <= MOST_SITES
    ):
        return rule
    free = replace(rule, limits=Limits())
    if not _leaves_structure(
        graph, loads.departures, replace(free, n_zones=None).zones(graph, loads)
    ):
        return rule
    worths = BORDER_WORTHS[:1] if rule.n_zones else BORDER_WORTHS
    gains = _hidden_gains(free, worths, graph, loads, xy_m)
    variance = graph.meters[gains[0] != 0].sum() * loads.shapes.var(axis=0).sum()
    if gains[0].sum() < LEAST_SKILL * variance:
        best = max(range(len(gains))[-PLAIN_CHOICES:], key=lambda choice: gains[choice].sum())
    else:
        # So few sites make a noisy judge: a choice must lead the finest one by a standard error.
        leads = gains - gains[0]
        best = int((leads.sum(axis=1) - np.linalg.norm(leads, axis=1)).argmax())
    return replace(rule, border_worth=(*worths, None)[best])


def _leaves_structure(graph: Graph, values: np.ndarray, zone: np.ndarray) -> bool:
    """Tell whether neighbours in one zone still depart from it in the same direction."""
    left = values - means_by(zone, values)[zone]
    # Gradual zones could then gain nothing, and would only blur a sharp border.
    if np.vdot(left, left) < LEAST_SKILL * np.vdot(values, values):
        return False
    left /= np.maximum(np.linalg.norm(left, axis=1, keepdims=True), 1e-6)
    left -= means_by(zone, left)[zone]
    # Departures from a mean add up to nothing, so by chance two of them point slightly apart.
    apart = means_by(zone, left**2).sum(axis=1) / np.maximum(np.bincount(zone) - 1, 1)
    one, other = graph.within(zone).edges.T
    alike = (left[one] * left[other]).sum(axis=1) + apart[zone[one]]
    return bool(alike.sum() > ndtri(1 - SIGNIFICANCE) * np.linalg.norm(alike))


def _hidden_gains(
    rule: Rule, worths: Sequence[float], graph: Graph, loads: SiteLoads, xy_m: np.ndarray
) -> np.ndarray:
    """Return the squared error that zones save at each hidden site: by worth, then clear ones."""
    assert loads.shapes is not None
    shapes, usual = loads.shapes, loads.usual
    # No seed has a say: the same load always gives the same map.
    fold = np.random.default_rng(0).permutation(len(graph)) % FOLDS
    gains = np.zeros((len(worths) + 1, len(graph)))
    for number in range(min(FOLDS, -(-ENOUGH_HIDDEN * FOLDS // len(graph)))):
        rest = graph.without(hidden := fold == number)
        if not (large := rest.in_large_group(rule.min_meters)).any():
            continue
        kept, rest = np.flatnonzero(~hidden)[large], rest.among(large)
        beside, known = nearest(xy_m[kept], xy_m[hidden])[1][:, 0], loads[kept]
        drawn = [*rule.gradual(rest, known, worths), rule.zones(rest, known)]
        area = np.average(shapes[kept], axis=0, weights=rest.meters)
        for choice, zone in enumerate(drawn):
            guess = means_by(zone, shapes[kept], rest.meters)[zone[beside]] - area
            saved = guess * (2 * (usual[hidden] - area) - guess)
            gains[choice, hidden] = graph.meters[hidden] * saved.sum(axis=1)
    return gains
