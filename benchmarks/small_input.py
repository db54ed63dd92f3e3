"""How long a user waits for a small job, beside the libraries' imports and the first release."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, command_cost, default_install
from benchmarks.page import ROOT
from benchmarks.town import write_town

RELEASE = "1f28cd0"
IMPORTS = "import geopandas, duckdb, pyarrow, matplotlib.pyplot"
SMALL = {
    "`zones`": "zones readings.csv --meters meters.gpkg --out zones",
    "`forecast --model lightgbm`": "forecast readings.csv --model lightgbm --out out",
    "The same with `--zones`": "forecast readings.csv --model lightgbm --zones zones --out out",
}


def _wall_s(commands: list[tuple[list[str | Path], Path]], rounds: int) -> list[float]:
    """Return the shortest time of each command in its folder. The first run may compile kernels.

    They take turns, so that a slow minute of the computer slows them all.
    """
    times = [[command_cost(*one, cores=2).wall_s for one in commands] for _ in range(rounds)]
    return [*map(min, zip(*times, strict=True))]


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, python = Path(scratch), default_install(Path(scratch))
        write_town(40, 5, folder / "readings.csv")
        jobs = [["-m", "geoload", *job.split(), "--overwrite"] for job in SMALL.values()]
        imports, *times = _wall_s([([python, *one], folder) for one in (["-c", IMPORTS], *jobs)], 4)
        for what, took in zip(SMALL, times, strict=True):
            ratio = f"{took / imports:.1f} times as long"
            yield Figure(
                f"{what} on 40 meters", f"{took:.1f} s", f"the imports: {imports:.2f} s", ratio
            )

        (released := folder / "released").mkdir()
        packed = subprocess.check_output(["git", "archive", RELEASE, "geoload"], cwd=ROOT)
        subprocess.run(["tar", "x"], input=packed, cwd=released, check=True)
        layers = ROOT / "sample_layers"
        job = [python, "-m", "geoload", "run", layers / "readings.parquet", "--overwrite"]
        job += ["--meters", layers / "meters.gpkg", "--out", "city"]
        job += ["--barrier", layers / "river.gpkg", "--barrier", layers / "industry.gpkg"]
        # Python takes the package from the folder that it starts in.
        now, then = _wall_s([(job, folder), (job, released)], 2)
        share = f"{now / then:.2f} of its time"
        yield Figure("`run` on the sample city", f"{now:.1f} s", f"0.1.0: {then:.1f} s", share)
