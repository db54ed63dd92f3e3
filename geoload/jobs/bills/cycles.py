"""Reading cycles, which follow the calendar only roughly. Rows have `meter`, `at` and `kwh`."""

import numpy as np
import pandas as pd

MONTH_DAYS = 30.44
SKIPPED_FROM = 1.6
"""A gap of more than this many cycles has lost a reading or a bill."""
LEAP_TIMES_USUAL = 20
"""A register that rises this many times faster than usual is taken for another meter's."""

DAY = np.timedelta64(1, "D")


def month_of(times: pd.Series) -> pd.Series:
    """Return 12 * year + month - 1."""
    return times.dt.year * 12 + times.dt.month - 1


def first_day(month: pd.Series) -> np.ndarray:
    """Undo `month_of`."""
    return (month.to_numpy(int) - 1970 * 12).astype("datetime64[M]").astype("datetime64[us]")


def gaps_in_days(rows: pd.DataFrame, date: str) -> pd.Series:
    """Return the days from the meter's row before. The rows must be in order."""
    return (rows[date].diff() / DAY).abs().where(rows["meter"] == rows["meter"].shift())


def usual_cycles(meter: pd.Series, gaps: pd.Series) -> pd.Series:
    """Return for each row the days of its meter's cycle.

    Skipped bills lengthen gaps, so the cycle is among the shortest. It must recur, and the other
    gaps must be multiples of it. A meter that shows no such cycle gets that of most meters.
    """
    short = meter.map(gaps.groupby(meter).quantile(0.25, interpolation="lower"))
    single = gaps.where(gaps.between(short * 0.75, short * 1.35)).groupby(meter)
    own, seen = single.transform("median"), single.transform("count")
    multiples = gaps / own
    fits = ((multiples - multiples.round().clip(lower=1)).abs() <= 0.3).where(gaps.notna())
    regular = fits.astype(float).groupby(meter).transform("mean") >= 0.75
    months = (own / MONTH_DAYS).round()
    common = months.map(months[~meter.duplicated()].value_counts(normalize=True)) >= 0.1
    own = own.where(regular & ((seen > 1) | (common & months.between(1, 3))))
    known = own[~meter.duplicated()].dropna()
    return own.fillna(known.quantile(0.5, "lower") if len(known) else MONTH_DAYS)


def by_month(periods: pd.DataFrame) -> pd.DataFrame:
    """Share the `kwh` of each period from `start` to `end` among its months, by their `days`.

    `shared` marks one part of each period that has several.
    """
    first = month_of(periods["start"]).to_numpy(int)
    months = month_of(periods["end"] - np.timedelta64(1, "us")).to_numpy(int) - first + 1
    row = np.repeat(np.arange(len(periods)), months)
    later = np.arange(len(row)) - (np.cumsum(months) - months)[row]
    meter, kwh, start, end = (periods[c].to_numpy()[row] for c in ("meter", "kwh", "start", "end"))
    month = pd.Series(first[row] + later)
    within = np.minimum(end, first_day(month + 1)) - np.maximum(start, first_day(month))
    parts = {"meter": meter, "month": month, "kwh": kwh * (within / (end - start))}
    return pd.DataFrame(parts).assign(days=within / DAY, shared=later == 1)


def mostly_falling(totals: pd.DataFrame) -> bool:
    """Say whether the values fall too often to be those of registers."""
    rise = totals.sort_values("at").groupby("meter")["kwh"].diff()
    return bool((rise < 0).sum() > max(2, (rise > 0).sum() / 3))


def register_rises(totals: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return each sound rise of a register as a period, and how many steps were left out."""
    totals = totals.drop_duplicates().drop_duplicates(["meter", "at"], keep=False)
    totals = totals.sort_values(["meter", "at"], ignore_index=True)
    meter, start = totals["meter"], totals["at"]
    end = start.groupby(meter).shift(-1)
    days, rise = (end - start) / DAY, totals["kwh"].groupby(meter).shift(-1) - totals["kwh"]
    rate = rise / days
    usual = rate.where(rate > 0).groupby(meter).transform("median")
    # The way up to a glitch, or back from one, is a rise that makes up for the fall beside it.
    beside = (rise.groupby(meter).shift(side) for side in (1, -1))
    undone = np.any([(other < 0) & (rise >= -other) for other in beside], axis=0)
    sound = (rise >= 0) & ~undone & ~(rate > LEAP_TIMES_USUAL * usual)
    sound &= days <= SKIPPED_FROM * usual_cycles(meter, days).clip(lower=MONTH_DAYS)
    rises = pd.DataFrame({"meter": meter, "start": start, "end": end, "kwh": rise})[sound]
    return rises, int((rise.notna() & ~sound).sum())
