"""From a forecast by the hour to one at a finer step, with the same energy in each hour."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoload.forecast.arrays import filled
from geoload.forecast.blend import Blend
from geoload.forecast.interface import NORMAL_ERROR, Prediction
from geoload.forecast.recent_days import RecentDays, mean_of_runs
from geoload.forecast.scores import YARDSTICK

FADING = 0.95
"""How much a day counts in a meter's pattern, beside the day after it."""


@dataclass(frozen=True, eq=False)
class HourSplitter:
    """What the `recent` days tell of the load within the coming hours."""

    recent: RecentDays

    def split(self, hourly: Prediction, blend: Blend) -> Prediction:
        """Cut the hours to the horizon, and lay their slopes and each meter's pattern over them.

        The quantiles widen by what these left unexplained in the recent days. The rule that
        repeats last week repeats its pattern too.
        """
        recent = self.recent
        per_hour, intervals = recent.per_hour, len(recent.coming_slot)
        if per_hour == 1:
            return Prediction(*(part[:, :intervals] for part in hourly))
        within, pattern, reach = self._habits
        offsets = _slopes(hourly.kw, per_hour)[:, :intervals] + pattern
        if set(blend.shares) == {YARDSTICK}:
            offsets = filled(_as_last_week(within, recent), offsets)
        kw, low, median, high = (part.repeat(per_hour, axis=1)[:, :intervals] for part in hourly)
        exports = np.c_[(recent.kw < 0).any(axis=(1, 2)) | (hourly.kw_p10 < 0).any(axis=1)]
        floor = np.where(exports, -np.inf, 0).astype(np.float32)
        offsets = _above_floor(offsets, kw - floor, per_hour)

        def part_of_expected(quantile: np.ndarray) -> np.ndarray:
            """A home is steady in a quiet hour, and jumpy in a busy one."""
            grows = ~exports & (kw > 0)
            return np.where(grows, quantile / np.where(grows, kw, 1), 1).clip(max=2)

        middle = np.maximum(median + offsets * part_of_expected(median).clip(max=1), floor)
        below = np.hypot(median - low, reach * np.sqrt(part_of_expected(low)))
        above = np.hypot(high - median, reach * part_of_expected(high))
        parts = (np.maximum(kw + offsets, floor), np.maximum(middle - below, floor), middle)
        return Prediction(*np.stack([*parts, middle + above], dtype=np.float32))

    @cached_property
    def _habits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Past departures from the hour's mean, and the coming pattern with its 80% reach."""
        recent, per_hour = self.recent, self.recent.per_hour
        hours = _hour_means(recent.kw, per_hour)
        within = recent.kw - hours
        slopes = _slopes(hours[..., ::per_hour].reshape(len(hours), -1), per_hour)
        own = within - slopes.reshape(within.shape)
        pattern = _pattern(own, recent)
        noise = _hour_means(recent.by_kind(np.abs(own - recent.past(pattern))), per_hour)
        return within, recent.coming(pattern), NORMAL_ERROR * filled(recent.coming(noise), 0)


def _hour_means(kw: np.ndarray, per_hour: int) -> np.ndarray:
    """Give each interval, along the last axis, the mean of its hour."""
    return mean_of_runs(kw, per_hour).repeat(per_hour, axis=-1)


def _slopes(hourly: np.ndarray, per_hour: int) -> np.ndarray:
    """Return how far a parabola through each hour and its neighbours lies from the hour's mean."""
    # The hours before the first and after the last are taken from the nearest day.
    changes = filled(np.diff(np.c_[hourly[:, 23], hourly, hourly[:, -24]]), 0)
    slope, bend = (changes[:, 1:] + changes[:, :-1]) / 2, np.diff(changes) / 2
    places = (np.arange(per_hour, dtype=np.float32) + 0.5) / per_hour - 0.5
    offsets = [slope * x + bend * (x**2 - np.mean(places**2)) for x in places]
    return np.stack(offsets, axis=2).reshape(len(hourly), -1)


def _pattern(own: np.ndarray, recent: RecentDays) -> np.ndarray:
    """Average like days, and keep of each hour's mean as much as chance does not explain."""
    mean, square = (recent.by_kind(part, FADING) for part in (own, own**2))
    read = np.isfinite(own)
    days = np.stack([(read & kind).sum(axis=1) for kind in (~recent.off, recent.off)], axis=1)
    chance = (square - mean**2) / np.maximum(days - 1, 1).astype(np.float32)
    seen, chance = (_hour_means(part, recent.per_hour) for part in (mean**2, chance))
    return filled(mean * (1 - 2 * chance / np.where(seen > 0, seen, np.nan)).clip(0, 1), 0)


def _as_last_week(within: np.ndarray, recent: RecentDays) -> np.ndarray:
    slots = recent.coming_slot
    weekday = np.cumsum(np.diff(slots, prepend=0) < -12 * recent.per_hour) % 7
    coming = np.full((len(within), len(slots)), np.nan, np.float32)
    for weeks_back in range(1, within.shape[1] // 7 + 1):
        coming = filled(coming, within[:, weekday - 7 * weeks_back, slots])
    return coming


def _above_floor(offsets: np.ndarray, room: np.ndarray, per_hour: int) -> np.ndarray:
    """Scale an hour's offsets down, all alike, where one would take more than there is room."""
    taken = -offsets / np.maximum(room, np.finfo(np.float32).eps)
    most = np.maximum.reduceat(taken, np.arange(0, taken.shape[1], per_hour), axis=1)
    return offsets / most.clip(1).repeat(per_hour, axis=1)[:, : offsets.shape[1]]
