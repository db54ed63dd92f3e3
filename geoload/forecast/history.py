"""What is known when a forecast is made, and which meters it is enough for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.blocks import Block
from geoload.core.calendar import days_off
from geoload.core.excluded import NO_READINGS
from geoload.core.findings import Finding
from geoload.core.readings import HOUR, WEEK_HOURS, Readings, clock
from geoload.core.stations import Stations
from geoload.prepare import Account
from geoload.prepare.service import GONE_AFTER

RECENT_DAYS = 28
"""Days before the origin that a forecast reads."""

TRAINING_DAYS = 365 + RECENT_DAYS
"""Days before the origin that a model may learn from."""

TOO_NEW = Finding("too_new", f"under 24 hours of readings in the last {RECENT_DAYS} days")
SILENT = Finding("silent", f"no reading in the last {GONE_AFTER.days} days")


@dataclass(frozen=True, eq=False)
class History:
    """All that a model may know. The forecast starts where the readings end: at the origin.

    Attributes
    ----------
    readings
        Hourly, repaired, and NaN in long gaps.
    meters
        Points indexed by meter id, with a nullable column ``zone``. Meters may be missing.
        Optional columns are ``type``, and ``around``: the zone that a meter lies in, also where
        it has too few readings to be a member.
    weather
        A column per variable, the temperature first where there is one, and a row per hour on the
        readings' clock. It may reach into the coming week, and is NaN where it is not known.
    country
        A code such as "GB" or "AU-NSW". Its public holidays count as weekend days.
    device
        Where torch works: "auto", "cpu", "cuda" or "mps".
    pretrained
        The name or the folder of the Chronos-2 model.
    stations
        The temperature of each weather station, where there are several. It counts only in the
        hours in which `weather` is known.
    raw
        The readings at their own step, from which a forecast at a finer step splits its hours.
    real_places
        Where the meters are, if `meters` is hidden or shuffled. They keep their weather stations.
    wanted
        The meters that will be forecast, if not all. A model per meter trains only those.
    """

    readings: Readings
    meters: gpd.GeoDataFrame | None = None
    weather: pd.DataFrame | None = None
    country: str | None = None
    device: str = "auto"
    pretrained: str = "amazon/chronos-2"
    stations: Stations | None = None
    raw: Readings | None = None
    real_places: gpd.GeoSeries | None = None
    wanted: pd.Index | None = None

    @cached_property
    def zones(self) -> pd.Series:
        """The zone in which each meter finds its neighbours, for those that have one."""
        return self.groups("around" if "around" in getattr(self.meters, "columns", ()) else "zone")

    @property
    def members(self) -> pd.Series:
        """The zone of each meter that has one, read or not."""
        return self.groups("zone") if self.meters is None else self.meters["zone"].dropna()

    def groups(self, column: str) -> pd.Series:
        """Return a column of `meters`, for the meters that are read and have a value in it."""
        if self.meters is None or column not in self.meters:
            return pd.Series(index=self.readings.meter_ids[:0], dtype="Int64")
        return self.meters[column].reindex(self.readings.meter_ids).dropna().convert_dtypes()

    @cached_property
    def account(self) -> Account:
        """Who is in service, and what was drawn in gaps."""
        placed = None if self.meters is None else self.meters.geometry.dropna().index
        return Account.of(self.readings, placed)

    @property
    def places(self) -> gpd.GeoSeries | None:
        """Where the meters really are, if that is known."""
        if self.real_places is None and self.meters is not None:
            return self.meters.geometry
        return self.real_places

    @cached_property
    def alone(self) -> "History":
        """The same history without neighbours."""
        return replace(self, meters=None, real_places=self.places)

    @cached_property
    def a_week_later(self) -> "History":
        """The history a week on, had nothing been read since."""
        times = self.readings.times.append(self.next_week)
        parts = (Block(p.meter_ids, partial(_padded, p.view, times)) for p in self.readings.parts)
        return replace(self, readings=replace(self.readings, times=times, parts=tuple(parts)))

    def weather_known(self, times: pd.DatetimeIndex) -> np.ndarray:
        """Mark the `times` whose hour has the first variable of the weather."""
        if self.weather is None:
            return np.zeros(len(times), bool)
        hours = times - (clock(times) - clock(times).floor("h"))
        return self.weather.iloc[:, 0].reindex(hours).notna().to_numpy()

    def among_strangers(self, seed: int) -> "History":
        """Return the same history with the meters' places, and so their zones, dealt at random."""
        if self.meters is None:
            return self
        placed = self.meters.loc[self.zones.index]
        dealt = np.random.default_rng(seed).permutation(len(placed))
        return replace(self, meters=placed.set_axis(placed.index[dealt]), real_places=self.places)

    @property
    def has_neighbours(self) -> bool:
        """Whether any two meters share a zone."""
        return not self.zones.is_unique

    @property
    def next_week(self) -> pd.DatetimeIndex:
        """The starts of the 168 hours from the origin."""
        return pd.date_range(self.readings.end, periods=WEEK_HOURS, freq="h", name="timestamp")

    @cached_property
    def days(self) -> int:
        """How many days to learn from. A day is 24 hours of the wall clock, up to the origin."""
        return min(self.days_read, TRAINING_DAYS)

    @cached_property
    def days_read(self) -> int:
        """How many such days the readings reach into."""
        span = clock(self.next_week)[0] - clock(self.readings.times)[0]
        return int(np.ceil(span / (24 * HOUR)))

    def last_days(self, days: int) -> Readings:
        """Return the readings that `by_day` needs for so many days, to spare loading the rest."""
        return self.readings.between(self.readings.end - (days + 1) * 24 * HOUR)

    def by_day(self, block: pd.DataFrame, days: int, ahead: int = 0) -> np.ndarray:
        """Lay a block's last days out as (meters, days, 24) on the wall clock.

        The hour that daylight saving repeats counts once; the one that it skips is NaN.
        """
        shown = clock(block.index).floor("h")
        once = np.flatnonzero(~shown.duplicated())
        rows = np.append(once, -1)[shown[once].get_indexer(self.clock_hours(days, ahead))]
        values = block.to_numpy(np.float32).T
        kw = np.full((len(values), len(rows)), np.nan, np.float32)
        # Hours follow each other but for a few breaks, and runs are copied fastest.
        for run in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(rows) != 1) + 1):
            if len(run := run[rows[run] >= 0]):
                kw[:, run[0] : run[-1] + 1] = values[:, rows[run[0]] : rows[run[-1]] + 1]
        return kw.reshape(-1, days + ahead, 24)

    def weekends(self, days: int) -> np.ndarray:
        """Mark the hours of days off among the last days and the coming seven: (days + 7, 24)."""
        return days_off(self.clock_hours(days, 7), self.country).reshape(-1, 24)

    def weather_by_day(self, days: int) -> np.ndarray:
        """Lay out the weather of the last days and the coming seven: (variables, days + 7, 24)."""
        if self.weather is None:
            return np.empty((0, days + 7, 24), np.float32)
        return self.by_day(self.weather, days, 7)

    def without_weather(self, days: int) -> np.ndarray:
        """Mark the hours without a temperature among the last days and the coming seven."""
        return np.isnan(self.weather_by_day(days)[:1]).all(axis=0)

    def clock_positions(self) -> np.ndarray:
        """Place each hour of `next_week` among the 168 wall-clock hours from the origin."""
        shown = clock(self.next_week).floor("h")
        return np.asarray((shown - shown[0]) // HOUR) % WEEK_HOURS

    def clock_hours(self, days_before: int, days_after: int) -> pd.DatetimeIndex:
        """Return the hours of the wall clock around the origin, as `by_day` lays them out."""
        start = clock(self.next_week)[0].floor("h") - days_before * 24 * HOUR
        return pd.date_range(start, periods=(days_before + days_after) * 24, freq="h")


def _padded(view: Callable[[], pd.DataFrame], times: pd.DatetimeIndex) -> pd.DataFrame:
    return view().reindex(times)


def reasons_against(history: History, block: pd.DataFrame) -> dict[Finding, np.ndarray]:
    """Mark the meters of a block that cannot be forecast from their recent readings."""
    known, hours = ~np.isnan(history.by_day(block, RECENT_DAYS)), block.count().to_numpy()
    few, none = known.sum(axis=(1, 2)) < 24, ~known[:, -GONE_AFTER.days :].any(axis=(1, 2))
    return {NO_READINGS: hours == 0, SILENT: none | few & (hours >= WEEK_HOURS), TOO_NEW: few}


def is_ready(history: History, block: pd.DataFrame) -> np.ndarray:
    return ~np.any([*reasons_against(history, block).values()], axis=0)
