"""One past origin: what was known before it, and what was measured after it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from geoload.core.blocks import meters_per_block
from geoload.core.errors import InputError
from geoload.core.ids import is_among
from geoload.core.readings import HOUR, Readings
from geoload.forecast.arrays import filled
from geoload.forecast.blend import AT_ONCE, Blend, fit_each
from geoload.forecast.history import History, is_ready
from geoload.forecast.horizon import WEEK, Horizon
from geoload.forecast.interface import Prediction, concatenated
from geoload.forecast.outlook import Outlook
from geoload.forecast.recent_days import at_step
from geoload.forecast.scorer import Scorer
from geoload.forecast.within_hour import HourSplitter


def known_at(history: History, then: History, horizon: Horizon) -> History:
    """Join the readings and zones of `then` to as much weather ahead as the real origin has."""
    origin, weather = then.readings.end, history.weather
    if weather is not None:
        coming, ahead = (
            weather.reindex(Horizon(horizon.weeks * WEEK).times(start))
            for start in (history.readings.end, origin)
        )
        weather = pd.concat(
            [weather[weather.index < origin], ahead.where(coming.notna().to_numpy())]
        )
    raw = history.raw and history.raw.between(end=origin)
    return replace(history, readings=then.readings, meters=then.meters, weather=weather, raw=raw)


@dataclass(frozen=True, eq=False)
class Measured:
    """The `hourly` values that were really measured, and the `raw` readings that split them."""

    hourly: Readings
    raw: Readings | None

    def after(self, origin: pd.Timestamp, horizon: Horizon, meter_ids: pd.Index) -> pd.DataFrame:
        """Return a row per interval of the horizon, and a column per meter that was read in it."""
        hours = pd.date_range(origin, periods=horizon.hours, freq=HOUR)
        kw = self.hourly.select(meter_ids).between(origin, hours[-1] + HOUR).to_frame()
        kw = kw.reindex(hours).dropna(axis=1, how="all")
        return at_step(kw, self.raw, horizon.step).iloc[: horizon.intervals] if kw.size else kw


@dataclass(frozen=True, eq=False)
class HeldOutWeek:
    """The `outlook` from a past origin, and the `actual` kW of the meters to score."""

    outlook: Outlook
    actual: pd.DataFrame

    @classmethod
    def of(
        cls, history: History, horizon: Horizon, measured: Measured, meter_ids: pd.Index
    ) -> Self:
        actual = measured.after(history.readings.end, horizon, meter_ids)
        scored = [
            meter
            for block in history.readings.select(actual.columns).blocks()
            for meter in block.columns[is_ready(history, block)]
        ]
        if not scored:
            raise InputError("No meter has readings both before it and in it.")
        return cls(Outlook(replace(history, wanted=pd.Index(scored)), horizon), actual[scored].T)

    @property
    def history(self) -> History:
        return self.outlook.history

    def only(self, meter_ids: pd.Index) -> Self:
        """Score fewer meters."""
        return replace(self, actual=self.actual[is_among(self.actual.index, meter_ids)])

    def fit(self, names: Sequence[str], seed: int) -> dict[str, Blend]:
        """Train each model on the history."""
        weights = fit_each(names, self.history, seed)
        return {name: Blend({name: 1.0}, {name: weights[name]}, seed) for name in names}

    def predict(self, blends: Mapping[str, Blend]) -> dict[str, Prediction]:
        """All take their turn on one block after another, and so share its features."""
        predictors = [self.outlook.predictor(blend) for blend in blends.values()]
        by_block = ([predict(block) for predict in predictors] for block in self._blocks())
        return {
            name: self._splitter.split(concatenated(weeks), blend)
            for (name, blend), *weeks in zip(blends.items(), *by_block, strict=True)
        }

    def daily_errors(self, week: Prediction) -> pd.DataFrame:
        """Sum each meter's absolute errors in each day."""
        errors = filled(np.abs(week.kw_p50 - self.actual.to_numpy(float)), 0)
        days = np.arange(0, errors.shape[1], 24 * self.outlook.horizon.per_hour)
        return pd.DataFrame(np.add.reduceat(errors, days, axis=1), self.actual.index)

    def scorer(self) -> Scorer:
        return Scorer.of(self.outlook, self.actual, self._splitter.recent)

    def _blocks(self) -> Iterator[pd.DataFrame]:
        """Gather the meters, of which each block of a city holds only a few."""
        readings, ids = self.history.readings.select(self.actual.index), self.actual.index
        size = min(AT_ONCE, meters_per_block(len(readings.times)))
        return (readings.select(ids[at : at + size]).to_frame() for at in range(0, len(ids), size))

    @cached_property
    def _splitter(self) -> HourSplitter:
        return HourSplitter(self.outlook.recent(self.actual.index))
