"""A bounded sample of meters, and how far each lay from its usual load in every hour."""

from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoload.core.ids import apart_from
from geoload.core.readings import HOUR, WEEK_HOURS, Readings, hour_of_week
from geoload.prepare.gaps import hourly_means, hours_of
from geoload.prepare.mean_week import habit

PANEL_METERS = 256
"""Meters in the panel at most. Being bounded, it keeps the cost of cleaning linear."""

CANDIDATES = 2 * PANEL_METERS
"""Each window takes the first of these that were read in it, so a new meter upsets no old one."""

REACH_HOURS = 4 * WEEK_HOURS
"""How far before and after a gap a meter is compared with the panel."""

FADING = 0.9
"""How much a day counts in the usual load, beside the like day that is nearer."""

WIDEST = 6.0
"""Times its usual size beyond which a deviation is the meter's own affair."""

MEMORY = 0.6
"""The share of the hour before that is no news. Slow drifts look alike by chance."""

_LIKE_HOUR = np.concatenate([np.tile(np.arange(24), 5), np.arange(24, 72)])


class Moves(NamedTuple):
    """A row per meter and a column per hour.

    Attributes
    ----------
    loads
        In units of the meter's usual deviation. Where it was not `read`, it is taken to follow the
        mean of the others as it does elsewhere.
    news
        The `news_of` its deviations from the `usual`.
    """

    loads: np.ndarray
    news: np.ndarray
    read: np.ndarray


def usual(hourly: np.ndarray, week_hour: np.ndarray) -> np.ndarray:
    """Return a meter's load in each hour of the other weekdays, Saturdays or Sundays nearby."""
    return habit(hourly, _LIKE_HOUR[week_hour], FADING)


def news_of(deviations: np.ndarray) -> np.ndarray:
    """Subtract from each hour what lingers from the hour before."""
    news = (1 - MEMORY) * deviations
    news[..., 1:] += MEMORY * np.diff(deviations)
    return news


class Window:
    """The `hourly` kW, in a run of `hours`, of the meters that have these `rows` in the panel.

    A gap is estimated from its window alone, so readings that arrive later leave it as it is.
    """

    def __init__(self, hours: slice, candidates: np.ndarray, week_hour: np.ndarray) -> None:
        self.hours, self.week_hour = hours, week_hour[hours]
        self.rows = np.flatnonzero(~np.isnan(candidates[:, hours]).all(axis=1))[:PANEL_METERS]
        self.hourly = candidates[self.rows, hours]

    @cached_property
    def digest(self) -> bytes:
        """What tells this window from any other."""
        return sha256(self.week_hour.tobytes() + self.hourly.tobytes()).digest()

    @cached_property
    def moves(self) -> Moves:
        """How the meters departed from their usual load."""
        hourly = self.hourly.astype(float)
        habitual = np.reshape([usual(own, self.week_hour) for own in hourly], hourly.shape)
        usuals, own = np.asarray(_standardised(hourly, habitual), np.float32)
        read, own = ~np.isnan(own), or_zero(own)
        common = own.sum(axis=0) / np.maximum(read.sum(axis=0), 1, dtype=np.float32)
        share = own @ common / (read @ common**2 + 1)
        deviations = np.where(read, own, np.outer(share, common))
        return Moves(or_zero(usuals) + deviations, news_of(deviations), read)


class Panel:
    """Meters with which any other can be compared. They are read only once a gap needs them.

    `load` gives a block's kW without its faults, in a row per meter.
    """

    def __init__(self, readings: Readings, load: Callable[[pd.DataFrame], np.ndarray]) -> None:
        ids = apart_from(readings.meter_ids, [*readings.faults])
        # By a hash, the draw depends neither on the blocks nor on the dates that are read.
        drawn = np.argsort(pd.util.hash_array(ids.to_numpy(object), categorize=False))
        self.meter_ids = ids[drawn[:CANDIDATES]]
        self._readings, self._load = readings.select(self.meter_ids), load
        self.times, self.step = readings.times, readings.step
        hours = hours_of(self.times)
        self.hour_of_interval = np.asarray((self.times - hours[0]) // HOUR)
        self._week_hour = hour_of_week(hours).astype(np.int64)
        self._windows: dict[tuple[int, int], Window] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker of a cluster can read no other block, so it is sent the meters' load."""
        return {**vars(self), "_candidates": self._candidates, "_readings": None, "_load": None}

    def hourly(self, kw: np.ndarray) -> np.ndarray:
        """Average rows of intervals to hours."""
        return hourly_means(kw, self.times, self.step, least_known=0.5)

    def around(self, hour: int) -> Window:
        """Return the stretch of `REACH_HOURS` in which an hour lies, with one more on each side."""
        first = hour - hour % REACH_HOURS
        span = max(first - REACH_HOURS, 0), min(first + 2 * REACH_HOURS, len(self._week_hour))
        if span not in self._windows:
            self._windows[span] = Window(slice(*span), self._candidates, self._week_hour)
        return self._windows[span]

    @cached_property
    def _candidates(self) -> np.ndarray:
        blocks = (self.hourly(self._load(one.lend())) for one in self._readings.parts)
        hourly = np.concatenate([np.empty((0, len(self._week_hour)), np.float32), *blocks])
        return hourly[self._readings.meter_ids.get_indexer(self.meter_ids)]


def or_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def _standardised(hourly: np.ndarray, habitual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the usual load and the deviations from it, in units of each row's size."""
    deviation = hourly - habitual
    known = np.maximum((~np.isnan(deviation)).sum(axis=1, keepdims=True), 1)
    size = np.sqrt(np.nansum(deviation**2, axis=1, keepdims=True) / known)
    # Rounding leaves a trace of deviation in a meter that never departs from its habit.
    size[size <= 1e-4 * np.fmax.reduce(np.abs(hourly), axis=1, keepdims=True)] = np.nan
    habitual = np.where(np.isnan(habitual), hourly, habitual)
    return habitual / size, np.clip(deviation / size, -WIDEST, WIDEST)
