"""Features of a history: at past origins to learn from, and at its own origin to forecast."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from geoload.forecast.arrays import size_kw
from geoload.forecast.history import RECENT_DAYS, History
from geoload.forecast.interface import Prediction, Predictor
from geoload.forecast.neighbours import ZoneLoads
from geoload.forecast.recent_weeks import Examples, Windows
from geoload.forecast.signals import Features, describe
from geoload.forecast.weather_response import weather_terms

EXAMPLES = 3072

THINNED = 0.2
"""The share of examples that lose readings, so that a model learns what to do with few."""

BATCH = 128


class TrainingSet(NamedTuple):
    """Examples' features, the corrections that would have been right, and each hour's weight."""

    features: Features
    wanted: np.ndarray
    weights: np.ndarray
    weeks: float


_prepared: WeakKeyDictionary[History, dict[int, TrainingSet | None]] = WeakKeyDictionary()


def training_set(history: History, seed: int) -> TrainingSet | None:
    """Return a bounded sample of past origins, the same for every model; None if there is none."""
    by_seed = _prepared.setdefault(history, {})
    if seed not in by_seed:
        examples = Examples.draw(history, EXAMPLES, seed)
        by_seed[seed] = _prepare(history, examples, seed) if len(examples.day) else None
    return by_seed[seed]


def _prepare(history: History, examples: Examples, seed: int) -> TrainingSet:
    """Describe past origins, some of them with a history cut short or full of gaps."""
    zone_loads = ZoneLoads.gather(history, examples.meter_ids, history.days)
    whole = examples.windows(examples.kw)
    own = replace(whole, kw=_thinned(whole.kw, np.random.default_rng(seed)))
    zone = examples.windows(zone_loads.around(examples.meter_ids, examples.kw))
    terms = weather_terms(history.weather_by_day(history.days))
    # Days before the first hold no load, so their weather does not matter.
    days = (examples.day[:, None] + np.arange(-RECENT_DAYS, 7)).clip(0)
    features = describe(own, zone, terms[:, days].swapaxes(0, 1))
    noise = features.noise_kw
    wanted = (examples.actual.reshape(-1, 168) - features.usual_kw) / np.where(noise > 0, noise, 1)
    # An error counts by its share of the meter's size: not more where a window was quiet.
    weights = noise / size_kw(examples.kw)[examples.meter, 0] * ~np.isnan(wanted)
    weeks = len(set(examples.day)) / 7
    return TrainingSet(features, np.nan_to_num(wanted), weights / weights.mean(), weeks)


def corrected(history: History, correct: Callable[[Features], np.ndarray]) -> Predictor:
    """Make a predictor of a function that gives (4, n, 168) corrections for at most a batch."""
    zone_loads = ZoneLoads.gather(history, history.readings.meter_ids, RECENT_DAYS)
    terms = weather_terms(history.weather_by_day(RECENT_DAYS))

    def predict_some(meter_ids: pd.Index, kw: np.ndarray) -> np.ndarray:
        own = Windows.at_origin(history, kw)
        zone = replace(own, kw=zone_loads.around(meter_ids, kw))
        features = describe(own, zone, np.broadcast_to(terms, (len(kw), *terms.shape)))
        return (features.usual_kw + features.noise_kw * correct(features)).reshape(4, -1, 7, 24)

    def predict(block: pd.DataFrame) -> Prediction:
        kw = history.by_day(block, RECENT_DAYS)
        parts = (slice(at, at + BATCH) for at in range(0, len(kw), BATCH))
        weeks = [predict_some(block.columns[part], kw[part]) for part in parts]
        return Prediction(*np.concatenate(weeks, axis=1))

    return predict


def _thinned(kw: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Leave some meters their last 1 to 6 days only, and silence others for as long."""
    last_days = np.arange(RECENT_DAYS, 0, -1) <= rng.integers(1, 7, (len(kw), 1))
    luck = rng.random((len(kw), 1))
    lost = (luck < THINNED) & np.where(luck < THINNED / 3, last_days, ~last_days)
    thin = np.where(lost[..., None], np.nan, kw)
    changes = np.fmax.reduce(thin, axis=(1, 2)) > np.fmin.reduce(thin, axis=(1, 2))
    usable = changes & ((~np.isnan(thin)).sum(axis=(1, 2)) >= 24)
    return np.where(usable[:, None, None], thin, kw)
