"""Compare meters' peaks when their histories differ in length and in season."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special, stats

from geoload.core.errors import InputError
from geoload.core.readings import clock

FEWEST_HOURS = 21
"""A day with fewer known hours may well have lost its peak."""

METERS_AT_ONCE = 8192


def daily_peaks(hourly: pd.DataFrame) -> pd.DataFrame:
    """Return each local day's highest hour in kW, with a row per meter. Gappy days are NaN."""
    days = hourly.groupby(clock(hourly.index).normalize())
    return days.max().where(days.count() >= FEWEST_HOURS).T


def compare_peaks(daily_kw: pd.DataFrame) -> pd.DataFrame:
    """Return each meter's usual daily `peak_kw` and its `peak_score`. It needs one known day.

    `peak_kw` is the mean of the meter's daily peaks, brought to the mean season of all days.
    `peak_score` says how far they rank above those of other meters on the same days, in standard
    deviations of meters with as many days. So a short history is no likelier to be high or low.
    """
    if daily_kw.empty:
        raise InputError(
            f"No meter has a day with {FEWEST_HOURS} known hours, so no peak can be told. "
            "Give readings that cover whole days."
        )
    values = daily_kw.to_numpy(np.float32, copy=True)
    peak_kw = _usual_peaks(values)
    for day in values.T:
        known = ~np.isnan(day)
        day[known] = special.ndtri(stats.rankdata(day[known]) / (known.sum() + 1))
    # A district of high peaks lowers the others' ranks on the days that it takes part.
    values -= _day_effects(_in_parts(values), values.shape[1])
    return pd.DataFrame({"peak_kw": peak_kw, "peak_score": _standardized(values)}, daily_kw.index)


def _in_parts(values: np.ndarray) -> Iterator[np.ndarray]:
    starts = range(0, len(values), METERS_AT_ONCE)
    return (values[start : start + METERS_AT_ONCE].astype(float) for start in starts)


def _usual_peaks(daily_kw: np.ndarray) -> np.ndarray:
    logs = (np.log(np.where(part > 0, part, np.nan)) for part in _in_parts(daily_kw))
    season = np.exp(_day_effects(logs, daily_kw.shape[1]))
    season /= season[~np.isnan(daily_kw).all(axis=0)].mean()
    return np.concatenate(
        [np.nansum(part, axis=1) / (~np.isnan(part) @ season) for part in _in_parts(daily_kw)]
    )


def _day_effects(parts: Iterator[np.ndarray], days: int) -> np.ndarray:
    """Fit each value as its meter's level plus its day's effect, by least squares."""
    normal, sums = np.zeros((days, days)), np.zeros(days)
    for part in parts:
        known = np.isfinite(part).astype(float)
        weights = known / np.maximum(known.sum(axis=1, keepdims=True), 1)
        normal += np.diag(known.sum(axis=0)) - known.T @ weights
        sums += np.nansum(part, axis=0) - np.nansum(part, axis=1) @ weights
    return np.linalg.lstsq(normal, sums, rcond=1e-9)[0]


def _standardized(scores: np.ndarray) -> np.ndarray:
    """Divide each meter's mean score by its spread under a random-effects model."""
    means = np.concatenate([np.nanmean(part, axis=1) for part in _in_parts(scores)])
    days = (~np.isnan(scores)).sum(axis=1)
    noise = _daily_noise(scores) / days
    variance = max(means.var() - noise.mean(), 0) + noise
    return (means - means.mean()) / np.sqrt(np.maximum(variance, 1e-12))


def _daily_noise(scores: np.ndarray) -> float:
    """Return a day's variance around its meter's mean, judged by weeks since days hang together."""
    firsts, squares, freedom = np.arange(0, scores.shape[1], 7), 0.0, 0
    for part in _in_parts(scores):
        errors = np.nan_to_num(part - np.nanmean(part, axis=1, keepdims=True))
        days = np.add.reduceat(~np.isnan(part), firsts, axis=1, dtype=int)
        squares += (np.add.reduceat(errors, firsts, axis=1) ** 2 / np.maximum(days, 1)).sum()
        freedom += int(np.count_nonzero(days)) - len(part)
    return squares / max(freedom, 1)
