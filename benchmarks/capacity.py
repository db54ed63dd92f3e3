"""Capacity: next week's risk, a held-out year's peak, load transfers, and the loading of a city.

The weeks between those of the risk served to choose its tails.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

import geoload as gl
from benchmarks.city import METERS, write_city
from benchmarks.measure import DATA, Figure, cost
from geoload.core.crs import coordinates_m

WEEK = pd.Timedelta(weeks=1)
RISK_WEEKS = pd.date_range("2017-02-13", "2017-12-24", freq="14D")
UNSCORED = ["Z03", "Z07", "Z09", "Z10"]


def weekly_risks(origins: pd.DatetimeIndex) -> pd.DataFrame:
    """Scale iowa's ratings by one factor, so that a tenth of these weeks are over."""
    readings = gl.read_readings(DATA / "iowa/readings.parquet", unit="kW")
    kw, table = readings.to_frame(), pd.read_csv(DATA / "iowa/transformers.csv", index_col=0)

    def loadings(starts: pd.DatetimeIndex) -> pd.Series:
        weeks = {at: kw[(kw.index >= at) & (kw.index < at + WEEK)].max() for at in starts}
        return (pd.DataFrame(weeks).T / table["rating_kva"]).set_axis(origins).stack()

    real, last = loadings(origins), loadings(origins - WEEK)
    ratings = pd.DataFrame({"rating_kw": table["rating_kva"] * (limit := real.quantile(0.9))})
    studies = (gl.run_capacity(readings.between(end=at), ratings, country="US") for at in origins)
    risk = pd.concat([study.of("meter")["risk"] for study in studies], keys=origins)
    return pd.DataFrame({"risk": risk, "over": real > limit, "last": last > limit}).dropna()


def _risk() -> Iterator[Figure]:
    weeks = weekly_risks(RISK_WEEKS).astype(float)
    ours, last = (((weeks[name] - weeks["over"]) ** 2).mean() for name in ("risk", "last"))
    what = f"Brier score of `risk`, in {len(weeks):,} weeks of iowa's transformers"
    yield Figure(what, f"{ours:.3f}", f"over last week: {last:.3f}")
    for band, rows in weeks.groupby(pd.cut(weeks["risk"], [-1, 0.02, 0.1, 0.3, 0.7, 1])):
        what = f"Mean `risk` of the {len(rows):,} with {max(band.left, 0):.0%} to {band.right:.0%}"
        yield Figure(what, f"{rows['risk'].mean():.1%}", f"were over: {rows['over'].mean():.1%}")


def yearly_errors(years: tuple[int, ...]) -> pd.DataFrame:
    """Model each year's peak from the readings before it, and its weather."""
    readings = gl.read_readings(DATA / "gefcom2012/readings.parquet", unit="kW")
    kw = readings.to_frame().drop(columns=UNSCORED)
    real, errors = kw.groupby(kw.index.year).max(), []
    for year in years:
        before = readings.between(end=pd.Timestamp(year, 1, 1))
        study = gl.run_capacity(before, weather=DATA / "gefcom2012/weather.parquet", country="US")
        rows = study.design.by_year.query("weather_year == @year").set_index("key")
        peaks = pd.DataFrame({"ours": rows["modelled_peak_kw"], "last": real.loc[year - 1]})
        errors.append((peaks.div(real.loc[year], axis=0) - 1).dropna())
    return pd.concat(errors, keys=years)


def _design() -> Iterator[Figure]:
    errors = yearly_errors((2006, 2007))
    for what, figures in (("Mean error", errors.abs().mean()), ("Bias", errors.mean())):
        ours, last = (f"{value:{'+' * (what == 'Bias')}.1%}" for value in figures)
        yield Figure(f"{what} of a held-out year's peak, gefcom2012", ours, f"last year's: {last}")


def _transfers() -> Iterator[Figure]:
    """Move a share of a substation's load to its nearest neighbour, from a random hour on."""
    readings = gl.read_readings(DATA / "sydney/readings.parquet", unit="MW", stamp="end")
    kw, meters = (
        gl.clean(readings).readings.to_frame(),
        gl.read_meters(DATA / "sydney/locations.csv"),
    )
    ids = kw.columns[kw.notna().mean() > 0.95].intersection(meters.geometry.dropna().index)
    xy_m = coordinates_m(meters.loc[ids])
    near = KDTree(xy_m).query(xy_m, 2)[1]
    mutual = near[(near[near[:, 1], 1] == near[:, 0]) & (near[:, 0] < near[:, 1])]
    pairs = [tuple(ids[pair]) for pair in mutual]
    for share in (0.4, 0.2):
        moved, rng = kw.copy(), np.random.default_rng(1)
        for giver, taker in pairs:
            load = (
                share
                * kw[giver].fillna(0)
                * (np.arange(len(kw)) >= rng.integers(168, len(kw) - 168))
            )
            moved[giver], moved[taker] = kw[giver] - load, kw[taker] + load
        found = gl.run_capacity(gl.Readings.from_frame(moved), meters).transfers
        named = {*zip(found["from_id"], found["to_id"], strict=True)} & {*pairs}
        what = f"Planted transfers of {share:.0%} of a Sydney substation's load that are named"
        yield Figure(what, f"{len(named)} of {len(pairs)}")


def _city() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_city(METERS, 4, Path(folder))
        meters = gl.read_meters(Path(folder, "meters.parquet"))
        meters.assign(rating_kw=9).reset_index().to_parquet(Path(folder, "meters.parquet"))
        given = "readings.parquet --meters meters.parquet"
        jobs = f"capacity {given} --out c", f"zones {given} --barrier river.gpkg --out z"
        ours, zones = (cost(["-m", "geoload", *job.split()], folder) for job in jobs)
    cells = (f"{one.processor_s:.0f} s, {one.gb:.1f} GB" for one in (ours, zones))
    yield Figure(
        f"Loading and risk of {METERS:,} rated meters", next(cells), f"`zones`: {next(cells)}"
    )


def figures() -> Iterator[Figure]:
    for part in (_risk, _design, _transfers, _city):
        yield from part()
