"""Which customers' bills say something about their use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.excluded import exclude, first_reasons

MONTHS = tuple("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split())  # noqa: SIM905
TOTAL = r"(?i)(grand |sub)?(totals?|totaal|sum|summe|gesamt|average|mean):?"
TWIN_MONTHS = 6
"""Fewer equal bills than this happen by chance in a city."""
FAR_ABOVE = 20
FEWEST_CUSTOMERS = 20
LEAST_BILLED = 0.1


@dataclass(frozen=True, eq=False)
class Screened:
    """`kwh` has a column per calendar month: its mean over the years, or NaN."""

    kwh: pd.DataFrame
    excluded: pd.DataFrame
    notes: tuple[str, ...]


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
    year = billed.T.groupby([int(str(c)[-2:]) for c in billed], sort=True).mean().T
    year.columns = pd.Index([MONTHS[number - 1] for number in year])
    learning = months is None
    if months is None:
        enough = year.count() > LEAST_BILLED * year.notna().any(axis=1).sum()
        months = list(year.columns[enough])
    notes = [f"{m} is left out: too few customers have a bill." for m in year if m not in months]
    if absent := [m for m in MONTHS if m not in year]:
        notes.append(f"Found no bills for {', '.join(absent)}. The classes rest on other months.")
    year = year.reindex(columns=list(months))
    needed = min(min_months or (len(months) + 1) // 2, len(months))
    issued = pd.DataFrame({name: billed.agg(name, axis=1) for name in ("min", "max", "count")})
    if unshared is not None:
        issued.update(unshared)
    low, high = issued["min"], billed.max(axis=1)
    constant = (low == issued["max"]) & (issued["count"] > 1)
    total = bills.index.astype("str").str.fullmatch(TOTAL)
    rules = {
        "it is a row of totals": pd.Series(total, bills.index),
        "its bills are all empty, unreadable, partly read or in conflict": bills.isna().all(axis=1),
        "it has no bill above zero": ~(high > 0),
        "it has a negative bill: a credit, or export": low < 0,
        "every bill is the minimum bill": constant & low.round(6).isin(minimum_kwh),
        f"it has bills for fewer than {count(needed, 'month')}": year.count(axis=1) < needed,
    }
    if learning:
        usual = year.median(axis=1).quantile(0.95, interpolation="lower")
        rules[f"it has a bill over {FAR_ABOVE} times a large customer's"] = high > FAR_ABOVE * usual
    tables = [exclude("bills", pd.Series(why, bills.index[hit])) for why, hit in rules.items()]
    if learning:
        tables.append(_duplicates(billed[~constant & (billed.count(axis=1) >= TWIN_MONTHS)]))
    excluded = first_reasons(*tables)
    kept = year[~year.index.isin(excluded["meter_id"])]
    return Screened(
        kept.dropna(axis=1, how="all") if learning else kept,
        excluded,
        tuple(notes if learning else ()),
    )


def _duplicates(billed: pd.DataFrame) -> pd.DataFrame:
    if billed.empty:
        return first_reasons()
    group = np.unique(billed.fillna(0).to_numpy(), axis=0, return_inverse=True)[1].ravel()
    first = billed.index.to_series().groupby(group).transform("first")
    twins = first[first != first.index]
    return exclude("bills", 'a duplicate of another customer, which is "' + twins + '"')


def check_enough(screened: Screened, k: int | None, learning: bool = True) -> None:
    """Refuse bills from which no classes can be learnt, or none be given."""
    kwh = screened.kwh
    needed = max(FEWEST_CUSTOMERS, 3 * (k or 0)) if learning else 1
    if len(kwh) < needed:
        kinds = screened.excluded["reason"].str.replace(", which is.*", "", regex=True)
        causes = "".join(f" Excluded {n:,}: {why}." for why, n in kinds.value_counts().items())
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
