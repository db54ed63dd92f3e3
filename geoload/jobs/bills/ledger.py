"""Monthly kWh per customer, added up from bills, daily readings or interval readings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.core.readings import Readings, clock
from geoload.io.parse.cells import NO_METER, NumberReader, distinct, meter_ids
from geoload.jobs.bills import cycles
from geoload.jobs.bills.bill_periods import covered
from geoload.jobs.bills.month_names import (
    NO_YEAR,
    label,
)

LEAST_READ = 0.9
"""A month read for this share of its time is scaled up to the whole. Any other is missing."""

_SKIPPED = {
    "unreadable_date": "Left out {} without a readable date.",
    "unreadable_value": "Found no number in {}.",
    "rows_without_id": "Left out {} without a customer's id.",
    "conflicting_rows": "Left out {} that differ for one customer and time.",
    "register_reset": "Left out {} after a register's reset, swap, glitch or long gap.",
    "partly_read": f"Left out {{}} where under {LEAST_READ:.0%} of a month was read.",
}
_KEPT = {"meter": "i4", "day": "i1", "kwh": "f8", "read": "f4"}


@dataclass(frozen=True, eq=False)
class Bills:
    """`kwh` has a row per customer and a column per month, such as "2013-01"; NaN is unknown.

    `billed` has the `min`, `max` and `count` of each customer's bills before they were shared.
    """

    kwh: pd.DataFrame
    notes: tuple[Finding, ...] = ()
    billed: pd.DataFrame | None = None


def sum_readings(readings: Readings) -> Bills:
    """Add up each meter's intervals by local calendar month."""
    months = clock(readings.times).to_period("M")
    periods = months.unique()
    # A month in which the clocks change is an hour longer or shorter.
    starts, ends = (
        edge.to_timestamp().tz_localize(
            readings.times.tz, ambiguous=np.ones(len(edge), bool), nonexistent="shift_forward"
        )
        for edge in (periods, periods + 1)
    )
    hours = ((ends - starts) / pd.Timedelta(hours=1)).to_numpy()
    needed = LEAST_READ * ((ends - starts) / readings.step).to_numpy()

    def monthly(kw: pd.DataFrame) -> pd.DataFrame:
        by_month = kw.astype(float).groupby(months)
        return (by_month.mean().T * hours).where(needed <= by_month.count().T)

    kwh = pd.concat(readings.map(monthly, "Adding up months"))
    text = f"Months read for under {LEAST_READ:.0%} of their time count as missing."
    note = Finding("months_from_intervals", text, least_share=LEAST_READ)
    return Bills(kwh.set_axis(periods.astype("str"), axis=1), (*readings.notes, note))


class Ledger:
    """Collects rows by month. `day` is 0 for a month's part of bills or of a register's rise."""

    def __init__(self) -> None:
        self.ids = pd.Index([], dtype="str", name="meter_id")
        self.rows: dict[int, list[pd.DataFrame]] = defaultdict(list)
        self.dated: list[pd.DataFrame] = []
        self.skipped: dict[str, int] = defaultdict(int)
        self.notes: list[Finding] = []
        self.billed: pd.DataFrame | None = None

    def codes(self, cells: pa.Array, place: str) -> np.ndarray:
        at, unique = distinct(cells)
        ids = pd.Index(meter_ids(unique, place))
        self.ids = self.ids.append(ids[~ids.str.fullmatch(NO_METER)].difference(self.ids))
        return self.ids.get_indexer(ids)[at]

    def numbers(self, reader: NumberReader, cells: pa.Array) -> np.ndarray:
        values, unreadable = reader.read(cells)
        self.skipped["unreadable_value"] += int(unreadable.sum())
        return values

    def _usable(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.dropna(subset="kwh")
        self.skipped["rows_without_id"] += int((rows["meter"] < 0).sum())
        return rows[rows["meter"] >= 0]

    def hold(self, rows: pd.DataFrame) -> None:
        """Set rows aside whose month or use depends on the customer's other rows."""
        self.dated.append(self._usable(rows))

    def _share_bills(self, bills: pd.DataFrame) -> None:
        periods, clashes = covered(bills)
        self.skipped["conflicting_rows"] += clashes
        zero = periods["kwh"] == 0
        zeros, periods = periods[zero], periods[~zero]
        _refuse_registers(self._in_order(periods))
        billed = periods.groupby("meter")["kwh"].agg(["min", "max", "count"])
        self.billed = billed.set_axis(self.ids[billed.index])
        months = cycles.by_month(periods)
        if shared := int(months["shared"].sum()):
            text = (
                f"Shared {count(shared, 'bill')} among the months by their days: those of the "
                "stated period, or else of the customer's usual cycle."
            )
            self.notes.append(Finding("bills_shared", text, bills=shared))
        # Months without a year form a ring, so a bill of February may reach back to December.
        undated = (months["month"] // 12 - NO_YEAR).abs() <= 1
        months["month"] = months["month"].mask(undated, 12 * NO_YEAR + months["month"] % 12)
        last_day = (zeros["end"] - cycles.DAY).fillna(zeros["start"])
        zeros = zeros[["meter", "kwh"]].assign(month=cycles.month_of(last_day))
        months = pd.concat([self._whole_months(months), zeros]).drop_duplicates(["meter", "month"])
        self.keep(months.assign(day=0))

    def _in_order(self, periods: pd.DataFrame) -> pd.DataFrame:
        """Lay out each customer's bills in a row, from the first to the last."""
        turn = periods.sort_values("end").groupby("meter").cumcount()
        kwh = periods.assign(turn=turn).pivot(index="meter", columns="turn", values="kwh")
        return kwh.set_axis(self.ids[kwh.index])

    def _share_rises(self, rows: pd.DataFrame) -> None:
        at = rows.reindex(columns=["at", "until"]).astype("datetime64[us]").bfill(axis=1)["at"]
        totals = rows[["meter", "kwh"]].assign(at=at)
        if cycles.mostly_falling(totals):
            raise InputError("The values often fall, as no register does. Drop --cumulative.")
        rises, lost = cycles.register_rises(totals)
        self.skipped["register_reset"] = lost
        self.keep(self._whole_months(cycles.by_month(rises)).assign(day=0))
        if not self.rows:
            raise InputError("No register rises through a whole month. Check --cumulative.")

    def _whole_months(self, parts: pd.DataFrame) -> pd.DataFrame:
        months = parts.groupby(["meter", "month"], as_index=False)[["kwh", "days"]].sum()
        length = pd.DatetimeIndex(cycles.first_day(months["month"])).days_in_month
        read = months.pop("days") / length
        self.skipped["partly_read"] += int((read < LEAST_READ).sum())
        return months.assign(kwh=months["kwh"] / read)[read >= LEAST_READ]

    def keep(self, rows: pd.DataFrame) -> None:
        rows = self._usable(rows).assign(read=rows.get("read", 1.0))
        for month, part in rows.groupby("month"):
            small = part[[*_KEPT]].astype(_KEPT)
            self.rows[int(month)].append(small.reset_index(drop=True))

    def _months(self) -> Iterator[tuple[str, pd.Series]]:
        every = (part["read"].value_counts() for parts in self.rows.values() for part in parts)
        whole_day = pd.concat(every).groupby(level=0).sum().idxmax()
        for month in sorted(self.rows):
            rows = pd.concat(self.rows.pop(month)).drop_duplicates(["meter", "day", "kwh"])
            clash = rows.duplicated(["meter", "day"], keep=False)
            self.skipped["conflicting_rows"] += int(clash.sum())
            rows = rows[~clash]
            days = rows[rows["day"] > 0]
            days = days.assign(read=days["read"].fillna(whole_day).astype(float) / whole_day)
            sums = days.groupby("meter")[["kwh", "read"]].sum()
            length = pd.Period(year=month // 12, month=month % 12 + 1, freq="M").days_in_month
            partly = sums["read"] < LEAST_READ * length
            self.skipped["partly_read"] += int(partly.sum())
            summed = (sums["kwh"] * length / sums["read"])[~partly]
            billed = rows[rows["day"] == 0].set_index("meter")["kwh"]
            yield label(month), billed.combine_first(summed).reindex(range(len(self.ids)))

    def bills(self, cumulative: bool) -> Bills:
        if self.dated:
            share = self._share_rises if cumulative else self._share_bills
            share(pd.concat(self.dated, ignore_index=True))
        if not self.rows and self.skipped["partly_read"]:
            raise InputError("No customer's bills cover a whole month. Give more of them.")
        if not self.rows:
            raise InputError("No row has an id, a month and a number. Check the export.")
        if len({month // 12 == NO_YEAR for month in self.rows}) > 1:
            raise InputError("Some months have a year and others none. Give each its year.")
        kwh = pd.DataFrame(dict(self._months())).set_axis(self.ids.rename("meter_id"))
        if not cumulative:
            _refuse_registers(kwh)
        for code, number in self.skipped.items():
            text = _SKIPPED[code].format(count(number, "value"))
            self.notes += [Finding(code, text, count=number)] if number else []
        return Bills(kwh.sort_index(), tuple(self.notes), self.billed)


def _refuse_registers(kwh: pd.DataFrame) -> None:
    steps = kwh.diff(axis=1)
    steps = steps[(steps.count(axis=1) >= 5) & (steps > 0).any(axis=1)]
    if len(steps) and (steps.min(axis=1) >= 0).mean() > 0.9:
        raise InputError(
            f"The values of {some(steps.index[steps.min(axis=1) >= 0])} keep rising like a "
            "cumulative register. Pass --cumulative to take their differences."
        )
