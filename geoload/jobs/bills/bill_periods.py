"""The days that each bill covers: its stated period, or else the customer's usual cycle.

Rows have a `meter`, its `kwh`, and some of: the `start` and `end` as stated, the number of `days`
or `months`, the midnight `until` which a named month runs, and a bare date `at`.
"""

import numpy as np
import pandas as pd

from geoload.jobs.bills.bill_dates import LONGEST_BILL_DAYS
from geoload.jobs.bills.cycles import DAY, MONTH_DAYS, SKIPPED_FROM, gaps_in_days, usual_cycles

RUN = 3
"""So many bills in a row at a longer spacing may be a change of cycle."""


def covered(bills: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Give each bill the midnights of its `start` and `end`, and count those left out in conflict.

    A bill of zero is returned with the dates that it had.
    """
    dates = dict.fromkeys(["start", "end", "until", "at"], "datetime64[us]")
    bills = bills.reindex(columns=["meter", "kwh", "days", "months", *dates]).astype(dates)
    start, end = bills["start"], bills["until"].fillna(_stated_ends(bills)).fillna(_ends(bills))
    days = bills["days"].where(bills["days"].between(1, LONGEST_BILL_DAYS)) * DAY
    if (months := bills["months"].where(bills["months"].between(1, 12)) * MONTH_DAYS).any():
        start, end = start.fillna(_moved(end, -months)), end.fillna(_moved(start, months))
    bills = bills[["meter", "kwh"]].assign(
        start=start.fillna(end - days), end=end.fillna(start + days)
    )
    bills = bills.drop_duplicates()
    # A zero stands for no bill, as in the months between two quarterly ones.
    zeros, bills = bills[bills["kwh"] == 0], bills[bills["kwh"] != 0]
    given = len(bills)
    bills = bills.drop_duplicates(["meter", "start", "end"], keep=False)
    stated = bills[bills["start"] < bills["end"]]
    periods = pd.concat(
        [stated, _by_cycle(bills, "end", "start"), _by_cycle(bills, "start", "end")]
    )
    return pd.concat([periods, zeros], ignore_index=True), given - len(periods)


def _stated_ends(bills: pd.DataFrame) -> pd.Series:
    """Settle, for all rows alike, whether a period includes its last date."""
    stated = bills.dropna(subset=["start", "end"]).sort_values(["meter", "start"])
    to_next = (stated.groupby("meter")["start"].shift(-1) - stated["end"]) / DAY
    votes = (to_next == 1).sum() - (to_next == 0).sum() or _month_end_lead(bills["end"])
    return bills["end"] + DAY if votes >= 0 else bills["end"]


def _ends(bills: pd.DataFrame) -> pd.Series:
    """Take a bare date for the day of the reading that closes a bill."""
    at = bills["at"]
    if _name_months(bills.dropna(subset="at")):
        return at + pd.offsets.MonthBegin()
    return at + DAY if _month_end_lead(at) > 0 else at


def _month_end_lead(dates: pd.Series) -> int:
    return int(dates.dt.is_month_end.sum() - dates.dt.is_month_start.sum())


def _name_months(bills: pd.DataFrame) -> bool:
    """Monthly dates on the first are names of months, as a spreadsheet writes them."""
    if not bills["at"].dt.is_month_start.mean() > 0.9:
        return False
    gaps = gaps_in_days(bills.drop_duplicates(["meter", "at"]).sort_values(["meter", "at"]), "at")
    return not gaps.count() or bool((gaps < SKIPPED_FROM * MONTH_DAYS).sum() > gaps.count() / 10)


def _by_cycle(bills: pd.DataFrame, known: str, lacking: str) -> pd.DataFrame:
    """Stretch the bills `lacking` one date to the neighbouring bill's, or else by one cycle."""
    back = known == "end"
    # A customer's stated periods show the cycle too.
    bills = bills[bills["meter"].isin(bills["meter"][bills[lacking].isna()]) & bills[known].notna()]
    bills = bills.sort_values(["meter", known], ascending=[True, back], ignore_index=True)
    meter, gaps, size = bills["meter"], gaps_in_days(bills, known), bills["kwh"].abs()
    cycle = usual_cycles(meter, gaps)
    usual_size = size.where(~(gaps > SKIPPED_FROM * cycle)).groupby(meter).transform("median")
    adjoins = (gaps <= SKIPPED_FROM * cycle) | _slowed(meter, gaps / cycle, size / usual_size)
    other = bills[known].shift().where(adjoins, _moved(bills[known], -cycle if back else cycle))
    # A full bill within days of another corrects it, and nothing says which of them holds.
    repeat = (gaps < cycle / 4) & (size > usual_size / 2)
    kept = bills[lacking].isna() & ~(repeat | repeat.shift(-1, fill_value=False))
    return bills.assign(**{lacking: other})[kept]


def _slowed(meter: pd.Series, cycles: pd.Series, sizes: pd.Series) -> pd.Series:
    """Mark runs of bills that come at a longer, even spacing and have grown to match it."""
    spacing = cycles.round()
    run = ((spacing != spacing.shift()) | (meter != meter.shift())).cumsum()
    long_enough = spacing.groupby(run).transform("count") >= RUN
    return long_enough & (sizes.groupby(run).transform("median") > np.sqrt(spacing))


def _moved(dates: pd.Series, days: pd.Series) -> pd.Series:
    """Add whole calendar months where the days come to about that."""
    months = (days / MONTH_DAYS).round()
    months = months.where((days / MONTH_DAYS - months).abs() <= 0.15 * months.abs())
    moved = dates + pd.to_timedelta(days.round(), "D")
    for number in months.dropna().unique():
        moved = moved.mask(months == number, dates + pd.DateOffset(months=int(number)))
    return moved
