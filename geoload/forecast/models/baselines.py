"""Three rules that a model has to beat, with intervals from their own past errors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoload.forecast.arrays import filled, mean_known
from geoload.forecast.history import RECENT_DAYS, History
from geoload.forecast.interface import NORMAL_ERROR, QUANTILES, Prediction, Predictor, Weights
from geoload.forecast.recent_weeks import Examples, Windows

EXAMPLES = 1024

Rule = Callable[[Windows], tuple[np.ndarray, np.ndarray]]
"""Gives the expected value and the median of the coming week."""


def last_week(windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each hour of the week as it was last read."""
    kw = windows.median_days
    for week in np.split(windows.kw, RECENT_DAYS // 7, axis=1):
        kw = filled(week, kw)
    return kw, kw


def mean_weeks(windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """Average each hour of the week over the last four weeks."""
    weeks = windows.kw.reshape(-1, RECENT_DAYS // 7, 7, 24)
    kw = filled(mean_known(weeks, 1), windows.median_days)
    return kw, kw


def median_days(windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """Take each hour's median over like days. Their mean is the expected value, which adds up."""
    return windows.median_days + windows.like_day_mean(windows.deviation), windows.median_days


@dataclass(frozen=True)
class Baseline:
    """A rule as a `Learner`. It learns how far the load strays, in units of each hour's spread."""

    rule: Rule

    def fit(self, history: History, seed: int) -> Weights:
        return {"range": np.array(_error_range(self.rule, Examples.draw(history, EXAMPLES, seed)))}

    def predictor(self, weights: Weights, history: History) -> Predictor:
        low, high = weights["range"].tolist()

        def predict(block: pd.DataFrame) -> Prediction:
            windows = Windows.at_origin(history, history.by_day(block, RECENT_DAYS))
            expected, median = self.rule(windows)
            spread = _spread_kw(windows)
            return Prediction(expected, median + low * spread, median, median + high * spread)

        return predict


LAST_WEEK, MEAN_WEEKS, MEDIAN_DAYS = map(Baseline, [last_week, mean_weeks, median_days])


def _spread_kw(windows: Windows) -> np.ndarray:
    """Widen each hour's spread where it has few like days, which lie close to their own median."""
    known = (np.isfinite(kind).sum(axis=1) for kind in windows.by_kind(windows.kw))
    days = windows.lay_out(*known)[:, RECENT_DAYS:]
    # For normal errors, a new day lies about 1 + 1.7 / n times as far off as the n that made it.
    widened = windows.spread_kw * (1 + 1.7 / np.maximum(days, 2))
    return np.where(days >= 2, widened, 2 * windows.noise_kw)


def _error_range(rule: Rule, examples: Examples) -> tuple[float, float]:
    if not len(examples.day):
        return -NORMAL_ERROR, NORMAL_ERROR
    windows = examples.windows(examples.kw)
    errors = (examples.actual - rule(windows)[1]) / _spread_kw(windows)
    low, _, high = np.nanquantile(errors, QUANTILES)
    return min(low, 0), max(high, 0)
