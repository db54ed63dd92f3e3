"""Monthly kWh per customer, from bills, daily readings or interval readings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.errors import InputError, count, some
from geoload.io import cycles, names, stamps
from geoload.io.cells import NO_METER, NumberReader, as_text, distinct, meter_ids
from geoload.io.columns import UNIT_COLUMNS, Columns, find_columns, find_id_column, find_unit
from geoload.io.months import NO_YEAR, START, label, month_columns, open_by_month, with_dates
from geoload.io.options import ReadingOptions
from geoload.io.readings import read_readings, telling_dates
from geoload.io.tables import BATCH_ROWS, Source, Table
from geoload.readings import Readings, clock

LEAST_READ = 0.9
"""A month read for this share of its time is scaled up to the whole. Any other is missing."""

_PARTLY = f"Left out {{}} where under {LEAST_READ:.0%} of a month was read."
_KEPT = {"meter": "i4", "day": "i1", "kwh": "f8", "read": "f4"}
_COUNTS = r"(n|num|numberof|energy)?(halfhours|quarterhours|hours|intervals|readings|count)"


@dataclass(frozen=True, eq=False)
class Bills:
    """`kwh` has a row per customer and a column per month, such as "2013-01"; NaN is unknown."""

    kwh: pd.DataFrame
    notes: tuple[str, ...] = ()


def read_bills(source: Source | Sequence[Source], **options: Any) -> Bills:
    """Read a column per month, or a row per month, day or interval.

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
        elif not reader.read_long(with_dates(table, given.time_column)):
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
    """Collects rows by month. `days` is the time that a row covers; `day` is 0 for a bill."""

    def __init__(self, options: ReadingOptions) -> None:
        self.options = options
        self.ids = pd.Index([], dtype="str", name="meter_id")
        self.rows: dict[int, list[pd.DataFrame]] = defaultdict(list)
        self.dated: list[pd.DataFrame] = []
        self.skipped: dict[str, int] = defaultdict(int)
        self.notes: list[str] = []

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
            for month, unit, column in zip(months.values(), units, cells, strict=True):
                factor = self._to_kwh(table, unit, unit_cells if by_row else None)
                kwh = self._numbers(numbers, column) * factor
                rows = pd.DataFrame({"meter": codes, "month": month, "day": 0, "kwh": kwh})
                if self.options.cumulative:
                    self._hold(rows.assign(at=cycles.first_day(rows["month"] + 1)))
                else:
                    self._keep(rows)
        self.notes += filter(None, [numbers.doubt])

    def read_long(self, table: Table) -> bool:
        """Read a row per month or day. Return False for finer readings, and keep nothing."""
        options = self.options
        if START in table.columns:
            options = replace(options, time_column=START, stamp=None)
        sample = table.sample()
        counts = next((c for c in table.columns if re.fullmatch(_COUNTS, names.key(c))), None)
        without = replace(table, columns=tuple(c for c in table.columns if c != counts))
        cut = {column: sample[column] for column in without.columns}
        columns = find_columns(without, cut, options, channels=True)
        order = options.date_order or "dmy"
        if not options.date_order and stamps.numeric_dates(sample[columns.time[0]]):
            order = _date_order(telling_dates(table, columns), table.name)
        days = self._days_apart(table, columns, order)
        if days < 0.9:
            return False
        if columns.exports:
            raise InputError(
                f"{table.name} has export too. Name the billed use with --value-column."
            )
        columns = find_columns(without, cut, options)
        if columns.meter is None:
            raise names.no_column(table.name, "column of ids", table.columns, "--id-column")
        if not (days < 1.1 or 24 < days < 36):
            raise InputError(
                f"{table.name}: a customer has a row about every {days:.0f} days. "
                "Give a row per month, per day or per interval."
            )
        daily = days < 1.1
        readers = [NumberReader(table.name, table.separator, unit) for unit in columns.units]
        counter = NumberReader(table.name, table.separator)
        extra = [columns.unit_column or columns.meter, counts or columns.meter]
        wanted = [columns.meter, columns.time[0], *extra, *columns.values]
        for ids, times, unit_cells, count_cells, *cells in table.batches(wanted, BATCH_ROWS):
            by_row = unit_cells if columns.unit_column else None
            kwh = sum(
                self._numbers(reader, column) * self._to_kwh(table, reader.unit, by_row)
                for reader, column in zip(readers, cells, strict=True)
            )
            dates = _dates(times, order, options.timezone)
            if columns.stamp == "end":
                dates = dates - pd.Timedelta(seconds=1)
            rows = pd.DataFrame(
                {
                    "meter": self._codes(ids, table),
                    "month": cycles.month_of(pd.Series(dates)),
                    "day": dates.day if daily else 0,
                    "kwh": kwh,
                    "read": counter.read(count_cells)[0] if counts and daily else 1.0,
                }
            )
            self.skipped["Left out {} without a readable date."] += int(dates.isna().sum())
            rows = rows.assign(at=dates)[dates.notna()]
            if options.cumulative and START in table.columns:
                rows["at"] = cycles.first_day(rows["month"] + 1)
            if daily and not options.cumulative:
                self._keep(rows)
            else:
                self._hold(rows)
        self.notes += [reader.doubt for reader in readers if reader.doubt]
        return True

    def _days_apart(self, table: Table, columns: Columns, order: str) -> float:
        """Return the usual time between a customer's rows, from the first that show it."""
        seen = []
        wanted = [columns.meter or columns.time[0], *columns.time]
        for ids, *times in table.batches(wanted, BATCH_ROWS):
            meter = as_text(ids).to_numpy() if columns.meter else ""
            seen.append(pd.DataFrame({"meter": meter, "at": _dates(stamps.joined(*times), order)}))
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
        self.dated.append(self._usable(rows)[["meter", "at", "kwh"]])

    def _release(self, rows: pd.DataFrame) -> None:
        if not self.options.cumulative:
            self._keep(cycles.own_months(rows).assign(day=0))
            return
        if cycles.mostly_falling(rows):
            raise InputError("The values often fall, as no register does. Drop --cumulative.")
        months, lost = cycles.register_months(rows)
        self.skipped["Left out {} after a register's reset, swap, glitch or long gap."] = lost
        read = months["days"] / pd.DatetimeIndex(cycles.first_day(months["month"])).days_in_month
        self.skipped[_PARTLY] += int((read < LEAST_READ).sum())
        self._keep(months.assign(day=0, kwh=months["kwh"] / read)[read >= LEAST_READ])
        if not self.rows:
            raise InputError("No register rises through a whole month. Check --cumulative.")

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
            self.skipped["Left out {} that differ for one customer and time."] += int(clash.sum())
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
            self._release(pd.concat(self.dated, ignore_index=True))
        if not self.rows:
            raise InputError("No row has an id, a month and a number. Check the export.")
        if len({month // 12 == NO_YEAR for month in self.rows}) > 1:
            raise InputError("Some months have a year and others none. Give each its year.")
        kwh = pd.DataFrame(dict(self._months())).set_axis(self.ids.rename("meter_id"))
        if not self.options.cumulative:
            _refuse_registers(kwh)
        notes = [text.format(count(n, "value")) for text, n in self.skipped.items() if n]
        return Bills(kwh.sort_index(), (*self.notes, *notes))


def _refuse_registers(kwh: pd.DataFrame) -> None:
    steps = kwh.diff(axis=1)
    steps = steps[(steps.count(axis=1) >= 5) & (steps > 0).any(axis=1)]
    if len(steps) and (steps.min(axis=1) >= 0).mean() > 0.9:
        raise InputError(
            f"The values of {some(steps.index[steps.min(axis=1) >= 0])} keep rising like a "
            "cumulative register. Pass --cumulative to take their differences."
        )


def _dates(cells: pa.Array, order: str, timezone: str | None = None) -> pd.DatetimeIndex:
    """Return local times. Stamps in UTC need `timezone`, since their midnight is another."""
    at, unique = distinct(cells)
    wall, offset = stamps.parse(unique, order)
    wall = np.where((wall > stamps.EARLIEST) & (wall < stamps.LATEST), wall, stamps.NONE)
    times = pd.DatetimeIndex(wall.astype("datetime64[us]"))
    if zone := timezone or getattr(cells.type, "tz", None):
        times = times.where(offset != 0, clock(times.tz_localize("UTC").tz_convert(zone)))
    return times[at]


def _date_order(dates: set[str], place: str) -> str:
    """Bills dated 01/02 and 01/03 are a month apart, if the first number never changes."""
    first, second = ({int(re.split(r"[-/.]", date)[at]) for date in dates} for at in (0, 1))
    if order := stamps.possible_order(dates):
        return order
    if len(first) == 1 or len(second) == 1:
        return "dmy" if len(first) == 1 else "mdy"
    return stamps.consecutive_order(dates, place)
