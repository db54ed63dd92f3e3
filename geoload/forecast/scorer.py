"""What a forecast from one past origin is scored on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from geoload.forecast.arrays import filled
from geoload.forecast.group_forecasts import GroupSums
from geoload.forecast.interface import Prediction
from geoload.forecast.outlook import Outlook
from geoload.forecast.peaks import Peaks, peaks_of
from geoload.forecast.recent_days import RecentDays
from geoload.forecast.scores import error_sums


@dataclass(frozen=True, eq=False)
class Scorer:
    """The `actual` kW of some meters, their `recent` days, and their groups at each level.

    It holds no history, since a city's takes gigabytes of disk.
    """

    origin: pd.Timestamp
    step: pd.Timedelta
    actual: pd.DataFrame
    recent: RecentDays
    totals: dict[str, GroupSums]

    @classmethod
    def of(cls, outlook: Outlook, actual: pd.DataFrame, recent: RecentDays) -> Self:
        history, ids = outlook.history, actual.index
        groups = {level: history.groups(level).reindex(ids).dropna() for level in ("type", "zone")}
        groups = {level: group for level, group in groups.items() if len(group)}
        area, *others = GroupSums.calibrate(outlook, [pd.Series("all", ids), *groups.values()])
        totals = dict(zip(groups, others, strict=True)) | {"area": area}
        return cls(history.readings.end, outlook.horizon.step, actual, recent, totals)

    def sums(self, model: str, week: Prediction, peaks: Peaks | None = None) -> pd.DataFrame:
        """Return the sums of errors of each meter, and of the load of each group."""
        ids, actual = self.actual.index, self.actual.to_numpy()
        peaks = peaks or peaks_of(week, self.recent)
        tables = [error_sums(week, peaks, actual, self.step).assign(level="meter", id=ids)]
        for level, totals in self.totals.items():
            # A meter's forecast stands in for its gaps.
            whole = totals.add_up([(ids, filled(actual, week.kw))])
            expected = totals.forecast([(ids, week)])
            whole = np.where(self._scored[level], whole, np.nan)
            sums = error_sums(expected, peaks_of(expected, totals.recent), whole, self.step)
            tables.append(sums.assign(level=level, id=totals.names.astype("str")))
        return pd.concat(tables).assign(model=model, week=self.origin)

    @cached_property
    def _scored(self) -> dict[str, np.ndarray]:
        """Mark the intervals in which at most a tenth of a group's meters have a gap."""
        gaps = [(self.actual.index, self.actual.isna().to_numpy())]
        return {
            level: 10 * totals.add_up(gaps) <= np.bincount(totals.group)[:, None]
            for level, totals in self.totals.items()
        }
