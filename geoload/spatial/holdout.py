"""How well zones tell the types of sites that they never saw."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import pandas as pd

from geoload.spatial.folds import Folds
from geoload.spatial.graph import Graph
from geoload.spatial.permutation import SHUFFLES, p_values_of
from geoload.spatial.rules import Rule

MIN_HELD_OUT_SITES = 5
SCORES = ["accuracy", "precision", "recall", "specificity", "f_score", "meters"]
HOLDOUT_COLUMNS = [*SCORES, "p_value"]
COMMONEST, SHUFFLED = "commonest type", "shuffled zones"


def no_holdout() -> pd.DataFrame:
    return pd.DataFrame(columns=["zones", *HOLDOUT_COLUMNS], dtype=float)


def holdout_scores(folds: Folds, rules: Sequence[Rule], chosen: str) -> pd.DataFrame:
    """Refit each rule without the same tenth of the sites, and guess their meters' types.

    A held-out site takes the zone of its nearest zoned neighbour, or else the commonest type.
    There is a row for each rule, with its number of `zones` and the `p_value` of its F-score
    against its own guesses dealt out at random. "shuffled zones" is the mean of those deals for
    the `chosen` rule. Beating "commonest type" proves nothing: any varied guess does so on F.
    """
    graph, held = folds.sites.graph, folds.hidden[0]
    if not rules or held.sum() < MIN_HELD_OUT_SITES:
        return no_holdout()
    counts = (folds.sites.loads.shares * graph.meters[:, None]).round()
    pairs = graph.leaving(held)
    gaps = Graph(graph.meters, pairs).squared_gaps(folds.sites.xy_m)
    pairs = pairs[np.argsort(gaps, kind="stable")]
    commonest = np.full(len(graph), counts[~held].sum(axis=0).argmax())
    rows, baselines = {}, {COMMONEST: [1, *_scores(commonest[None, held], counts[held])[0], np.nan]}
    for rule in rules:
        fit = folds.without(0, rule)
        zone_type = np.append(fit.types, -1)[fit.zone]
        site, neighbour = pairs[zone_type[pairs[:, 1]] >= 0].T
        sites, nearest = np.unique(site, return_index=True)
        guessed = commonest.copy()
        guessed[sites] = zone_type[neighbour[nearest]]
        scores = _scores(guessed[None, held], counts[held])[0]
        by_chance, p_value = _dealt_out(guessed[held], counts[held], deepcopy(folds.rng))
        rows[rule.name] = [len(fit.types), *scores, p_value]
        if rule.name == chosen:
            baselines[SHUFFLED] = [len(fit.types), *by_chance, np.nan]
    table = pd.DataFrame.from_dict(rows | baselines, "index", columns=["zones", *HOLDOUT_COLUMNS])
    return table.astype({"meters": int})


def _dealt_out(
    guess: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[list[float], float]:
    """Return the mean scores of the guesses shuffled among the sites, and the real F's p-value."""
    own, f_score = _scores(guess[None], counts)[0], SCORES.index("f_score")
    shuffles = SHUFFLES if len(guess) <= 2_000 else 99
    chance = _scores(rng.permuted(np.tile(guess.astype(np.int16), (shuffles, 1)), axis=1), counts)
    # As a mean of differences, a tie stays exact, and never looks like a lead.
    return [*own + (chance - own).mean(axis=0)], float(
        p_values_of(own[f_score], chance[:, f_score])
    )


def _scores(guesses: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Score each row of guesses for the sites against their meters, over the types that occur."""
    labels = np.arange(counts.shape[1], dtype=guesses.dtype)[:, None]
    confusion = np.array([(guess == labels) @ counts for guess in guesses])
    total, right = counts.sum(), confusion.diagonal(axis1=1, axis2=2)
    guessed, actual = confusion.sum(axis=2), counts.sum(axis=0)
    per_type = [
        right / np.maximum(guessed, 1),
        right / np.maximum(actual, 1),
        1 - (guessed - right) / np.maximum(total - actual, 1),
        2 * right / np.maximum(guessed + actual, 1),
    ]
    means = [score.mean(axis=1, where=guessed + actual > 0) for score in per_type]
    return np.column_stack([right.sum(axis=1) / total, *means, np.full(len(guesses), total)])
