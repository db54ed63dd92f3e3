"""A week for a meter that is in service, but whose recent readings are lost."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from geoload.forecast.blend import Blend
from geoload.forecast.history import History
from geoload.forecast.interface import QUANTILES, Prediction, Predictor, predict_week
from geoload.prepare.estimates import estimated


def from_estimates(
    history: History, silent: pd.Index, blend: Blend
) -> Iterator[tuple[pd.Index, Prediction]]:
    """Forecast, block by block, from the load that the `silent` meters should have drawn."""
    if len(silent):
        predict = partial(_predict, history, blend.predictor(history.alone), history.account.swing)
        yield from history.readings.select(silent).map(predict, "Forecasting")


def _predict(
    history: History, predictor: Predictor, swing: pd.Series, block: pd.DataFrame
) -> tuple[pd.Index, Prediction]:
    kw = predict_week(history, predictor, estimated(block, swing)).kw
    # Estimates are smooth, so the interval is how far the meter strayed while it was read.
    hour = block.index.hour
    strayed = (block - block.groupby(hour).transform("mean")).groupby(hour)
    floor = np.where((block < 0).any(), -np.inf, 0)[:, None]
    reach = (strayed.quantile(q).reindex(history.next_week.hour).fillna(0) for q in QUANTILES)
    quantiles = (np.maximum(kw + part.to_numpy().T, floor).astype(np.float32) for part in reach)
    return block.columns, Prediction(kw, *quantiles)
