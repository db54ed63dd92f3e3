"""Green Button (ESPI) feeds as a row per reading."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import pandas as pd
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.io.formats.archives import File

UNITS = {"72": "Wh", "38": "W"}
FORWARD, NET, REVERSE = "1", "4", "19"
ELECTRICITY = ("0", "1", "2")
REGISTERS = ("1", "2", "3", "9")
EXTREMES = ("8", "9")
NO_RULE = "FFFFFFFF"
SHORTEST_OWN_ID = 6
"""A shorter id only counts the usage points of one customer, so other files reuse it."""
_KINDS = ("UsagePoint", "MeterReading", "ReadingType", "LocalTimeParameters", "IntervalBlock")


@dataclass(eq=False)
class _Entry:
    """One resource of the feed. Its readings are start, seconds and value."""

    kind: str = ""
    links: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    facts: dict[str, str] = field(default_factory=dict)
    readings: list[tuple[int, int, float]] = field(default_factory=list)

    @property
    def address(self) -> str:
        return next(iter(self.links["self"]), "")


class _Feed:
    """The entries of a feed, and the links between them."""

    def __init__(self, entries: Iterator[_Entry]) -> None:
        self.of_kind: dict[str, list[_Entry]] = defaultdict(list)
        self._at: dict[tuple[str, str], _Entry] = {}
        for entry in entries:
            self.of_kind[entry.kind].append(entry)
            self._at[entry.kind, entry.address] = entry
            for link in entry.links["related"]:
                self._at.setdefault((entry.kind, link), entry)

    def linked(self, entry: _Entry, kind: str) -> _Entry | None:
        """Return the entry of `kind` that `entry` lies under or points to, or the only one."""
        parts = entry.address.split("/")
        above = ["/".join(parts[:-up]) for up in (0, 1, 2)]
        for link in filter(None, [*entry.links["up"], *above, *entry.links["related"]]):
            if found := self._at.get((kind, link)):
                return found
        return self.of_kind[kind][0] if len(self.of_kind[kind]) == 1 else None


def read_green_button(file: File) -> tuple[pd.DataFrame, list[Finding]]:
    """Return the electricity readings of a feed, and notes on what was left out."""
    try:
        return _read(file)
    except InputError:
        raise
    except DefusedXmlException:
        raise InputError(
            f"{file.name} declares XML entities, which are never expanded. Download it again."
        ) from None
    except (ParseError, ValueError, LookupError, OverflowError) as error:
        raise InputError(
            f"{file.name} is no complete Green Button file ({error}). Download it again."
        ) from error


def _read(file: File) -> tuple[pd.DataFrame, list[Finding]]:
    feed = _Feed(_entries(file))
    series: dict[tuple[_Entry, _Entry], list[tuple[int, int, float]]] = defaultdict(list)
    nobody, total = _Entry(), 0
    for block in feed.of_kind["IntervalBlock"]:
        owner = feed.linked(block, "MeterReading") or block
        point, kind = feed.linked(owner, "UsagePoint"), feed.linked(owner, "ReadingType")
        if kind is None or (point is None and feed.of_kind["UsagePoint"]):
            raise ValueError("readings are linked to no unit or no usage point")
        total += len(block.readings)
        if block.readings and _is_load(point or nobody, kind):
            series[point or nobody, kind] += block.readings
    if not series:
        raise InputError(
            f"{file.name} holds no Green Button intervals of electricity in Wh or W. "
            "Download the usage, not the bills, or give a CSV table."
        )
    by_point = defaultdict(list)
    for (point, kind), readings in series.items():
        by_point[point].append(_frame(kind, readings))
    ids = _meter_ids(list(by_point), PurePosixPath(file.name.removesuffix(".gz")).stem)
    frames = []
    for meter_id, (point, own) in zip(ids, by_point.items(), strict=True):
        rows, clock = _each_once(own), feed.linked(point, "LocalTimeParameters")
        frames.append(rows.assign(meter_id=meter_id, start=_stamps(rows["start"], clock)))
    table = pd.concat(frames, ignore_index=True).rename(columns={"start": "interval start"})
    left = total - len(table)
    text = (
        f"{file.name}: left out {count(left, 'reading')} of gas, water, reactive "
        "power or registers, or of energy that finer readings cover."
    )
    columns = ["meter_id", "interval start", "minutes", "value", "unit", "direction"]
    return table[columns], [Finding("readings_left_out", text, readings=left)] if left else []


def _entries(file: File) -> Iterator[_Entry]:
    entry = _Entry()
    with file.path.open("rb") as stream:
        for _, element in iterparse(stream):
            tag = _tag(element)
            if tag == "IntervalReading":
                cell = _facts(element)
                value = float(cell.get("value") or "nan")
                entry.readings.append((int(cell["start"]), int(cell.get("duration", 0)), value))
                element.clear()
            elif tag in _KINDS and tag != entry.kind:
                entry.kind, entry.facts = tag, _facts(element)
            elif tag == "entry":
                for link in (child for child in element if _tag(child) == "link"):
                    entry.links[link.get("rel", "")].append(link.get("href", "").rstrip("/"))
                yield entry
                entry = _Entry()
                element.clear()


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _facts(element: Element) -> dict[str, str]:
    return {_tag(inner): (inner.text or "").strip() for inner in element.iter()}


def _is_load(point: _Entry, kind: _Entry) -> bool:
    return (
        point.facts.get("kind", "0") == "0"
        and kind.facts.get("commodity", "0") in ELECTRICITY
        and kind.facts.get("uom") in UNITS
        and kind.facts.get("flowDirection", "0") in ("0", FORWARD, NET, REVERSE)
        and kind.facts.get("accumulationBehaviour") not in REGISTERS
        and kind.facts.get("dataQualifier") not in EXTREMES
    )


def _frame(kind: _Entry, readings: list[tuple[int, int, float]]) -> pd.DataFrame:
    start, seconds, value = np.array(readings, float).T
    seconds = np.where(seconds > 0, seconds, int(kind.facts.get("intervalLength") or 0))
    if (seconds <= 0).any() or (start < 0).any() or (start > 2**32).any():
        raise ValueError("a reading has no duration or an impossible start")
    flow = kind.facts.get("flowDirection")
    value = value * 10.0 ** int(kind.facts.get("powerOfTenMultiplier") or 0)
    return pd.DataFrame(
        {
            "start": start.astype(np.int64),
            "minutes": seconds / 60,
            "value": np.abs(value) if flow == REVERSE else value,
            "unit": UNITS[kind.facts["uom"]],
            "direction": "export" if flow == REVERSE else "import",
            "net": flow == NET,
        }
    )


def _each_once(series: list[pd.DataFrame]) -> pd.DataFrame:
    """A feed may give the same energy by day and by hour, as power, and net. Keep the finest."""

    def rank(rows: pd.DataFrame) -> tuple[float, bool, bool]:
        return rows["minutes"].median(), rows["net"].iloc[0], rows["unit"].iloc[0] == "W"

    kept: list[tuple[tuple[float, bool, bool], pd.DataFrame]] = []
    for rows in sorted(series, key=rank):
        own = rank(rows)
        for other, better in kept:
            rival = own[1] or other[1] or better["direction"].isin(rows["direction"][:1]).any()
            if rival and other != own:
                starts = np.sort(better["start"])
                ends = rows["start"] + 60 * rows["minutes"]
                rows = rows[starts.searchsorted(rows["start"]) == starts.searchsorted(ends)]
        kept.append((own, rows))
    return pd.concat([rows for _, rows in kept], ignore_index=True)


def _meter_ids(points: list[_Entry], stem: str) -> list[str]:
    ids = [point.address.rpartition("/")[2] for point in points]
    if len(set(ids)) < len(ids):
        return [f"{stem}-{at}" for at in range(1, len(ids) + 1)]
    return [
        own if len(own) >= SHORTEST_OWN_ID else stem if len(ids) == 1 else f"{stem}-{own}"
        for own in ids
    ]


def _stamps(start: pd.Series, clock: _Entry | None) -> pd.Series:
    """Write seconds since 1970 on the feed's local clock, with their offset."""
    facts = clock.facts if clock else {}
    standard, shift = (int(facts.get(name) or 0) for name in ("tzOffset", "dstOffset"))
    if max(abs(standard), abs(shift)) > 14 * 3600:
        raise ValueError("its offset from UTC is impossible")
    winter = pd.to_datetime(start + standard, unit="s")
    rules = [(facts.get(name) or NO_RULE).upper() for name in ("dstStartRule", "dstEndRule")]
    offset = pd.Series(standard, index=start.index)
    if shift and all(rule != NO_RULE and int(rule, 16) for rule in rules):
        for year in winter.dt.year.unique():
            begins, ends = (change_of_clock(rule, year) for rule in rules)
            after, before = winter >= begins, winter < ends - timedelta(seconds=shift)
            summer = after & before if begins < ends else after | before
            offset[summer & (winter.dt.year == year)] += shift
    spelt = {
        s: f"{'-' if s < 0 else '+'}{abs(s) // 3600:02}:{abs(s) // 60 % 60:02}" for s in set(offset)
    }
    wall = pd.to_datetime(start + offset, unit="s")
    return wall.dt.strftime("%Y-%m-%d %H:%M:%S") + offset.map(spelt)


def change_of_clock(rule: str, year: int) -> datetime:
    """Return the local time that an ESPI daylight-saving rule names.

    >>> str(change_of_clock("360E2000", 2024)), str(change_of_clock("AE0E3000", 2024))
    ('2024-03-10 02:00:00', '2024-10-27 03:00:00')
    """
    bits = int(rule, 16)
    month, operator, day, weekday = bits >> 28, bits >> 25 & 7, bits >> 20 & 31, bits >> 17 & 7
    # 0 is that day, 1 the weekday from it on, 2 to 6 the first to fifth such weekday, 7 the last.
    if operator > 1:
        last_week = pd.Timestamp(year, month, 1).days_in_month - 6
        day = min(7 * (operator - 2) + 1, last_week)
    moment = datetime(year, month, day, bits >> 12 & 31) + timedelta(seconds=bits & 4095)
    return moment + timedelta(days=(weekday - moment.isoweekday()) % 7 if operator else 0)
