"""The real sets and weeks on which forecasts are scored."""

from dataclasses import dataclass, replace

import pandas as pd

import geoload as gl
from benchmarks.measure import DATA
from geoload.forecast import History
from geoload.prepare import repair
from geoload.prepare.gaps import hourly_means, hours_of


@dataclass(frozen=True)
class Case:
    folder: str
    options: dict[str, str]
    first_days: tuple[str, ...]
    water: str | None = None
    file: str = "readings.parquet"
    weather: str | None = None
    country: str | None = None
    unscored: tuple[str, ...] = ()


CASES = (
    Case("west-london", {"unit": "Wh", "stamp": "end"}, ("2024-12-16",), "waterways.geojson"),
    Case(
        "sydney",
        {"unit": "MW", "stamp": "end"},
        ("2021-02-15", "2021-03-01", "2021-03-15", "2021-04-12"),
        "water.geojson",
    ),
    Case(
        "london-homes",
        {"unit": "kWh", "stamp": "end"},
        ("2013-10-07", "2013-10-28", "2013-11-18", "2013-12-09"),
        file="halfhourly.parquet",
    ),
    Case("swiss-homes", {"unit": "kWh"}, ("2018-12-03", "2018-12-10")),
)
WITH_WEATHER = (
    Case(
        "gefcom2012",
        {"unit": "kW"},
        ("2007-07-16", "2007-10-15", "2008-01-21", "2008-04-14"),
        weather="weather.parquet",
        country="US",
        unscored=("Z03", "Z07", "Z09"),
    ),
    replace(CASES[1], weather="weather.csv", country="AU-NSW"),
)


def scored_values(case: Case) -> gl.Readings:
    """Return the published hours of meters that are 95% complete and mostly above zero.

    Our own outlier rule has no say in what counts as the truth.
    """
    table = pd.read_parquet(DATA / case.folder / case.file)
    if "device_count" in table:
        table["value"] = table["value"].mask(table["value"] > 20_000 * table["device_count"])
    readings = gl.read_readings(table[["meter_id", "timestamp", "value"]], **case.options)
    raw = readings.to_frame()
    means = hourly_means(raw.to_numpy().T, readings.times, readings.step, least_known=1.0)
    kw = pd.DataFrame(means.T, hours_of(readings.times), raw.columns).drop(columns=[*case.unscored])
    return gl.Readings.from_frame(kw.loc[:, (kw.notna().mean() >= 0.95) & ((kw > 0).mean() > 0.5)])


def known_at(case: Case, readings: gl.Readings, origin: pd.Timestamp) -> History:
    """Clean, type and zone the meters from the readings before `origin` alone."""
    before = readings.between(end=origin)
    history = History(repair(before).readings, country=case.country)
    if case.weather:
        weather = gl.read_weather(DATA / case.folder / case.weather, history.readings.times)
        history = replace(history, weather=weather.hourly, stations=weather.stations)
    if case.water is None:
        return history
    types = gl.cluster_profiles(gl.typical_weeks(gl.clean(before).readings))
    nearby = gl.proximity_filter(gl.read_meters(DATA / case.folder / "locations.csv"))
    water = gl.read_barriers(DATA / case.folder / case.water)
    zones = gl.spatial.partition(nearby.meters, types, [water], holdout=False, test_zones=False)
    return replace(history, meters=zones.meters)
