"""A utility's routine on a real set: train now and then, and forecast from many origins."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import geopandas as gpd
import pandas as pd

import geoload as gl
from benchmarks.forecast import without_extras
from benchmarks.measure import DATA
from benchmarks.real_sets import Case, known_at
from geoload.forecast import Forecast, History, Horizon, Plan, forecast_week
from geoload.io.readings.weather import Weather
from geoload.prepare import repair

RETRAIN_AFTER = pd.Timedelta(weeks=26)


@dataclass(frozen=True)
class Routine:
    case: Case

    @cached_property
    def readings(self) -> gl.Readings:
        """The meters that are 95% complete and mostly above zero."""
        read = gl.read_readings(DATA / self.case.folder / self.case.file, **self.case.options)
        kw = read.to_frame().drop(columns=list(self.case.unscored))
        return read.select(kw.columns[(kw.notna().mean() >= 0.95) & ((kw > 0).mean() > 0.5)])

    @cached_property
    def weather(self) -> Weather | None:
        if self.case.weather is None:
            return None
        return gl.read_weather(DATA / self.case.folder / self.case.weather, self.readings.times)

    @cached_property
    def meters(self) -> gpd.GeoDataFrame | None:
        """Zones drawn before the first origin, or else the feeders where those are published."""
        if (listed := DATA / self.case.folder / "transformers.csv").exists():
            feeders = pd.read_csv(listed, index_col="meter_id")["feeder"]
            zones = pd.Series(pd.factorize(feeders)[0], feeders.index, "Int64")
            return gpd.GeoDataFrame({"zone": zones}, geometry=[None] * len(zones), crs=4326)
        return known_at(self.case, self.readings, pd.Timestamp(self.case.first_days[0])).meters

    def published(self, step: pd.Timedelta) -> pd.DataFrame:
        """Return the truth. Our own outlier rule has no say in it."""
        intervals = self.readings.to_frame().resample(step)
        return intervals.mean().where(intervals.count() == step // self.readings.step)

    def forecasts(self, horizon: Horizon) -> Iterator[Forecast]:
        """Forecast from each first day with `auto`, on the readings before it alone."""
        origins = pd.DatetimeIndex(self.case.first_days)
        anew = Plan(test_weeks=1, horizon=horizon)
        trained_at, plan = origins[0], anew
        for origin in origins:
            if origin - trained_at >= RETRAIN_AFTER:
                trained_at, plan = origin, anew
            history, measured = self._known(origin)
            with without_extras:
                forecast = forecast_week(history, lambda at: self._known(at)[0], measured, plan)
            # Claiming that it learnt from everything spares it the tests.
            plan = replace(plan, saved=forecast.blend, learnt_until=self.readings.end)
            yield forecast

    def _known(self, origin: pd.Timestamp) -> tuple[History, gl.Readings]:
        then = repair(self.readings.between(end=origin))
        history = History(then.readings, self.meters, country=self.case.country, raw=then.raw)
        if self.weather:
            history = replace(history, weather=self.weather.hourly, stations=self.weather.stations)
        return history, then.measured


def days(first: str, last: str, every: int) -> tuple[str, ...]:
    return tuple(pd.date_range(first, last, freq=f"{every}D").strftime("%Y-%m-%d"))


def wide(rows: pd.DataFrame, key: str, column: str) -> pd.DataFrame:
    """Turn a forecast's rows into a row per interval and a column per key."""
    return rows.astype({key: "str"}).pivot(index="timestamp", columns=key, values=column)
