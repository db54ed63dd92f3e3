"""What is known when a half-hour has just been read, and the twelve loads that follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from geoload.core.errors import InputError
from geoload.core.readings import clock

STEP = pd.Timedelta(minutes=30)
LAGS, AHEAD, PER_DAY = 25, 12, 48
HORIZONS = np.arange(1, AHEAD + 1) / 2
USUAL_DAYS = 14
VALIDATION_FROM, TEST_FROM = 0.6, 0.75
LEAST_ROWS = {"training": 4 * PER_DAY, "validation": PER_DAY, "test": PER_DAY}


@dataclass(frozen=True, eq=False)
class Cases:
    """A row per moment of forecasting, indexed by the start of the first half-hour to come.

    `kw` has the twelve measured loads that follow, NaN where there is none.
    """

    features: pd.DataFrame
    kw: np.ndarray

    def __len__(self) -> int:
        return len(self.kw)

    def rows(self, which: np.ndarray | slice) -> "Cases":
        return Cases(self.features.iloc[which], self.kw[which])

    def columns(self, names: list[str]) -> "Cases":
        return Cases(self.features[names], self.kw)

    def sample(self, most: int, seed: int) -> "Cases":
        """Draw at most this many rows, in random order."""
        return self.rows(np.random.default_rng(seed).permutation(len(self))[:most])

    def persistence(self) -> np.ndarray:
        return np.repeat(self.features[["lag_1"]].to_numpy(), AHEAD, axis=1)


def with_future(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Add the twelve half-hours to come."""
    return pd.date_range(times[0], periods=len(times) + AHEAD, freq=STEP, unit=times.unit)


def make_cases(
    measured: pd.Series, filled: np.ndarray, marks: pd.DataFrame, usual: bool = True
) -> Cases:
    """Make a case after every measured half-hour whose lags are known.

    So each gap among the lags has closed, and filling it from both sides uses nothing unknown.
    `marks` has calendar features, such as days off, for the times of `with_future`.
    """
    times = pd.DatetimeIndex(marks.index)
    kw = np.concatenate([measured.to_numpy(float), np.full(AHEAD, np.nan)])
    lags = sliding_window_view(filled, LAGS)[:, ::-1]
    usable = ~np.isnan(lags).any(axis=1) & measured.notna().to_numpy()[LAGS - 1 :]
    if not usable[-1]:
        raise InputError(
            f"The 12.5 hours up to the last reading, {measured.index[-1]:%Y-%m-%d %H:%M}, have a "
            "gap that is too long to fill. Add the missing readings, or end the file before it."
        )
    lags, at = lags[usable], LAGS + np.flatnonzero(usable)
    hour = np.asarray(times.hour + times.minute / 60)[at]
    columns = {f"lag_{back + 1}": lags[:, back] for back in range(LAGS)}
    columns |= {"day": times.day_of_week[at], "hour": hour}
    columns |= {name: marks[name].to_numpy()[at] for name in marks}
    columns |= statistics(lags[:, :24])
    if usual:
        columns |= {"hour_sin": np.sin(hour * np.pi / 12), "hour_cos": np.cos(hour * np.pi / 12)}
        level = usual_load(kw, times, "median")
        for ahead in range(AHEAD):
            known = level[at + ahead]
            columns[f"usual_{ahead + 1}"] = np.where(np.isnan(known), columns["median"], known)
    return Cases(pd.DataFrame(columns, times[at], dtype=float), sliding_window_view(kw, AHEAD)[at])


def statistics(recent: np.ndarray) -> dict[str, np.ndarray]:
    """Return the paper's ten statistics of each row. A flat row has no skewness or kurtosis."""
    mean, deviation = recent.mean(axis=1), recent.std(axis=1)
    varies = np.ptp(recent, axis=1) > 0
    standard = (recent - mean[:, None]) / np.where(varies, deviation, np.inf)[:, None]
    return {
        "maximum": recent.max(axis=1),
        "minimum": recent.min(axis=1),
        "mean": mean,
        "median": np.median(recent, axis=1),
        "quantile_15": np.quantile(recent, 0.15, axis=1),
        "range": np.ptp(recent, axis=1),
        "variance": deviation**2,
        "deviation": deviation,
        "skewness": (standard**3).mean(axis=1),
        "kurtosis": (standard**4).mean(axis=1) - 3 * varies,
    }


def usual_load(kw: np.ndarray, times: pd.DatetimeIndex, average: str) -> np.ndarray:
    """Return the "mean" or "median" load at the same time of the clock on the days before."""
    wall = clock(times)
    day = np.asarray((wall.normalize() - wall[0].normalize()).days)
    slot = np.asarray(2 * wall.hour + wall.minute // 30)
    table = np.full((day.max() + 1, PER_DAY), np.nan)
    table[day, slot] = kw
    return pd.DataFrame(table).rolling(USUAL_DAYS, 1).agg(average).shift().to_numpy()[day, slot]


def split(cases: Cases) -> tuple[Cases, Cases, Cases]:
    """Part the cases in time for training, validation and test. No load is a target in two."""
    first, second = (int(share * len(cases)) for share in (VALIDATION_FROM, TEST_FROM))
    spans = (0, first - AHEAD), (first, second - AHEAD), (second, len(cases))
    training, validation, test = (cases.rows(slice(a, max(a, b))) for a, b in spans)
    for (name, least), part in zip(LEAST_ROWS.items(), (training, validation, test), strict=True):
        if (found := (~np.isnan(part.kw)).sum(axis=0).min()) < least:
            raise InputError(
                f"The readings have too many gaps: {found} half-hours are left for {name}, "
                f"which needs {least}. Give a longer or fuller history."
            )
    if np.nanmin(training.kw) == np.nanmax(training.kw):
        raise InputError(
            f"The load is {np.nanmax(training.kw):g} kW all through the first "
            f"{VALIDATION_FROM:.0%} of the readings, so there is nothing to learn. "
            "Choose another meter, or leave that time out."
        )
    return training, validation, test
