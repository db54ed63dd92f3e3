"""What a meter drew on a lost day: its usual load, moved as the meters that move with it were.

Each meter is fitted by itself, so the result is the same however meters are cut into blocks.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np
import pandas as pd

from geoload.core.readings import WEEK_HOURS
from geoload.prepare.mean_week import habit
from geoload.prepare.panel import REACH_HOURS, Panel, Window, news_of, or_zero, usual

Estimates = Mapping[bytes, bytes]
"""The float32 kW of lost hours, by a digest of all that they were estimated from."""

LEAST_HOURS = 72
"""Hours within reach that a meter needs for that."""

PARTNERS = 8
"""The most alike meters, which each get a weight of their own."""

CROWDS = (8, 32, None)
"""The mean of so many of the most alike gets one too: the weather shows in a crowd of homes."""

CROWD_TRUST = 3
"""How many times larger than one meter's a crowd's weight is expected to be."""

DOUBT_HOURS = 100
"""Hours at which a weight is half believed, in a fit that explains half of the variance."""


@dataclass(frozen=True, eq=False)
class LostDays:
    """Estimates the gaps of some meters, but none that an `earlier` cleaning has.

    Each estimate that it gives is among those `used`.
    """

    panel: Panel
    meter_ids: pd.Index
    earlier: Estimates = field(default_factory=dict)
    used: dict[bytes, bytes] = field(default_factory=dict)

    def __call__(self, kw: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Estimate cells of a (meter, interval) array, given row by row. Each gets its hour's kW.

        That is NaN where no other meter was read, or where the meter has too few readings nearby.
        """
        meters, firsts = np.unique(rows, return_index=True)
        lost_hours = np.split(self.panel.hour_of_interval[columns], firsts[1:])
        places = self.panel.meter_ids.get_indexer(self.meter_ids[meters])
        each = zip(self.panel.hourly(kw[meters]), lost_hours, places, strict=True)
        return np.concatenate([self._of_meter(*meter) for meter in each])

    def _of_meter(self, hourly: np.ndarray, lost: np.ndarray, place: int) -> np.ndarray:
        """Estimate a meter's `lost` hours. `place` is its own row of the panel, or -1."""
        found = np.empty_like(hourly)
        for hours in _by_week(np.unique(lost)):
            window = self.panel.around(hours[0])
            given = hourly[window.hours], hours - window.hours.start, window.rows != place
            key = sha256(b"".join([window.digest, *map(np.ndarray.tobytes, given)])).digest()
            self.used[key] = self.earlier.get(key) or _estimate(window, *given).tobytes()
            found[hours] = np.frombuffer(self.used[key], np.float32)
        return np.maximum(found[lost], -np.inf if (hourly < 0).any() else 0)


def _estimate(
    window: Window, hourly: np.ndarray, hours: np.ndarray, is_other: np.ndarray
) -> np.ndarray:
    """Estimate some `hours` of a window from a meter's own load in it, and that of the others."""
    loads, news, read = window.moves
    hourly, found = hourly.astype(float), np.full(len(hours), np.nan, np.float32)
    near = slice(max(hours[0] - REACH_HOURS, 0), hours[-1] + REACH_HOURS)
    own, week_hour = hourly[near], window.week_hour[near]
    own_news = news_of(hourly - usual(hourly, window.week_hour))[near]
    present = read[:, hours] & is_other[:, None]
    if not present.any() or (~np.isnan(own_news)).sum() < LEAST_HOURS:
        return found
    attended, attendance = present.any(axis=0), present.sum(axis=1)
    others = np.flatnonzero(attendance >= 0.9 * attendance.max())
    fit = (_weights(own_news, news[:, near], others) @ loads[:, near]).astype(float)
    # Taken of the difference, the usual load rests on the same days for the meter and others.
    fit += usual(own - fit, week_hour)
    fit += _own_habits(own - fit, week_hour)
    at = hours[attended] - near.start
    found[attended] = np.clip(fit[at] + _from_edges(own - fit, at), *_plausible(own, at))
    return found


def _by_week(hours: np.ndarray) -> Iterator[np.ndarray]:
    """Part rising hours into runs of up to a week, so that many gaps cost few fits."""
    while len(hours):
        week, hours = np.split(hours, [hours.searchsorted(hours[0] + WEEK_HOURS)])
        yield week


def _weights(own: np.ndarray, news: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Regress a meter's news on the most alike of the rows `others`. Return a weight per row."""
    known = ~np.isnan(own)
    likeness = news @ or_zero(own).astype(news.dtype) / np.sqrt(np.vecdot(news, news) + 1e-9)
    alike = others[np.argsort(-likeness[others], kind="stable")]
    partners = alike[:PARTNERS]
    shares = np.zeros((len(CROWDS) + len(partners), len(news)), news.dtype)
    for row, size in zip(shares, CROWDS, strict=False):
        row[alike[:size]] = CROWD_TRUST / len(alike[:size])
    shares[len(CROWDS) + np.arange(len(partners)), partners] = 1
    terms = np.vstack([shares[: len(CROWDS)] @ news, news[partners]], dtype=float)
    return _ridge(terms[:, known], own[known]).astype(news.dtype) @ shares


def _own_habits(rest: np.ndarray, week_hour: np.ndarray) -> np.ndarray:
    """Explain what the others leave by the same hour of the nearest days, and of the weekday."""
    terms = or_zero(np.array([habit(rest, week_hour % 24, 0.55), habit(rest, week_hour, 0.7)]))
    known = ~np.isnan(rest)
    return _ridge(terms[:, known], rest[known]) @ terms


def _from_edges(rest: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """Carry what is unexplained at a gap's edges into it, for as long as that usually lasts."""
    known, rest = np.flatnonzero(~np.isnan(rest)), or_zero(rest)
    after_1h, after_6h = (rest[lag:] @ rest[:-lag] / (rest @ rest + 1e-30) for lag in (1, 6))
    if after_1h <= 0:
        return np.zeros(len(hours))
    fading = min(max(after_6h / after_1h, 0.002), 1) ** (1 / 5)
    beside = known[np.clip(np.add.outer([-1, 0], known.searchsorted(hours)), 0, len(known) - 1)]
    further = np.maximum(np.abs(beside - hours).min(axis=0) - 1, 0)
    return np.interp(hours, known, rest[known]) * after_1h * fading**further


def _plausible(own: np.ndarray, hours: np.ndarray) -> tuple[float, float]:
    """Return the range of the weeks beside a gap, widened by half: an empty home stays empty."""
    beside = own[max(hours[0] - WEEK_HOURS, 0) : hours[-1] + WEEK_HOURS + 1]
    low, high = np.fmin.reduce(beside), np.fmax.reduce(beside)
    return low - (high - low) / 2, high + (high - low) / 2


def _ridge(terms: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Weigh the rows of `terms`, and doubt the weights as far as they leave `target` open."""
    gram, moments, total = terms @ terms.T, terms @ target, target @ target
    if not total or not gram.any():
        return np.zeros(len(terms))
    doubt = DOUBT_HOURS * np.trace(gram) / terms.size * np.eye(len(terms))
    weights = np.linalg.solve(gram + doubt, moments)
    left = np.mean((target - weights @ terms) ** 2) * len(target) / total
    return np.linalg.solve(gram + doubt * (left + 1e-6) / (1.02 - left), moments)
