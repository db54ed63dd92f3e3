"""The five tree models, and their search on rolling splits."""

from dataclasses import dataclass
from importlib.util import find_spec
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import ParameterGrid, TimeSeriesSplit
from sklearn.tree import DecisionTreeRegressor

from geoload.core.lightgbm import lightgbm

Parameters = dict[str, Any]
Examples = tuple[np.ndarray, np.ndarray]

PATIENCE = 25
RATES = [0.01, 0.03, 0.05, 0.07, 0.09]
EXTRA = ("catboost", "xgboost")
BOOSTERS = ("lightgbm", *EXTRA)

_CATBOOST = Lock()
"""CatBoost has one logger for the process, and complains if two fits set it."""

_BOOSTING = {"n_estimators": 400, "learning_rate": 0.06, "colsample_bytree": 0.7}
QUICK: dict[str, list[Parameters]] = {
    "catboost": [
        {"n_estimators": 400, "learning_rate": 0.08, "depth": d, "border_count": 32} for d in (4, 6)
    ],
    "lightgbm": [_BOOSTING | {"num_leaves": n, "min_child_samples": 10} for n in (7, 15)],
    "xgboost": [_BOOSTING | {"max_depth": d, "max_bin": 64} for d in (3, 5)],
    "random-forest": [
        {"n_estimators": 50, "max_depth": 12, "max_features": 0.4, "min_samples_leaf": n}
        for n in (3, 8)
    ],
    "decision-tree": [{"max_depth": d, "min_samples_leaf": 8} for d in (4, 8)],
}
PAPER: dict[str, dict[str, list[Any]]] = {
    # Table 3, less min_samples_split = 1, which is not valid.
    "catboost": {
        "n_estimators": [100, 500, 1000, 1500, 2000],
        "random_seed": [2, 4, 6, 8, 10],
        "learning_rate": RATES,
        "depth": [2, 4, 6, 8, 10],
        "l2_leaf_reg": [1, 3, 5, 7, 9],
    },
    "lightgbm": {"n_estimators": [100, 500, 1000, 5000, 10_000], "learning_rate": RATES},
    "xgboost": {
        "n_estimators": [100, 500, 1000, 5000],
        "learning_rate": [0.01, 0.05, 0.1],
        "colsample_bytree": [0.6, 0.8, 1.0],
    },
    "random-forest": {
        "n_estimators": [100, 200, 500],
        "max_depth": [6, 8, 10, None],
        "min_samples_leaf": [1, 2, 4, 6, 8, 10],
        "min_samples_split": [2, 4, 6, 8, 10],
    },
    "decision-tree": {"max_depth": [2, 4, 6, 8, 10], "min_samples_split": [5, 10, 20, 40]},
}


@dataclass(frozen=True, eq=False)
class Tuned:
    """A model's best `parameters`, and its `misses` in kW on the validation blocks."""

    model: str
    parameters: Parameters
    misses: np.ndarray

    @property
    def mae(self) -> float:
        return float(np.abs(self.misses).mean())

    def fit(self, examples: Examples, seed: int) -> Any:
        return _fit(self.model, self.parameters, examples, seed)[0]


def installed() -> list[str]:
    return [name for name in QUICK if name not in EXTRA or find_spec(name)]


def candidates(model: str, trials: int, seed: int) -> list[Parameters]:
    """List the paper's grid if `trials` cover it, or else two quick settings and a sample of it."""
    grid = ParameterGrid(PAPER[model])
    if trials >= len(grid):
        return list(grid)
    order = np.random.default_rng(seed).permutation(len(grid))[:trials]
    return [*QUICK[model], *(grid[int(at)] for at in order)][:trials]


def families(model: str, trials: int, seed: int) -> list[list[Parameters]]:
    """Group the candidates that one fit can score: fewer trees are the first of more trees."""
    found: dict[str, list[Parameters]] = {}
    for parameters in candidates(model, trials, seed):
        key = parameters | {"n_estimators": 0}
        if "min_samples_split" in key:  # A node too small for two leaves is never split anyway.
            key["min_samples_split"] = max(
                key["min_samples_split"], 2 * key.get("min_samples_leaf", 1)
            )
        found.setdefault(str(key), []).append(parameters)
    return [sorted(one, key=lambda p: p.get("n_estimators", 1)) for one in found.values()]


def tune(model: str, family: list[Parameters], examples: Examples, splits: int, seed: int) -> Tuned:
    """Find the family's setting with the least error on blocks that follow what it learnt from."""
    x, y = examples
    sizes = [parameters.get("n_estimators", 1) for parameters in family]
    misses: dict[int, list[np.ndarray]] = {size: [] for size in sizes}
    rounds = []
    for past, block in TimeSeriesSplit(splits, test_size=len(y) // (splits + 2)).split(x):
        fitted, best = _fit(model, family[-1], (x[past], y[past]), seed, (x[block], y[block]))
        rounds.append(best)
        for size, missed in misses.items():
            missed.append(_first_trees(fitted, x[block], min(size, best)) - y[block])
    tried = []
    for parameters, size in zip(family, sizes, strict=True):
        trees = int(np.median(np.minimum(rounds, size)))
        stopped = {"n_estimators": trees} if model in BOOSTERS else {}
        tried.append(Tuned(model, parameters | stopped, np.concatenate(misses[size])))
    return min(tried, key=lambda tuned: tuned.mae)


def _first_trees(fitted: Any, x: np.ndarray, trees: int) -> np.ndarray:
    """Predict as the model would, had it stopped after so many trees."""
    if isinstance(fitted, DecisionTreeRegressor):
        return fitted.predict(x)
    if isinstance(fitted, RandomForestRegressor):
        return np.mean([tree.predict(x) for tree in fitted.estimators_[:trees]], axis=0)
    if isinstance(fitted, lightgbm.Booster):
        return np.asarray(fitted.predict(x, num_iteration=trees))
    if hasattr(fitted, "tree_count_"):
        return fitted.predict(x, ntree_end=trees)
    return fitted.predict(x, iteration_range=(0, trees))


def importance(fitted: Any) -> np.ndarray:
    """Return each feature's share of what the model's splits gained."""
    if isinstance(fitted, lightgbm.Booster):
        gains = fitted.feature_importance("gain")
    else:
        gains = np.nan_to_num(fitted.feature_importances_)
    return gains / (gains.sum() or 1)


def _fit(
    model: str, parameters: Parameters, examples: Examples, seed: int, block: Examples | None = None
) -> tuple[Any, int]:
    """Fit a model, and count its trees. A booster stops early on `block`."""
    x, y = examples
    if model not in BOOSTERS or np.ptp(y) == 0 or not np.ptp(x, axis=0).any():
        # CatBoost refuses a constant load, which one leaf describes.
        if model == "random-forest":
            forest = RandomForestRegressor(**parameters, random_state=seed).fit(x, y)
            return forest, len(forest)
        tree = {} if model in BOOSTERS else parameters
        return DecisionTreeRegressor(**tree, random_state=seed).fit(x, y), 1
    patience = PATIENCE if block else None
    if model == "lightgbm":
        own = parameters | {"seed": seed, "num_threads": 1, "verbose": -1, "force_col_wise": True}
        rounds = own.pop("n_estimators")
        fitted: Any = lightgbm.train(
            own | {"early_stopping_round": patience or 0},
            lightgbm.Dataset(x, y),
            rounds,
            valid_sets=[lightgbm.Dataset(*block)] if block else None,
        )
        return fitted, fitted.best_iteration or rounds
    if model == "xgboost":
        from xgboost import XGBRegressor

        fitted = XGBRegressor(
            **parameters, random_state=seed, n_jobs=1, early_stopping_rounds=patience
        )
        fitted.fit(x, y, eval_set=[block] if block else None, verbose=False)
        return fitted, fitted.best_iteration + 1 if block else 0
    from catboost import CatBoostRegressor

    # Its fits take turns, so the slow ones of the paper's grid take every core.
    cores = pa.cpu_count() if "random_seed" in parameters else 1
    own = parameters | {"random_seed": parameters.get("random_seed", 0) + seed}
    fitted = CatBoostRegressor(**own, thread_count=cores, allow_writing_files=False, silent=True)
    with _CATBOOST:
        fitted.fit(x, y, eval_set=block, early_stopping_rounds=patience)
    return fitted, fitted.tree_count_
