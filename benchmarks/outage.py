"""Blackouts planted in west London: how near is the estimate to what was really used?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import geoload as gl
from benchmarks.measure import DATA, Figure
from geoload.jobs.outage.workflow import run_outage

TRIALS = 50
RADIUS_M = 700


def trials(number: int = TRIALS) -> pd.DataFrame:
    """Zero 17:00 to 21:00 of a random day, Christmas included, around a random substation."""
    table = pd.read_parquet(DATA / "west-london" / "readings.parquet")
    kw = gl.read_readings(
        table[["meter_id", "timestamp", "value"]], unit="Wh", stamp="end"
    ).to_frame()
    devices = table.groupby("meter_id")["device_count"].max().reindex(kw.columns)
    meters = gl.read_meters(DATA / "west-london" / "locations.csv").to_crs(27700)
    rng, rows = np.random.default_rng(0), []
    while len(rows) < number:
        area = meters.geometry.iloc[[rng.integers(len(meters))]].buffer(RADIUS_M)
        start = pd.Timestamp(2024, 12, rng.integers(8, 31), 17, tz=kw.index.tz)
        end = start + pd.Timedelta(hours=4)
        ids = meters.index[meters.intersects(area.iloc[0])].intersection(kw.columns)
        hit = (kw.index >= start) & (kw.index < end)
        real, week_before = kw.loc[hit, ids], kw[ids].shift(7 * 48)[hit]
        # A feeder with a gap or a spike in the window has no truth, so it is taken off the map.
        sound = ids[(real <= 40 * devices[ids]).all()]
        if sound.empty:
            continue
        dark = kw.copy()
        dark.loc[hit, ids] = 0
        mapped = meters.drop(ids.difference(sound))
        found = run_outage(gl.Readings.from_frame(dark), mapped, area, start, end).outage
        rows.append(
            {
                "real": real[sound].sum().sum() / 2,
                "naive": week_before.where(week_before <= 40 * devices[ids])[sound].sum().sum() / 2,
                "estimate": found.energy_not_supplied_kwh,
                "low": found.p10_kwh,
                "high": found.p90_kwh,
            }
        )
    return pd.DataFrame(rows)


def figures() -> Iterator[Figure]:
    found = trials()
    errors = [(found[name] / found["real"] - 1).abs() for name in ("estimate", "naive")]
    yield Figure("Mean error of the total", *(f"{error.mean():.1%}" for error in errors))
    yield Figure("Worst error", *(f"{error.max():.1%}" for error in errors))
    yield Figure("Within 10%", *(f"{(error <= 0.1).sum()} of {TRIALS}" for error in errors))
    covered = found["real"].between(found["low"], found["high"]).mean()
    yield Figure("Inside the 80% interval", f"{covered:.0%}")
