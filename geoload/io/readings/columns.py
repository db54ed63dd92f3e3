"""Which columns of a long table hold the meter, the time, the value and its unit."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.core.errors import InputError, some
from geoload.io.formats.tables import BATCH_ROWS, Batch, Table
from geoload.io.parse import names, stamps
from geoload.io.parse.cells import as_text
from geoload.io.readings.channels import label_columns
from geoload.io.readings.described import given_column
from geoload.io.readings.interval_lengths import minutes_between, minutes_column
from geoload.io.readings.reading_options import ReadingOptions
from geoload.io.readings.repeats import refuse_parted_rows
from geoload.io.readings.value_columns import find_sides, given_sides

UNIT_COLUMNS = ("unit", "units", "uom", "unitofmeasure", "eenheid", "einheit", "unidad", "unite")


@dataclass(frozen=True)
class Columns:
    """The roles of a table's columns. `time` is a stamp, or a date and a time of day.

    `units` has one unit per value column, or None where `unit_column` gives it row by row.
    `exports` are those of `values` that flow to the grid, and `labels` say so row by row.
    `minutes` or `end` give the length of each interval. With `late_midnight`, 00:00 means 24:00.
    """

    meter: str | None
    time: tuple[str, ...]
    values: tuple[str, ...]
    units: tuple[str | None, ...]
    unit_column: str | None
    unit_from: str
    stamp: str
    stamp_from: str
    cumulative: bool
    exports: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    minutes: str | None = None
    end: tuple[str, ...] = ()
    late_midnight: bool = False

    @property
    def keys(self) -> list[str]:
        """What tells one reading from all others."""
        return [*self.time, *filter(None, [self.meter, self.unit_column]), *self.labels]


def find_columns(
    table: Table, sample: Batch, options: ReadingOptions, channels: bool = False
) -> Columns:
    """Give each column its role from the options, its name and its first cells.

    Export and labelled rows are refused, unless the caller keeps such `channels` apart.
    """
    time = time_columns(table, sample, options)
    meter = find_id_column(table, [c for c in table.columns if c not in time], options.id_name)
    rest = [column for column in table.columns if column not in (meter, *time)]
    unit_column = next((c for c in rest if names.key(c) in UNIT_COLUMNS), None)
    if unit_column and not any(map(_is_unit, as_text(sample[unit_column].unique()))):
        unit_column = None  # A flat in a building is a "unit" too.
    minutes = minutes_column(sample, rest)
    rest = [column for column in rest if column not in (unit_column, minutes)]
    given = [given_column(table, name, "--value-column") for name in options.value_columns]
    exports = [given_column(table, name, "--export-column") for name in options.export_columns]
    drawn, fed = (
        given_sides(given, exports) if given else find_sides(table, sample, rest, exports, time)
    )
    if fed and not channels:
        raise InputError(
            f"{table.name}: {some(fed)} is export. Name the import alone with --value-column."
        )
    values = (*drawn, *fed)
    labels = label_columns(sample, (c for c in rest if c not in values)) if channels else ()
    if not (unit_column or any(map(names.unit_in, values))):
        unit_column = next((c for c in rest if c not in values and _states_units(sample[c])), None)
    text = pd.DataFrame({column: as_text(cells) for column, cells in sample.items()})
    keys = [*time, *filter(None, [meter, unit_column]), *labels]
    refuse_parted_rows(table, text, meter, keys, values)
    said = options.unit or (None if unit_column else _title_unit(table, values))
    units = tuple(find_unit(table, column, said, unit_column) for column in values)
    if len({unit.endswith("h") for unit in units if unit}) > 1:
        raise InputError(f"{table.name}: {some(values)} mix power and energy. Add only one kind.")
    in_header = all(map(names.unit_in, values))
    unit_from = "unit column" if unit_column else "header" if in_header else "option"
    unit_from = "title" if said and not options.unit else unit_from
    stamp, late = _stamp(table, time, options.stamp), _closes_with_midnight(sample, time)
    if options.cumulative:
        stamp = "moment", "cumulative"
        for unit in filter(None, units):
            require_energy(table, unit)
    elif stamp[1] == "default" and (late or _days_end_at_24(table, sample, time)):
        stamp = "end", "24:00"
    end = _end_columns(sample, time, rest) if stamp[0] == "start" and not minutes else ()
    roles = (meter, time, values, units, unit_column, unit_from, *stamp, options.cumulative)
    return Columns(*roles, exports=fed, labels=labels, minutes=minutes, end=end, late_midnight=late)


def _title_unit(table: Table, values: tuple[str, ...]) -> str | None:
    """Return the unit above the header. One after a number, as in "5 kW", is of something else."""
    title = re.sub(r"(?i)\d[ ,;]*[km]?w[hp]?\b", "", table.title)
    return None if any(map(names.unit_in, values)) else names.unit_in(title)


def _end_columns(sample: Batch, start: tuple[str, ...], rest: list[str]) -> tuple[str, ...]:
    """Return the columns in which intervals end, as opposed to a contract or a bill."""
    ends = [column for column in rest if _side(column) == "end"]
    dates = [column for column in ends if stamps.has_dates(sample[column])][:1]
    times = [column for column in ends if stamps.is_time_of_day(sample[column])][:1]
    for end, order in product(filter(None, (dates + times, dates, times)), ("dmy", "mdy")):
        minutes = minutes_between([sample[c] for c in start], [sample[c] for c in end], order)
        if ((minutes > 0) & (minutes <= 60)).mean() > 0.5:
            return tuple(end)
    return ()


def require_energy(table: Table, unit: str) -> None:
    """Refuse a register in a unit of power."""
    if not unit.endswith("h"):
        raise InputError(
            f"{table.name}: the values are in {unit}, but a register counts energy. "
            "Drop --cumulative, or give the unit as Wh, kWh or MWh."
        )


def _is_unit(cell: str) -> bool:
    return bool(names.unit_in(cell)) or names.has(cell, names.OTHER_UNITS)


def _states_units(column: pa.Array) -> bool:
    """Say whether each cell names a unit, as "Import (kW)" does and a rating or a ward "W" not."""
    texts = [text for text in as_text(column.unique()[:20]) if text]
    plain = all(_is_unit(text) and not re.search(r"\d", text) for text in texts)
    return plain and any((names.unit_in(text) and len(text) > 2) or text == "kW" for text in texts)


def _closes_with_midnight(sample: Batch, time: tuple[str, ...]) -> bool:
    """Say whether each 00:00 follows the last hour of the same date."""
    stamped = stamps.joined(*(sample[column] for column in time)).unique()
    wall = np.maximum(*(stamps.parse(stamped, order)[0] for order in ("dmy", "mdy")))
    wall = wall[wall != stamps.NONE]
    since = (np.append(0, wall[:-1]) - wall)[wall % stamps.DAY == 0]
    rising = (np.diff(wall) > 0).sum() > len(wall) / 2
    return bool(
        rising and len(since) and ((since >= 23 * stamps.HOUR) & (since < stamps.DAY)).all()
    )


def _days_end_at_24(table: Table, sample: Batch, time: tuple[str, ...]) -> bool:
    """Say whether days run to 24:00 and have no 0:00, so that stamps mark ends."""

    def has_hour(text: pd.Series, hour: str) -> bool:
        return bool(text.str.contains(rf"(?:^|[ T]){hour}:00(?::00)?(?:$|[^:\d])").any())

    first = as_text(sample[time[-1]].unique())
    if has_hour(first, "0?0") or not first.str.contains(r"\d:\d\d").any():
        return False
    for batch in table.batches(time, BATCH_ROWS):
        text = as_text(batch[-1].unique())
        wall = stamps.parse(stamps.joined(*batch).unique(), "dmy")[0]
        wall = wall[wall != stamps.NONE]
        if (wall % stamps.DAY == 0).any() or has_hour(text, "24"):
            # A series that opens at 24:00 only spells its midnights so.
            opens = len(wall) and wall.min() % stamps.DAY == 0
            return has_hour(text, "24") and not (opens or has_hour(text, "0?0"))
    return False


def find_id_column(table: Table, columns: list[str], given: str | None) -> str | None:
    if given is None:
        ending_in_id = [column for column in columns if names.words(column)[-1:] == ["id"]]
        of_meters = (c for c in ending_in_id if names.usual_id(names.words(c)[:-1]))
        return names.usual_id(columns) or next(of_meters, None)
    # The option is shared with the meter layer, and may be meant for that alone.
    found = names.named(columns, given) or names.named(columns, "meter_id")
    return found or given_column(table, given, "--id-column")


def _side(column: str) -> str | None:
    if names.has(column, names.START):
        return "start"
    return "end" if names.has(column, names.END) else None


def time_columns(table: Table, sample: Batch, options: ReadingOptions) -> tuple[str, ...]:
    def preference(column: str) -> tuple[int, ...]:
        wanted = _side(column) == (options.stamp or "start")
        return not wanted, names.key(column) != "timestamp", -len(sample[column].unique())

    dates = sorted((c for c in sample if stamps.has_dates(sample[c])), key=preference)
    times = sorted((c for c in sample if stamps.is_time_of_day(sample[c])), key=preference)
    if options.time_name:
        given = given_column(table, options.time_name, "--time-column")
        dates, times = (dates, [given]) if given in times else ([given], times)
    dates = dates or [c for c in sample if names.has(c, names.TIME) and c not in times]
    if not dates:
        remedy = "--time-column, or if these are no names, the header's line with --header-row"
        raise names.no_column(table.name, "column of dates", table.columns, remedy)
    wall = stamps.parse(sample[dates[0]], "dmy")[0]
    if not times or (wall[wall != stamps.NONE] % stamps.DAY).any():
        return (dates[0],)
    # An end time beside the day of its start would put each midnight on the wrong day.
    same_side = [column for column in times if _side(column) == _side(dates[0])]
    return dates[0], (same_side or times)[0]


def _stamp(table: Table, time: tuple[str, ...], given: str | None) -> tuple[str, str]:
    stated = _side(time[-1]) or _side(time[0])
    if stated and given and stated != given:
        raise InputError(
            f'{table.name}: column "{time[-1]}" marks the {stated} of each interval, but --stamp '
            f"says {given}. Drop the option, or rename the column."
        )
    return (stated, "header") if stated else (given, "option") if given else ("start", "default")


def find_unit(table: Table, column: str, given: str | None, unit_column: str | None) -> str | None:
    stated = names.unit_in(column)
    if not stated:
        names.refuse_other_unit(table.name, column, column)
    if stated and given and stated != given:
        raise InputError(
            f'{table.name}: column "{column}" is in {stated}, but --unit says {given}. '
            "Drop the option, or correct the header."
        )
    if not (stated or given or unit_column):
        raise InputError(
            f'{table.name}: column "{column}" has no unit. Pass --unit, for example --unit kWh.'
        )
    return stated or given
