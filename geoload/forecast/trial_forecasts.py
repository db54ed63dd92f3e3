"""Quick forecasts of the last days, which show how far the errors of meters cancel in their sum.

They are linear in the load, so the error of a sum is the sum of the errors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numba import njit

from geoload.forecast.arrays import plain
from geoload.forecast.history import RECENT_DAYS
from geoload.forecast.outlook import Outlook

LEADS = (1, 3, 7, 14)
"""The days ahead that are tried. Those between are interpolated."""

LANES = 256
"""Meters that are worked on side by side. Their loads stay in the processor's cache."""

LEAST_DAYS = 3
FADING = 0.88
"""How much a day counts in a trial, beside the day after it."""

RIDGE = (1e-6, 1e-2, 0.03, 0.1, 0.1)
"""For the level, days off, and the three terms of the temperature, in days of evidence."""


@dataclass(frozen=True, eq=False)
class TrialForecasts:
    """For each of the `leads`, `misses` (trials, days, 24) turns an hour's loads into errors."""

    leads: tuple[int, ...]
    misses: tuple[np.ndarray, ...]
    days_ahead: np.ndarray

    @classmethod
    def of(cls, outlook: Outlook, days: int) -> Self:
        """Regress each hour on days off, and on the temperature as far ahead as it is known."""
        history, per_day = outlook.history, 24 * outlook.horizon.per_hour
        ahead = np.arange(outlook.horizon.intervals) // per_day + 1
        needed = LEADS[: np.searchsorted(LEADS, ahead[-1]) + 1]
        leads = tuple(lead for lead in needed if lead + LEAST_DAYS <= days)
        off = history.weekends(days)[:days]
        terms = np.stack([np.ones(off.shape), off, *_weather_terms(outlook, days)], axis=2)
        known = history.weather_known(outlook.times)
        misses = []
        for lead in leads:
            with_weather = known[ahead == min(lead, ahead[-1])].mean() > 0.5
            misses.append(_misses(terms[..., : None if with_weather else 2].swapaxes(0, 1), lead))
        return cls(leads, tuple(misses), ahead)

    def errors(self, kw: np.ndarray) -> np.ndarray:
        """Return the mean absolute error of (n, days, slots) at each lead: (n, leads)."""
        misses = [one.repeat(kw.shape[2] // 24, axis=2) for one in self.misses]
        errors = np.empty((len(kw), len(misses)), np.float32)
        for some in (slice(at, at + LANES) for at in range(0, len(kw), LANES)):
            # The level cancels, and would only add rounding.
            centred = plain((kw[some] - kw[some].mean(axis=1, keepdims=True)).T)
            for lead, one in enumerate(misses):
                errors[some, lead] = _mean_errors(one, centred)
        return errors

    def by_interval(self, by_lead: np.ndarray) -> np.ndarray:
        """Spread (n, leads) over the forecast's intervals; 1 where nothing could be tried."""
        if not self.leads:
            return np.ones((len(by_lead), len(self.days_ahead)))
        each = np.eye(len(self.leads))
        return by_lead @ [np.interp(self.days_ahead, self.leads, one) for one in each]


def _weather_terms(outlook: Outlook, days: int) -> list[np.ndarray]:
    """Return how unusual the temperature was, and that of the last hours, and its warm side."""
    if outlook.history.weather is None:
        return []
    now = pd.Series(outlook.history.weather_by_day(days)[0, :days].ravel())
    tables = (
        pd.DataFrame(one.to_numpy().reshape(days, 24)) for one in (now, now.ewm(halflife=8).mean())
    )
    unusual, felt = (((one - one.mean()) / one.std()).fillna(0).to_numpy() for one in tables)
    return [unusual, felt - unusual, felt.clip(0)]


def _misses(terms: np.ndarray, lead: int) -> np.ndarray:
    """Take (24, days, terms), and forecast each recent day from `lead` days before."""
    days, width = terms.shape[1:]
    targets = np.arange(max(days - RECENT_DAYS, lead + LEAST_DAYS - 1), days)
    age = targets[:, None] - lead - np.arange(days)
    weighted = terms[:, None] * np.where(age >= 0, FADING**age, 0)[..., None]
    gram = weighted.swapaxes(2, 3) @ terms[:, None] + np.diag(RIDGE[:width])
    guesses = weighted @ np.linalg.solve(gram, terms[:, targets, :, None])
    return plain((np.eye(days)[targets] - guesses[..., 0]).transpose(1, 2, 0))


@njit(cache=True, nogil=True)
def _mean_errors(misses: np.ndarray, kw: np.ndarray) -> np.ndarray:
    """Take (slots, days, n). A product of matrices would round by how many meters come together."""
    (trials, days, slots), meters = misses.shape, kw.shape[2]
    errors, sizes = np.empty(meters, np.float32), np.zeros(meters, np.float32)
    for slot in range(slots):
        for trial in range(trials):
            errors[:] = 0
            for day in range(days):
                weight, loads = misses[trial, day, slot], kw[slot, day]
                if weight != 0:
                    for n in range(meters):
                        errors[n] += weight * loads[n]
            for n in range(meters):
                sizes[n] += abs(errors[n])
    return sizes / (trials * slots)
