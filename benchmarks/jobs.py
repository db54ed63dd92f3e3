"""Every job through the command, Python and qgis_process, on a small town and a large one."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Cost, Figure, command_cost, default_install
from benchmarks.page import ROOT
from benchmarks.town import write_town
from geoload.jobs.job_list import JOBS

QGIS = Path(os.environ.get("GEOLOAD_QGIS", Path.home() / ".cache/geoload/qgis"))
TOWNS = {"small": (60, 6, "readings.csv"), "large": (5000, 8, "readings.parquet")}
CORES = 2

Options = dict[str, str]


def _jobs(readings: str) -> dict[str, Options]:
    read, zoned = {"readings": readings}, {"readings": readings, "zones": "zones-command"}
    mapped = read | {"meters": "meters.gpkg"}
    return {
        "inspect": read,
        "zones": mapped | {"barriers": "river.gpkg"},
        "run": mapped | {"barriers": "river.gpkg"},
        "forecast": zoned,
        "capacity": mapped | {"rating_column": "rating_kw"},
        "maintenance": zoned,
        "outage": mapped
        | {"area": "area.gpkg", "start": "2023-11-22 17:00", "end": "2023-11-22 21:00"},
        "unusual": zoned,
        "addresses": zoned | {"addresses": "addresses.gpkg"},
        "hotspots": zoned,
        "confidence": zoned,
        "compare": {"before": "zones-command", "after": "run-command"},
        "publish": {"zones": "zones-command"},
        "bills": {"readings": "bills.csv"},
        "households": read | {"labels": "labels.csv", "target": "heating"},
        "ensemble": {"readings": "community.parquet"},
        "consumer": read | {"meter": "synthetic-0000007"},
    }


def _command(job: str, options: Options, python: Path) -> list[str | Path]:
    (_, first), *rest = options.items() if job != "compare" else [("", ""), *options.items()]
    flags = {name: f"--{name.replace('_', '-').replace('barriers', 'barrier')}" for name in options}
    words = [first, *(word for name, value in rest for word in (flags[name], value))]
    out = ["--out", f"{job}-command"] * (job != "inspect")
    return [python, "-m", "geoload", job, *filter(None, words), *out]


def _python(job: str, options: Options, python: Path) -> list[str | Path]:
    call = f"{JOBS[job].function}(**{options}).save('{job}-python')"
    call = f"inspect_readings({options['readings']!r})" if job == "inspect" else call
    return [python, "-c", f"import geoload; geoload.{call}"]


def _qgis(job: str, options: Options, folder: Path) -> list[str | Path]:
    given = options | {"out": f"{job}-qgis"}
    paths = {
        name: folder / one
        for name, one in given.items()
        if (folder / one).exists() or name == "out"
    }
    values = (f"{name.upper()}={value}" for name, value in (given | paths).items())
    return _qgis_process("run", f"geoload:{job}", "--", *values)


def _qgis_process(*words: str) -> list[str | Path]:
    return ["micromamba", "run", "-p", QGIS, "qgis_process", *words]


def _profile(folder: Path, python: Path) -> dict[str, str]:
    """Return the environment of a QGIS that has only the plugin, with `python` as its engine."""
    shutil.copytree(ROOT / "qgis_plugin", folder / "profiles/default/python/plugins/geoload_qgis")
    env = {"QT_QPA_PLATFORM": "offscreen", "PROJ_NETWORK": "OFF", "GEOLOAD_PYTHON": str(python)}
    env["QGIS_CUSTOM_CONFIG_PATH"] = str(folder)
    enable = _qgis_process("plugins", "enable", "geoload_qgis")
    subprocess.run(enable, env=os.environ | env, check=True, capture_output=True)
    return env


def _warm(command: list[str | Path], out: Path, env: dict[str, str]) -> Cost:
    """Run again if kernels had to be compiled."""
    kernels = {path: path.stat().st_mtime for path in ROOT.glob("geoload/**/*.nbc")}
    cost = command_cost(command, out.parent, CORES, **env)
    if all(kernels.get(path) == path.stat().st_mtime for path in ROOT.glob("geoload/**/*.nbc")):
        return cost
    shutil.rmtree(out, ignore_errors=True)
    return command_cost(command, out.parent, CORES, **env)


def _cell(cost: Cost) -> str:
    return f"{cost.wall_s:.1f} / {cost.processor_s:.1f} / {cost.gb:.1f} / {cost.disk_mb:.0f}"


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        python = default_install(Path(scratch))
        env = _profile(Path(scratch, "qgis"), python)
        for size, (meters, weeks, readings) in TOWNS.items():
            (folder := Path(scratch, size)).mkdir()
            write_town(meters, weeks, folder / readings)
            for job, options in _jobs(readings).items():
                doors = {
                    "command": _command(job, options, python),
                    "python": _python(job, options, python),
                    "qgis": _qgis(job, options, folder),
                }
                costs = (_warm(doors[door], folder / f"{job}-{door}", env) for door in doors)
                yield Figure(f"`{job}`, {size}", *map(_cell, costs))
