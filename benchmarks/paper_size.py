"""The paper's size, from synthetic Parquet to zones, beside DuckDB's bare hourly roll-up."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import Figure, cost
from geoload.sample.planted import planted_city

METERS = 1000
PEAK_HOURS = np.array([19, 12, 2])

_ROLL_UP = """
import duckdb
duckdb.connect(config={"threads": 2}).execute('''
    create table hourly as
    select meter_id, date_trunc('hour', timestamp), sum(kWh) from 'readings.parquet' group by all
''')
"""
_ZONES = """
from geoload import run_zones
assert len(run_zones("readings.parquet", "meters.parquet", ["river.gpkg"]).zones.zones)
"""


def write_study(meters: int, folder: Path) -> int:
    """Write four years of quarter-hours, one in 500 of them missing. Return the number of rows."""
    city, rng = planted_city(meters), np.random.default_rng(0)
    city.meters.reset_index().to_parquet(folder / "meters.parquet")
    city.river.to_file(folder / "river.gpkg")
    times = pd.date_range("2020-01-01", "2024-01-01", freq="15min", inclusive="left", unit="us")
    from_peak = (times.hour.to_numpy() - PEAK_HOURS[:, None]) * np.pi / 12
    habits = 0.08 + 0.4 * np.exp(2 * np.cos(from_peak) - 2)
    schema = pa.schema({"meter_id": pa.string(), "timestamp": pa.timestamp("us"), "kWh": "float32"})
    with pq.ParquetWriter(folder / "readings.parquet", schema) as file:
        for meter_id, habit in city.types.items():
            kwh = habits[habit] * rng.lognormal(0, 0.3) * rng.gamma(4, 0.25, len(times))
            columns = [pa.repeat(meter_id, len(times)), times, kwh.round(3).astype(np.float32)]
            file.write_table(pa.table(columns, schema=schema).filter(rng.random(len(kwh)) > 0.002))
    return int(pq.read_metadata(folder / "readings.parquet").num_rows)


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        rows = write_study(METERS, Path(folder))
        cost(["-c", _ZONES], folder, cores=2)  # Compiles the kernels.
        theirs, ours = (cost(["-c", script], folder, cores=2) for script in (_ROLL_UP, _ZONES))
    yield Figure(
        f"Wall time for {rows / 1e6:.0f} million rows",
        f"{ours.wall_s:.1f} s",
        f"{theirs.wall_s:.1f} s",
        f"{ours.wall_s / theirs.wall_s:.1f} times as long",
    )
    yield Figure("Peak memory", f"{ours.gb:.1f} GB", f"{theirs.gb:.1f} GB")
