"""The daily routine: tomorrow by the half-hour on sydney, and the time that a refresh takes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import geoload as gl
from benchmarks.forecast import without_extras
from benchmarks.measure import DATA, Figure, cost
from benchmarks.real_sets import CASES, WITH_WEATHER
from benchmarks.routine import Routine, days, wide
from geoload.forecast import Horizon
from geoload.forecast.horizon import WEEK

LONDON, SYDNEY = CASES[0], WITH_WEATHER[1]
TOMORROW = Horizon.parse("24h", "30min")
DAYS = days("2020-11-20", "2021-04-30", 4)
"""Every fourth day, so that each weekday has its turn."""


def tomorrow(weather_file: str | None) -> dict[str, str]:
    routine = Routine(replace(SYDNEY, first_days=DAYS, weather=weather_file))
    truth = routine.published(TOMORROW.step)
    week_before, rows, peaks = truth.shift(freq=WEEK), [], []
    for forecast in routine.forecasts(TOMORROW):
        said = {
            name: wide(forecast.meters, "meter_id", name) for name in ("kw_p10", "kw_p50", "kw_p90")
        }
        read = {
            "real": truth.reindex_like(said["kw_p50"]),
            "last": week_before.reindex_like(said["kw_p50"]),
        }
        rows.append(pd.DataFrame({name: kw.stack() for name, kw in (said | read).items()}).dropna())
        highest = {name: kw.max(skipna=False) for name, kw in read.items()}
        peaks.append(forecast.peaks_of("meter").assign(**highest).dropna())
    loads, peak = pd.concat(rows), pd.concat(peaks)
    within = loads["real"].between(loads["kw_p10"], loads["kw_p90"]).mean()
    return {
        f"Error on {len(DAYS)} days; the same day last week is 1": ratio(loads, "kw_p50"),
        "Half-hours within p10 to p90": f"{within:.0%}",
        "Error of `peak_p50`; that day's peak last week is 1": ratio(peak, "peak_p50"),
        "Peaks up to `peak_p90`": f"{(peak['real'] <= peak['peak_p90']).mean():.0%}",
    }


def ratio(rows: pd.DataFrame, column: str) -> str:
    errors = rows[[column, "last"]].sub(rows["real"], axis=0).abs().sum()
    return f"{errors[column] / errors['last']:.2f}"


def refresh_seconds() -> float:
    """Train on west-london up to its last day, and time the command that takes in that day."""
    readings = DATA / LONDON.folder / LONDON.file
    earlier = gl.read_readings(readings, **LONDON.options)
    earlier = earlier.between(end=earlier.end.normalize())
    with TemporaryDirectory() as folder, without_extras:
        gl.run_forecast(earlier, horizon="24h", step="30min").save(Path(folder, "yesterday"))
        options = [f"--{name}={value}" for name, value in LONDON.options.items()]
        command = ["forecast", str(readings), *options, "--forecaster=yesterday", "--out=today"]
        return cost(["-m", "geoload", *command], folder).processor_s


def figures() -> Iterator[Figure]:
    columns = [tomorrow(None), tomorrow("weather.csv")]
    for what in columns[0]:
        yield Figure(what, *(one[what] for one in columns))
    yield Figure("Refreshing west-london's 2,641 feeders", f"{refresh_seconds():.1f} s")
