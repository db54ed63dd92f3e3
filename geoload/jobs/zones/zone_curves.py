"""Each zone's mean weeks and load-duration curve, beside those of the whole area."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geoload.core.readings import WEEK_HOURS
from geoload.prepare.mean_week import completed, mean_week, read_weeks

SEASONS = (
    "December to February",
    "March to May",
    "June to August",
    "September to November",
)
"""Named by their months, which holds in both hemispheres and in the tropics."""
WHOLE = "All readings"
LEAST_SEASON_WEEKS = 8
PER_CENTS = np.r_[0, 0.1, 0.5, 1:101]
"""The shares of the hours at which the load-duration curve is read. It is steepest at the peak."""


@dataclass(frozen=True, eq=False)
class LoadCurves:
    """Curves in kW, with a row for each zone.

    Attributes
    ----------
    weeks
        The mean week of all readings (`WHOLE`) and, where there is a year, of each season.
    duration
        The load that is reached in each of the `PER_CENTS` of the hours.
    """

    weeks: dict[str, pd.DataFrame]
    duration: pd.DataFrame

    @classmethod
    def of(cls, hourly_kw: pd.DataFrame) -> Self:
        """Take a column of load per zone, which is NaN while none of its meters is in service."""
        weeks = {WHOLE: mean_week(hourly_kw)}
        season = np.asarray(hourly_kw.index.month % 12 // 3)
        if np.bincount(season, minlength=4).min() >= LEAST_SEASON_WEEKS * WEEK_HOURS:
            read = completed(read_weeks(hourly_kw, season))
            for at, name in enumerate(SEASONS):
                weeks[name] = read.iloc[at::4].set_axis(hourly_kw.columns)
        return cls(weeks, hourly_kw.quantile(1 - PER_CENTS / 100).T.set_axis(PER_CENTS, axis=1))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        weeks = {name: pd.concat(one.weeks[name] for one in parts) for name in parts[0].weeks}
        return cls(weeks, pd.concat(one.duration for one in parts))

    @property
    def seasons(self) -> dict[str, pd.DataFrame]:
        """The weeks of the seasons, which are none without a year."""
        return {name: weeks for name, weeks in self.weeks.items() if name != WHOLE}

    @property
    def size_kw(self) -> pd.Series:
        """The mean load, with export counted by its size, so that a net of nothing scales too."""
        return self.weeks[WHOLE].abs().mean(axis=1)
