"""Zones of a graph and their types, and how well they predict sites that they never saw."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoload.spatial.graph import Graph, sums_by
from geoload.spatial.permutation import SHUFFLES, Structure, p_values_of, structure_test
from geoload.spatial.rules import Rule, zone_types

HELD_OUT_SHARE = 0.1
MIN_HELD_OUT_SITES = 5
SCORES = ["accuracy", "precision", "recall", "specificity", "f_score", "meters"]
HOLDOUT_COLUMNS = [*SCORES, "p_value"]
COMMONEST, SHUFFLED = "commonest type", "shuffled zones"


@dataclass(frozen=True, eq=False)
class Fit:
    """The `zone` of each site, from 0 by falling size or -1, and the `types` of the zones."""

    zone: np.ndarray
    types: np.ndarray
    structure: Structure


def fit_zones(graph: Graph, shares: np.ndarray, rule: Rule, rng: np.random.Generator) -> Fit:
    """Test for structure and draw zones. Groups of too few meters take no part."""
    zone = np.full(len(graph), -1)
    large = graph.in_large_group(rule.min_meters)
    if not large.any():
        return Fit(zone, np.empty(0, dtype=int), Structure())
    graph, shares, rule = graph.among(large), shares[large], rule.among(large)
    structure = structure_test(graph, shares, rng)
    if rule.draws_borders(structure.found):
        drawn = rule.zones(graph, shares)
    else:
        drawn = rule.bound(graph, graph.components)
    counts = sums_by(drawn + 1, shares * graph.meters[:, None])[1:]
    if rule.name != "strict" and structure.found and (zoned := drawn >= 0).any():
        types = zone_types(graph.among(zoned), shares[zoned], drawn[zoned])
    else:
        types = counts.argmax(axis=1)
    by_size = np.argsort(-counts.sum(axis=1).round(), kind="stable")
    zone[large] = np.append(np.argsort(by_size), -1)[drawn]
    return Fit(zone, types[by_size], structure)


def no_holdout() -> pd.DataFrame:
    return pd.DataFrame(columns=["zones", *HOLDOUT_COLUMNS], dtype=float)


def holdout_scores(
    graph: Graph,
    counts: np.ndarray,
    xy_m: np.ndarray,
    rules: Sequence[Rule],
    chosen: str,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Refit each rule without the same tenth of the sites, and guess their meters' types.

    A held-out site takes the zone of its nearest zoned neighbour, or else the commonest type.
    There is a row for each rule, with its number of `zones` and the `p_value` of its F-score
    against its own guesses dealt out at random. "shuffled zones" is the mean of those deals for
    the `chosen` rule. Beating "commonest type" proves nothing: any varied guess does so on F.
    """
    held = rng.permutation(len(graph)) < int(HELD_OUT_SHARE * len(graph))
    if not rules or held.sum() < MIN_HELD_OUT_SITES:
        return no_holdout()
    rest = graph.without(held)
    shares = counts[~held] / rest.meters[:, None]
    pairs = np.vstack([graph.edges, graph.edges[:, ::-1]])
    pairs = pairs[held[pairs[:, 0]]]
    pairs = pairs[np.argsort(Graph(graph.meters, pairs).squared_gaps(xy_m), kind="stable")]
    commonest = np.full(len(graph), counts[~held].sum(axis=0).argmax())
    rows, baselines = {}, {COMMONEST: [1, *_scores(commonest[held], counts[held]), np.nan]}
    for rule in rules:
        fit = fit_zones(rest, shares, rule.among(~held), deepcopy(rng))
        zone_type = np.full(len(graph), -1)
        zone_type[~held] = np.append(fit.types, -1)[fit.zone]
        site, neighbour = pairs[zone_type[pairs[:, 1]] >= 0].T
        sites, nearest = np.unique(site, return_index=True)
        guessed = commonest.copy()
        guessed[sites] = zone_type[neighbour[nearest]]
        scores = _scores(guessed[held], counts[held])
        by_chance, p_value = _dealt_out(guessed[held], counts[held], deepcopy(rng))
        rows[rule.name] = [len(fit.types), *scores, p_value]
        if rule.name == chosen:
            baselines[SHUFFLED] = [len(fit.types), *by_chance, np.nan]
    return pd.DataFrame.from_dict(rows | baselines, "index", columns=["zones", *HOLDOUT_COLUMNS])


def _dealt_out(
    guess: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[list[float], float]:
    """Return the mean scores of the guesses shuffled among the sites, and the real F's p-value."""
    own, f_score = np.array(_scores(guess, counts)), SCORES.index("f_score")
    shuffles = SHUFFLES if len(guess) <= 2_000 else 99
    chance = np.array([_scores(rng.permutation(guess), counts) for _ in range(shuffles)])
    # As a mean of differences, a tie stays exact, and never looks like a lead.
    *means, meters = own + (chance - own).mean(axis=0)
    return [*means, int(meters)], float(p_values_of(own[f_score], chance[:, f_score]))


def _scores(guess: np.ndarray, counts: np.ndarray) -> list[float]:
    """Score a guess per site against its meters, as means over the types that occur."""
    confusion = np.eye(counts.shape[1])[guess].T @ counts
    total, right = confusion.sum(), confusion.diagonal()
    guessed, actual = confusion.sum(axis=1), confusion.sum(axis=0)
    per_type = [
        right / np.maximum(guessed, 1),
        right / np.maximum(actual, 1),
        1 - (guessed - right) / np.maximum(total - actual, 1),
        2 * right / np.maximum(guessed + actual, 1),
    ]
    means = [score[guessed + actual > 0].mean() for score in per_type]
    return [right.sum() / total, *means, int(total)]
