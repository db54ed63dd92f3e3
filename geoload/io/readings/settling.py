"""A group of meters from rows to intervals, and then onto the grid that all groups show."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from geoload.core.findings import Finding
from geoload.io.parse.stamps import HOUR
from geoload.io.readings.fast_path import steady_steps
from geoload.io.readings.intervals import Intervals, to_intervals
from geoload.io.readings.netting import net_kw
from geoload.io.readings.registers import difference
from geoload.io.readings.series import Series, as_heads
from geoload.io.readings.spool import EXPORT
from geoload.io.readings.tally import Tally
from geoload.io.readings.time_grid import Extent, Grid, spell


@dataclass
class Settled:
    """The `intervals` of some meters. Their rows have a `length`, and number a meter's `part`."""

    ids: list[str]
    intervals: list[Series] = field(default_factory=list)

    def split(self, most: int) -> Iterator["Settled"]:
        """Yield groups of like size, with at most so many meters."""
        for own in np.array_split(np.arange(len(self.ids)), -(-len(self.ids) // most)):
            ends = [
                one.heads["meter"].searchsorted([own[0], own[-1] + 1]) for one in self.intervals
            ]
            parts = [one.take(np.arange(*at)) for one, at in zip(self.intervals, ends, strict=True)]
            for part in parts:
                part.heads["meter"] -= own[0]
            yield Settled(self.ids[own[0] : own[-1] + 1], parts)


def settle(ids: list[str], rows: Series, span: tuple[int, int]) -> tuple[Settled, Extent, Tally]:
    """Give each of a meter's stamps one value and one length. Those outside `span` are strays."""
    rows = rows.take(rows.heads["meter"].argsort(kind="stable"))
    settled, extent, tally, registers = Settled(ids), Extent(), Tally(), rows.values.ndim > 1
    length = (np.zeros(len(ids), int) if registers else steady_steps(rows, span))[
        rows.heads["meter"]
    ]
    if len(at := np.flatnonzero(length)):
        steady = rows.take(at)
        kept = {
            name: steady.heads[name]
            for name in ("meter", "flags", "channel", "time", "step", "size")
        }
        heads = as_heads(**kept, length=length[at], part=np.zeros(len(at), np.int32))
        settled.intervals.append(Series(heads, steady.values))
        extent.add_steady(heads)
    repaired = []
    for meter, own in _by_meter(rows.take(np.flatnonzero(length == 0))):
        tally.meter, stray = ids[meter], (own["time"] < span[0]) | (own["time"] >= span[1])
        tally.add("stray_rows", own["time"][stray])
        found = (difference if registers else to_intervals)(
            own[~stray] if stray.any() else own, tally
        )
        for number, part in enumerate(_hourly_or_finer(found, tally)):
            extent.add(part)
            same = {"meter": meter, "part": number, "flags": part.flags, "channel": part.channel}
            fields = {name: np.full(len(part.time), one, np.int32) for name, one in same.items()}
            repaired.append(Series.of(part.time, part.value, fields | {"length": part.length}))
    if repaired:
        settled.intervals.append(Series.joined(repaired))
    return settled, extent, tally


def lay(settled: Settled, grid: Grid, registers: bool) -> tuple[np.ndarray, Tally]:
    """Return the kW of each meter in each interval."""
    kw, tally = np.full((len(settled.ids), grid.size), np.nan, np.float32), Tally()
    for series in settled.intervals:
        heads = series.heads
        odd = ~grid.fits(heads) | (heads["part"] > 0) | (heads["flags"] & EXPORT > 0)
        odd = np.isin(heads["meter"], heads["meter"][odd])
        grid.copy_into(kw, series.take(np.flatnonzero(~odd)))
        for meter, rows in _by_meter(series.take(np.flatnonzero(odd))):
            parts = np.split(rows, np.flatnonzero(np.diff(rows["part"])) + 1)
            tally.meter = settled.ids[meter]
            kw[meter] = net_kw([*map(_as_intervals, parts)], grid, tally, registers)
    return kw, tally


def _by_meter(series: Series) -> Iterator[tuple[int, np.ndarray]]:
    firsts = series.firsts("meter")
    rows = np.split(series.rows(), series.edges[firsts[1:]])
    return zip(series.heads["meter"][firsts].tolist(), rows, strict=False)


def _as_intervals(rows: np.ndarray) -> Intervals:
    flags, channel = int(rows["flags"][0]), int(rows["channel"][0])
    return Intervals(rows["time"], rows["length"], rows["value"], flags, channel)


def _hourly_or_finer(parts: Iterable[Intervals], tally: Tally) -> list[Intervals]:
    fine, longest = [], 0
    for part in parts:
        if part.length.max() > HOUR:
            tally.add("coarse_rows", part.time)
            longest = int(part.length.max())
        else:
            fine.append(part)
    if longest and not fine:
        why = f"it has a reading every {spell(longest)}, not every hour"
        tally.faults[tally.meter] = Finding("coarse_step", why, step_hours=longest / HOUR)
    return fine
