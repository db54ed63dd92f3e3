"""The monthly weeks of a sample of meters, and the seasons and halves that they make."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from geoload.cluster.methods import most_meters
from geoload.cluster.profiles import Profiles
from geoload.cluster.stability import meters_of

FAR = 2.0
"""A loner's nearest meter is this many times as far as nine in ten are from the middle."""

AREA_WEIGHT = 3
"""A type's months follow the area's as if that were so many more meters of the type."""

ODD, EVEN = slice(0, None, 2), slice(1, None, 2)


@dataclass(frozen=True, eq=False)
class Months:
    """`weeks` is (meters, months, hours), with NaN where a meter has no week.

    `meters` numbers them as `meters_of` does, and `calendar` has each month's number in the year.
    """

    weeks: np.ndarray
    meters: np.ndarray
    calendar: np.ndarray

    @classmethod
    def sample(cls, profiles: Profiles, seed: int) -> "Months":
        """Draw meters by their fingerprints, so that neither ids nor row order have an effect."""
        meter, ids = meters_of(profiles.index)
        month, calendar = months_of_rows(profiles.index)
        fingerprints = np.zeros(len(ids), np.uint64)
        np.add.at(fingerprints, meter, profiles.fingerprints)
        size = min(len(ids), most_meters(len(calendar)))
        chosen = np.sort(np.random.default_rng(seed).choice(len(ids), size, replace=False))
        drawn = np.argsort(fingerprints)[chosen]
        place = pd.Index(drawn).get_indexer(meter)
        rows = np.flatnonzero(place >= 0)
        weeks = np.full((size, len(calendar), profiles.length), np.nan)
        weeks[place[rows], month[rows]] = profiles.take(rows)
        return cls(weeks, drawn, calendar)

    @cached_property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.weeks[:, :, 0])

    @cached_property
    def usual(self) -> np.ndarray:
        """Each meter's mean week."""
        return np.nanmean(self.weeks, axis=1)

    def only(self, meters: np.ndarray, months: slice = slice(None)) -> "Months":
        return Months(self.weeks[meters, months], self.meters[meters], self.calendar[months])

    def by_season(self) -> np.ndarray:
        """Return (meters, seasons, hours). A season that a meter lacks moves as the area's does.

        Departures from the meter's year are magnified, so that a difference in one season weighs
        about as much as one that lasts all year.
        """
        seasons, quarters = [], self.calendar % 12 // 3
        for quarter in np.unique(quarters[self.known.any(axis=0)]):
            months = quarters == quarter
            counts = self.known[:, months].sum(axis=1)
            weeks = np.nansum(self.weeks[:, months], axis=1) / np.maximum(counts, 1)[:, None]
            swing = (weeks - self.usual)[counts > 0].mean(axis=0)
            seasons.append(np.where(counts[:, None] > 0, weeks, self.usual + swing))
        weeks = np.stack(seasons, axis=1)
        year = weeks.mean(axis=1, keepdims=True)
        return year + len(seasons) ** 0.5 * (weeks - year)

    def halves(self) -> tuple[np.ndarray, np.ndarray]:
        """Split the weeks into two that share no reading, each (meters, seasons, hours).

        They are alternate months, or alternate days where most meters have only one month.
        """
        if (both := self._in_both_halves).mean() > 0.5:
            return self.only(both, ODD).by_season(), self.only(both, EVEN).by_season()
        days = self.usual.reshape(len(both), 1, 7, 24)
        return days[:, :, ODD].reshape(len(both), 1, -1), days[:, :, EVEN].reshape(len(both), 1, -1)

    @property
    def halved(self) -> np.ndarray:
        """Mark the meters that `halves` holds."""
        return self._in_both_halves | (self._in_both_halves.mean() <= 0.5)

    @cached_property
    def _in_both_halves(self) -> np.ndarray:
        return np.all([self.known[:, half].any(axis=1) for half in (ODD, EVEN)], axis=0)

    def without_loners(self, keep: int) -> "Months":
        """Leave out meters that are like no other, unless fewer than `keep` different ones remain.

        k-means would spend a type on each, and most are faults, such as a stuck meter's one spike.
        """
        from_middle = np.linalg.norm(self.usual - np.median(self.usual, axis=0), axis=1)
        limit = FAR * np.quantile(from_middle, 0.9, method="higher")
        far = np.flatnonzero(from_middle > limit)
        company = (cdist(self.usual[far], self.usual) <= limit).sum(axis=1) - 1
        kept = np.delete(np.arange(len(self.meters)), far[company == 0])
        return self.only(kept) if len(np.unique(self.usual[kept], axis=0)) >= keep else self

    def type_weeks(self, labels: np.ndarray, k: int) -> np.ndarray:
        """Return each type's week in each month, as (months, k, hours), from each meter's type.

        Months are measured from each meter's own mean, so meters that come and go shift nothing.
        """
        members = np.eye(k)[labels].T
        swings = np.nan_to_num(self.weeks - self.usual[:, None], copy=False)
        sums, counts = (
            np.einsum("kn,nmt->mkt", members, swings),
            (members @ self.known).T[..., None],
        )
        area = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        usual = members @ self.usual / members.sum(axis=1, keepdims=True)
        return usual + (sums + AREA_WEIGHT * area) / (counts + AREA_WEIGHT)


def months_of_rows(index: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Number each row's month in order, and return each one's number in the year (0 if none)."""
    if index.nlevels == 1 or index.names[-1] != "month":
        return np.zeros(len(index), np.int16), np.zeros(1, int)
    used = index.levels[-1][np.unique(index.codes[-1])].sort_values()
    month = used.get_indexer(index.levels[-1]).astype(np.int16)[index.codes[-1]]
    # Months that went through a CSV file are text.
    dates = pd.to_datetime(used.astype(str), format="ISO8601", errors="coerce")
    return month, np.asarray(dates.month.fillna(0), int)
