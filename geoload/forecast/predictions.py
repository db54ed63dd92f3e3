"""Every meter's forecast, kept in blocks: a city's takes gigabytes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from geoload.core.blocks import Block, BlockStore, select
from geoload.core.ids import joined
from geoload.forecast.interface import Prediction


@dataclass(frozen=True, eq=False)
class MeterForecasts:
    """In `parts`, a meter's column holds the four curves of a `Prediction`, one after another."""

    parts: tuple[Block, ...]

    @classmethod
    def keep(cls, weeks: Iterable[tuple[pd.Index, Prediction]]) -> Self:
        tables = (pd.DataFrame(np.hstack(week).T, columns=ids, copy=False) for ids, week in weeks)
        return cls(BlockStore().keep_all(tables))

    @cached_property
    def meter_ids(self) -> pd.Index:
        return joined(part.meter_ids for part in self.parts)

    def __iter__(self) -> Iterator[tuple[pd.Index, Prediction]]:
        return ((part.meter_ids.rename("meter_id"), _week(part.lend())) for part in self.parts)

    def only(self, meter_ids: pd.Index) -> Self:
        """Keep those of `meter_ids` that are here."""
        return type(self)(select(self.parts, meter_ids))

    def of(self, meter_ids: pd.Index) -> Prediction:
        """Gather the forecasts of some meters, in the order given."""
        tables = (part.load() for part in select(self.parts, meter_ids))
        return _week(pd.concat(tables, axis=1)[meter_ids])


def _week(table: pd.DataFrame) -> Prediction:
    values = np.ascontiguousarray(table.to_numpy().T)  # The layout decides how sums round.
    return Prediction(*values.reshape(len(values), len(Prediction._fields), -1).swapaxes(0, 1))
