"""What the pooled models learn from: the features of a history at past origins."""

from typing import NamedTuple

import numpy as np

from geoload.forecast.arrays import size_kw
from geoload.forecast.history import History
from geoload.forecast.neighbours import ZoneLoads
from geoload.forecast.recent_weeks import Examples
from geoload.forecast.regression.fits import regressed_examples
from geoload.forecast.shared_work import shared_work
from geoload.forecast.signals import BASES, Alone, Features, batches, describe

USUAL_LEAN = {False: (0.25, 0.6), True: (0.7, 0.3)}
"""The shares of the regression and of similar days, without and with weather, before learning."""

LEANS = np.array([(one, other) for one in range(11) for other in range(11 - one)], np.float32) / 10

DOUBT_WEEKS = 4
"""Weeks learnt from at which the share that did best counts as much: all meters share a week."""


class TrainingSet(NamedTuple):
    """Examples' features, the corrections that would have been right, and each hour's weight.

    The features `lean` so far from the median of like days towards the regression and
    towards similar days.
    """

    features: Features
    wanted: np.ndarray
    weights: np.ndarray
    weeks: float
    lean: np.ndarray


class _Drawn(NamedTuple):
    """Some `examples`, their features in `batches`, and their training set without neighbours."""

    examples: Examples
    batches: list[Alone]
    alone: TrainingSet


def training_set(history: History, seed: int) -> TrainingSet | None:
    """Return a bounded sample of past origins, the same for every model; None if there is none."""
    shared = shared_work(history)
    drawn = shared.once(("examples", seed), lambda: _draw(history, seed))
    if drawn is None or not history.has_neighbours:
        return drawn and drawn.alone
    return shared.once(("training", seed), lambda: _in_company(history, drawn), history)


def _draw(history: History, seed: int) -> _Drawn | None:
    if (regressed := regressed_examples(history, seed)) is None:
        return None
    examples, fit = regressed
    coming = examples.day[:, None] + np.arange(7)
    described = describe(fit, examples.weekends, history.without_weather(history.days)[coming])
    features = Features(
        *map(np.concatenate, zip(*(one.features for one in described), strict=True))
    )
    noise = features.noise_kw
    wanted = (examples.actual.reshape(-1, 168) - features.usual_kw) / np.where(noise > 0, noise, 1)
    # An error counts by its share of the meter's size: not more where a window was quiet.
    weights = noise / size_kw(examples.kw)[examples.meter, 0] * ~np.isnan(wanted)
    wanted, weights = np.nan_to_num(wanted), weights / weights.mean()
    covered = np.count_nonzero(np.unique(coming) < history.days) / 7
    apart = features.signals[..., :BASES]
    usual = np.array(USUAL_LEAN[history.weather is not None], np.float32)
    best = _best_lean(apart, wanted, weights)
    lean = usual + (best - usual) * float(covered / (covered + DOUBT_WEEKS))
    weeks = len(set(examples.day)) / 7
    alone = TrainingSet(features.leaning(lean), wanted - apart @ lean, weights, weeks, lean)
    # As views of the whole, the batches' features take no memory of their own.
    views = map(Features._make, zip(*(batches(np.asarray(one)) for one in features), strict=True))
    described = [one._replace(features=view) for one, view in zip(described, views, strict=True)]
    return _Drawn(examples, described, alone)


def _in_company(history: History, drawn: _Drawn) -> TrainingSet:
    examples, described, alone = drawn
    zone_loads = ZoneLoads.gather(history, examples.meter_ids, history.days)
    around = examples.windows(zone_loads.around(examples.meter_ids, examples.kw)).kw
    parts = [*map(Alone.among, described, batches(around))]
    features = alone.features._replace(
        signals=np.concatenate([part.signals for part in parts]),
        hours=np.concatenate([part.hours for part in parts]),
    )
    return alone._replace(features=features)


def _best_lean(apart: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Try all shares on every fifth hour, which goes round the clock."""
    apart, wanted, weights = (np.ascontiguousarray(one[:, ::5]) for one in (apart, wanted, weights))
    return min(LEANS, key=lambda lean: np.vdot(weights, abs(wanted - apart @ lean)))
