"""The homes' load without gaps, parted in time into a training and a test part."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.readings import HOUR, clock
from geoload.jobs.ensemble.resolutions import period_means

FEWEST_HOMES, MOST_HOMES, MOST_READINGS = 4, 3_000, 60_000_000
FEWEST_DAYS = 21
TRAINING_SHARE = 0.7
MOSTLY = 0.8
"""The share of the usual load that must be measured for an hour to be learnt from or scored."""

Estimator = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Community:
    """`kw` per home and period, of which the first `split` periods train.

    Later periods are as they were known then; `reviewed` has all as they are known now, to score
    against and to forecast from. `read` is the share of the usual load that was measured in each,
    and `filled` is each home's share of filled intervals.
    """

    kw: pd.DataFrame
    reviewed: pd.DataFrame
    split: int
    read: pd.DataFrame
    filled: pd.Series

    @property
    def training(self) -> pd.DataFrame:
        return self.kw.iloc[: self.split]

    @property
    def measured(self) -> np.ndarray:
        """Marks the mostly measured periods."""
        return self.read.to_numpy().ravel() >= MOSTLY

    def averaged(self, width: int, start: int = 0) -> "Community":
        """Join `width` periods into one. One that straddles the split trains, and never tests."""
        kw, reviewed, read = (
            period_means(table, width, start) for table in (self.kw, self.reviewed, self.read)
        )
        split = min(-((start - self.split) // width), len(kw))
        return replace(self, kw=kw, reviewed=reviewed, split=split, read=read)

    def describe_homes(self, labels: np.ndarray) -> pd.DataFrame:
        table = {"cluster": [f"C{k}" for k in labels], "mean_kw": self.reviewed.mean()}
        return pd.DataFrame(table).assign(filled_share=self.filled).reset_index()


def check_size(homes: int, intervals: int) -> None:
    if homes < FEWEST_HOMES:
        raise InputError(
            f"The readings hold {count(homes, 'home')} with values, and clustering needs "
            f"{FEWEST_HOMES} or more. For a single home, use `geoload consumer`."
        )
    if homes > MOST_HOMES or homes * intervals > MOST_READINGS:
        raise InputError(
            f"The readings hold {count(homes, 'home')} of {count(intervals, 'interval')}. The "
            f"limits are {MOST_HOMES:,} homes and {MOST_READINGS:,} readings. Give one "
            "community or a shorter time, or use `geoload forecast`."
        )


def whole_hours(kw: pd.DataFrame, step: pd.Timedelta) -> tuple[pd.DataFrame, int]:
    """Keep the whole hours since a quarter of the homes report, and count the training hours."""
    wall, per_hour = clock(pd.DatetimeIndex(kw.index)), HOUR // step
    begun = np.maximum.accumulate(kw.notna().mean(axis=1).to_numpy() >= 0.25)
    kw = kw[np.maximum.accumulate(begun & (wall == wall.floor("h")))]
    hours = len(kw) // per_hour
    if hours < 24 * FEWEST_DAYS:
        raise InputError(
            f"The homes share {count(hours // 24, 'day')} of readings, too short a history to "
            f"train and test on. Give {FEWEST_DAYS} days or more."
        )
    return kw.iloc[: hours * per_hour], int(TRAINING_SHARE * hours)


def complete(
    training: pd.DataFrame,
    test: pd.DataFrame,
    reviewed: pd.DataFrame,
    per_hour: int,
    estimate: Estimator | None,
) -> Community:
    """Fill the gaps. Nothing in `test` reaches `training`, or an earlier interval of `test`.

    `reviewed` is both parts, cleaned with hindsight. In it and in `training`, gaps of up to an hour
    are interpolated, and `estimate` fills the others. What remains takes the mean of the other
    homes at that time, scaled to the home's size unless `estimate` is None, as in the paper.
    """
    size = training.abs().mean()
    if not size.sum() > 0:
        raise InputError("All readings of the training part are zero or blank. Check the export.")
    size = size.fillna(size.mean())
    known = pd.concat([training, reviewed.iloc[len(training) :]]).notna()
    share = known.to_numpy() @ size.to_numpy() / size.sum()
    measured = share.reshape(-1, per_hour).mean(axis=1) >= MOSTLY
    split = len(training) // per_hour
    if measured[:split].sum() < 24 * 12 or measured[split:].sum() < 24 * 3:
        raise InputError(
            f"Only {count(measured[:split].sum(), 'hour')} of the training part and "
            f"{measured[split:].sum():,} of the test part have readings for {MOSTLY:.0%} of the "
            "load; 288 and 72 are needed. Give a time in which most homes report."
        )
    weights = size.to_numpy() if estimate else np.ones(len(size), np.float32)

    def filled(kw: pd.DataFrame) -> pd.DataFrame:
        kw = kw.apply(_bridged, longest=per_hour)
        kw = _from_others(estimate(kw) if estimate else kw, weights)
        return kw.interpolate(limit_direction="both")

    if not _mostly_zero(training, size).any():
        test = test.mask((test == 0) & _mostly_zero(test, size)[:, np.newaxis])
    training = filled(training)
    kw = _from_day_before(pd.concat([training, _from_others(test, weights)]), 24 * per_hour)
    read = pd.DataFrame({"share": share}, kw.index)
    return Community(kw, filled(reviewed), len(training), read, 1 - known.mean())


def _mostly_zero(kw: pd.DataFrame, size: pd.Series) -> np.ndarray:
    """Mark a blackout or padding by what shows in the interval itself."""
    return np.asarray((kw == 0).to_numpy() @ size.to_numpy() >= MOSTLY * size.sum())


def _from_day_before(kw: pd.DataFrame, per_day: int) -> pd.DataFrame:
    return kw.groupby(np.arange(len(kw)) % per_day).ffill()


def _bridged(kw: pd.Series, longest: int) -> pd.Series:
    known = kw.notna().to_numpy()
    if known.all():
        return kw
    gap = np.cumsum(known)
    short = np.bincount(gap, ~known)[gap] <= longest
    return kw.fillna(kw.interpolate(limit_area="inside").where(short))


def _from_others(kw: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    reporting = kw.notna().to_numpy() @ weights
    level = kw.sum(axis=1).to_numpy() / np.where(reporting > 0, reporting, np.nan)
    return kw.where(kw.notna(), np.outer(level, weights).astype(np.float32))
