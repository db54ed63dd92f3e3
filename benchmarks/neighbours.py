"""What zone neighbours gain over a meter's own history, and over strangers."""

from collections.abc import Iterator
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import geoload as gl
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES, Case, known_at, scored_values
from geoload.forecast.history import History, is_ready
from geoload.forecast.interface import predict_week
from geoload.forecast.models.catalogue import BY_NAME

MODELS = ("lstm", "lightgbm")

Weeks = Iterator[tuple[History, pd.DataFrame]]
"""Histories, each with a table that holds the week after it."""


def damaged(kw: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Spoil the histories of some meters in three ways. The first day ahead is scored apart."""
    rng = np.random.default_rng(0)
    days_ago = np.arange(len(kw), 0, -1)[:, None] / 24
    days = rng.integers(1, 7, kw.shape[1])
    return {
        "1 to 6 days": kw.mask(days_ago > days),
        "stale": kw.mask(days_ago <= days),
        "stale, first day": kw.mask(days_ago <= days),
        "noisy": kw * rng.gamma(4, 1 / 4, kw.shape),
    }


def week_errors(history: History, actual: pd.DataFrame) -> Iterator[dict]:
    """Score all meters on full histories, and every third meter with its history spoilt."""
    kw = history.readings.to_frame()
    scored = history.zones.index.intersection(actual.columns)
    some = scored[::3]
    states = {"full": (history.readings, scored)} | {
        state: (gl.Readings.from_frame(pd.concat([part, kw.drop(columns=some)], axis=1)), some)
        for state, part in damaged(kw[some]).items()
    }
    company = {"own": history.alone, "zone": history, "strangers": history.among_strangers(0)}
    for model in MODELS:
        learner = BY_NAME[model].learner
        for reads, past in company.items():
            weights = learner.fit(past, 0)
            for state, (readings, meter_ids) in states.items():
                now = replace(past, readings=readings)
                block = readings.select(meter_ids).to_frame()
                block = block.loc[:, is_ready(now, block)]
                week = predict_week(now, learner.predictor(weights, now), block)
                truth = actual.reindex(now.next_week)[block.columns].to_numpy().T
                hours = 24 if state.endswith("first day") else None
                error = np.nanmean(np.abs(week.kw_p50 - truth)[:, :hours])
                yield {"model": model, "state": state, "reads": reads, "error": error}


def real_weeks(case: Case) -> Weeks:
    readings = gl.read_readings(DATA / case.folder / case.file, **case.options)
    actual = scored_values(case).to_frame()
    for day in case.first_days:
        yield known_at(case, readings, pd.Timestamp(day, tz=readings.times.tz)), actual


def synthetic_weeks(zones: int = 60, size: int = 10) -> Weeks:
    """Noisy homes whose zone shares a peak hour and slow swings. No evidence about real homes."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=49 * 24, freq="h")
    peak = np.exp(-((times.hour.to_numpy()[:, None] - rng.uniform(8, 20, zones)) ** 2) / 8)
    swings = np.exp(lfilter([1], [1, -0.995], rng.normal(0, 0.03, peak.shape), axis=0))
    zone = np.arange(zones * size) // size
    load = ((1 + 2 * peak) * swings)[:, zone] * rng.gamma(4, 1 / 4, (len(times), len(zone)))
    kw = pd.DataFrame(load, times, [f"m{number}" for number in range(len(zone))])
    meters = gpd.GeoDataFrame(
        {"zone": zone}, kw.columns, geometry=gpd.points_from_xy(zone / 100, 0 * zone), crs=4326
    )
    yield History(gl.Readings.from_frame(kw.iloc[:-168]), meters), kw


def compare(name: str, weeks: Weeks) -> Iterator[Figure]:
    errors = pd.DataFrame(row for week in weeks for row in week_errors(*week))
    table = errors.pivot_table("error", ["model", "state"], "reads", sort=False)
    for model in MODELS:
        states = table.loc[model, ["zone", "strangers"]].div(table.loc[model, "own"], axis=0)
        cells = (f"{zone:.3f} / {strangers:.3f}" for zone, strangers in states.to_numpy())
        yield Figure(f"{name}, `{model}`", *cells)


def figures() -> Iterator[Figure]:
    for case in CASES:
        if case.water is not None:
            yield from compare(case.folder, real_weeks(case))
    yield from compare("synthetic zones", synthetic_weeks())
