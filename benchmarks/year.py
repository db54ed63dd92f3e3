"""The main job on a year of a synthetic city, as large as 70 GB of free disk allow."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.city import main_job, write_city
from benchmarks.measure import Figure

METERS, WEEKS = 300_000, 52


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_city(METERS, WEEKS, Path(folder))
        run = main_job(folder)
        result_gb = sum(file.stat().st_size for file in Path(folder, "out").iterdir()) / 1e9
    more = f"{run.disk_mb / 1000:.0f} GB", f"{result_gb:.1f} GB"
    yield Figure(
        f"{METERS:,} meters, hourly", f"{run.processor_s:.0f} s", f"{run.gb:.1f} GB", *more
    )
