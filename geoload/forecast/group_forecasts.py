"""Forecasts of a group's summed load.

Errors partly cancel among meters, so their intervals do not add up. A group's interval is the sum
of its meters' times the share of their errors that did not cancel in the last weeks. That
share is too low after quiet weeks, so part of the interval rests on how the sum itself has moved
from week to week.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from geoload.core.blocks import Block
from geoload.core.readings import WEEK_HOURS
from geoload.core.threads import in_threads
from geoload.forecast.arrays import add_rows, filled, mean_known, plain
from geoload.forecast.history import RECENT_DAYS
from geoload.forecast.horizon import Horizon
from geoload.forecast.interface import Prediction
from geoload.forecast.outlook import Outlook
from geoload.forecast.recent_days import RecentDays
from geoload.forecast.trial_forecasts import TrialForecasts
from geoload.prepare.estimates import common_swing, estimated

PAST_DAYS = 49

NOVELTY = 0.15
"""The part of a foreseen change of level, such as in a first cold week, that is in doubt."""

# Chosen by the pinball loss on weeks that benchmarks/peaks.py leaves out. A first cold or hot week
# counted double.
FROM_METERS = 0.78
"""How much the meters' intervals count beside the sum's own drift."""
DRIFT = 0.15
"""The part of that drift that is added on either side."""
SURGE, UNSHARED_SURGE = 0.45, 1.2
"""Parts added above where the weather is unknown, since cold and heat both raise the load. The
second counts as far as errors have cancelled, which they cease to do in such a week."""
GROWTH = 0.25
"""The power of the time ahead with which the drift grows."""

SMOOTHED_HOURS = 7
"""A change that lasts this long is drift. A shorter one is noise, which the meters account for."""


class _Tally:
    """The `sums` of each group: of load, of errors, and of meters read by hour and at all."""

    def __init__(
        self, groups: pd.Series, days: int, horizon: Horizon, trials: TrialForecasts
    ) -> None:
        codes, names = pd.factorize(groups, sort=True)
        self.names, self.group = pd.Index(names, name=groups.name), pd.Series(codes, groups.index)
        shapes = (days, 24 * horizon.per_hour), (len(trials.leads),), (days, 24), ()
        self.sums = [np.zeros((len(names), *shape)) for shape in shapes]

    def add(self, meter_ids: pd.Index, terms: Iterable[np.ndarray]) -> None:
        rows = _rows(self.group, meter_ids)
        for totals, values in zip(self.sums, terms, strict=True):
            add_rows(totals, rows, values)


@dataclass(frozen=True, eq=False)
class GroupSums:
    """Groups with their `names`, the `group` of each meter, and their `recent` summed load.

    `shared` is (groups, intervals): the error of the sum over the sum of the meters' errors.
    `drift` has that shape too, in kW, and is NaN where no two weeks were read. `weather_known`
    marks the intervals.
    """

    names: pd.Index
    group: pd.Series
    recent: RecentDays
    shared: np.ndarray
    drift: np.ndarray
    weather_known: np.ndarray

    @classmethod
    def calibrate(cls, outlook: Outlook, groupings: Sequence[pd.Series]) -> list[Self]:
        """Read the meters once for all `groupings`, by meter id. The first has all of them."""
        days = min(outlook.history.days, PAST_DAYS)
        readings = outlook.history.last_days(days).select(groupings[0].index)
        swing, trials = common_swing(readings), TrialForecasts.of(outlook, days)
        tallies = [_Tally(groups, days, outlook.horizon, trials) for groups in groupings]

        def terms(part: Block) -> tuple[np.ndarray, ...]:
            block = part.view()
            kw = outlook.by_day(estimated(block, swing), days)
            kw = filled(kw, mean_known(kw, 1)[:, None]) if np.isnan(kw).any() else kw
            known = np.isfinite(outlook.history.by_day(block, days))
            return kw, trials.errors(kw), plain(known), known.any(axis=(1, 2))

        for part, found in zip(readings.parts, in_threads(terms, readings.parts), strict=True):
            for tally in tallies:
                tally.add(part.meter_ids, found)
        return [cls._of(tally, outlook, trials) for tally in tallies]

    @classmethod
    def _of(cls, tally: _Tally, outlook: Outlook, trials: TrialForecasts) -> Self:
        total, apart, reporting, read = tally.sums
        shared = np.divide(trials.errors(total), apart, np.ones_like(apart), where=apart > 0)
        # Meters that were silent all this while vary as the others do.
        total *= (np.bincount(tally.group) / read.clip(1))[:, None, None]
        mostly_read = (reporting > read[:, None, None] / 2).repeat(outlook.horizon.per_hour, axis=2)
        kw = np.where(mostly_read, total, np.nan).astype(np.float32)
        recent = outlook.beside_calendar(kw[:, -RECENT_DAYS:])
        return cls(
            tally.names,
            tally.group,
            recent,
            trials.by_interval(shared),
            _drift(kw, recent),
            outlook.history.weather_known(outlook.times),
        )

    def add_up(self, blocks: Iterable[tuple[pd.Index, np.ndarray]]) -> np.ndarray:
        """Sum rows of meters, given with their ids, into rows of groups."""
        totals = np.zeros(self.shared.shape)
        for meter_ids, kw in blocks:
            add_rows(totals, _rows(self.group, meter_ids), kw)
        return totals

    def forecast(self, blocks: Iterable[tuple[pd.Index, Prediction]]) -> Prediction:
        """Sum the meters' expected load, which is the median too, and put intervals around it."""
        kw, widths = np.zeros((2, *self.shared.shape))
        for meter_ids, load in blocks:
            add_rows(kw, rows := _rows(self.group, meter_ids), load.kw)
            add_rows(widths, rows, load.kw_p90 - load.kw_p10)
        cancels, drift = 1 - self.shared, filled(self.drift, 0)
        from_meters = np.where(np.isnan(self.drift), 1, FROM_METERS) * self.shared * widths / 2
        below = np.hypot(from_meters, NOVELTY * self._change(kw) * cancels)
        # A model that is far surer than the drift has explained it, mostly by the weather.
        below += np.minimum(DRIFT * drift, from_meters)
        above = below + ~self.weather_known * (SURGE + UNSHARED_SURGE * cancels) * drift
        floor = np.where((self.recent.kw < 0).any(axis=(1, 2)), -np.inf, 0)[:, None]
        return Prediction(kw, np.maximum(kw - below, np.minimum(floor, kw)), kw, kw + above)

    def _change(self, kw: np.ndarray) -> np.ndarray:
        """How far the level of the hours around lies from that of the last days."""
        lately = self.recent.coming(self.recent.by_kind(self.recent.kw, 0.85))
        width = 12 * self.recent.per_hour + 1
        return uniform_filter1d(filled(kw - lately, 0), width, axis=1, mode="nearest")


def _rows(group: pd.Series, meter_ids: pd.Index) -> np.ndarray:
    return group.reindex(meter_ids, fill_value=-1).to_numpy()


def _drift(kw: np.ndarray, recent: RecentDays) -> np.ndarray:
    """Return how far (n, days, slots) should move by each coming interval: (n, intervals).

    A week ahead, that is the mean change from one week to the next at that time of day.
    """
    changes = kw[:, 7:] - kw[:, :-7]
    width = SMOOTHED_HOURS * recent.per_hour | 1
    lasting = uniform_filter1d(filled(changes, 0).reshape(len(kw), -1), width, axis=1)
    sizes = np.where(np.isnan(changes), np.nan, np.abs(lasting).reshape(changes.shape))
    weeks_ahead = np.arange(1, len(recent.coming_slot) + 1) / (WEEK_HOURS * recent.per_hour)
    return mean_known(sizes, 1)[:, recent.coming_slot] * weeks_ahead**GROWTH
