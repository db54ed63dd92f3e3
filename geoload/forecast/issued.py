"""What a forecast said, kept so that the next one can score it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geoload.forecast.horizon import Horizon
from geoload.forecast.interface import Prediction
from geoload.forecast.peaks import Peaks
from geoload.forecast.predictions import MeterForecasts

MOST_VALUES = 2**19
"""Meters times intervals that are kept: 8 MB, or a week of 3,120 meters by the hour."""


@dataclass(frozen=True, eq=False)
class Issued:
    """The `load` and the `peaks` that were forecast from `start`, for all meters or a sample."""

    start: pd.Timestamp
    horizon: Horizon
    meter_ids: pd.Index
    load: Prediction
    peaks: Peaks

    @classmethod
    def of(
        cls,
        start: pd.Timestamp,
        horizon: Horizon,
        meters: MeterForecasts,
        peaks: pd.DataFrame,
        seed: int,
    ) -> Self:
        """`peaks` has a row per meter."""
        ids = meters.meter_ids.sort_values()
        drawn = np.random.default_rng(seed).permutation(len(ids))
        ids = ids[np.sort(drawn[: MOST_VALUES // horizon.intervals])]
        highest = peaks.loc[ids, list(Peaks._fields)]
        return cls(start, horizon, ids, meters.of(ids), Peaks(*highest.to_numpy(np.float32).T))

    def __post_init__(self) -> None:
        shape = (len(self.meter_ids), self.horizon.intervals)
        if np.shape(self.load)[1:] != shape or np.shape(self.peaks)[1:] != shape[:1]:
            raise ValueError("The values do not match the meters and the horizon.")

    def for_meters(self, meter_ids: pd.Index) -> tuple[Prediction, Peaks]:
        rows = self.meter_ids.get_indexer(meter_ids)
        return Prediction(*(kw[rows] for kw in self.load)), Peaks(*(kw[rows] for kw in self.peaks))
