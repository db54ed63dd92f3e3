"""Week-ahead forecasts on the real sets, relative to repeating last week."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from unittest import mock

import pandas as pd

import geoload as gl
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES, WITH_WEATHER, Case, known_at, scored_values
from geoload.forecast import Blend, Forecast, History, Plan, forecast_week
from geoload.forecast.blend import OWN, Shares
from geoload.forecast.interface import Weights
from geoload.prepare import repair

FIT = Blend.fit
PEER_METERS = 24
without_extras = mock.patch("geoload.forecast.models.catalogue.has_chronos", return_value=False)


class Contest:
    """Whole forecasts, made as a user would have made them on each first day, beside the truth."""

    def __init__(self, case: Case, meters: int | None = None) -> None:
        self.truth = scored_values(case).to_frame()
        self.readings = gl.read_readings(DATA / case.folder / case.file, **case.options)
        if meters and meters < self.truth.shape[1]:
            self.truth = self.truth.sample(meters, axis=1, random_state=0)
            self.readings = self.readings.select(self.truth.columns)
        self.origins = [pd.Timestamp(day, tz=self.readings.times.tz) for day in case.first_days]
        self.past = cache(partial(known_at, case, self.readings))
        self._weights: dict[tuple, Weights] = {}

    def hours(self, plan: Plan, neighbours: bool = True) -> pd.DataFrame:
        """Return a row per measured meter-hour, with its `week`, forecasts and `actual` kW."""
        past = self.past if neighbours else lambda origin: self.past(origin).alone
        weeks = []
        for origin in self.origins:
            measured = repair(self.readings.between(end=origin)).measured
            with mock.patch.object(Blend, "fit", self._fit_once):
                forecast = forecast_week(past(origin), past, measured, plan)
            weeks.append(self._beside_truth(forecast).assign(week=origin))
        return pd.concat(weeks)

    def once(self, model: str, neighbours: bool = True) -> pd.DataFrame:
        return self.hours(Plan(model, test_weeks=0), neighbours)

    def _fit_once(self, shares: Shares, history: History, seed: int) -> Blend:
        """Forecasts of nearby days share most held-out weeks, and so most of their fits."""
        weights = {}
        for name in shares:
            plain = name.removesuffix(OWN)
            alone = name != plain or not history.has_neighbours
            key = (plain, alone, history.readings.end, history.weather is None)
            if key not in self._weights:
                self._weights[key] = FIT({name: 1.0}, history, seed).weights[name]
            weights[name] = self._weights[key]
        return Blend(shares, weights, seed)

    def _beside_truth(self, forecast: Forecast) -> pd.DataFrame:
        actual = self.truth.reindex(forecast.area["timestamp"]).stack().dropna().rename("actual")
        return forecast.meters.astype({"meter_id": "str"}).join(
            actual, on=["timestamp", "meter_id"], how="inner"
        )


def error(hours: pd.DataFrame) -> float:
    return (hours["kw_p50"] - hours["actual"]).abs().sum()


def bias(hours: pd.DataFrame) -> pd.Series:
    sums = hours.groupby("week")[["kw", "actual"]].sum()
    return 100 * (sums["kw"] / sums["actual"] - 1)


def case_column(case: Case) -> dict[str, str]:
    contest = Contest(case)
    auto, last_week = contest.hours(Plan()), contest.once("last-week")
    column = {"`auto`, the default": f"{error(auto) / error(last_week):.3f}"}
    for name in ("regression", "lstm", "lightgbm", "median-days", "mean-weeks"):
        column[f"`{name}`"] = f"{error(contest.once(name)) / error(last_week):.3f}"
    within = auto["actual"].between(auto["kw_p10"], auto["kw_p90"]).mean()
    column["`auto`: hours within p10 to p90"] = f"{within:.1%}"
    for name, hours in {"auto": auto, "last-week": last_week}.items():
        missed = ", ".join(f"{share:+.1f}%" for share in bias(hours))
        column[f"`{name}`: error of each week's total energy"] = missed
    few = Contest(replace(case, water=None), PEER_METERS)
    ours, plain = (one[one["meter_id"].isin(few.truth.columns)] for one in (auto, last_week))
    column[f"`auto`, on up to {PEER_METERS} of the meters"] = f"{error(ours) / error(plain):.3f}"
    column["Chronos-2 on those"] = f"{error(few.once('chronos')) / error(plain):.3f}"
    if case.water and not case.weather:
        change = error(auto) / error(contest.hours(Plan(), neighbours=False)) - 1
        column["`auto`: error with neighbours against without"] = f"{change:+.2%}"
    took = minutes_for_all(case, contest)
    return column | {"`auto`: time on all readings, tests included": f"{took:.1f} min"}


def minutes_for_all(case: Case, contest: Contest) -> float:
    """Time the command's work, which includes drawing the zones again for the held-out weeks."""
    folder, start = DATA / case.folder, time.process_time()
    known = {"weather": case.weather and folder / case.weather, "country": case.country}
    if case.water:
        gl.run(contest.readings, folder / "locations.csv", folder / case.water, **known)
    else:
        gl.run_forecast(contest.readings, **known)
    return (time.process_time() - start) / 60


def figures() -> Iterator[Figure]:
    with without_extras:
        columns = [case_column(case) for case in (*WITH_WEATHER, *CASES)]
    for what in columns[2]:
        yield Figure(what, *(column.get(what, "") for column in columns))
