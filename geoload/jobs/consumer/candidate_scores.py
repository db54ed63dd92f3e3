"""Every candidate's errors on the test part, beside those of persistence."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from geoload.forecast.scores import point_scores
from geoload.jobs.consumer.cases import HORIZONS
from geoload.jobs.consumer.tuning import Candidate, Forecast


def score_candidates(
    forecasts: Mapping[Candidate, list[Forecast]], kw: np.ndarray, chosen: Sequence[Candidate]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the scores at each horizon, and those of all twelve half-hours together."""
    apart, together = [], []
    for one, runs in forecasts.items():
        who = {"model": one.name, "selection": one.selection}
        params = " ".join(
            f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in one.params.items()
        )
        how = {"train_seconds": one.seconds, "runs": len(runs), "hyperparameters": params}
        for at, horizon in enumerate(HORIZONS):
            scores = _mean_scores(runs, kw, at)
            choice = {"validation_mae": one.validation_mae[at], "chosen": chosen[at] is one}
            apart.append(who | {"horizon": horizon} | scores | choice | how)
        together.append(who | _mean_scores(runs, kw, slice(None)) | how)
    return with_gains(pd.DataFrame(apart)), with_gains(pd.DataFrame(together))


def _scores(run: Forecast, kw: np.ndarray, at: int | slice) -> dict[str, float]:
    """Judge the median by absolute errors, and the expected value by squared errors and bias."""
    expected, median, true = (part[:, at].ravel() for part in (*run, kw))
    absolute = {name: point_scores(median, true)[name] for name in ("mae", "mape")}
    bias = np.nansum(expected - true) / (abs(np.nansum(true)) or np.nan)
    return point_scores(expected, true) | absolute | {"bias": float(bias)}


def _mean_scores(runs: list[Forecast], kw: np.ndarray, at: int | slice) -> dict[str, float]:
    return pd.DataFrame(_scores(run, kw, at) for run in runs).mean(skipna=False).to_dict()


def with_gains(scores: pd.DataFrame) -> pd.DataFrame:
    """Add by how many per cent each score is better than that of persistence."""
    names = ["mae", "rmse", "mape", "r2"]
    naive = scores[names].where(scores["model"] == "persistence", axis=0)
    naive = naive.groupby(scores.get("horizon", np.zeros(len(scores)))).transform("max")
    return scores.astype({"points": int, "mape_left_out": int}).join(gains(scores[names], naive))


def gains(scores: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Return by how many per cent each error lies below the `baseline`, and R² above it."""
    better = (baseline - scores).assign(r2=scores["r2"] - baseline["r2"])
    return (100 * better / baseline.abs().replace(0, np.nan)).add_suffix("_gain")
