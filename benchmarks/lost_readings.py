"""Readings taken out of real sets: how near are the estimates, and outages planned far ahead?"""

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd

import geoload as gl
from benchmarks.measure import DATA, Figure
from geoload.prepare import Account

SETS = {
    "west-london": {"unit": "Wh", "stamp": "end"},
    "sydney": {"unit": "MW", "stamp": "end"},
    "swiss-homes": {"unit": "kWh"},
    "iowa": {"unit": "kW"},
    "gefcom2012": {"unit": "kW"},
}
LOST_HOURS, TRIALS, LEADS = 21 * 24, 20, (3, 30, 120)


def whole_meters(name: str) -> pd.DataFrame:
    cleaned = gl.clean(gl.read_readings(DATA / name / "readings.parquet", **SETS[name]))
    kw = cleaned.readings.to_frame().drop(columns=cleaned.outsized)
    return kw.loc[:, kw.notna().mean() > 0.97]


def lost_energy(kw: pd.DataFrame) -> tuple[float, float]:
    """Return the error of the account, and of each meter's own mean, on a third of the meters."""
    lost, cut = kw.columns[::3], kw.copy()
    cut.loc[kw.index[-LOST_HOURS:], lost] = np.nan
    real = kw[lost].iloc[-LOST_HOURS:].mean().sum()
    found = Account.of(gl.Readings.from_frame(cut)).load(pd.Series(0, lost))[0].iloc[-LOST_HOURS:]
    return found.mean() / real - 1, cut[lost].mean().sum() / real - 1


def held(kw: pd.DataFrame, lead_days: int) -> Iterator[bool]:
    """Say for random evenings whether the interval, given so many days before, held the load."""
    points = gpd.points_from_xy(5e5 + 50 * np.arange(kw.shape[1]), [5e6] * kw.shape[1], crs=32632)
    meters = gpd.GeoDataFrame({"meter_id": kw.columns}, geometry=points)
    days = np.random.default_rng(0).permutation(np.arange(70, len(kw) // 24 - lead_days - 1))
    starts = {
        day: kw.index[0].normalize() + pd.Timedelta(days=day + lead_days, hours=17) for day in days
    }
    real = {day: kw[start:].iloc[:4].to_numpy().sum() for day, start in starts.items()}
    for day in [day for day in days if np.isfinite(real[day])][:TRIALS]:
        window = starts[day], starts[day] + pd.Timedelta(hours=4)
        past = gl.Readings.from_frame(kw.iloc[: day * 24])
        found = gl.run_outage(past, meters, meters.buffer(10), *window).outage
        yield found.p10_kwh <= real[day] <= found.p90_kwh


def figures() -> Iterator[Figure]:
    sets = {name: whole_meters(name) for name in SETS}
    for name, kw in sets.items():
        yield Figure(name, *(f"{error:+.1%}" for error in lost_energy(kw)))
    years = [sets[name].iloc[:, :20] for name in ("sydney", "iowa", "gefcom2012")]
    shares = (np.mean([hit for kw in years for hit in held(kw, lead)]) for lead in LEADS)
    yield Figure(
        "Outages 3, 30 and 120 days ahead on sydney, iowa and gefcom2012: inside the 80% interval",
        ", ".join(f"{share:.0%}" for share in shares),
    )
