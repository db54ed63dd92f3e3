"""Monthly kWh per customer, from bills, daily readings or interval readings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.core.errors import InputError, count, some
from geoload.core.readings import Readings, clock
from geoload.io.formats.tables import BATCH_ROWS, Source, Table
from geoload.io.parse import names, stamps
from geoload.io.parse.cells import NO_METER, NumberReader, as_text, distinct, meter_ids
from geoload.io.readings.columns import (
    UNIT_COLUMNS,
    Columns,
    find_columns,
    find_id_column,
    find_unit,
)
from geoload.io.readings.reader import read_readings, telling_dates
from geoload.io.readings.reading_options import ReadingOptions
from geoload.jobs.bills import cycles
from geoload.jobs.bills.bill_dates import (
    date_order,
    length_column,
    read_dates,
    stated_period,
    with_period_dates,
)
from geoload.jobs.bills.bill_periods import covered
from geoload.jobs.bills.month_names import (
    NO_YEAR,
    START,
    label,
    month_columns,
    months_spanned,
    open_by_month,
    with_dates,
)

LEAST_READ = 0.9
"""A month read for this share of its time is scaled up to the whole. Any other is missing."""

_PARTLY = f"Left out {{}} where under {LEAST_READ:.0%} of a month was read."
_IN_CONFLICT = "Left out {} that differ for one customer and time."
_KEPT = {"meter": "i4", "day": "i1", "kwh": "f8", "read": "f4"}
_COUNTS = r"(n|num|numberof|energy)?(halfhours|quarterhours|hours|intervals|readings|count)"


@dataclass(frozen=True, eq=False)
class Bills:
    """`kwh` has a row per customer and a column per month, such as "2013-01"; NaN is unknown.

    `billed` has the `min`, `max` and `count` of each customer's bills before they were shared.
    """

    kwh: pd.DataFrame
    notes: tuple[str, ...] = ()
    billed: pd.DataFrame | None = None


def read_bills(source: Source | Sequence[Source], **options: Any) -> Bills:
    """Read a column per month, or a row per bill, day or interval.

    The options are those of `read_readings`.

    >>> table = pd.DataFrame({"customer": ["007"], "Jan 2013": [210], "Feb 2013": [190]})
    >>> read_bills(table, unit="kWh").kwh.loc["007"].to_dict()
    {'2013-01': 210.0, '2013-02': 190.0}
    """
    given = ReadingOptions(**options)
    opened = open_by_month(source, given.encoding)
    if not (tables := [table for table in opened if table.sample()]):
        raise InputError(f"{opened[0].name} has a header but no rows. Export it again.")
    reader = _Reader(given)
    for table in tables:
        if len(month_columns(table.columns)) > 1:
            reader.read_wide(table)
        elif not reader.read_long(table):
            return sum_readings(read_readings(source, **vars(given)))
    reader.notes += [note for table in tables for note in table.notes]
    return reader.bills()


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
    note = f"Months read for under {LEAST_READ:.0%} of their time count as missing."
    return Bills(kwh.set_axis(periods.astype("str"), axis=1), (*readings.notes, note))


class _Reader:
    """Collects rows by month. `day` is 0 for a month's part of bills or of a register's rise."""

    def __init__(self, options: ReadingOptions) -> None:
        self.options = options
        self.ids = pd.Index([], dtype="str", name="meter_id")
        self.rows: dict[int, list[pd.DataFrame]] = defaultdict(list)
        self.dated: list[pd.DataFrame] = []
        self.skipped: dict[str, int] = defaultdict(int)
        self.notes: list[str] = []
        self.billed: pd.DataFrame | None = None

    def read_wide(self, table: Table) -> None:
        months = month_columns(table.columns)
        if len(set(months.values())) < len(months):
            twice = pd.Series(months).loc[lambda found: found.duplicated(keep=False)].sort_values()
            raise InputError(f"{table.name}: {some(twice.index)} name one month. Keep one of them.")
        others = [column for column in table.columns if column not in months]
        meter = find_id_column(table, others, self.options.id_column)
        if meter is None:
            raise names.no_column(table.name, "column of ids", table.columns, "--id-column")
        by_row = next((c for c in others if names.key(c) in UNIT_COLUMNS), None)
        if by_row and not any(map(names.unit_in, as_text(table.sample()[by_row]))):
            by_row = None
        units = [find_unit(table, column, self.options.unit, by_row) for column in months]
        numbers = NumberReader(table.name, table.separator, units[0])
        for ids, unit_cells, *cells in table.batches([meter, by_row or meter, *months], BATCH_ROWS):
            codes = self._codes(ids, table)
            # All months together settle the decimal mark better than the first alone.
            numbers.read(pa.concat_arrays([one[:200].cast(pa.string()) for one in cells]))
            for (header, month), unit, column in zip(months.items(), units, cells, strict=True):
                factor = self._to_kwh(table, unit, unit_cells if by_row else None)
                rows = pd.DataFrame(
                    {"meter": codes, "kwh": self._numbers(numbers, column) * factor}
                )
                after, span = pd.Series(month + 1, rows.index), months_spanned(header)
                rows["until"] = cycles.first_day(after)
                self._hold(rows.assign(start=cycles.first_day(after - span)) if span else rows)
        self.notes += filter(None, [numbers.doubt])

    def read_long(self, table: Table) -> bool:
        """Read a row per bill or day. Return False for finer readings, and keep nothing."""
        options = self.options
        table = table if options.cumulative else with_period_dates(table)
        meter = find_id_column(table, list(table.columns), options.id_column)
        stated = None if options.cumulative else stated_period(table.sample(), meter)
        if stated:
            options = replace(options, time_column=stated.end, stamp=None)
        else:
            table = with_dates(table, options.time_column)
        if START in table.columns:
            options = replace(options, time_column=START, stamp=None)
        sample = table.sample()
        counts = next((c for c in table.columns if re.fullmatch(_COUNTS, names.key(c))), None)
        length, counted = (stated.start, "start") if stated else length_column(table.columns)
        other = tuple(c for c in table.columns if c not in (counts, length))
        without = replace(table, columns=other)
        cut = {column: sample[column] for column in without.columns}
        columns = find_columns(without, cut, options, channels=True)
        order = options.date_order or "dmy"
        if not options.date_order and stamps.numeric_dates(sample[columns.time[0]]):
            telling = telling_dates(table, columns)
            if stated:
                telling |= telling_dates(table, replace(columns, time=(stated.start,)))
            order = date_order(telling, table.name)
        days = cycles.MONTH_DAYS if stated else self._days_apart(table, columns, order)
        if days < 0.9:
            return False
        if columns.exports:
            raise InputError(
                f"{table.name} has export too. Name the billed use with --value-column."
            )
        columns = find_columns(without, cut, options)
        if columns.meter is None:
            raise names.no_column(table.name, "column of ids", table.columns, "--id-column")
        daily = days < 1.1
        readers = [NumberReader(table.name, table.separator, unit) for unit in columns.units]
        counter = NumberReader(table.name, table.separator)
        extra = [name or columns.meter for name in (columns.unit_column, counts, length)]
        wanted = [columns.meter, columns.time[0], *extra, *columns.values]
        for batch in table.batches(wanted, BATCH_ROWS):
            ids, times, unit_cells, count_cells, length_cells, *cells = batch
            by_row = unit_cells if columns.unit_column else None
            kwh = sum(
                self._numbers(reader, column) * self._to_kwh(table, reader.unit, by_row)
                for reader, column in zip(readers, cells, strict=True)
            )
            dates = read_dates(times, order, options.timezone)
            self.skipped["Left out {} without a readable date."] += int(dates.isna().sum())
            rows = pd.DataFrame({"meter": self._codes(ids, table), "kwh": kwh, "at": dates})
            if START in table.columns:
                rows["until"] = rows.pop("at") + pd.offsets.MonthBegin()
            if daily and not options.cumulative:
                rows["read"] = counter.read(count_cells)[0] if counts else 1.0
                self._keep(_by_day(rows[dates.notna()], columns.stamp))
                continue
            if not options.cumulative:
                rows = _with_side(rows, "end" if stated else _side(columns))
                if stated:
                    rows["start"] = read_dates(length_cells, order, options.timezone).normalize()
                elif length:
                    rows[counted] = counter.read(length_cells)[0]
            self._hold(rows[dates.notna()])
        self.notes += [reader.doubt for reader in readers if reader.doubt]
        return True

    def _days_apart(self, table: Table, columns: Columns, order: str) -> float:
        """Return the usual time between a customer's rows, from the first that show it."""
        seen = []
        wanted = [columns.meter or columns.time[0], *columns.time]
        for ids, *times in table.batches(wanted, BATCH_ROWS):
            meter = as_text(ids).to_numpy() if columns.meter else ""
            seen.append(
                pd.DataFrame({"meter": meter, "at": read_dates(stamps.joined(*times), order)})
            )
            rows = pd.concat(seen).dropna().drop_duplicates().sort_values("at")
            gaps = rows.groupby("meter")["at"].diff().dropna() / pd.Timedelta(days=1)
            if len(gaps) > len(rows) * 0.75:
                break
        return float(gaps.quantile(0.25, interpolation="lower")) if len(gaps) else 30.0

    def _codes(self, cells: pa.Array, table: Table) -> np.ndarray:
        at, unique = distinct(cells)
        ids = pd.Index(meter_ids(unique, table.name))
        self.ids = self.ids.append(ids[~ids.str.fullmatch(NO_METER)].difference(self.ids))
        return self.ids.get_indexer(ids)[at]

    def _numbers(self, reader: NumberReader, cells: pa.Array) -> np.ndarray:
        values, unreadable = reader.read(cells)
        self.skipped["Found no number in {}."] += int(unreadable.sum())
        return values

    def _to_kwh(self, table: Table, unit: str | None, cells: pa.Array | None) -> np.ndarray:
        stated = pd.Series([unit], dtype="str") if cells is None else as_text(cells)
        factors = {}
        for text in stated.unique():
            found = names.unit_in(text) if text else unit
            if not (found and found.endswith("h")) or found != (unit or found):
                raise InputError(
                    f'{table.name}: the unit "{text}" does not fit. Bills and daily readings '
                    "need Wh, kWh or MWh, alike in the table and in --unit."
                )
            factors[text] = names.UNITS[found]
        return stated.map(factors).to_numpy(float)

    def _usable(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.dropna(subset="kwh")
        self.skipped["Left out {} without a customer's id."] += int((rows["meter"] < 0).sum())
        return rows[rows["meter"] >= 0]

    def _hold(self, rows: pd.DataFrame) -> None:
        """Set rows aside whose month or use depends on the customer's other rows."""
        self.dated.append(self._usable(rows))

    def _share_bills(self, bills: pd.DataFrame) -> None:
        periods, clashes = covered(bills)
        self.skipped[_IN_CONFLICT] += clashes
        zero = periods["kwh"] == 0
        zeros, periods = periods[zero], periods[~zero]
        _refuse_registers(self._in_order(periods))
        billed = periods.groupby("meter")["kwh"].agg(["min", "max", "count"])
        self.billed = billed.set_axis(self.ids[billed.index])
        months = cycles.by_month(periods)
        if shared := int(months["shared"].sum()):
            self.notes.append(
                f"Shared {count(shared, 'bill')} among the months by their days: those of the "
                "stated period, or else of the customer's usual cycle."
            )
        # Months without a year form a ring, so a bill of February may reach back to December.
        undated = (months["month"] // 12 - NO_YEAR).abs() <= 1
        months["month"] = months["month"].mask(undated, 12 * NO_YEAR + months["month"] % 12)
        last_day = (zeros["end"] - cycles.DAY).fillna(zeros["start"])
        zeros = zeros[["meter", "kwh"]].assign(month=cycles.month_of(last_day))
        months = pd.concat([self._whole_months(months), zeros]).drop_duplicates(["meter", "month"])
        self._keep(months.assign(day=0))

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
        self.skipped["Left out {} after a register's reset, swap, glitch or long gap."] = lost
        self._keep(self._whole_months(cycles.by_month(rises)).assign(day=0))
        if not self.rows:
            raise InputError("No register rises through a whole month. Check --cumulative.")

    def _whole_months(self, parts: pd.DataFrame) -> pd.DataFrame:
        months = parts.groupby(["meter", "month"], as_index=False)[["kwh", "days"]].sum()
        read = (
            months.pop("days") / pd.DatetimeIndex(cycles.first_day(months["month"])).days_in_month
        )
        self.skipped[_PARTLY] += int((read < LEAST_READ).sum())
        return months.assign(kwh=months["kwh"] / read)[read >= LEAST_READ]

    def _keep(self, rows: pd.DataFrame) -> None:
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
            self.skipped[_IN_CONFLICT] += int(clash.sum())
            rows = rows[~clash]
            days = rows[rows["day"] > 0]
            days = days.assign(read=days["read"].fillna(whole_day).astype(float) / whole_day)
            sums = days.groupby("meter")[["kwh", "read"]].sum()
            length = pd.Period(year=month // 12, month=month % 12 + 1, freq="M").days_in_month
            partly = sums["read"] < LEAST_READ * length
            self.skipped[_PARTLY] += int(partly.sum())
            summed = (sums["kwh"] * length / sums["read"])[~partly]
            billed = rows[rows["day"] == 0].set_index("meter")["kwh"]
            yield label(month), billed.combine_first(summed).reindex(range(len(self.ids)))

    def bills(self) -> Bills:
        if self.dated:
            share = self._share_rises if self.options.cumulative else self._share_bills
            share(pd.concat(self.dated, ignore_index=True))
        if not self.rows and self.skipped[_PARTLY]:
            raise InputError("No customer's bills cover a whole month. Give more of them.")
        if not self.rows:
            raise InputError("No row has an id, a month and a number. Check the export.")
        if len({month // 12 == NO_YEAR for month in self.rows}) > 1:
            raise InputError("Some months have a year and others none. Give each its year.")
        kwh = pd.DataFrame(dict(self._months())).set_axis(self.ids.rename("meter_id"))
        if not self.options.cumulative:
            _refuse_registers(kwh)
        notes = [text.format(count(n, "value")) for text, n in self.skipped.items() if n]
        return Bills(kwh.sort_index(), (*self.notes, *notes), self.billed)


def _by_day(rows: pd.DataFrame, stamp: str) -> pd.DataFrame:
    at = rows["at"] - pd.Timedelta(seconds=1 if stamp == "end" else 0)
    return rows.assign(month=cycles.month_of(at), day=at.dt.day)


def _side(columns: Columns) -> str:
    """Name the side of its period that a bill's date marks: "at" unless the user or header says."""
    return "at" if columns.stamp_from == "default" else columns.stamp


def _with_side(rows: pd.DataFrame, side: str) -> pd.DataFrame:
    if "at" not in rows:
        return rows
    return rows.assign(at=rows["at"].dt.normalize()).rename(columns={"at": side})


def _refuse_registers(kwh: pd.DataFrame) -> None:
    steps = kwh.diff(axis=1)
    steps = steps[(steps.count(axis=1) >= 5) & (steps > 0).any(axis=1)]
    if len(steps) and (steps.min(axis=1) >= 0).mean() > 0.9:
        raise InputError(
            f"The values of {some(steps.index[steps.min(axis=1) >= 0])} keep rising like a "
            "cumulative register. Pass --cumulative to take their differences."
        )
