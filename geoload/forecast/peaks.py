"""The distribution of the highest load of a forecast's intervals.

An expected load is smoother than a real one, so real days are laid over it: each recent day's
departures from the usual, less that day's level, which the forecast knows better.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import ndtri

from geoload.forecast.arrays import filled, mean_known
from geoload.forecast.interface import QUANTILES, Prediction
from geoload.forecast.recent_days import RecentDays

FADING = 0.93
"""How much a past day counts, beside the day after it."""

SMOOTHED_HOURS = 5
"""What a forecast changes in the usual day holds noise that the real days would add again."""

LEAST_DAYS = 4
"""Days that must be mostly read for them to tell the peak."""

HOURS_PER_CHANCE = 8
"""A meter without such days gets one chance at its peak in so many hours."""

# Chosen by the pinball loss on the weeks that benchmarks/peaks.py leaves out.
LIFT, SKEW = 0.09, 0.12
"""The median rises with the doubt about the days' levels, and lies below the replays' mean."""
BELOW, ABOVE = (1.4, 0.3), (2.0, 0.45)
"""The distance to p10 and to p90: in scatters of the daily peak, and in doubts about the level."""


class Peaks(NamedTuple):
    """Three quantiles of the coming peak in kW, each with a value per meter or group."""

    peak_p10: np.ndarray
    peak_p50: np.ndarray
    peak_p90: np.ndarray


def peaks_of(load: Prediction, recent: RecentDays) -> Peaks:
    """Tell the peak from a forecast and from the recent days at its step."""
    read = np.isfinite(recent.kw).mean(axis=2) > 0.75
    enough = read.sum(axis=1) >= LEAST_DAYS
    peaks = np.where(enough, _replayed(load, recent, read), _by_chance(load, recent.per_hour))
    # No quantile of a peak can lie below that of one interval.
    peaks = np.maximum(peaks, np.max(load[1:], axis=2))
    return Peaks(*np.maximum.accumulate(peaks).astype(np.float32))


def _replayed(load: Prediction, recent: RecentDays, read: np.ndarray) -> np.ndarray:
    usual = recent.by_kind(recent.kw)
    departures = recent.kw - recent.past(usual)
    levels = filled(mean_known(departures, 2), 0)
    habit = filled(recent.coming(usual), load.kw)
    width = SMOOTHED_HOURS * recent.per_hour | 1
    expected = habit + uniform_filter1d(load.kw - habit, width, axis=1, mode="nearest")
    daily = _daily_peaks(expected, filled(departures - levels[..., None], 0), recent.coming_slot)

    rows, days = np.arange(len(read)), daily.shape[1]
    weights = _summing_to_one(read * FADING ** np.arange(read.shape[1])[::-1])
    means = (daily * weights[:, None]).sum(axis=2)
    highest = means.argmax(axis=1)
    scatter = (np.abs(daily[rows, highest] - means[rows, highest, None]) * weights).sum(axis=1)
    # The interval tells how unsure the model is. Only its part that moves whole days is new here.
    size = (filled(mean_known(np.abs(departures), 2), 0) * weights).sum(axis=1)
    lasting = (np.abs(levels) * weights).sum(axis=1) / np.where(size > 0, size, 1)
    doubt = (load.kw_p90 - load.kw_p10)[rows, expected.argmax(axis=1)] * lasting

    median = _mean_peak(daily, read, weights) + LIFT * np.log(days) * doubt * lasting
    median -= SKEW * scatter
    below, above = (np.hypot(a * scatter, b * doubt) for a, b in (BELOW, ABOVE))
    return np.stack([median - below, median, median + above])


def _daily_peaks(expected: np.ndarray, departures: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Return the peak of each coming day with each past day laid on it: (n, coming, past)."""
    per_day = departures.shape[2]
    days = (slice(at, at + per_day) for at in range(0, len(slots), per_day))
    peaks = [(expected[:, None, day] + departures[..., slots[day]]).max(axis=2) for day in days]
    return np.stack(peaks, axis=1)


def _mean_peak(daily: np.ndarray, read: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average the peaks of runs of past days, one from each day that was read.

    Days keep their order, since high ones come in spells. After the last comes the first.
    """
    known, places = read.sum(axis=1)[:, None, None], np.arange(read.shape[1])
    runs = (places + np.arange(daily.shape[1])[:, None]) % known.clip(1)
    days = np.take_along_axis(np.argsort(~read, axis=1, kind="stable")[:, None], runs, axis=2)
    chances = np.take_along_axis(weights[:, None], days, axis=2).mean(axis=1)
    peaks = np.take_along_axis(daily, days, axis=2).max(axis=1)
    return (peaks * _summing_to_one(chances * (places < known[:, 0]))).sum(axis=1)


def _summing_to_one(weights: np.ndarray) -> np.ndarray:
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total > 0, total, 1)


def _by_chance(load: Prediction, per_hour: int) -> np.ndarray:
    """Take the highest of some independent, normal errors."""
    chances = max(load.kw.shape[1] / per_hour / HOURS_PER_CHANCE, 1)
    reach = ndtri(np.power(QUANTILES, 1 / chances)) / ndtri(QUANTILES[2])
    above = load.kw_p90 - load.kw_p50
    return np.stack([(load.kw_p50 + part * above).max(axis=1) for part in reach.tolist()])
