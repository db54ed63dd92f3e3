"""The energy that meters did not get between two times."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import ndimage, stats

from geoload.core.errors import InputError, count
from geoload.core.excluded import exclude
from geoload.core.findings import Finding
from geoload.core.readings import DAY, HOUR, Readings
from geoload.jobs.outage.like_days import LEAST_DAYS, DaysOff, LikeDays
from geoload.jobs.outage.silences import overrun, unconfirmed, without_other_blackouts
from geoload.prepare.outliers import find_outliers

LONGEST, FURTHEST = 31 * DAY, 366 * DAY
BEFORE, AFTER = 42 * DAY, 14 * DAY
"""The readings that are used, on either side of the outage."""

EARLY, REBOUND = HOUR, DAY
"""Logged starts are often late, and boilers and fridges catch up afterwards: neither is usual."""

TRICKLE = 0.1
"""A meter that drew under this share of its usual energy was cut off, though it never read zero."""

LEAST_REHEARSALS = 3
UNREHEARSED_ERROR = 0.3
"""The relative error that is assumed with fewer rehearsals."""

SEASON_ERROR, SEASON_DAYS = 0.45, 120
"""That which is assumed a season ahead, where the history is too short to show its seasons."""


@dataclass(frozen=True, eq=False)
class Outage:
    """The energy not supplied from `start` to `end`.

    Attributes
    ----------
    energy_not_supplied_kwh, p10_kwh, p90_kwh
        The total, and an interval that should hold the truth eight times in ten.
    meters
        By meter id: the same as `lost_kwh`, `p10_kwh` and `p90_kwh`; `usual_kwh`, what it would
        have drawn; `got_kwh`, what it read in the intervals that lie wholly in the window; and
        `unconf_kwh`, what it would have lost where its silence confirms nothing.
    load
        The summed `usual_kw` and `read_kw` in each interval of the window.
    lead_days
        How far after the readings the window lies; 0 for a past outage.
    assumed_error
        The relative error that stands in for what rehearsals could not show; 0 if they could.
    day_factor, controls
        The correction for how that very day went, and the number of meters outside that show it.
    rehearsals
        The number of other days on which the estimate was tried, to find its interval.
    excluded
        The area's meters that could not be estimated, and why.
    """

    start: pd.Timestamp
    end: pd.Timestamp
    energy_not_supplied_kwh: float
    p10_kwh: float
    p90_kwh: float
    meters: pd.DataFrame
    load: pd.DataFrame
    lead_days: int
    assumed_error: float
    day_factor: float
    controls: int
    rehearsals: int
    excluded: pd.DataFrame

    @property
    def planned(self) -> bool:
        """Whether the window lies after the readings."""
        return self.lead_days > 0


def estimate(
    inside: Readings,
    outside: Readings,
    window: tuple[pd.Timestamp, pd.Timestamp],
    days_off: DaysOff,
) -> Outage:
    """Estimate the loss of the meters `inside`. Those `outside` show how the day went.

    Both are raw, since cleaning would fill a blackout.
    """
    start, end = window
    lead = start - inside.end
    before = BEFORE + 2 * FURTHEST if lead > LEAST_DAYS * DAY else BEFORE
    span = min(start, inside.end) - before - (end - start), end + AFTER
    inside, outside = inside.between(*span), outside.between(*span)
    inside = without_other_blackouts(inside, start, end)
    like = LikeDays(inside.times, inside.step, start, end, days_off)
    today, other_days, controls = _controls(outside, like)

    rehearse = partial(_rehearse, like=like)
    usual, real = np.concatenate(list(inside.map(rehearse, "Trying other days")), axis=1)
    tried = _mostly_known(usual)
    usual, real, other_days = usual[:, tried], real[:, tried], other_days[tried]
    follows = _follows(other_days, _surplus(usual, real))
    errors = real - usual * (1 + follows * other_days)
    factor = max(1 + follows * today, 0)

    lose = partial(_losses, like=like, factor=factor)
    tables, loads = zip(*inside.map(lose, "Estimating the loss"), strict=True)
    meters = pd.concat(tables)
    known = meters["usual_kwh"].notna().to_numpy()
    if not known.any():
        raise InputError(
            f"None of the area's {count(len(meters), 'meter')} has readings at these times of "
            "day in the weeks before the outage, or after it. Add the weeks before."
        )
    excluded = exclude(
        "outage",
        meters.index[~known],
        Finding("no_like_days", "no recent readings at these times of day"),
    )
    meters, errors = meters[known], errors[known]
    assumed = _assumed_error(like, int(tried.sum()))
    low, high = _interval(meters, errors, assumed)
    # Meters err together, so the total has its own interval, from its own errors.
    total = meters.sum().to_frame().T
    total_low, total_high = _interval(total, np.nansum(errors, axis=0, keepdims=True), assumed)
    return Outage(
        start,
        end,
        energy_not_supplied_kwh=float(meters["lost_kwh"].sum()),
        p10_kwh=float(total_low[0]),
        p90_kwh=float(total_high[0]),
        meters=meters.assign(p10_kwh=low, p90_kwh=high),
        load=pd.DataFrame(np.sum(loads, axis=0).T, like.intervals, ["usual_kw", "read_kw"]),
        lead_days=like.lead_days,
        assumed_error=assumed,
        day_factor=factor,
        controls=controls,
        rehearsals=int(tried.sum()),
        excluded=excluded,
    )


def check_window(readings: Readings, start: pd.Timestamp, end: pd.Timestamp) -> None:
    """Refuse times that the readings can say nothing about."""
    if end <= start:
        raise InputError(
            f"--end ({end:%Y-%m-%d %H:%M}) is not after --start ({start:%Y-%m-%d %H:%M}). "
            "Check both dates."
        )
    if end - start > LONGEST:
        raise InputError(f"--start and --end are over {LONGEST.days} days apart. Check the dates.")
    if not readings.times[0] <= start <= readings.end + FURTHEST:
        raise InputError(
            f"--start is {start:%Y-%m-%d %H:%M}, but the readings run from "
            f"{readings.times[0]:%Y-%m-%d %H:%M} to {readings.end:%Y-%m-%d %H:%M}. Give a time "
            "among them, or up to a year after."
        )


def _values(block: pd.DataFrame, like: LikeDays) -> np.ndarray:
    kw = np.array(block.to_numpy().T, order="C")
    kw[find_outliers(kw, HOUR // like.step)] = np.nan
    return kw


def _undisturbed(block: pd.DataFrame, like: LikeDays) -> np.ndarray:
    """Lay out by day the readings that the outage cannot have touched."""
    kw, times = _values(block, like), like.times
    # The supply may have been off for longer than the window. A home that is always off stays.
    dark = overrun(kw == 0, like) & (np.abs(kw) > 0).any(axis=1, keepdims=True)
    near = (times + like.step > like.start - EARLY) & (times < like.end + REBOUND)
    return like.by_day(np.where(dark | near, np.nan, kw))


def _rehearse(block: pd.DataFrame, like: LikeDays) -> np.ndarray:
    return like.rehearse(_undisturbed(block, like))


def _controls(outside: Readings, like: LikeDays) -> tuple[float, np.ndarray, int]:
    """Return the meters' surplus over the usual in the window and in each rehearsal; count them."""

    def energies(block: pd.DataFrame) -> np.ndarray:
        days, read = _undisturbed(block, like), like.read(_values(block, like))
        today = like.compare(like.usual(days), read)
        # The blackout may have reached beyond the area as it was drawn.
        lit = ~(read == 0).any(axis=1) & (np.abs(today[1]) > TRICKLE * np.abs(today[0]))
        return np.dstack([today[:, lit], like.rehearse(days[lit])])

    if like.planned or not outside.parts:
        return 0.0, np.zeros(len(like.shifts)), 0
    usual, real = np.concatenate(list(outside.map(energies, "Reading the day outside")), axis=1)
    surplus = _surplus(usual, real)
    return float(surplus[0]), surplus[1:], len(usual)


def _mostly_known(kwh: np.ndarray) -> np.ndarray:
    meters = (~np.isnan(kwh)).sum(axis=0)
    return meters > meters.max(initial=0) / 2


def _surplus(usual: np.ndarray, real: np.ndarray) -> np.ndarray:
    size = np.nansum(np.abs(usual), axis=0, dtype=float)
    return np.nansum(real - usual, axis=0, dtype=float) / np.where(size > 0, size, np.inf)


def _follows(outside: np.ndarray, inside: np.ndarray) -> float:
    """Return how far the area followed the meters outside on other days: 0 is not at all."""
    prior = 0.03**2  # As if on one more day both had been 3% up.
    return float(np.clip((outside @ inside + prior) / (outside @ outside + prior), 0, 1.25))


def _losses(block: pd.DataFrame, like: LikeDays, factor: float) -> tuple[pd.DataFrame, np.ndarray]:
    usual = factor * like.usual(_undisturbed(block, like)).astype(float)
    values = _values(block, like)
    read, doubted = like.read(values), unconfirmed(values, like)[:, None]
    # An interval that the window only cuts into also holds energy from outside it.
    whole = np.isclose(like.hours, like.step / HOUR)
    got = np.where(whole, np.nan_to_num(read), 0)
    dark = got == 0
    if whole.any():
        dark = dark[:, np.clip(np.arange(len(whole)), *np.flatnonzero(whole)[[0, -1]])]
    # Supply comes back in the middle of an interval: beside a dark one, the shortfall counts.
    dim = ndimage.maximum_filter1d(dark, 3, axis=1)
    dim |= (np.abs(got) @ like.hours < TRICKLE * np.abs(usual) @ like.hours)[:, None]
    lost = np.where(dark, usual, dim * np.clip(usual - got, 0, np.maximum(usual, 0)))
    kw = {
        "lost_kwh": lost * ~doubted,
        "usual_kwh": usual,
        "got_kwh": got,
        "unconf_kwh": lost * doubted,
    }
    table = pd.DataFrame({name: part @ like.hours for name, part in kw.items()}, block.columns)
    known = table["usual_kwh"].notna().to_numpy()
    return table, np.array([usual[known].sum(axis=0), np.nansum(read[known], axis=0)])


def _assumed_error(like: LikeDays, rehearsals: int) -> float:
    """Return the least relative error to allow for, where rehearsals cannot show it."""
    seasons = 0.0
    # Rehearsals over less than a year see one turn of the seasons, and the next may be steeper.
    if (
        like.lead_days > LEAST_DAYS
        and like.times[-1] - like.times[0] < FURTHEST + like.lead_days * DAY
    ):
        seasons = SEASON_ERROR * float(np.sin(np.pi / 2 * min(like.lead_days / SEASON_DAYS, 1)))
    return max(seasons, UNREHEARSED_ERROR * (rehearsals < LEAST_REHEARSALS))


def _interval(
    energy: pd.DataFrame, errors: np.ndarray, assumed: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's p10 and p90, from its errors in kWh in the rehearsals."""
    lost, usual = energy[["lost_kwh", "usual_kwh"]].to_numpy().T
    tries = (~np.isnan(errors)).sum(axis=1)
    freedom = np.maximum(tries - 1, 1)
    spread = stats.t.ppf(0.9, freedom) * np.sqrt(np.nansum(errors**2, axis=1) / freedom)
    spread = np.where(tries >= LEAST_REHEARSALS, spread, UNREHEARSED_ERROR * np.abs(usual))
    spread = np.maximum(spread, assumed * np.abs(usual))
    # Energy that was supplied is known, so a part of the window is less uncertain than all of it.
    part = np.divide(lost, usual, out=np.ones(len(lost)), where=usual != 0)
    reach = spread * np.sqrt(np.clip(part, 0, 1))
    return np.maximum(lost - reach, np.where(lost < 0, -np.inf, 0)), lost + reach
