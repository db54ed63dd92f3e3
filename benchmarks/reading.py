"""Reading: beside DuckDB's parser, from many files, its temporary disk, and a week more."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.city import write_city
from benchmarks.measure import Figure, cost, seconds
from geoload.io import read_readings
from geoload.io.results.input_files import TICK_NS

METERS, HALF_HOURS = 1000, 5000
FILES, WEEK = 2000, 336
CITY, CITY_WEEKS = 100_000, 4
YEAR_METERS, DAYS_A_LOSS = 1000, 180

_SYNTHETIC = """
    select printf('M%06d', meter) as meter_id,
        timestamp '2024-01-01' + to_minutes(30 * step) as timestamp,
        hash(meter, step) % 2000 / 1000 as kWh
    from range({}) meters(meter), range({}) steps(step)
    order by meter, step
"""
_LOAD = """
import sys, time
from geoload.jobs import inputs, shared_options
from geoload.prepare import repair
from geoload.sample import sample_street
repair(sample_street()[0])
start = time.process_time()
loaded = inputs.load(shared_options.WithReadings.of(readings=sys.argv[1]))
read = time.process_time()
loaded.repaired()
open("took", "w").write(f"{read - start} {time.process_time() - read}")
"""


def figures() -> Iterator[Figure]:
    yield _one_file()
    yield _many_files()
    yield from _temporary_disk()
    yield _new_week()


def _one_file() -> Figure:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as peer:
        path = str(Path(folder, "readings.csv"))
        peer.sql(_SYNTHETIC.format(METERS, HALF_HOURS)).write_csv(path)
        theirs = seconds(lambda: peer.read_csv(path).to_arrow_table())
        ours = seconds(lambda: read_readings(path))
    return Figure(
        f"A synthetic CSV of {METERS * HALF_HOURS:,} rows",
        f"{ours:.2f} s",
        f"{theirs:.2f} s",
        f"{ours / theirs:.1f} times as long",
    )


def _many_files() -> Figure:
    rows = duckdb.sql(_SYNTHETIC.format(FILES, WEEK)).df()
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(Path(folder, "all.csv"), index=False)
        for meter_id, own in rows.groupby("meter_id"):
            own.drop(columns="meter_id").to_csv(Path(folder, f"{meter_id}.csv"), index=False)
        one = seconds(lambda: read_readings(Path(folder, "all.csv")))
        many = seconds(lambda: read_readings(Path(folder, "M*.csv")))
    return Figure(
        f"{FILES:,} files, each a meter's week of half-hours",
        f"{many:.2f} s",
        "",
        f"{many / one:.1f} times as long as the same rows in one file",
    )


def _temporary_disk() -> Iterator[Figure]:
    readings = CITY * CITY_WEEKS * 168
    for order in ("meter", "time"):
        with tempfile.TemporaryDirectory() as folder:
            write_city(CITY, CITY_WEEKS, Path(folder), by_time=order == "time")
            run = cost(["-c", "import geoload; geoload.read_readings('readings.parquet')"], folder)
        yield Figure(
            f"{readings / 1e6:.0f} million rows of Parquet, sorted by {order}",
            f"{run.processor_s:.1f} s",
            "",
            f"{run.disk_mb * 1e6 / readings:.1f} bytes of temporary disk a reading",
        )


def _new_week() -> Figure:
    def took(source: str) -> list[float]:
        cost(["-c", _LOAD, source], folder, GEOLOAD_CACHE=str(Path(folder, "kept")))
        return [*map(float, Path(folder, "took").read_text().split())]

    rows = duckdb.sql(_SYNTHETIC.format(YEAR_METERS, 53 * WEEK))
    rows = rows.filter(f"hash(meter_id, timestamp::date) % {DAYS_A_LOSS} <> 0")
    with tempfile.TemporaryDirectory() as folder:
        rows.filter("timestamp < '2024-12-30'").write_csv(str(Path(folder, "year.csv")))
        time.sleep(TICK_NS / 1e9)  # Last year's file was not saved a moment ago.
        year = took("*.csv")
        rows.filter("timestamp >= '2024-12-30'").write_csv(str(Path(folder, "week.csv")))
        added, alone = took("*.csv"), took("week.csv")
    return Figure(
        f"A new week beside a kept year of {YEAR_METERS:,} meters that lose two days each, in CSV: "
        "reading + cleaning",
        "{:.1f} + {:.1f} s".format(*added),
        "",
        "the week alone {:.1f} + {:.1f} s; the year {:.1f} + {:.1f} s".format(*alone, *year),
    )
