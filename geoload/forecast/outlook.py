"""From the models' week by the hour to the horizon and the step that were asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from geoload.core.calendar import days_off
from geoload.core.readings import HOUR, WEEK_HOURS, clock
from geoload.forecast.blend import Blend
from geoload.forecast.history import RECENT_DAYS, TOO_NEW, History, reasons_against
from geoload.forecast.horizon import Horizon
from geoload.forecast.interface import Prediction, Predictor, predict_week
from geoload.forecast.recent_days import RecentDays, at_step

HourlyPredictor = Callable[[pd.DataFrame], Prediction]
"""Takes a block of the history, and gives every hour of the weeks that a horizon reaches into."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """A `history`, and the `horizon` to forecast from its end."""

    history: History
    horizon: Horizon

    @cached_property
    def times(self) -> pd.DatetimeIndex:
        return self.horizon.times(self.history.readings.end)

    @property
    def hours(self) -> pd.DatetimeIndex:
        """The hours that an `HourlyPredictor` gives."""
        return pd.date_range(self.times[0], periods=self.horizon.weeks * WEEK_HOURS, freq=HOUR)

    def only(self, meter_ids: pd.Index) -> "Outlook":
        """Keep the readings of some meters."""
        readings, raw = self.history.readings.select(meter_ids), self.history.raw
        raw = raw.select(meter_ids) if raw and self.horizon.step < HOUR else raw
        return replace(self, history=replace(self.history, readings=readings, raw=raw))

    def predictor(self, blend: Blend) -> HourlyPredictor:
        """A second week is forecast from its own start, as if the first had not been read."""
        first = partial(predict_week, self.history, blend.predictor(self.history))
        if self.horizon.weeks == 1:
            return first
        later = self.history.a_week_later
        return partial(_two_weeks, first, later, blend.predictor(later))

    def by_day(self, hourly: pd.DataFrame, days: int) -> np.ndarray:
        """Lay out the last days of a block at the step: (meters, days, slots)."""
        kw, per_hour = at_step(hourly, self.history.raw, self.horizon.step), self.horizon.per_hour
        parts = [self.history.by_day(kw.iloc[at::per_hour], days) for at in range(per_hour)]
        return np.stack(parts, axis=3).reshape(hourly.shape[1], days, -1)

    def recent(self, meter_ids: pd.Index) -> RecentDays:
        """Gather the last four weeks of some meters, in the order given."""
        hourly = self.history.last_days(RECENT_DAYS).select(meter_ids).to_frame()
        return self.beside_calendar(self.by_day(hourly[meter_ids], RECENT_DAYS))

    def beside_calendar(self, kw: np.ndarray) -> RecentDays:
        """Take loads as `by_day` gives them."""
        days, shown = kw.shape[1], clock(self.times)
        off = self.history.weekends(days)[:days].repeat(self.horizon.per_hour, axis=1)
        slots = np.asarray((shown - shown[0]) // self.horizon.step) % kw.shape[2]
        return RecentDays(kw, off, slots, days_off(shown, self.history.country))


def _two_weeks(
    first: HourlyPredictor, later: History, predictor: Predictor, block: pd.DataFrame
) -> Prediction:
    week, stale = np.stack(first(block)), block.reindex(later.readings.times)
    second = week.copy()
    # A meter that a week without readings leaves with too little repeats its first week.
    if (ready := ~reasons_against(later, stale)[TOO_NEW]).any():
        second[:, ready] = predict_week(later, predictor, stale.loc[:, ready])
    return Prediction(*np.concatenate([week, second], axis=2))
