"""From a pooled model's corrections to its forecast of a block of meters."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from geoload.forecast.history import RECENT_DAYS, History
from geoload.forecast.interface import NORMAL_ERROR, Prediction, Predictor, Weights
from geoload.forecast.neighbours import ZoneLoads
from geoload.forecast.recent_weeks import Windows
from geoload.forecast.regression.fits import regress
from geoload.forecast.released_features import released_features
from geoload.forecast.shared_work import shared_work
from geoload.forecast.signals import Alone, Features, batches, describe


def corrected(
    history: History, weights: Weights, correct: Callable[[Features], np.ndarray]
) -> Predictor:
    """Make a predictor of a function that gives (4, n, 168) corrections for at most a batch."""
    gather = partial(ZoneLoads.gather, history, history.readings.meter_ids, RECENT_DAYS)
    zone_loads, lean = shared_work(history).once("zones", gather, history), weights.get("lean")

    def predict(block: pd.DataFrame) -> Prediction:
        if lean is None:
            described = _as_released(history, zone_loads, block)
        else:
            described = (one.leaning(lean) for one in _described(history, zone_loads, block))
        weeks = [_in_kw(features, correct(features)) for features in described]
        return Prediction(*np.concatenate(weeks, axis=1).reshape(4, -1, 7, 24))

    return predict


def _described(history: History, zone_loads: ZoneLoads, block: pd.DataFrame) -> list[Features]:
    """Return the features of each batch, which the next model to ask finds ready."""
    once = partial(shared_work(history).once_for, block)

    def alone() -> list[Alone]:
        weekend = history.weekends(RECENT_DAYS)
        weekends = np.broadcast_to(weekend, (block.shape[1], *weekend.shape))
        return describe(regress(history, block), weekends, history.without_weather(0))

    def in_company() -> list[Features]:
        around = zone_loads.around(block.columns, history.by_day(block, RECENT_DAYS))
        return [*map(Alone.among, once("alone", alone), batches(around))]

    return once(zone_loads, in_company)


def _as_released(
    history: History, zone_loads: ZoneLoads, block: pd.DataFrame
) -> Iterator[Features]:
    """Yield the features that 0.1.0 had."""
    kw, weather = history.by_day(block, RECENT_DAYS), history.weather_by_day(RECENT_DAYS)
    for own, around in zip(batches(kw), batches(zone_loads.around(block.columns, kw)), strict=True):
        yield released_features(Windows.at_origin(history, own), around, weather)


def _in_kw(features: Features, corrections: np.ndarray) -> np.ndarray:
    """No model has learnt from hours without weather, so their interval is widened here."""
    week = features.usual_kw + features.noise_kw * corrections
    reach = np.hypot(week[1::2] - week[2], NORMAL_ERROR * features.unforeseen_kw)
    week[1], week[3] = week[2] - reach[0], week[2] + reach[1]
    return week
