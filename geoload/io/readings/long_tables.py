"""The long shape, a row per reading, turned into the rows of the spool."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import reduce
from itertools import repeat
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.core import progress
from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.core.threads import ahead
from geoload.io.formats.bundles import FILE
from geoload.io.formats.tables import BATCH_ROWS, Batch, Table
from geoload.io.parse import cells, names, stamps
from geoload.io.parse.clocks import Clock, offsets_at
from geoload.io.parse.stamps import NONE
from geoload.io.readings import interval_lengths
from geoload.io.readings.channels import Channels
from geoload.io.readings.columns import Columns, require_energy
from geoload.io.readings.netting import added
from geoload.io.readings.spool import ENDS, ENERGY, EXPORT, SPARE, Rows, Spool

UNREADABLE_SHARE = 0.05
UNREADABLE_ROWS = 5
"""A file is refused when more rows than both of these are unreadable."""

_REMEDIES = {
    "stamp": "Check --time-column and --date-order, or write stamps like 2024-03-31 14:30.",
    "meter id": "Check --id-column, and give every row its id.",
    "value": "Check --value-column, and keep only numbers in that column.",
}


@dataclass(frozen=True)
class FileReport:
    """How one file was understood. `columns` maps each role to the columns that play it."""

    name: str
    shape: str
    rows: int
    columns: dict[str, list[str]]
    unit: str
    unit_from: str
    stamp: str
    stamp_from: str
    date_order: str | None

    def roles(self) -> str:
        """Say which columns were taken for what."""
        taken = {role: names for role, names in self.columns.items() if names}
        return "; ".join(f"{role}: {', '.join(names)}" for role, names in taken.items())


class LongReader:
    """Reads one long table, and keeps count of what it could not use."""

    def __init__(self, table: Table, columns: Columns, date_order: str | None) -> None:
        self.table, self.columns, self.date_order = table, columns, date_order
        self.files = [file.name for file in table.files or [table]]
        self.edges = [np.empty(0, np.int64)] * 2
        """The two earliest stamps and the latest: on the file's clock, and on the local one."""
        self._numbers = [
            cells.NumberReader(table.name, table.separator, unit) for unit in columns.units
        ]
        self.units = {unit for unit in columns.units if unit}
        self._rows, self._skipped = np.zeros((2, len(self.files)), int)
        self._unreadable: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._codes: dict[str | None, int] = {}
        self._last = pa.nulls(0), np.empty(0, np.int32)
        self._channels = Channels(table, columns.labels)
        self._ignored = self._channels.ignored()

    def again(self, **changes: Any) -> "LongReader":
        """Return a fresh reader of the same table, with `changes` to its columns."""
        return LongReader(self.table, replace(self.columns, **changes), self.date_order)

    def read(self, first_file: int, spool: Spool, clock: Clock) -> None:
        columns = self.columns
        roles = (*columns.time, *columns.values, *columns.labels, *columns.end)
        wanted = [*filter(None, [*roles, columns.meter, columns.unit_column, columns.minutes])]
        wanted += [FILE] if self.table.files else []
        batches = ahead(self.table.batches(wanted, BATCH_ROWS))
        named = (dict(zip(wanted, batch, strict=True)) for batch in batches)
        for sides in ahead(self._convert(batch, spool, clock) for batch in named):
            progress.report(f"Reading {self.table.name}")
            for rows in sides:
                spool.add(rows | {"file": rows["file"] + np.int32(first_file)})
        self._codes.clear()
        self._refuse_many_unreadable()

    def _convert(self, batch: Batch, spool: Spool, clock: Clock) -> list[Rows]:
        """Return the rows of a batch: once for its import columns, once for those of export."""
        export, channel, wanted = self._channels.of(batch, spool)
        wanted = wanted & self._electric(batch)
        file = self._file(batch)
        self._rows += np.bincount(file, minlength=len(self.files)) if self.files[1:] else len(file)
        if not wanted.any():
            return []
        if not wanted.all():
            batch = {column: one.filter(wanted) for column, one in batch.items()}
            export, channel, _ = self._channels.of(batch, spool)
        text = stamps.joined(*(batch[column] for column in self.columns.time))
        # Typed stamps that need no time zone cost less to convert than to tell apart.
        is_plain = pa.types.is_timestamp(text.type) and (text.type.tz or not clock.option)
        at, unique = (slice(None), text) if is_plain else cells.distinct(text)
        wall, offset = stamps.parse(unique, self.date_order or "dmy")
        if self.columns.late_midnight:
            wall = np.where((wall != NONE) & (wall % stamps.DAY == 0), wall + stamps.DAY, wall)
        if stamps.named_utc(self.columns.time):
            offset = np.where(offset == NONE, 0, offset)
        ends = self.columns.stamp == "end"
        instants = clock.instants(wall, offset, getattr(text.type, "tz", None), ends)
        dated, placed = wall != NONE, instants.time != NONE
        local = _edges(instants.time[placed])
        local = local + offsets_at(local, ZoneInfo(clock.shown) if clock.shown else None)
        shown = zip(self.edges, (wall[dated], local), strict=True)
        self.edges = [_edges(np.append(edges, _edges(times))) for edges, times in shown]
        meter, has_id = self._meters(batch, spool)
        dated, keep = dated[at], has_id & placed[at]
        values, energy = self._values(batch, dated & has_id)
        rows = {
            "time": instants.time[at],
            "meter": meter,
            "file": self._file(batch),
            "fold_minutes": instants.fold_minutes[at],
            "flags": (instants.spare * np.uint16(SPARE))[at] + (energy + np.uint16(ends * ENDS)),
            "channel": channel,
            "minutes": self._minutes(batch),
        }
        sides = self._sides(rows, values, export, spool.registers)
        if keep.all():
            return sides
        valued = ~np.isnan(values).all(axis=0)
        blank = ~dated & ~valued
        blank[blank] = cells.as_text(text.filter(blank)) == ""
        self._rows -= int(blank.sum())
        self._count("stamp", ~dated & ~blank, text)
        self._count("meter id", dated & ~has_id, text)
        skipped = rows["file"][dated & has_id & ~keep & valued]
        self._skipped += np.bincount(skipped, minlength=len(self.files))
        return [
            {name: one[keep] if len(one) == len(keep) else one for name, one in side.items()}
            for side in sides
        ]

    def _file(self, batch: Batch) -> np.ndarray:
        """Return the position of each row's file among `files`."""
        size = len(batch[self.columns.time[0]])
        return batch[FILE].to_numpy() if FILE in batch else np.zeros(size, np.int8)

    def _sides(
        self, rows: Rows, values: list[np.ndarray], export_rows: np.ndarray, registers: int
    ) -> list[Rows]:
        drawn, sides = len(values) - len(self.columns.exports), []
        for columns, export in ((values[:drawn], export_rows), (values[drawn:], np.ones(1, bool))):
            if not columns:
                continue
            if export.any():  # Some files write export with a minus, and others without.
                columns = [np.where(export, np.abs(column), column) for column in columns]
            spare = (
                [np.full_like(columns[0], np.nan)] * (registers - len(columns)) if registers else []
            )
            value = np.column_stack(columns + spare) if registers else reduce(added, columns)
            sides.append(
                rows | {"value": value, "flags": rows["flags"] | export * np.uint16(EXPORT)}
            )
        return sides

    def _electric(self, batch: Batch) -> np.ndarray:
        """Say which rows are not in a unit of gas, water or reactive power."""
        if self.columns.unit_column is None:
            return np.ones(1, bool)
        at, unique = cells.distinct(batch[self.columns.unit_column])
        text = cells.as_text(unique)
        other = np.array([names.key(unit) in names.NOT_LOAD_UNITS for unit in text], bool)
        self._ignored.update(text[other])
        return ~other[at]

    def _minutes(self, batch: Batch) -> np.ndarray:
        if self.columns.minutes:
            return interval_lengths.stated_minutes(batch[self.columns.minutes])
        if not self.columns.end:
            return np.zeros(1, np.uint16)
        start, end = ([batch[c] for c in side] for side in (self.columns.time, self.columns.end))
        return interval_lengths.minutes_between(start, end, self.date_order or "dmy")

    def _meters(self, batch: Batch, spool: Spool) -> tuple[np.ndarray, np.ndarray]:
        if self.columns.meter:
            at, unique = cells.distinct(batch[self.columns.meter])
        else:
            at, files = pd.factorize(self._file(batch))
            stems = [Path(self.files[file].removesuffix(".gz")).stem for file in files]
            unique = pa.array(stems if self.table.is_file else ["meter"])
        if not unique.equals(self._last[0]):
            self._last = unique, self._codes_of(unique, spool)
        meters = self._last[1].take(at)
        return meters, meters >= 0

    def _codes_of(self, unique: pa.Array, spool: Spool) -> np.ndarray:
        """A file sorted by time names every meter in every batch: each cell is tidied only once."""
        keys = unique.cast(pa.string()).to_numpy(zero_copy_only=False)
        codes = np.fromiter(map(self._codes.get, keys, repeat(-1)), np.int32, len(keys))
        if len(new := np.flatnonzero(codes < 0)):
            ids = cells.meter_ids(unique.take(new), self.table.name)
            codes[new] = np.where(ids != "", spool.codes(ids), -1)
            self._codes.update(zip(keys[new], codes[new].tolist(), strict=True))
        return codes

    def _values(self, batch: Batch, used: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the value columns in kW or kWh, and the flag for which it is."""
        values = []
        columns = self.columns
        for column, unit, reader in zip(columns.values, columns.units, self._numbers, strict=True):
            if columns.unit_column:  # A cell may repeat the unit that all rows have.
                stated = batch[columns.unit_column].unique()
                reader.unit = names.unit_in(str(stated[0])) if len(stated) == 1 else unit
            numbers, unreadable = reader.read(batch[column])
            self._count("value", unreadable & used, batch[column])
            at, units = self._row_units(batch, unit, used & ~np.isnan(numbers))
            values.append(numbers * np.array([names.UNITS[one] for one in units])[at])
            energy = np.array([one.endswith("h") * ENERGY for one in units], np.uint16)[at]
        return values, energy

    def _row_units(
        self, batch: Batch, stated: str | None, valued: np.ndarray
    ) -> tuple[np.ndarray, list[str]]:
        """Return the units of a batch, and each row's position among them."""
        column = self.columns.unit_column
        if column is None:
            return np.zeros(1, int), [str(stated)]
        at, unique = cells.distinct(batch[column])
        text = cells.as_text(unique)
        units = [names.unit_in(cell) if cell else stated for cell in text]
        for position in np.unique(at[valued]):
            unit = units[position]
            if unit is None or unit != (stated or unit):
                cause = f"not {stated}, as --unit or the header says" if unit else "no known unit"
                raise InputError(
                    f'{self.table.name}: "{text[position]}" in column "{column}" is {cause}. '
                    f"Keep the rows in {', '.join(names.UNITS)}, and pass no other --unit."
                )
            if self.columns.cumulative:
                require_energy(self.table, unit)
            self.units.add(unit)
        return at, [unit or "kWh" for unit in units]

    def _count(self, what: str, unreadable: np.ndarray, shown: pa.Array) -> None:
        if unreadable.any():
            self._unreadable[what] += int(unreadable.sum())
            example = cells.as_text(shown.slice(int(unreadable.argmax()), 1))
            self._examples.setdefault(what, some(example.str[:40]) if example[0] else "a blank")

    def _describe(self, what: str) -> str:
        rows = count(self._unreadable[what], "row")
        example = f"{'at' if what == 'meter id' else 'such as'} {self._examples[what]}"
        return (
            f"{self.table.name}: {rows} of {self._rows.sum():,} had no readable {what} ({example})"
        )

    def _refuse_many_unreadable(self) -> None:
        every = self._rows.sum()
        limit = min(max(UNREADABLE_ROWS, UNREADABLE_SHARE * every), every / 2)
        for what, rows in self._unreadable.items():
            if rows > limit:
                raise InputError(f"{self._describe(what)}. {_REMEDIES[what]}")

    def notes(self) -> list[Finding]:
        name, notes = self.table.name, []
        for what, rows in self._unreadable.items():
            code, text = (
                f"unreadable_{what.split()[-1]}",
                f"{self._describe(what)} and went unused.",
            )
            notes.append(Finding(code, text, file=name, rows=rows))
        if labels := sorted(self._ignored):
            text = f"{name}: ignored the rows of {some(labels, 8)}."
            notes.append(Finding("rows_ignored", text, file=name, labels=labels))
        for name, rows in zip(self.files, self._skipped.tolist(), strict=True):
            if rows:
                text = f"left out {count(rows, 'reading')} stamped in the hour that daylight saving"
                notes.append(
                    Finding("skipped_hour", f"{name}: {text} skips.", file=name, rows=rows)
                )
        return self.table.notes + notes + [reader.doubt for reader in self._numbers if reader.doubt]

    def reports(self) -> list[FileReport]:
        columns = self.columns
        roles = {
            "meter": [columns.meter] if columns.meter else [],
            "time": [*columns.time],
            "end": [*columns.end],
            "minutes": [columns.minutes] if columns.minutes else [],
            "value": [column for column in columns.values if column not in columns.exports],
            "export": [*columns.exports],
            "channel": [*columns.labels],
            "unit": [columns.unit_column] if columns.unit_column else [],
        }
        used = {column for group in roles.values() for column in group}
        roles["ignored"] = [column for column in self.table.columns if column not in used]
        roles["ignored rows"] = sorted(self._ignored)
        return [
            FileReport(
                name=name,
                shape=self.table.shape,
                rows=rows,
                columns=roles,
                unit=", ".join(sorted(self.units)),
                unit_from=columns.unit_from,
                stamp=columns.stamp,
                stamp_from=columns.stamp_from,
                date_order=self.date_order,
            )
            for name, rows in zip(self.files, self._rows.tolist(), strict=True)
        ]


def _edges(times: np.ndarray) -> np.ndarray:
    """Return the two earliest times and the latest."""
    if not len(times):
        return times
    first, last = times.min(), times.max()
    return np.unique([first, times.min(initial=last, where=times > first), last])
