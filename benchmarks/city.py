"""A whole synthetic city: zones of 700,000 sites, and the main job on 70,000 and 700,000 meters."""

import resource
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely
from scipy.spatial import Delaunay
from sklearn.metrics import adjusted_rand_score

import geoload as gl
from benchmarks.measure import Cost, Figure, cost, peak_gb, seconds
from geoload.sample.planted import planted_city

METERS = 700_000
PEAK_HOURS = np.array([19, 12, 2])


def write_city(meters: int, weeks: int, folder: Path, by_time: bool = False) -> None:
    """Write the hourly readings, the meters and the river of a planted city."""
    city, rng = planted_city(meters, blocks=6), np.random.default_rng(0)
    city.meters.reset_index().to_parquet(folder / "meters.parquet")
    city.river.to_file(folder / "river.gpkg")
    times = pd.date_range("2024-01-01", periods=weeks * 168, freq="h", unit="s")
    ids, sizes = pa.array(list(city.types.index)), rng.lognormal(0, 0.3, (meters, 1))
    habits = 0.3 + 1.5 * np.exp(
        2 * np.cos((times.hour.to_numpy() - PEAK_HOURS[:, None]) * np.pi / 12) - 2
    )
    schema = pa.schema(
        {
            "meter_id": pa.dictionary(pa.int32(), pa.string()),
            "timestamp": pa.timestamp("s"),
            "kWh": pa.float32(),
        }
    )
    with pq.ParquetWriter(folder / "readings.parquet", schema) as file:
        for some, hours in _tiles(meters, len(times), by_time):
            kwh = habits[city.types.to_numpy()[some], hours] * sizes[some]
            kwh = (kwh * rng.gamma(4, 0.25, kwh.shape)).round(3).astype(np.float32)
            order = "F" if by_time else "C"
            meter, hour = (cells.ravel(order) for cells in np.indices(kwh.shape, np.int32))
            named = pa.DictionaryArray.from_arrays(meter, ids[some])
            file.write_table(pa.table([named, times[hours][hour], kwh.ravel(order)], schema=schema))


def _tiles(meters: int, hours: int, by_time: bool) -> list[tuple[slice, slice]]:
    """Cut the readings into runs of hours or of meters, each of about a million rows."""
    length, across = (hours, meters) if by_time else (meters, hours)
    size = max(1, 10**6 // across)
    runs = [slice(at, at + size) for at in range(0, length, size)]
    return [(slice(None), run) if by_time else (run, slice(None)) for run in runs]


def main_job(folder: str, cores: int = 2) -> Cost:
    """Run `geoload run` with its defaults on what `write_city` wrote."""
    job = "run readings.parquet --meters meters.parquet --barrier river.gpkg --out out"
    shutil.rmtree(Path(folder, "out"), ignore_errors=True)
    return cost(["-m", "geoload", *job.split()], folder, cores)


def cells(run: Cost) -> tuple[str, str]:
    return f"{run.wall_s:.0f} s", f"{run.gb:.1f} GB"


def _zones() -> Iterator[Figure]:
    city, found = planted_city(METERS, blocks=6), []
    ours = seconds(lambda: found.append(gl.find_zones(city.meters, city.types, [city.river])), 1)
    gb = peak_gb(resource.getrusage(resource.RUSAGE_SELF))
    xy = shapely.get_coordinates(city.meters.geometry)
    ratio = ours / seconds(lambda: Delaunay(xy - xy.mean(axis=0)), repeats=1)
    index = adjusted_rand_score(city.zones, found[0].meters["zone"].fillna(0))
    yield Figure(
        f"`find_zones` on {METERS:,} sites, with polygons and the structure test",
        f"{ours:.0f} s",
        f"{gb:.1f} GB",
        f"{ratio:.1f} times scipy's bare Delaunay; adjusted Rand index {index:.2f}",
    )


def figures() -> Iterator[Figure]:
    yield from _zones()
    with tempfile.TemporaryDirectory() as folder:
        write_city(2000, 4, Path(folder))
        main_job(folder)  # Compiles the kernels.
        write_city(METERS // 10, 4, Path(folder))
        # They take turns, so that a slow minute of the computer slows both.
        rounds = [(main_job(folder, cores=1), main_job(folder)) for _ in range(3)]
        one, two = map(min, zip(*rounds, strict=True))
        gain = f"{one.wall_s / two.wall_s:.2f} times as fast as on one core"
        yield Figure(f"`geoload run` on {METERS // 10:,} meters, four weeks", *cells(two), gain)
        write_city(METERS, 4, Path(folder))
        whole = main_job(folder)
        page_mb = Path(folder, "out/report.html").stat().st_size / 1e6
    remark = f"{whole.processor_s:.0f} s of processor time; a report of {page_mb:.1f} MB"
    yield Figure(f"`geoload run` on {METERS:,} meters, four weeks", *cells(whole), remark)
