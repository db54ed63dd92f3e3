"""Read and clean only what no earlier run has."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from geoload import io
from geoload.core import progress
from geoload.core.blocks import Block, meters_per_block
from geoload.core.errors import InputError
from geoload.core.progress import Notice
from geoload.core.readings import DAY, Readings, clock
from geoload.io.results import cache, cache_entry
from geoload.jobs.shared_options import WithReadings
from geoload.prepare import Repaired, repair
from geoload.prepare.lost_days import Estimates

LONGEST_PAUSE = 28 * DAY
"""After a longer one, the reader must judge whether the later stamps are strays."""

DECIDED_TOGETHER = {"end_stamps", "resampled"}
"""Notes on what the reader settles for all files at once."""


def read(settings: WithReadings) -> tuple[Readings, cache.Inputs | None]:
    """Return the readings, and what names them in the cache if work on them may be kept."""
    options = settings.reading_options()
    inputs = cache.identify(settings.sources, options)
    if inputs and (entry := cache.find("read", inputs)):
        progress.report(Notice("Using the readings kept from an earlier run"), 1)
        return cache_entry.readings(entry, "raw"), inputs
    raw = None
    # A register's rise between two files is in neither.
    if inputs and not settings.cumulative and (found := cache.find_earlier("read", inputs)):
        progress.report(Notice("Adding to the readings kept from an earlier run"))
        with suppress(InputError):
            later = io.read_readings(found[1], **options)
            raw = followed_by(cache_entry.readings(found[0], "raw"), later)
    raw = raw or io.read_readings(settings.sources, **options)
    if not inputs or not inputs.files.unchanged():
        return raw, None
    entry = _keep("read", inputs, {"raw": raw})
    return cache_entry.readings(entry, "raw") if entry else raw, inputs


def repaired(raw: Readings, inputs: cache.Inputs | None) -> Repaired:
    """Repair readings, with whatever is kept of the same files or of some of them."""
    if not inputs:
        return repair(raw)
    if entry := cache.find("cleaned", inputs):
        progress.report(Notice("Using the cleaned readings kept from an earlier run"), 1)
    else:
        found = cache.find_earlier("cleaned", inputs, only="estimates.parquet")
        made = repair(raw, earlier=_estimates(found[0]) if found else None)
        parts: cache_entry.Parts = {
            "filled": made.readings,
            "measured": made.measured,
            "repairs": made.repairs,
            "estimates": pd.DataFrame(made.estimates.items(), columns=["digest", "kw"]),
        }
        if not (entry := _keep("cleaned", inputs, parts)):
            return made
    filled, measured = (cache_entry.readings(entry, name) for name in ("filled", "measured"))
    repairs = cache_entry.table(entry, "repairs")
    return Repaired(raw, filled, measured, repairs, estimates=_estimates(entry))


def _estimates(entry: Path) -> Estimates:
    return dict(cache_entry.table(entry, "estimates").itertuples(index=False))


def _keep(stage: str, inputs: cache.Inputs, parts: cache_entry.Parts) -> Path | None:
    return cache.keep(
        stage, inputs, cache_entry.size_bytes(parts), partial(cache_entry.write, parts)
    )


def followed_by(earlier: Readings, later: Readings) -> Readings | None:
    """Join two readings, unless reading their files together might give other values."""
    if not _on_one_grid(earlier, later) or not _agree(earlier, later):
        return None
    start, last = earlier.times[0], later.times[-1].tz_localize(None)
    steps = (later.end - start) // earlier.step
    times = pd.date_range(start, periods=steps, freq=earlier.step, name="timestamp", unit="us")
    # Only together do they run from 00:15 to 00:00, as stamps that mark the end do.
    if last == last.normalize() and (first := clock(times)[0] - earlier.step) == first.normalize():
        return None
    times, ids = pd.DatetimeIndex(times, freq=None), earlier.meter_ids.union(later.meter_ids)
    size = meters_per_block(len(times))
    groups = (ids[at : at + size] for at in range(0, len(ids), size))
    parts = tuple(Block(own, partial(_joined, earlier, later, own, times)) for own in groups)
    notes = (*earlier.notes, *(one for one in later.notes if one.code != "stamps_in_utc"))
    faults = {**later.faults, **earlier.faults}
    return Readings(times, earlier.step, parts, tuple(dict.fromkeys(notes)), faults=faults)


def _on_one_grid(earlier: Readings, later: Readings) -> bool:
    zone = earlier.times.tz
    if earlier.step != later.step or (zone is None) != (later.times.tz is None):
        return False
    # A week's offsets do not show their time zone.
    on_its_clock = not zone or clock(later.times.tz_convert(zone)).equals(clock(later.times))
    follows = earlier.times[0] < later.times[0] <= earlier.end + LONGEST_PAUSE
    return on_its_clock and follows and later.end >= earlier.end


def _agree(earlier: Readings, later: Readings) -> bool:
    """Say whether both were judged alike, and have the same values where they overlap."""
    one, other = ({note.code for note in side.notes} for side in (earlier, later))
    faulty = later.meter_ids.intersection([*earlier.faults])
    if (one ^ other) & DECIDED_TOGETHER or {*faulty} != {*later.faults}:
        return False
    both = earlier.meter_ids.intersection(later.meter_ids)
    if later.times[0] >= earlier.end or both.empty:
        return True
    return later.times[0] >= earlier.end - DAY and np.array_equal(
        earlier.select(both).between(later.times[0]).to_frame(),
        later.select(both).between(end=earlier.end).to_frame(),
        equal_nan=True,
    )


def _joined(
    earlier: Readings, later: Readings, ids: pd.Index, times: pd.DatetimeIndex
) -> pd.DataFrame:
    kw = np.full((len(ids), len(times)), np.nan, np.float32)
    for side, at in ((earlier, 0), (later, len(times) - len(later.times))):
        for block in (part.view() for part in side.select(ids).parts):
            kw[ids.get_indexer(block.columns), at : at + len(block)] = block.to_numpy().T
    return pd.DataFrame(kw.T, times, ids, copy=False)
