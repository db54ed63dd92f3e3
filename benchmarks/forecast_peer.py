"""The default forecast of west-london beside mlforecast with LightGBM, on the same backtest."""

import time
from collections.abc import Iterator

import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean, SeasonalRollingMean
from mlforecast.target_transforms import LocalStandardScaler

import geoload as gl
from benchmarks.forecast import without_extras
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES
from geoload.core.readings import WEEK_HOURS
from geoload.jobs.forecast.result import ForecastStudy
from geoload.prepare import repair
from geoload.sample import sample_street

CASE = CASES[0]

PEERS = {
    "mlforecast, trained on all feeders": None,
    "mlforecast, trained on 200 of them": 200,
}


def peer_forecast(known: pd.DataFrame, meter_ids: pd.Index, taught: int | None) -> pd.Series:
    """Train on a long table, or on so many of its meters, and forecast the next week of some.

    Of five settings that were tried on the very weeks that are scored, these did best.
    """
    means = [SeasonalRollingMean(24, 7, 1), SeasonalRollingMean(24, 14, 1), RollingMean(168, 1)]
    model = MLForecast(
        {"kw": LGBMRegressor(objective="l1", n_jobs=1, verbosity=-1)},
        freq="h",
        lags=[*range(24, WEEK_HOURS + 1, 24)],
        lag_transforms={24: means},
        date_features=["hour", "dayofweek"],
        target_transforms=[LocalStandardScaler()],
    )
    ids = known["unique_id"].cat.categories.to_series()
    model.fit(known[known["unique_id"].isin(ids.sample(taught or len(ids), random_state=0))])
    week = model.predict(WEEK_HOURS, new_df=known[known["unique_id"].isin(meter_ids)])
    return week.astype({"unique_id": "str"}).set_index(["ds", "unique_id"])["kw"].clip(lower=0)


class Backtest:
    """The weeks and meters on which a `study` was tested, and the cleaned past before each."""

    def __init__(self, study: ForecastStudy) -> None:
        forecast, repaired = study.forecast, study.repaired
        ids = forecast.scores_in_detail.query("level == 'meter'")["id"].unique()
        self.scored, self.all = pd.Index(ids), forecast.meter_ids
        self.outsized = repaired.outsized
        self.hours = forecast.scores["hours"].iloc[0]
        self.pasts = [_long(repair(repaired.raw.between(end=o)).readings) for o in forecast.origins]
        self.now = _long(repaired.readings.between(end=forecast.start))
        self.truth = repaired.measured.select(ids).to_frame().stack().dropna()

    def by_peer(self, taught: int | None) -> tuple[float, pd.Series]:
        """Return the seconds of the tests and the forecast, and each meter's error in kWh."""
        start = time.process_time()
        weeks = pd.concat(peer_forecast(past, self.scored, taught) for past in self.pasts)
        peer_forecast(self.now, self.all, taught)
        took_s = time.process_time() - start
        misses = (weeks - self.truth.reindex(weeks.index)).abs()
        if misses.count() != self.hours:
            raise RuntimeError("mlforecast was scored on other hours than geoload.")
        return took_s, misses.groupby(level=1).sum()


def _long(readings: gl.Readings) -> pd.DataFrame:
    """mlforecast takes no gaps, so they get the week before, or else the meter's usual hour."""
    kw = readings.to_frame()
    kw = kw.fillna(kw.shift(WEEK_HOURS)).fillna(kw.groupby(kw.index.hour).transform("median"))
    table = kw.dropna(axis=1).unstack().rename_axis(["unique_id", "ds"]).reset_index(name="y")
    return table.astype({"unique_id": "category"})


def figures() -> Iterator[Figure]:
    with without_extras:
        gl.run_forecast(sample_street()[0], test_weeks=1)  # Neither side is timed on its imports.
        start = time.process_time()
        study = gl.run_forecast(DATA / CASE.folder / CASE.file, **CASE.options)
        ours_s = time.process_time() - start
    backtest = Backtest(study)
    scores = study.forecast.scores_in_detail.query("level == 'meter'").set_index(["model", "id"])
    ours_kwh = scores["mae"] * scores["hours"]

    def row(what: str, took_s: float, kwh: pd.Series) -> Figure:
        both = pd.DataFrame({"own": kwh, "rule": ours_kwh["last-week"]})
        sums = both.sum(), both.drop(backtest.outsized, errors="ignore").sum()
        errors = (f"{one['own'] / one['rule']:.3f}" for one in sums)
        return Figure(what, f"{took_s:.1f} s", f"{took_s / ours_s:.1f}", *errors)

    yield row("`auto`, the default", ours_s, ours_kwh["auto"])
    for what, taught in PEERS.items():
        yield row(what, *backtest.by_peer(taught))
