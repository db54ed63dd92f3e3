"""Boosted trees (LightGBM) for all meters, which correct the regression."""

from typing import Any

import numpy as np

from geoload.core import progress
from geoload.forecast.corrected import corrected
from geoload.forecast.history import History
from geoload.forecast.interface import QUANTILES, Predictor, Weights
from geoload.forecast.models import baselines
from geoload.forecast.models.lightgbm.forest import Forest
from geoload.forecast.models.lightgbm.library import load_lightgbm
from geoload.forecast.signals import BASES, Features
from geoload.forecast.training_set import training_set

lightgbm = load_lightgbm()

ROWS = 30_000
"""Twice as many forecast no better. The ends of the range learn from half of them."""

DOUBT_WEEKS = 1.0
"""Weeks learnt from at which half of a correction is believed: many meters share one weather."""

SETTINGS = {
    "num_leaves": 16,
    "max_bin": 63,
    "bin_construct_sample_cnt": 4000,
    "min_data_in_leaf": 200,
    "feature_fraction": 0.5,
    "boost_from_average": False,
    # Threads would change the order of sums.
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}

CENTRES = {
    "mean": {"objective": "huber", "alpha": 20.0, "learning_rate": 0.08, "num_iterations": 30},
    "median": {"objective": "huber", "alpha": 0.3, "learning_rate": 0.35, "num_iterations": 70},
}
"""Huber's loss stands in for the absolute error, with which LightGBM takes no constraints."""

EDGE = {
    "objective": "quantile",
    "learning_rate": 0.2,
    "num_iterations": 15,
    "boost_from_average": True,
}


def fit(history: History, seed: int) -> Weights:
    """Grow four small forests on a bounded sample of past hours."""
    if (training := training_set(history, seed)) is None:
        return baselines.MEDIAN_DAYS.fit(history, seed)
    features, wanted, weights, weeks, lean = training
    rng = np.random.default_rng(seed)
    hours = np.unravel_index(np.sort(rng.permutation(np.flatnonzero(weights))[:ROWS]), wanted.shape)
    signals, context, wanted = features.signals[hours], features.context[hours], wanted[hours]
    weights = weights[hours]

    def grow(settings: dict, data: Any) -> str:
        chosen = SETTINGS | settings | {"seed": seed}
        return lightgbm.train(chosen, data, keep_training_booster=True).model_to_string()

    # Trees would learn the few past weeks by heart. So a higher signal may only raise the forecast,
    # and half of the hours are mirrored: what a rise teaches holds for a fall, and no drift stays.
    mirror = rng.choice(np.array([-1, 1], np.float32), len(wanted))
    mirrored = np.hstack([signals * mirror[:, None], context])
    rising = {
        "monotone_constraints": [
            int(BASES <= at < signals.shape[1]) for at in range(mirrored.shape[1])
        ]
    }
    targets = {"mean": wanted - features.to_mean[hours], "median": wanted}
    data = lightgbm.Dataset(mirrored, weight=weights)
    forests = {
        name: grow(CENTRES[name] | rising, data.set_label(targets[name] * mirror))
        for name in progress.track(list(CENTRES), "Growing the trees")
    }
    trust = weeks / (weeks + DOUBT_WEEKS)
    median = trust * Forest.of(forests["median"]).predict(np.hstack([signals, context]))
    errors = (wanted - median) / context[:, 0]
    table, errors, weights = (part[::2].copy() for part in (context, errors, weights))
    data = lightgbm.Dataset(table, errors, weight=weights)
    for name, quantile in zip(("low", "high"), QUANTILES[::2], strict=True):
        forests[name] = grow(EDGE | {"alpha": quantile}, data)
    arrays = {name: np.frombuffer(text.encode(), np.uint8) for name, text in forests.items()}
    return arrays | {"trust": np.array(trust), "lean": lean}


def predictor(weights: Weights, history: History) -> Predictor:
    if "range" in weights:
        return baselines.MEDIAN_DAYS.predictor(weights, history)
    forests = {
        name: Forest.of(weights[name].tobytes().decode()) for name in (*CENTRES, "low", "high")
    }

    def correct(features: Features) -> np.ndarray:
        table = np.concatenate([features.signals, features.context], axis=2)
        mean, median = (weights["trust"] * forests[name].predict(table) for name in CENTRES)
        spread = features.context[..., 0]
        low, high = (spread * forests[name].predict(features.context) for name in ("low", "high"))
        return np.stack(
            [features.to_mean + mean, median + low.clip(max=0), median, median + high.clip(0)]
        )

    return corrected(history, weights, correct)
