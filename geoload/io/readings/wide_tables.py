"""Tables of any shape as tables with a row per reading."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.io.formats.tables import Batch, Table
from geoload.io.parse import directions, names, stamps
from geoload.io.parse.cells import as_text, holds_numbers
from geoload.io.readings.columns import find_id_column
from geoload.io.readings.day_periods import Label, Periods, read_label, read_periods
from geoload.io.readings.day_rows import Calendar, days_of, stamped, survey
from geoload.io.readings.label_numbers import label_numbers
from geoload.io.readings.melt import is_total, melt, once
from geoload.io.readings.meter_columns import find_meters, heading_unit, meter_id
from geoload.io.readings.reading_options import EVERY_COLUMN, ReadingOptions

_HOUR = frozenset(("hour", "hr", "he", "hora", "ora", "heure", "stunde", "uur", "godzina", "h"))
_PERIOD = _HOUR | {
    "period", "periodo", "periode", "interval", "slot", "hh", "halfhour", "sp", "tp", "quarter",
    "ptu", "isp",
}  # fmt: skip
_CHANNEL = frozenset(("channel", "register", "direction"))


def as_long(table: Table, options: ReadingOptions) -> Table:
    """Return `table` with a row per reading. One that has that shape comes back unchanged."""
    if table.shape != Table.shape or not (sample := table.sample()):
        return table
    if by_stamp := _from_row_per_meter(table, sample, options):
        return by_stamp
    if date := _date_column(sample, options):
        if by_day := _from_row_per_day(table, sample, date, options):
            return by_day
        if numbered := _from_period_column(table, sample, date, options):
            table, sample = numbered, numbered.sample()
    return _from_column_per_meter(table, sample, options) or table


def _without(columns: Iterable[str], taken: Iterable[str]) -> list[str]:
    unwanted = set(taken)
    return [column for column in columns if column not in unwanted]


def _has_dates(cells: pa.Array) -> bool:
    return not holds_numbers(cells) and stamps.has_dates(cells)


def _id_column(table: Table, columns: list[str], options: ReadingOptions) -> str | None:
    given = options.id_name and names.named(columns, options.id_name)
    return given or find_id_column(table, columns, None)


def _descriptions(sample: Batch, columns: list[str]) -> dict[str, str]:
    """Keep the columns that may give a row's unit, direction or channel."""
    return {
        column: column
        for column in columns
        if not (read_label(column) or once(column) != column or is_total(column))
        and not (holds_numbers(sample[column]) and not names.has(column, _CHANNEL))
        and not (_has_dates(sample[column]) or stamps.is_time_of_day(sample[column]))
    }


def _from_row_per_meter(table: Table, sample: Batch, options: ReadingOptions) -> Table | None:
    timed = [column for column in table.columns if re.search(r"\d{4}|\d\d[-/.]\d", column)]
    if len(timed) < 2:
        return None
    walls = days_of(pa.array(map(once, timed), pa.string()), options.date_order or "dmy")
    others = days_of(pa.array(map(once, timed), pa.string()), "mdy")
    spread = [
        column
        for column, wall, other in zip(timed, walls, others, strict=True)
        if max(wall, other) != stamps.NONE and not column.isdigit()
    ]
    rest = _without(table.columns, spread)
    if len(spread) < 2 or any(_has_dates(sample[column]) for column in rest[:1]):
        return None
    if not rest:
        raise names.no_column(table.name, "column of meter ids", table.columns, "--id-column")
    meter = _id_column(table, rest, options) or rest[0]
    keep = {"meter_id": meter} | _descriptions(sample, [c for c in rest if c != meter])
    labels = {"timestamp": [once(column) for column in spread]}
    return melt(table, keep, spread, labels, "a row per meter, a column per stamp")


def _date_column(sample: Batch, options: ReadingOptions) -> str | None:
    """Return the column of dates, if no stamp in the table has a time of day."""
    given = names.named(sample, options.time_name or "") if options.time_name else None
    dates = [column for column in list(sample)[:50] if _has_dates(sample[column])]
    dates = dates or [c for c in sample if c == given or names.has(c, names.TIME)]
    found = []
    for column in dates:
        wall = days_of(sample[column].unique(), "dmy")
        wall = wall if (wall != stamps.NONE).any() else days_of(sample[column].unique(), "mdy")
        wall = wall[wall != stamps.NONE]
        if len(wall):
            timed = bool((wall % stamps.DAY).any())
            found.append((column != given, names.has(column, names.END), -len(wall), timed, column))
    return None if not found or min(found)[3] else min(found)[4]


def _zone(date: str, sample: Batch) -> str | None:
    return "UTC" if stamps.named_utc([date]) else getattr(sample[date].type, "tz", None)


def _from_row_per_day(
    table: Table, sample: Batch, date: str, options: ReadingOptions
) -> Table | None:
    runs = _interval_columns(sample, date, options)
    if not runs:
        return None
    exports = [directions.flow(words) is directions.Flow.EXPORT for words in runs]
    periods = next(iter(runs.values()))
    if len(set(exports)) < len(runs) or len({run.minutes for run in runs.values()}) > 1:
        firsts = (next(iter(run.position)) for run in runs.values())
        raise InputError(
            f"{table.name} has several sets of interval columns ({some(firsts)}). "
            "Keep one set for import and at most one for export."
        )
    spread = {column: words for words, run in runs.items() for column in run.position}
    periods = replace(
        periods,
        position={column: at for run in runs.values() for column, at in run.position.items()},
        again=frozenset().union(*(run.again for run in runs.values())),
    )
    rest = [column for column in table.columns if column not in spread and column != date]
    meter = _id_column(table, rest, options)
    keep = {date: date} | ({"meter_id": meter} if meter else {})
    keep |= _descriptions(sample, [column for column in rest if column != meter])
    labels = {"period": list(spread)} | _units(table, list(spread), list(spread.values()), options)
    if any(exports):
        sides = (directions.flow(words) is directions.Flow.EXPORT for words in spread.values())
        labels["direction"] = ["export" if side else "import" for side in sides]
    cells = melt(table, keep, list(spread), labels, "")
    seen = survey(cells, date, "period", ["value"])
    calendar = Calendar(cells, periods, seen, _zone(date, sample), options)
    return stamped(calendar, date, "period", "a row per day, a column per interval")


def _interval_columns(sample: Batch, date: str, options: ReadingOptions) -> dict[str, Periods]:
    """Find the runs of columns that divide a day, by the words that their headings share."""
    alike: dict[str, list[Label]] = defaultdict(list)
    if all(column.startswith("column ") for column in sample):  # No header numbers the periods.
        loads = [c for c in [*sample][[*sample].index(date) + 1 :] if holds_numbers(sample[c])]
        alike[""] = [Label(c, "", str(at), None, False) for at, c in enumerate(loads, 1)]
    else:
        for label in filter(None, map(read_label, sample)):
            alike[label.words].append(label)
    runs = {}
    for words, labels in alike.items():
        if len(labels) < 3 or names.has(words, names.NOT_LOAD) or names.usual_id([words]):
            continue
        ends = options.stamp == "end" or names.has(words, names.END)
        periods = read_periods(labels, ends, hourly=False)
        if periods and all(holds_numbers(sample[label.text]) for label in labels[:3]):
            runs[words] = periods
    return runs


def _units(
    table: Table, columns: list[str], words: list[str], options: ReadingOptions
) -> dict[str, list[str]]:
    """Return a column of units, if the headings state them."""
    for column, text in zip(columns, words, strict=True):
        names.refuse_other_unit(table.name, column, text)
    units = [heading_unit(f"x {text}") for text in words]
    if not any(units):
        return {}
    if not all(units) and not options.unit:
        raise InputError(
            f'{table.name}: column "{columns[units.index(None)]}" has no unit, though others have. '
            "Add it to the heading."
        )
    return {"unit": [unit or str(options.unit) for unit in units]}


def _from_period_column(
    table: Table, sample: Batch, date: str, options: ReadingOptions
) -> Table | None:
    rest = [column for column in list(sample)[:50] if column != date]
    column = _period_column(sample, rest, options)
    if column is None:
        return None
    numeric = [c for c in rest if c != column and holds_numbers(sample[c])]
    values = [c for c in numeric if names.unit_in(c) or directions.is_load(c)]
    values = values or [c for c in numeric if c != _id_column(table, rest, options)]
    seen = survey(table, date, column, values or [column])
    labels = filter(None, map(read_label, seen["label"].unique()))
    hourly = names.has(column, _HOUR) and not {"half", "quarter"} & set(names.words(column))
    periods = read_periods(labels, False, hourly)
    if periods is None:
        return None
    calendar = Calendar(table, periods, seen, _zone(date, sample), options)
    return stamped(calendar, date, column, "a row per date and period of the day")


def _period_column(sample: Batch, columns: list[str], options: ReadingOptions) -> str | None:
    """Return the column that numbers the periods of a day, or gives them as ranges of times."""
    numbered = []
    for column in columns:
        given = names.key(column) == names.key(options.time_name or "?")
        named = names.has(column, _PERIOD | names.TIME) and not names.unit_in(column)
        if holds_numbers(sample[column]) and not (named or given):
            continue
        texts = [text for text in as_text(sample[column].unique()[:400]) if text]
        labels = list(filter(None, map(read_label, texts)))
        readable = len(labels) > 0.8 * len(texts)
        if readable and all(label.last and ":" in label.first for label in labels):
            return column
        if stamps.is_time_of_day(sample[column]):
            return None
        if readable and (named or given) and not directions.is_load(column):
            numbered.append((not given, -len(labels), column))
    return min(numbered)[2] if numbered else None


def _from_column_per_meter(table: Table, sample: Batch, options: ReadingOptions) -> Table | None:
    sure = options.value_columns == (EVERY_COLUMN,)
    columns = list(sample)
    if ((options.value_columns or options.export_columns) and not sure) or (
        len(columns) < 3 and not sure
    ):
        return None
    given = options.time_name and names.named(columns, options.time_name)
    numbers = {c for c in columns if holds_numbers(sample[c])}
    times = [
        column
        for column in columns
        if column == given
        or (column not in numbers and _has_dates(sample[column]))
        or (column not in numbers and stamps.is_time_of_day(sample[column]))
        or (names.has(column, names.TIME) and column == columns[0])
    ]
    rest = _without(columns, times)
    if not times or (not sure and _id_column(table, rest, options)):
        return None
    loads = [column for column in rest if column in numbers]
    loads = loads if sure else _without(loads, label_numbers(table, sample, loads, times))
    meters = find_meters(table.name, loads, sure, labelled=not table.is_file)
    if not meters:
        return None
    beside = _without(rest, meters)
    keep = {column: column for column in times if column != "minutes"}
    keep |= _descriptions(sample, beside) | {c: c for c in beside if c == "minutes"}
    labels = {"meter_id": list(map(meter_id, meters))} | _units(table, meters, meters, options)
    if len(set(labels["meter_id"])) < len(meters):
        return None
    if unused := [c for c in beside if c != "minutes" and not names.key(c).startswith("unit")]:
        taken = count(len(meters), "column")
        text = f"{table.name}: took {taken} for meters, and not {some(unused, 12)}."
        table.notes.append(Finding("columns_not_meters", text, columns=unused))
    return melt(
        table, keep, meters, labels, "a column per meter", EVERY_COLUMN if sure else "value"
    )
