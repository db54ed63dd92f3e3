"""Readings as the files of a cache entry: plain arrays, Parquet and JSON, and never a pickle."""

import json
from collections.abc import Mapping
from datetime import timedelta, timezone
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.blocks import Block, view_block, write_block
from geoload.core.findings import Finding, plain
from geoload.core.readings import Readings
from geoload.core.threads import in_threads
from geoload.io.parse.clocks import as_index

Parts = Mapping[str, Readings | pd.DataFrame]


def size_bytes(parts: Parts) -> int:
    """Return about how much room `write` needs."""
    readings = (part for part in parts.values() if isinstance(part, Readings))
    return sum(4 * len(part.times) * len(part.meter_ids) for part in readings)


def write(parts: Parts, folder: Path) -> None:
    """Save readings and tables under their names."""
    for name, part in parts.items():
        if isinstance(part, pd.DataFrame):
            part.to_parquet(folder / f"{name}.parquet")
            continue
        files = [(block, folder / f"{name}-{at}.f32") for at, block in enumerate(part.parts)]
        for _ in in_threads(lambda file: write_block(file[0].view(), file[1]), files):
            progress.report("Keeping the readings for the next run")
        times, offset = part.times, part.times[0].utcoffset()
        facts = {
            "start": int(times[:1].as_unit("us").asi8[0]),
            "step": part.step // pd.Timedelta(microseconds=1),
            "intervals": len(times),
            "frequency": times.freqstr,
            "zone": getattr(times.tz, "key", None),
            "offset": None if offset is None else offset.total_seconds(),
            "meters": [block.meter_ids.tolist() for block in part.parts],
            "notes": [*map(_spelt_out, part.notes)],
            "faults": {meter: _spelt_out(why) for meter, why in part.faults.items()},
        }
        (folder / f"{name}.json").write_text(json.dumps(facts, default=plain), encoding="utf-8")


def table(folder: Path, name: str) -> pd.DataFrame:
    """Open a table that `write` saved."""
    return pd.read_parquet(folder / f"{name}.parquet")


def readings(folder: Path, name: str) -> Readings:
    """Open readings that `write` saved. Their blocks load on demand."""
    facts = json.loads((folder / f"{name}.json").read_bytes())
    fixed = None if facts["offset"] is None else timezone(timedelta(seconds=facts["offset"]))
    zone = ZoneInfo(facts["zone"]) if facts["zone"] else fixed
    instants = facts["start"] + facts["step"] * np.arange(facts["intervals"])
    times = pd.DatetimeIndex(as_index(instants, zone), freq=facts["frequency"])
    meters = (pd.Index(ids, dtype="str", name="meter_id") for ids in facts["meters"])
    parts = tuple(
        Block(ids, partial(view_block, folder / f"{name}-{at}.f32", times, ids))
        for at, ids in enumerate(meters)
    )
    step = pd.Timedelta(microseconds=facts["step"])
    notes = tuple(Finding(code, text, **data) for code, text, data in facts["notes"])
    faults = {id: Finding(code, text, **data) for id, (code, text, data) in facts["faults"].items()}
    return Readings(times, step, parts, notes, faults=faults)


def _spelt_out(note: Finding) -> list[object]:
    return [note.code, note, note.data]
