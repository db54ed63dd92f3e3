"""Four weeks of a meter before an origin, what is usual in them, and examples to learn from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from geoload.forecast import like_days
from geoload.forecast.arrays import filled, mean_known, median_of_days, plain
from geoload.forecast.history import RECENT_DAYS, TRAINING_DAYS, History

SAMPLE_METERS = 2048
"""Meters that a pooled model learns from."""

LEAST_DAYS = 4
"""Days of readings that an example needs before its origin."""

THINNED = 0.2
"""The share of examples that lose readings, so that a model learns what to do with few."""


@dataclass(frozen=True, eq=False)
class Windows:
    """Loads before an origin, `kw` (n, 28, 24), and `weekend` (n, 35, 24) with the week after."""

    kw: np.ndarray
    weekend: np.ndarray

    @classmethod
    def at_origin(cls, history: History, kw: np.ndarray) -> "Windows":
        """Take the last 28 days of a history, laid out by day."""
        weekend = history.weekends(RECENT_DAYS)
        return cls(kw, np.broadcast_to(weekend, (len(kw), *weekend.shape)))

    def by_kind(self, values: np.ndarray) -> list[np.ndarray]:
        """Split values of the 28 days into weekdays and weekend days, each NaN on the others."""
        return [*like_days.split(plain(values), self._off)]

    def lay_out(self, weekday: np.ndarray, weekend: np.ndarray) -> np.ndarray:
        """Repeat two days, each (n, 24), over the 35. Either stands in for the other's NaN."""
        return like_days.lay_out(plain(weekday), plain(weekend), self._off)

    @cached_property
    def _off(self) -> np.ndarray:
        return np.require(self.weekend, bool, ["C", "W"])

    @cached_property
    def medians(self) -> list[np.ndarray]:
        """Each hour's median over the weekdays, and over the weekend days."""
        return [median_of_days(days) for days in self.by_kind(self.kw)]

    @cached_property
    def usual(self) -> np.ndarray:
        """The median of like days for all 35 days; the meter's mean for an hour never read."""
        either = filled(filled(*self.medians), self._level_kw[:, 0])
        return self.lay_out(either, self.medians[1])

    @cached_property
    def _level_kw(self) -> np.ndarray:
        return mean_known(self.kw, (1, 2))[:, None, None]

    @property
    def median_days(self) -> np.ndarray:
        """The median of like days for the coming week."""
        return self.usual[:, RECENT_DAYS:]

    @cached_property
    def deviation(self) -> np.ndarray:
        """How far each past hour lay above the usual."""
        return self.kw - self.usual[:, :RECENT_DAYS]

    def like_days(self, values: np.ndarray) -> np.ndarray:
        """Average values of the past over like days, for all 35 days."""
        return self.lay_out(*(mean_known(days, 1) for days in self.by_kind(values)))

    def like_day_mean(self, values: np.ndarray) -> np.ndarray:
        """Average values of the past over like days, for the coming week; 0 where unknown."""
        return filled(self.like_days(values)[:, RECENT_DAYS:], 0)

    @cached_property
    def noise_kw(self) -> np.ndarray:
        """A typical deviation, (n, 1, 1). It is zero only for a constant meter."""
        swing = mean_known(np.abs(self.kw - self._level_kw), (1, 2))
        days = (~np.isnan(self.kw)).sum(axis=(1, 2), dtype=np.float32) / 24
        # A few days lie close to their own median, and say too little of how the next may differ.
        return (mean_known(np.abs(self.deviation), (1, 2)) + swing / days**2)[:, None, None]

    @cached_property
    def spread_kw(self) -> np.ndarray:
        """A typical deviation for each hour of the coming week."""
        return 0.7 * self.like_day_mean(np.abs(self.deviation)) + 0.3 * self.noise_kw


@dataclass(frozen=True, eq=False)
class Examples:
    """Past origins of a seeded sample of meters, each with the week that followed it.

    Attributes
    ----------
    meter_ids, kw
        The sampled meters and their (meters, days, 24) loads.
    meter, day
        For each example, its row in `kw` and the first day after its origin.
    lost
        For each example, the last days that it lost; below zero, the only last days that it has.
    """

    meter_ids: pd.Index
    kw: np.ndarray
    weekend: np.ndarray
    meter: np.ndarray
    day: np.ndarray
    lost: np.ndarray

    @classmethod
    def draw(cls, history: History, limit: int, seed: int, days: int = TRAINING_DAYS) -> "Examples":
        """Draw at most `limit` examples on so many `days`. A late one's week is cut short."""
        rng = np.random.default_rng(seed)
        ids = history.readings.meter_ids
        sample = history.readings.select(ids[rng.permutation(len(ids))[:SAMPLE_METERS]])
        kw = np.concatenate([history.by_day(block, history.days) for block in sample.blocks()])
        usable = _usable_origins(kw)
        usable[:, rng.permutation(np.flatnonzero(usable.any(axis=0)))[days:]] = False
        meter, day = np.nonzero(usable)
        chosen = rng.permutation(len(meter))[:limit]
        weekend, lost = history.weekends(history.days), np.zeros(len(chosen), int)
        return cls(sample.meter_ids, kw, weekend, meter[chosen], day[chosen], lost)

    def some_thinned(self, seed: int) -> "Examples":
        """Leave some examples their last 1 to 7 days only, and silence others for as long."""
        rng = np.random.default_rng(seed)
        luck, days = rng.random(len(self.day)), rng.integers(1, 8, len(self.day))
        tried = replace(self, lost=(luck < THINNED) * np.where(luck < THINNED / 2, days, -days))
        kw = tried.thinned(self.windows(self.kw).kw, np.arange(len(days)))
        changes = np.fmax.reduce(kw, axis=(1, 2)) > np.fmin.reduce(kw, axis=(1, 2))
        usable = changes & ((~np.isnan(kw)).sum(axis=(1, 2)) >= 24)
        return replace(self, lost=tried.lost * usable)

    def thinned(self, kw: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Blank what some examples have lost, in their (n, days, 24) loads up to their origins."""
        age, lost = np.arange(kw.shape[1], 0, -1), self.lost[rows, None]
        return np.where(np.where(lost < 0, age > -lost, age <= lost)[..., None], np.nan, kw)

    def windows(self, kw: np.ndarray) -> Windows:
        """Cut the 28 days before each origin from `kw`, which is shaped like `self.kw`."""
        days = self.day[:, None] + np.arange(-RECENT_DAYS, 0)
        return Windows(self._cut(kw, days), self.weekends)

    @property
    def weekends(self) -> np.ndarray:
        """The hours of days off in the 28 days before each origin and the seven after."""
        # Days before the first hold no load, so their kind does not matter.
        return self.weekend[(self.day[:, None] + np.arange(-RECENT_DAYS, 7)).clip(0)]

    @property
    def actual(self) -> np.ndarray:
        """The week after each origin, (n, 7, 24)."""
        return self._cut(self.kw, self.day[:, None] + np.arange(7))

    def _cut(self, kw: np.ndarray, days: np.ndarray) -> np.ndarray:
        inside = days.clip(0, kw.shape[1] - 1)
        return np.where((inside == days)[..., None], kw[self.meter[:, None], inside], np.nan)


def _usable_origins(kw: np.ndarray) -> np.ndarray:
    """Mark the (meter, day) that have readings, follow enough of them, and follow some change."""
    hours = (~np.isnan(kw)).sum(axis=2)
    changes = np.fmax.reduce(kw, axis=2) > np.fmin.reduce(kw, axis=2)
    return (hours > 0) & (_sum_before(hours) >= LEAST_DAYS * 24) & (_sum_before(changes) > 0)


def _sum_before(daily: np.ndarray) -> np.ndarray:
    running = np.pad(daily.cumsum(axis=1), ((0, 0), (RECENT_DAYS + 1, 0)))
    return running[:, RECENT_DAYS:-1] - running[:, : daily.shape[1]]
