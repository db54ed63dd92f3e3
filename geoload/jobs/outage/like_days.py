"""What meters would have drawn in a window, judged by the same hours of like days."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from geoload.core.readings import DAY, HOUR, clock

FADING_DAYS = 7
"""A day that lies this much further from the window counts 1/e as much."""

SAME_WEEKDAY, OTHER_KIND = 2.0, 1e-3
"""A day's weight beside a like day. Working days stand in for days off only for want of others."""

YEAR_DAYS, LAST_YEAR_DAYS = 364, 21
"""The same season a year before counts as lying this far off, since customers change."""
LEAST_DAYS, MOST_REHEARSALS = 7, 60
"""Rehearsals far ahead need so many days to go by, and so many of them are enough."""

DaysOff = Callable[[pd.DatetimeIndex], np.ndarray]


@dataclass(frozen=True, eq=False)
class LikeDays:
    """A window from `start` to `end`, and readings at `times` laid out by day and time of day.

    A rehearsal is the same window on other days, where the readings show what was really used.
    """

    times: pd.DatetimeIndex
    step: pd.Timedelta
    start: pd.Timestamp
    end: pd.Timestamp
    days_off: DaysOff

    @cached_property
    def intervals(self) -> pd.DatetimeIndex:
        """The intervals that the window reaches into. They may lie after the readings."""
        first = self.start - (self.start - self.times[0]) % self.step
        return pd.date_range(first, self.end, freq=self.step, inclusive="left")

    @cached_property
    def hours(self) -> np.ndarray:
        """How much of each interval is in the window."""
        opens = np.asarray((self.intervals - self.start) / HOUR)
        edges = np.clip([opens, opens + self.step / HOUR], 0, (self.end - self.start) / HOUR)
        return edges[1] - edges[0]

    @property
    def planned(self) -> bool:
        return bool(self.start >= self.times[-1] + self.step)

    @property
    def lead_days(self) -> int:
        """How many days after the last reading a planned window begins; 0 for a past one."""
        return max(int(self._window[0][0]) - self._days + 1, 1) if self.planned else 0

    @cached_property
    def shifts(self) -> list[int]:
        """The days by which rehearsals are moved."""
        day, _ = self._window
        every = range(-day[0], self._days - day[-1])
        shifts = [shift for shift in every if abs(shift) > day[-1] - day[0]]
        if self.lead_days > LEAST_DAYS:
            shifts = [shift for shift in shifts if day[0] + shift - self.lead_days >= LEAST_DAYS]
            # Where the window has a last year to go by, so should its rehearsals.
            seasoned = [shift for shift in shifts if day[0] + shift - YEAR_DAYS >= LEAST_DAYS]
            shifts = seasoned if len(seasoned) >= MOST_REHEARSALS else shifts
            return shifts[:: 1 + len(shifts) // MOST_REHEARSALS]
        return shifts

    def by_day(self, kw: np.ndarray) -> np.ndarray:
        """Turn (meters, times) into (meters, days, the window's times of day)."""
        day, slot = self._place(self.times)
        used = np.isin(slot, self._slots)
        days = np.full((len(kw), self._days, len(self._slots)), np.nan, np.float32)
        days[:, day[used], np.searchsorted(self._slots, slot[used])] = kw[:, used]
        return days

    def read(self, kw: np.ndarray) -> np.ndarray:
        """Cut the window's intervals out of (meters, times)."""
        at = self.times.get_indexer(self.intervals)
        return np.where(at >= 0, kw[:, at], np.nan)

    def usual(self, days: np.ndarray, shift: int = 0) -> np.ndarray:
        """Return (meters, intervals) kW for the window or a rehearsal, from other days only."""
        day, slot = self._window
        wanted, row = np.unique(day + shift, return_inverse=True)
        weights, known = self._weights(wanted, shift), ~np.isnan(days)
        weight = weights @ known.astype(np.float32)
        mean = weights @ np.where(known, days, 0) / np.where(weight > 0, weight, np.nan)
        return mean[:, row, slot]

    def rehearse(self, days: np.ndarray) -> np.ndarray:
        """Return the usual and the real kWh, as (2, meters, rehearsals). NaN without readings."""
        day, slot = self._window
        kwh = np.empty((2, len(days), len(self.shifts)), np.float32)
        for at, shift in enumerate(self.shifts):
            kwh[:, :, at] = self.compare(self.usual(days, shift), days[:, day + shift, slot])
        return kwh

    def compare(self, usual: np.ndarray, real: np.ndarray) -> np.ndarray:
        """Return both energies over the intervals that both know, if those are most of them."""
        known = ~np.isnan(usual + real)
        enough = known @ self.hours > self.hours.sum() / 2
        return np.where(enough, np.where(known, [usual, real], 0) @ self.hours, np.nan)

    def _weights(self, wanted: np.ndarray, shift: int) -> np.ndarray:
        day = np.arange(self._days)
        apart, off = np.abs(wanted[:, None] - day), self._off
        away = np.minimum(apart, np.abs(apart - YEAR_DAYS) + LAST_YEAR_DAYS).astype(float)
        if shift and self.planned:
            away[:, day > wanted[0] - self.lead_days] = np.inf
        elif shift:
            away[:, wanted] = np.inf
        weights = np.exp((away.min(axis=1, keepdims=True, initial=1e9) - away) / FADING_DAYS)
        weights *= np.where(apart % 7 == 0, SAME_WEEKDAY, 1)
        weights *= np.where(off[wanted, None] == off[day], 1, OTHER_KIND)
        return weights.astype(np.float32)

    def _place(self, times: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
        since = clock(times) - self._first_day
        return np.asarray(since // DAY), np.asarray(since % DAY // self.step)

    @cached_property
    def _first_day(self) -> pd.Timestamp:
        return clock(self.times[:1])[0].normalize()

    @cached_property
    def _days(self) -> int:
        return int(self._place(self.times[-1:])[0][0]) + 1

    @cached_property
    def _off(self) -> np.ndarray:
        days = max(self._days, self._window[0][-1] + 1)
        return self.days_off(pd.date_range(self._first_day, periods=days))

    @cached_property
    def _slots(self) -> np.ndarray:
        return np.unique(self._place(self.intervals)[1])

    @cached_property
    def _window(self) -> tuple[np.ndarray, np.ndarray]:
        day, slot = self._place(self.intervals)
        return day, np.searchsorted(self._slots, slot)
