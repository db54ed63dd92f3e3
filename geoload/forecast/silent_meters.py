"""A week for a meter that is in service, but whose recent readings are lost."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from geoload.forecast.blend import Blend
from geoload.forecast.interface import QUANTILES, Prediction
from geoload.forecast.outlook import HourlyPredictor, Outlook
from geoload.prepare.estimates import estimated


def from_estimates(
    outlook: Outlook, silent: pd.Index, blend: Blend
) -> Iterator[tuple[pd.Index, Prediction]]:
    """Forecast, block by block, from the load that the `silent` meters should have drawn."""
    if len(silent):
        history = outlook.history
        predictor = replace(outlook, history=history.alone).predictor(blend)
        predict = partial(_predict, outlook.hours, predictor, history.account.swing)
        yield from history.readings.select(silent).map(predict, "Forecasting")


def _predict(
    hours: pd.DatetimeIndex, predictor: HourlyPredictor, swing: pd.Series, block: pd.DataFrame
) -> tuple[pd.Index, Prediction]:
    kw = predictor(estimated(block, swing)).kw
    # Estimates are smooth, so the interval is how far the meter strayed while it was read.
    hour = block.index.hour
    strayed = (block - block.groupby(hour).transform("mean")).groupby(hour)
    floor = np.where((block < 0).any(), -np.inf, 0)[:, None]
    reach = (strayed.quantile(q).reindex(hours.hour).fillna(0) for q in QUANTILES)
    quantiles = (np.maximum(kw + part.to_numpy().T, floor).astype(np.float32) for part in reach)
    return block.columns, Prediction(kw, *quantiles)
