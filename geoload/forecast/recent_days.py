"""The last days before an origin, at the step of the forecast."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from geoload.core.readings import HOUR, Readings
from geoload.forecast.arrays import filled


@dataclass(frozen=True, eq=False)
class RecentDays:
    """The load of some meters or groups, and where the coming intervals lie in such days.

    Attributes
    ----------
    kw, off
        (n, days, slots), NaN in gaps, and (days, slots), which marks days off.
    coming_slot, coming_off
        The same for each interval of the forecast.
    """

    kw: np.ndarray
    off: np.ndarray
    coming_slot: np.ndarray
    coming_off: np.ndarray

    @property
    def per_hour(self) -> int:
        return self.kw.shape[2] // 24

    def by_kind(self, values: np.ndarray, fading: float = 1) -> np.ndarray:
        """Average values of the past over working days and over days off: (n, 2, slots).

        A day counts `fading` times as much as the next. Either kind stands in for the other.
        """
        weights = fading ** np.arange(len(self.off))[::-1, None] * np.stack([~self.off, self.off])
        total, weight = (
            np.einsum("nds,kds->nks", part, weights.astype(np.float32))
            for part in (filled(values, 0), np.isfinite(values).astype(np.float32))
        )
        means = total / np.where(weight > 0, weight, np.nan)
        return filled(means, means[:, ::-1])

    def past(self, by_kind: np.ndarray) -> np.ndarray:
        """Lay a working day and a day off out over the past days."""
        return np.where(self.off, by_kind[:, 1:], by_kind[:, :1])

    def coming(self, by_kind: np.ndarray) -> np.ndarray:
        """Lay a working day and a day off out over the forecast: (n, intervals)."""
        return by_kind[:, self.coming_off.astype(int), self.coming_slot]


def at_step(hourly: pd.DataFrame, raw: Readings | None, step: pd.Timedelta) -> pd.DataFrame:
    """Split each hour that cleaning left alone as it was read, and any other evenly."""
    if step == HOUR:
        return hourly
    assert raw is not None
    start, end = hourly.index[0], hourly.index[-1] + HOUR
    times = pd.date_range(start, end, freq=raw.step, inclusive="left", name="timestamp")
    read = raw.select(hourly.columns).between(start, end).to_frame()
    read = read.reindex(times, columns=hourly.columns).to_numpy(np.float32).T
    hours, per_hour = hourly.to_numpy(np.float32).T, HOUR // step
    with np.errstate(all="ignore"):  # Faulty readings may be infinite.
        kw = mean_of_runs(read, step // raw.step)
        apart = np.abs(mean_of_runs(kw, per_hour) - hours)
        untouched = apart < 1e-4 * mean_of_runs(np.abs(kw), per_hour)
    kw = np.where(untouched.repeat(per_hour, axis=1), kw, hours.repeat(per_hour, axis=1))
    return pd.DataFrame(kw.T, times[:: step // raw.step], hourly.columns, copy=False)


def mean_of_runs(values: np.ndarray, length: int) -> np.ndarray:
    """Average each `length` values along the last axis. NumPy is slow along so short an axis.

    >>> mean_of_runs(np.array([1.0, 2, 3, 5]), 2).tolist()
    [1.5, 4.0]
    """
    return reduce(np.add, (values[..., at::length] for at in range(length))) / length
