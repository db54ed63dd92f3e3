"""NEM12, the Australian market's file of interval readings, as a row per reading."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa

from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.io.formats.archives import File
from geoload.io.formats.delimited import explained, lines_of
from geoload.io.parse import names
from geoload.io.parse.stamps import DAY_MINUTES

COLUMNS = ("meter_id", "interval start", "minutes", "value", "unit", "direction", "channel")
MARKET_OFFSET_HOURS = 10
SUFFIXES = ("EB", "DA", "FC", "N")
"""Channels to and from the customer: main meter, mean of main and check, check meter, net.

They measure the same energy, so only the first kind that an NMI has is read.
"""
EXPORT = "BAC"
_START = r'(?im)^ *"?(?:100"?([,;\t])[ "]*NEM1[23]|200"?([,;\t]).*\n\s*"?300"?[,;\t][ "]*\d{8})'


@dataclass(frozen=True)
class _Channel:
    nmi: str
    suffix: str
    unit: str | None
    minutes: int


@dataclass(frozen=True)
class _Day:
    channel: _Channel
    day: date
    values: np.ndarray


def separator_of(start: str) -> str | None:
    """Return the separator if a file starts as NEM12 does. Portals omit the 100 record."""
    found = re.search(_START, start)
    return found and (found[1] or found[2])


@dataclass
class Nem12:
    """Reads one file record by record. `notes` are complete once all batches have been read."""

    file: File
    encoding: str
    separator: str
    notes: list[Finding] = field(default_factory=list)
    _used: set[_Channel] = field(default_factory=set)

    def __post_init__(self) -> None:
        by_nmi, first, last = defaultdict(set), "", ""
        for _, row in self._records():
            first, last = first or row[0], row[0]
            if last == "250":
                raise InputError(
                    f"{self.file.name} is NEM13, which holds only totals. Ask for NEM12."
                )
            if last == "200" and (channel := _channel(row)):
                by_nmi[channel.nmi].add(channel)
        for channels in by_nmi.values():
            kinds = ({c for c in channels if c.unit and c.suffix[0] in kind} for kind in SUFFIXES)
            self._used |= next(filter(None, kinds), set())
        if not self._used:
            raise InputError(f"{self.file.name} has no NEM12 channel of energy, such as E1 in kWh.")
        unused = set().union(*by_nmi.values()) - self._used
        if ignored := sorted({f"{channel.nmi} {channel.suffix}" for channel in unused}):
            self._note(
                "channels_left_out",
                f"left out {count(len(ignored), 'channel')} of reactive power, voltage, a check "
                f"meter or the like ({some(ignored)})",
            )
        if first == "100" and last != "900":
            self._note(
                "file_cut_short", "the closing 900 record is missing, so the file may be cut short"
            )

    def batches(self, columns: Sequence[str], rows: int) -> Iterator[list[pa.Array]]:
        days: list[_Day] = []
        size = 0
        for day in self._days():
            # A 400 record may still blank the latest day, so that one waits for the next batch.
            if size >= rows:
                yield _arrays(days, columns)
                days, size = [], 0
            days.append(day)
            size += len(day.values)
        if days:
            yield _arrays(days, columns)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        started = False
        with explained(self.file.name), self.file.path.open(encoding=self.encoding) as stream:
            for number, line in enumerate(lines_of(stream), start=1):
                row = next(csv.reader([line.strip("\ufeff \n")], delimiter=self.separator), [])
                row = [cell.strip() for cell in row]
                if any(row) and (started := started or row[0] in ("100", "200")):
                    yield number, row

    def _days(self) -> Iterator[_Day]:
        channel, day, broken, found = None, None, [], False
        for line, row in self._records():
            try:
                if row[0] == "300":
                    day = None
                    if channel is None:
                        raise ValueError
                    if channel in self._used:
                        day, found = _day(channel, row), True
                        yield day
                elif row[0] == "400":
                    if day and row[3].upper().startswith("N"):
                        day.values[int(row[1]) - 1 : int(row[2])] = np.nan
                elif row[0] not in ("100", "500", "900"):
                    # After a damaged 200 record, the days must not go to the channel before it.
                    channel, day = _channel(row) if row[0] == "200" else None, None
                    if channel is None:
                        raise ValueError
            except (ValueError, IndexError):
                broken.append(line)
        if broken and not found:
            raise InputError(
                f"{self.file.name}: no NEM12 day can be read (first fault: line {broken[0]}). "
                "Download it again, and do not save it from a spreadsheet."
            )
        if broken:
            words = f"left out {count(len(broken), 'damaged record')} (first: line {broken[0]})"
            self._note("damaged_records", words, records=len(broken), line=broken[0])

    def _note(self, code: str, words: str, **data: int) -> None:
        note = Finding(code, f"{self.file.name}: {words}.", file=self.file.name, **data)
        if note not in self.notes:
            self.notes.append(note)


def _channel(row: list[str]) -> _Channel | None:
    minutes = int(row[8]) if len(row) > 8 and re.fullmatch("[0-9]{1,4}", row[8]) else 0
    if not minutes or DAY_MINUTES % minutes or not row[1] or not row[4]:
        return None
    return _Channel(row[1], row[4].upper(), names.unit_in(row[7]), minutes)


def _day(channel: _Channel, row: list[str]) -> _Day:
    """Read a 300 record. Its quality flag must stand right after the day's last value."""
    end = 2 + DAY_MINUTES // channel.minutes
    if not re.fullmatch(r"[AEFNSV]\d*", row[end].upper()):
        raise ValueError
    values = np.array([cell.replace(",", ".") or "nan" for cell in row[2:end]], float)
    values[np.isinf(values) | (row[end].upper() == "N")] = np.nan
    return _Day(channel, date.fromisoformat(row[1]), values)


def _arrays(days: list[_Day], columns: Sequence[str]) -> list[pa.Array]:
    sizes = [len(day.values) for day in days]
    owner = np.repeat(np.arange(len(days)), sizes)
    channels = [day.channel for day in days]
    minutes = np.array([channel.minutes for channel in channels])[owner]
    since = np.concatenate([np.arange(size) for size in sizes]) * minutes - 60 * MARKET_OFFSET_HOURS
    start = np.array([day.day for day in days], "datetime64[us]")[owner] + since.astype("m8[m]")
    values = np.concatenate([day.values for day in days])
    exports = np.array([channel.suffix[0] in EXPORT for channel in channels])[owner]
    arrays = (
        pa.array([channel.nmi for channel in channels]).take(owner),
        pa.array(start, pa.timestamp("us", f"+{MARKET_OFFSET_HOURS}:00")),
        pa.array(minutes),
        pa.array(values, from_pandas=True),
        pa.array([channel.unit for channel in channels]).take(owner),
        pa.array(["import", "export"]).take(exports.astype(np.int8)),
        pa.array([channel.suffix for channel in channels]).take(owner),
    )
    return [arrays[COLUMNS.index(column)] for column in columns]
