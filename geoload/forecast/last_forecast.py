"""A saved forecaster's last forecast, placed among newer readings."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from geoload.core.errors import InputError
from geoload.core.readings import HOUR, clock
from geoload.forecast.held_out import HeldOutWeek, Measured, known_at
from geoload.forecast.history import History
from geoload.forecast.horizon import WEEK
from geoload.forecast.issued import Issued


@dataclass(frozen=True, eq=False)
class LastForecast:
    """The `start` of a forecast that newer readings can score, and today's `history`."""

    start: pd.Timestamp
    history: History

    @classmethod
    def find(cls, history: History, start: pd.Timestamp, learnt_until: pd.Timestamp) -> Self | None:
        """Return None unless readings that the models never saw follow `start`."""
        last = clock(history.readings.times)[-1]
        unseen = learnt_until.tz_localize(None) <= start.tz_localize(None) <= last
        return cls(start, history) if unseen else None

    @property
    def origin(self) -> pd.Timestamp:
        """The `start` on the clock of the readings."""
        times, start = self.history.readings.times, self.start
        same = times == start if start.tz and times.tz else clock(times) == start.tz_localize(None)
        if not same.any() or times[same][0] - times[0] < WEEK - HOUR:
            raise InputError("Give the readings from a week before it on, and on the same clock.")
        return times[same][0]

    def held_out(self, issued: Issued, measured: Measured, meter_ids: pd.Index) -> HeldOutWeek:
        """Take the measured hours for the past. Baselines need no more, and nothing is cleaned."""
        history = self.history
        if issued.horizon.step % (history.raw or history.readings).step:
            raise InputError("Give readings that are as fine as its step.")
        then = replace(history, readings=measured.hourly.select(meter_ids).between(end=self.origin))
        past = known_at(history, then, issued.horizon)
        return HeldOutWeek.of(past, issued.horizon, measured, meter_ids)
