"""`geoload hotspots` on a whole synthetic city, after `geoload zones`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.city import METERS, write_city
from benchmarks.measure import Figure, cost

JOBS = {
    "zones": "--meters meters.parquet --barrier river.gpkg",
    "hotspots": "--zones zones",
}


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_city(METERS, 4, Path(folder))
        for job, options in JOBS.items():
            command = f"-m geoload {job} readings.parquet {options} --out {job}"
            took_s, gb = cost(command.split(), folder)
            yield Figure(f"`geoload {job}`", f"{took_s:.0f} s", f"{gb:.1f} GB")
