"""Which customers' bills say something about their use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.excluded import exclude, exclude_each, first_reasons
from geoload.core.findings import Finding
from geoload.io.parse.names import TOTAL

MONTHS = tuple("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split())  # noqa: SIM905
TWIN_MONTHS = 6
"""Fewer equal bills than this happen by chance in a city."""
FAR_ABOVE = 20
FEWEST_CUSTOMERS = 20
LEAST_BILLED = 0.1

_TOTALS = Finding("row_of_totals", "it is a row of totals")
_UNUSABLE = Finding("no_bills", "its bills are all empty, unreadable, partly read or in conflict")
_MINIMUM = Finding("minimum_bill", "every bill is the minimum bill")
_HUGE = Finding("huge_bill", f"it has a bill over {FAR_ABOVE} times a large customer's")


@dataclass(frozen=True, eq=False)
class Screened:
    """`kwh` has a column per calendar month: its mean over the years, or NaN."""

    kwh: pd.DataFrame
    excluded: pd.DataFrame
    notes: tuple[Finding, ...]


def screen(
    bills: pd.DataFrame,
    minimum_kwh: Sequence[float] = (30, 100),
    min_months: int | None = None,
    months: Sequence[str] | None = None,
    unshared: pd.DataFrame | None = None,
) -> Screened:
    """Remove minimum bills, duplicates and customers with too little to go on.

    The columns of `bills` end in the month's number, and zero counts as missing. With `months`,
    those of a saved classifier, no customer is judged against the others. `unshared` has the
    `min`, `max` and `count` of the bills as issued: sharing hides a minimum bill or a credit.
    """
    billed = bills.where(bills != 0)
    year = by_calendar_month(bills)
    learning = months is None
    if months is None:
        enough = year.count() > LEAST_BILLED * year.notna().any(axis=1).sum()
        months = list(year.columns[enough])
    rare = "{} is left out: too few customers have a bill."
    notes = [Finding("month_left_out", rare.format(m), month=m) for m in year if m not in months]
    if absent := [m for m in MONTHS if m not in year]:
        text = f"Found no bills for {', '.join(absent)}. The classes rest on other months."
        notes.append(Finding("months_absent", text, months=absent))
    year = year.reindex(columns=list(months))
    needed = min(min_months or (len(months) + 1) // 2, len(months))
    issued = pd.DataFrame({name: billed.agg(name, axis=1) for name in ("min", "max", "count")})
    if unshared is not None:
        issued.update(unshared)
    low, high = issued["min"], billed.max(axis=1)
    constant = (low == issued["max"]) & (issued["count"] > 1)
    short = f"it has bills for fewer than {count(needed, 'month')}"
    rules = {
        _TOTALS: bills.index.astype("str").str.fullmatch(f"(?i)({TOTAL}|average|mean):?"),
        _UNUSABLE: bills.isna().all(axis=1),
        Finding("only_zeros", "it has no bill above zero"): ~(high > 0),
        Finding("negative_bill", "it has a negative bill: a credit, or export"): low < 0,
        _MINIMUM: constant & low.round(6).isin(minimum_kwh),
        Finding("too_few_months", short, needed=needed): year.count(axis=1) < needed,
    }
    if learning:
        usual = year.median(axis=1).quantile(0.95, interpolation="lower")
        rules[_HUGE] = high > FAR_ABOVE * usual
    tables = [exclude("bills", bills.index[hit], why) for why, hit in rules.items()]
    if learning:
        tables.append(_duplicates(billed[~constant & (billed.count(axis=1) >= TWIN_MONTHS)]))
    excluded = first_reasons(*tables)
    kept = year[~year.index.isin(excluded["meter_id"])]
    if not learning:
        return Screened(kept, excluded, ())
    return Screened(kept.dropna(axis=1, how="all"), excluded, tuple(notes))


def by_calendar_month(bills: pd.DataFrame) -> pd.DataFrame:
    """Average each calendar month over the years. Zero counts as missing."""
    year = bills.where(bills != 0).T.groupby([int(str(c)[-2:]) for c in bills], sort=True).mean().T
    return year.set_axis([MONTHS[number - 1] for number in year], axis=1)


def first_twins(bills: pd.DataFrame) -> pd.Series:
    """Return for each customer the first one with the same bills, who may be that customer."""
    group = np.unique(bills.fillna(0).to_numpy(), axis=0, return_inverse=True)[1].ravel()
    return bills.index.to_series().groupby(group).transform("first")


def _duplicates(billed: pd.DataFrame) -> pd.DataFrame:
    if billed.empty:
        return first_reasons()
    first = first_twins(billed)
    twins = first[first != first.index].items()
    why = 'a duplicate of another customer, which is "{}"'
    reasons = {str(id): Finding("duplicate", why.format(twin), of=twin) for id, twin in twins}
    return exclude_each("bills", reasons)


def check_enough(screened: Screened, k: int | None, learning: bool = True) -> None:
    """Refuse bills from which no classes can be learnt, or none be given."""
    kwh = screened.kwh
    needed = max(FEWEST_CUSTOMERS, 3 * (k or 0)) if learning else 1
    if len(kwh) < needed:
        kinds = screened.excluded.groupby("code", sort=False)["reason"]
        causes = "".join(f" Excluded {len(same):,}: {same.iloc[0]}." for _, same in kinds)
        raise InputError(
            f"The bills leave {count(len(kwh), 'usable customer')}, and {needed} or more are "
            f"needed.{causes} Give more customers or months, or lower --k or --min-months."
        )
    if learning and kwh.shape[1] < 2:
        raise InputError("The bills cover under two whole months. Give more, at best a year.")
    if learning and kwh.mean(axis=1).round(6).nunique() < max(k or 0, 3):
        raise InputError(
            "The customers' bills hardly differ, so there are no classes to find. "
            "Check that the columns hold energy, or lower --k."
        )
