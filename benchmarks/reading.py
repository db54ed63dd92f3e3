"""Reading a plain long CSV, beside DuckDB's parser alone."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.measure import Figure, seconds
from geoload.io import read_readings

METERS, HALF_HOURS = 1000, 5000

_SYNTHETIC = f"""
    select printf('M%06d', meter) as meter_id,
        timestamp '2024-01-01' + to_minutes(30 * step) as timestamp,
        hash(meter, step) % 2000 / 1000 as kWh
    from range({METERS}) meters(meter), range({HALF_HOURS}) steps(step)
    order by meter, step
"""


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as peer:
        path = str(Path(folder, "readings.csv"))
        peer.sql(_SYNTHETIC).write_csv(path)
        theirs = seconds(lambda: peer.read_csv(path).to_arrow_table())
        ours = seconds(lambda: read_readings(path))
    yield Figure(
        f"A synthetic CSV of {METERS * HALF_HOURS:,} rows",
        f"{ours:.2f} s",
        f"{theirs:.2f} s",
        f"{ours / theirs:.1f} times as long",
    )
